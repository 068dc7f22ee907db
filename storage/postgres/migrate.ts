import { existsSync } from "node:fs";
import type { KeyvSqlite } from "@keyv/sqlite";
import pg from "pg";
import { FORMAT } from "../../src/engine/store/records.ts";
import { messageOf, Refusal, SetupError } from "../../src/errors.ts";
import { connect, isBusy, sqlitePath } from "../sqlite.ts";
import { clientOptions, reasonOf, unusable } from "./connection.ts";
import { takeLock } from "./lock.ts";
import { prepareDatabase } from "./store.ts";

interface Row {
  key: string;
  value: string;
}

const BATCH_ROWS = 500;
const BATCH_CHARS = 8_000_000;
const COUNT_PROJECTS = "SELECT count(*) AS count FROM keyv WHERE key LIKE 'p:%:head'";

/** Copies a SQLite store to PostgreSQL in one transaction, so that the target has all of it or none. */
export async function migrateStore(dataDir: string, url: string): Promise<{ projects: number; records: number }> {
  const target = new pg.Client(clientOptions(url)).on("error", () => undefined);
  const source = await openAlone(dataDir);
  try {
    await claimTarget(target).catch((error) => {
      throw error instanceof Refusal ? error : unusable(error);
    });
    const [{ count: projects }] = await source.query(COUNT_PROJECTS);
    const records = await copy(source, target).catch((error) => {
      throw new Refusal(`The copy failed: ${reasonOf(error)}. The SQLite store is as it was, so run this again.`);
    });
    return { projects, records };
  } finally {
    await Promise.allSettled([source.close(), target.end()]);
  }
}

/** An exclusive lock is refused while any other process has the store open, and keeps them out from then on. */
async function openAlone(dataDir: string): Promise<KeyvSqlite> {
  const path = sqlitePath(dataDir);
  if (!existsSync(path)) throw new SetupError(`There is no store at ${path}. Check THREADSMITH_DATA_DIR.`);
  const source = await connect(dataDir, path, 1_000);
  try {
    await source.query("PRAGMA locking_mode = EXCLUSIVE");
    await source.query("BEGIN EXCLUSIVE");
    const [mark] = await source.query("SELECT value ->> '$.value.format' AS format FROM keyv WHERE key = 'format'");
    if (mark?.format > FORMAT) throw new Error("a newer Threadsmith wrote it, so upgrade this one");
    return source;
  } catch (error) {
    await source.close().catch(() => undefined);
    if (isBusy(error)) throw new Refusal(`Threadsmith is using the store in ${dataDir}. Stop it, then run this again.`);
    throw new SetupError(`The store at ${path} cannot be read: ${messageOf(error)}.`);
  }
}

async function claimTarget(target: pg.Client): Promise<void> {
  await target.connect();
  await takeLock(target);
  await prepareDatabase(target);
  // `chat` and `run` take no lock, and must not add a project between the check and the commit.
  await target.query("BEGIN; LOCK TABLE keyv IN EXCLUSIVE MODE");
  if (Number((await target.query(COUNT_PROJECTS)).rows[0]?.count) > 0) {
    throw new Refusal(
      "This database already holds projects, so nothing was copied. If they came from an earlier `migrate`, that one is complete. Otherwise point THREADSMITH_DATABASE_URL at an empty database.",
    );
  }
}

async function copy(source: KeyvSqlite, target: pg.Client): Promise<number> {
  let copied = 0;
  for await (const rows of batchesOf(source)) {
    const keys = rows.map(({ key }) => key);
    await target.query(
      `INSERT INTO keyv (key, value) SELECT * FROM unnest($1::text[], $2::text[])
       ON CONFLICT (key) DO UPDATE SET value = excluded.value`,
      [keys, rows.map(({ value }) => value)],
    );
    const readBack = await target.query<Row>("SELECT key, value FROM keyv WHERE key = ANY($1)", [keys]);
    const arrived = new Map(readBack.rows.map(({ key, value }) => [key, value]));
    const wrong = rows.find(({ key, value }) => arrived.get(key) !== value);
    if (wrong) throw new Error(`the record ${wrong.key} did not arrive as it left`);
    copied += rows.length;
  }
  const [{ count }] = await source.query("SELECT count(*) AS count FROM keyv");
  if (copied !== count) throw new Error(`only ${copied} of ${count} records could be read`);
  await target.query("COMMIT");
  return copied;
}

/** Files are records too, so a batch is limited by its size as well. */
async function* batchesOf(source: KeyvSqlite): AsyncGenerator<Row[]> {
  for (let after = ""; ; ) {
    const rows: Row[] = await source.query(
      `WITH page AS (SELECT key, length(value) AS size FROM keyv WHERE key > ? ORDER BY key LIMIT ${BATCH_ROWS}),
            placed AS (SELECT key, total(size) OVER (ORDER BY key) - ifnull(size, 0) AS start FROM page)
       SELECT key, value FROM placed JOIN keyv USING (key) WHERE start < ${BATCH_CHARS} ORDER BY key`,
      after,
    );
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    after = last.key;
  }
}
