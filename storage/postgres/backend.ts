import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { PlatformName } from "../../src/chat/platform.ts";
import type { Log } from "../../src/log.ts";
import type { Backend, Role } from "../backend.ts";
import { localQueue } from "../local-queue.ts";
import { type Channel, openPostgresBus } from "./bus.ts";
import { type Link, unusable } from "./connection.ts";
import { holdLock } from "./lock.ts";
import { PostgresQueue } from "./queue.ts";
import { openPostgresStore } from "./store.ts";
import { keepSweeping } from "./sweep.ts";

export interface PostgresOptions {
  url: string;
  log: Log;
  role?: Role;
  /** How many steps a worker takes on at once. */
  capacity: number;
  /** The platforms whose projects a front looks after. */
  served: PlatformName[];
}

/** A person is waiting for the answer. A worker, which has nobody to tell, waits for as long as it takes. */
const PATIENCE_MS = 60_000;
const CLOSING_MS = 2_000;
const HEARS: Record<Role, Channel[]> = { front: ["changed", "draft"], worker: ["changed", "job"] };

export async function openPostgres({ url, log, role, capacity, served }: PostgresOptions): Promise<Backend> {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const link: Link = { url, log, closing: closing.signal };
  const opened: (() => Promise<void>)[] = [];
  /** A database that is away must not keep the process from ending. */
  const briefly = (work: Promise<unknown>) => Promise.race([work, sleep(CLOSING_MS, undefined, { ref: false })]);
  async function close(): Promise<void> {
    closing.abort();
    await briefly(Promise.allSettled(opened.map((closeOne) => closeOne())));
  }

  try {
    let oust: (error: Error) => void = () => undefined;
    const ousted = new Promise<Error>((resolve) => {
      oust = resolve;
    });
    if (role === "front") opened.push(await holdLock(link, oust));
    const store = await openPostgresStore(link, role === "worker" ? Number.POSITIVE_INFINITY : PATIENCE_MS);
    opened.push(store.close);
    const bus = await openPostgresBus(link, store.query, role ? HEARS[role] : ["changed"]);
    opened.push(bus.close);
    const common = { store, bus, ousted, close: () => briefly(bus.flush()).then(close) };
    if (!role) return { ...common, queue: localQueue() };

    const queue = new PostgresQueue(link, bus, capacity);
    opened.push(() => queue.close());
    await queue.open();
    if (role === "front") keepSweeping(link, { ...common, queue }, served);
    return { ...common, queue };
  } catch (error) {
    await close();
    throw unusable(error);
  }
}
