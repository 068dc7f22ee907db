import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { messageOf, Refusal, SetupError } from "../../src/errors.ts";
import type { Log } from "../../src/log.ts";

/** What every part of the PostgreSQL backend needs. */
export interface Link {
  url: string;
  log: Log;
  /** Aborted when the backend closes. */
  closing: AbortSignal;
}

export type Query = (sql: string, parameters?: unknown[]) => Promise<Record<string, unknown>[]>;

export const RETRY_MS = 250;
const PING_MS = 5_000;
/** Broken connections, a shutdown or start-up, too many clients, a standby not yet promoted, and a deadlock. */
const PASSING_CODES = /^(08|57P0[1-3]|53300|25006|40)/;

export function clientOptions(url: string) {
  // The rest of such a password would be read as the database's name, which errors repeat.
  const { pathname, hash } = new URL(url);
  if (`${pathname}${hash}`.includes("@")) {
    throw new SetupError("In THREADSMITH_DATABASE_URL, write a password's / as %2F, # as %23 and ? as %3F.");
  }
  return {
    connectionString: url,
    application_name: "threadsmith",
    connectionTimeoutMillis: 10_000,
    query_timeout: 60_000,
    keepAlive: true,
  };
}

/** Only this is ever logged: pg's errors can carry their client, password and all. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

/** An outage is no wrong setting: its exit status must let a service manager try again. */
export function unusable(error: unknown): Refusal {
  if (error instanceof SetupError) return error;
  return new (isPassing(error) ? Refusal : SetupError)(
    `PostgreSQL cannot be used: ${reasonOf(error)}. Check THREADSMITH_DATABASE_URL, that the server is running, and that its user may create tables.`,
  );
}

export function isPassing(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || PASSING_CODES.test(error.code ?? "");
}

/** Ends early, and quietly, on the signal. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Runs a chore with pauses in between, until the backend closes. After a failure, the next run is the retry. */
export async function repeat({ log, closing }: Link, everyMs: number, chore: () => Promise<void>): Promise<void> {
  while (!closing.aborted) {
    await chore().catch((error) =>
      log[isPassing(error) ? "debug" : "error"]({ error: reasonOf(error) }, "A chore of the cluster failed"),
    );
    await pause(everyMs, closing);
  }
}

/**
 * Keeps one connection of its own open, for what lasts only as long as a session does: listening, and locks.
 * `prepare` runs on every new connection. Rejects if the first one fails. Resolves to the function that hangs up.
 */
export async function keepSession(
  link: Link,
  prepare: (client: pg.Client) => Promise<void>,
): Promise<() => Promise<void>> {
  let current: pg.Client | undefined;

  async function connect(): Promise<void> {
    const client = new pg.Client({ ...clientOptions(link.url), query_timeout: PING_MS * 2 });
    const drop = () => {
      if (current === client) current = undefined;
      client.end().catch(() => undefined);
    };
    client.on("error", drop);
    try {
      await client.connect();
      await prepare(client);
    } catch (error) {
      drop();
      throw error;
    }
    current = client;
    // A cut cable ends no connection, so it takes a question to find out.
    const ping = setInterval(() => client.query("SELECT 1").catch(drop), PING_MS).unref();
    client.once("end", () => clearInterval(ping));
    if (link.closing.aborted) drop();
  }

  await connect();
  void repeat(link, RETRY_MS, async () => (current ? undefined : connect()));
  return async () => current?.end();
}
