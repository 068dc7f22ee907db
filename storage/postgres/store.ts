import { KeyvPostgres } from "@keyv/postgres";
import pg from "pg";
import { checkFormat } from "../../src/engine/store/records.ts";
import type { Store } from "../../src/engine/store/store.ts";
import { SetupError } from "../../src/errors.ts";
import { retry } from "../../src/retry.ts";
import { keyvStore } from "../keyv-store.ts";
import { clientOptions, isPassing, type Link, type Query, RETRY_MS, reasonOf } from "./connection.ts";

const POOL_SIZE = 8;

/** keyv's own table, except that keys have any length and sort byte by byte, so that a prefix is a range. */
const CREATE_TABLE = `
  SELECT pg_advisory_xact_lock(hashtext('threadsmith table'));
  CREATE TABLE IF NOT EXISTS public.keyv (key TEXT COLLATE "C" PRIMARY KEY, value TEXT)`;

export interface PostgresStore extends Store {
  /** Waits out an outage, as the store's other methods do. */
  query: Query;
}

export async function prepareDatabase(database: pg.Pool | pg.Client): Promise<void> {
  const encoding = (await database.query("SHOW server_encoding")).rows[0]?.server_encoding;
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new SetupError(`This database holds only ${encoding} text. Create one with \`createdb --encoding UTF8\`.`);
  }
  await database.query(CREATE_TABLE);
}

/** Each statement waits up to `patienceMs` for a database that has gone away. */
export async function openPostgresStore(link: Link, patienceMs: number): Promise<PostgresStore> {
  // An idle connection that breaks just leaves the pool.
  const pool = new pg.Pool({ ...clientOptions(link.url), max: POOL_SIZE }).on("error", () => undefined);
  const query = patientQuery(pool, link, patienceMs);

  /** Its own pool is shared by the whole process, and brings that down when the server restarts. */
  class PooledKeyvPostgres extends KeyvPostgres {
    override async connect() {
      return query;
    }
    override disconnect() {
      return pool.end();
    }
  }

  try {
    await prepareDatabase(pool);
    const store = keyvStore({
      adapter: new PooledKeyvPostgres().on("error", () => undefined),
      query,
      range: 'key COLLATE "C" >= $1 AND key COLLATE "C" < $2',
      byteLength: "octet_length(value)",
      admit: async () => undefined,
      makeRoom: async () => undefined,
      remove: (sql, parameters) => query(sql, parameters),
      // Deleted rows leave the disk when autovacuum reuses their space.
      scrub: async () => "traces",
      // The server has every statement on its disk before it answers.
      flush: async () => undefined,
    });
    await checkFormat(store);
    // People type names, and PostgreSQL refuses even to look for text with a NUL in it.
    return { ...store, query, get: async (key) => (key.includes("\0") ? undefined : store.get(key)) };
  } catch (error) {
    await pool.end();
    throw error;
  }
}

/**
 * A statement whose answer was lost may have run. Repeating it is safe: a compare-and-set then finds another value,
 * and its `change` runs again on what it wrote.
 */
function patientQuery(pool: pg.Pool, { log, closing }: Link, patienceMs: number): Query {
  let isAway = false;
  return async (sql, parameters) => {
    const { rows } = await retry(() => pool.query(sql, parameters), {
      minTimeout: RETRY_MS,
      factor: 1,
      randomize: true,
      maxRetryTime: patienceMs,
      shouldRetry({ error }) {
        if (!isPassing(error) || closing.aborted) return false;
        if (!isAway) log.error({ error: reasonOf(error) }, "PostgreSQL is away; waiting for it");
        isAway = true;
        return true;
      },
    }).catch((error) => Promise.reject(new Error(reasonOf(error))));
    if (isAway) log.info({}, "PostgreSQL is back");
    isAway = false;
    return rows;
  };
}
