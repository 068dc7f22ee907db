import { mkdir, open as openFile } from "node:fs/promises";
import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { checkFormat } from "../src/engine/store/records.ts";
import type { Store } from "../src/engine/store/store.ts";
import { messageOf, SetupError } from "../src/errors.ts";
import { MIB } from "../src/files/limits.ts";
import { Disk, MARGIN_BYTES } from "./disk.ts";
import { keyvStore } from "./keyv-store.ts";
import { hasCode, SqliteSpace } from "./sqlite-space.ts";

const OUTSIDE_WRITES_POLL_MS = 300;
const REFILL_EVERY_MS = 60_000;
/** A store of up to this size is rewritten in a moment, so any process may do it. */
const SMALL_BYTES = 16 * MIB;

export interface SqliteStore extends Store {
  /** Calls back soon after another process has written. */
  onOutsideWrite(listener: () => void): void;
  /** Once for a large store of format 1. It takes a while, so call it before serving anyone. */
  makeShrinkable(): Promise<boolean>;
}

export function sqlitePath(dataDir: string): string {
  return join(dataDir, "threadsmith.sqlite");
}

export async function connect(dataDir: string, path: string, busyTimeout: number): Promise<KeyvSqlite> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  // Every failure also rejects the query that met it, and is handled there.
  return new KeyvSqlite({ uri: `sqlite://${path}`, busyTimeout }).on("error", () => undefined);
}

export async function openSqlite(dataDir: string): Promise<SqliteStore> {
  try {
    const disk = new Disk(dataDir);
    await disk.allowOpening();
    return await open(await connect(dataDir, sqlitePath(dataDir), 30_000), dataDir, disk);
  } catch (error) {
    throw error instanceof SetupError ? error : unopened(dataDir, error);
  }
}

function unopened(dataDir: string, error: unknown): SetupError {
  return new SetupError(
    `The store in ${dataDir} cannot be opened: ${messageOf(error)}. Check THREADSMITH_DATA_DIR, its permissions and the free space there.`,
  );
}

async function open(adapter: KeyvSqlite, dataDir: string, disk: Disk): Promise<SqliteStore> {
  const path = sqlitePath(dataDir);
  const space = new SqliteSpace({ path, disk, main: adapter, connectAside: () => connect(dataDir, path, 50) });
  const query = async (sql: string, parameters: string[] = []): Promise<Record<string, unknown>[]> =>
    adapter.query(sql, ...parameters);
  const store = keyvStore({
    adapter,
    query,
    range: "key >= $1 AND key < $2",
    // The system's SQLite may be older than 3.43, which brought octet_length.
    byteLength: "length(CAST(value AS BLOB))",
    admit: (bytes) => space.admit(bytes),
    remove: (...statement) => space.remove(...statement),
    scrub: () => space.scrub(),
    makeRoom: () => space.makeRoom(),
    flush: () => log.datasync(),
  });
  await checkFormat(store);
  await useWriteAheadLog(query);
  // A power cut then takes only the writes since the last flush, newest first, and a turn syncs a few times and not at every write.
  await query("PRAGMA synchronous = NORMAL");
  await query("PRAGMA secure_delete = ON");
  // A new store gets its log, which every flush needs, with the first read.
  await store.get("format");
  // Only the log: closing the database's own file would drop SQLite's locks on it. It lasts as long as a connection.
  const log = await openFile(`${path}-wal`, "r+");
  // Else the log would stay as large as the largest write, or the longest backup, has made it.
  await query(`PRAGMA journal_size_limit = ${8 * MIB}`);
  await space.makeShrinkable(SMALL_BYTES);
  void disk.refill();
  const refilling = setInterval(() => disk.refill(), REFILL_EVERY_MS).unref();

  let poll: NodeJS.Timeout | undefined;
  return {
    ...store,
    makeShrinkable: () => space.makeShrinkable(),
    async probe() {
      // The log is reused, so small writes go on succeeding for a while.
      if ((await disk.free()) < MARGIN_BYTES / 2) throw new Error("the disk is full");
      await store.probe();
    },
    onOutsideWrite(listener) {
      let seen: unknown;
      poll = setInterval(async () => {
        const [row] = await query("PRAGMA data_version").catch(() => []);
        if (seen !== undefined && row?.data_version !== seen) listener();
        seen = row?.data_version;
      }, OUTSIDE_WRITES_POLL_MS).unref();
    },
    async close() {
      clearInterval(poll);
      clearInterval(refilling);
      await Promise.all([disk.settled(), store.close(), log.close()]);
    },
  };
}

/** The switch ignores the busy timeout, so of two processes that create a store at once, one must try again. */
async function useWriteAheadLog(query: (sql: string) => Promise<unknown>, tries = 50): Promise<void> {
  try {
    await query("PRAGMA journal_mode = WAL");
  } catch (error) {
    if (tries === 0 || !isBusy(error)) throw error;
    await new Promise((resolve) => setTimeout(resolve, 20));
    await useWriteAheadLog(query, tries - 1);
  }
}

export function isBusy(error: unknown): boolean {
  return hasCode(error, "SQLITE_BUSY");
}

/** What SQLite finds wrong with its file, if anything. It reads every page. */
export async function findCorruption(dataDir: string): Promise<string | undefined> {
  const database = await connect(dataDir, sqlitePath(dataDir), 30_000);
  try {
    const [{ integrity_check: verdict }] = await database.query("PRAGMA integrity_check(1)");
    return verdict === "ok" ? undefined : verdict;
  } catch (error) {
    // Any other failure is explained by the attempt to open the store.
    return /^SQLITE_(CORRUPT|NOTADB)/.test(messageOf(error)) ? messageOf(error) : undefined;
  } finally {
    await database.close().catch(() => undefined);
  }
}

/** Takes the lock that lets only one `start` serve a data folder. It dies with the process. Returns its release. */
export async function lockDataDir(dataDir: string): Promise<() => Promise<void>> {
  await new Disk(dataDir).allowOpening();
  const lock = await connect(dataDir, join(dataDir, "start.lock"), 1_000);
  try {
    await lock.query("BEGIN EXCLUSIVE");
  } catch (error) {
    if (!isBusy(error)) throw unopened(dataDir, error);
    throw new SetupError(
      `Another Threadsmith is already serving ${dataDir}. Stop it first, or set another THREADSMITH_DATA_DIR.`,
    );
  }
  return () => lock.close();
}
