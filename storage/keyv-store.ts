import Keyv, { type KeyvStoreAdapter } from "keyv";
import { LRUCache } from "lru-cache";
import { Mutex } from "../src/engine/mutex.ts";
import { batches } from "../src/engine/store/batches.ts";
import type { Store } from "../src/engine/store/store.ts";

export interface Database {
  adapter: KeyvStoreAdapter;
  /** Runs one statement on keyv's own table, named `keyv`. Parameters are `$1`, `$2`, ... and first appear in that order. */
  query(sql: string, parameters: string[]): Promise<Record<string, unknown>[]>;
  /** An indexed condition that `key` lies from `$1` up to `$2`, compared byte by byte. */
  range: string;
  /** An expression for the size of `value` in bytes. */
  byteLength: string;
  /** Throws if a value of this size cannot be taken. */
  admit(bytes: number): Promise<void>;
  /** Runs a statement that erases about so many bytes. */
  remove(sql: string, parameters: string[], bytes: number): Promise<unknown>;
  scrub: Store["scrub"];
  makeRoom: Store["makeRoom"];
  flush: Store["flush"];
}

/** Bytes that are no longer text never equal what is read from them, though no other writer is at work. */
const MISMATCHES_OF_DAMAGE = 10;
const REMEMBERED_CHARS = 4_000_000;

type Change = Parameters<Store["update"]>[1];

function deserialize(text: string): { value: unknown } {
  try {
    return { value: JSON.parse(text).value ?? text };
  } catch {
    return { value: text };
  }
}

const placesFor = (values: unknown[]) => values.map((_, index) => `$${index + 1}`).join();

function toEntry(row: Record<string, unknown>): [string, unknown] {
  return [String(row.key), deserialize(String(row.value)).value];
}

/** keyv, plus the little that it lacks: compare-and-set, batches and prefixes, each in one SQL statement. */
export function keyvStore(database: Database): Store {
  const { adapter, query, range, byteLength, admit, remove, scrub, makeRoom, flush } = database;
  const keyv = new Keyv({
    store: adapter,
    useKeyPrefix: false,
    // Else a failed read would look like a missing key.
    throwOnErrors: true,
    serialize: JSON.stringify,
    deserialize: deserialize as never,
  });
  // Writers within this process queue up, so that only other processes cause retries.
  const locks = new Mutex();
  const lastWritten = new LRUCache<string, string>({
    maxSize: REMEMBERED_CHARS,
    sizeCalculation: (text) => text.length,
  });
  const bounds = (prefix: string) => [prefix, `${prefix.slice(0, -1)};`];

  async function compareAndSet(key: string, before: string | undefined, after: string): Promise<boolean> {
    const written = await (before === undefined
      ? query("INSERT INTO keyv (key, value) VALUES ($1, $2) ON CONFLICT (key) DO NOTHING RETURNING key", [key, after])
      : query("UPDATE keyv SET value = $1 WHERE key = $2 AND value = $3 RETURNING key", [after, key, before]));
    return written.length > 0;
  }

  /** False if another writer got in between. */
  async function tryUpdate(key: string, before: string | undefined, value: unknown): Promise<boolean> {
    const after = JSON.stringify({ value });
    const written = await compareAndSet(key, before, after);
    if (written) lastWritten.set(key, after);
    return written;
  }

  /** Most keys have one writer, and the write itself proves the guess right. A refusal proves nothing. */
  async function updateUnread(key: string, change: Change): Promise<boolean> {
    const guess = lastWritten.get(key);
    if (guess === undefined) return false;
    lastWritten.delete(key);
    const value = await change(deserialize(guess).value).catch(() => undefined);
    return value !== undefined && tryUpdate(key, guess, value);
  }

  async function readAndUpdate(key: string, change: Change): Promise<void> {
    for (let repeats = 0, previous: string | undefined; ; ) {
      const stored = await adapter.get<string>(key);
      const before = typeof stored === "string" ? stored : undefined;
      [repeats, previous] = [before === previous ? repeats + 1 : 0, before];
      const value = await change(before === undefined ? undefined : deserialize(before).value);
      if (value === undefined || (await tryUpdate(key, before, value))) return;
      if (repeats === MISMATCHES_OF_DAMAGE) return void (await keyv.set(key, value));
    }
  }

  async function setMany(entries: [string, unknown][]): Promise<void> {
    const places = entries.map((_, index) => `($${2 * index + 1}, $${2 * index + 2})`);
    // In one order, so that two writers never wait for each other.
    const texts = entries
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([key, value]) => [key, JSON.stringify({ value })]);
    await admit(texts.reduce((sum, text) => sum + text.length, 0));
    await query(
      `INSERT INTO keyv (key, value) VALUES ${places.join()} ON CONFLICT (key) DO UPDATE SET value = excluded.value`,
      texts,
    );
  }

  async function sizes(prefix: string): Promise<Map<string, number>> {
    const rows = await query(`SELECT key, ${byteLength} AS size FROM keyv WHERE ${range}`, bounds(prefix));
    return new Map(rows.map(({ key, size }) => [String(key), Number(size)]));
  }

  return {
    get: (key) => keyv.get(key),
    set: (key, value) => setMany([[key, value]]),
    async getMany(keys) {
      const rows = await query(`SELECT key, value FROM keyv WHERE key IN (${placesFor(keys)})`, keys);
      return new Map(rows.map(toEntry));
    },
    setMany,
    update: (key, change) =>
      locks.run(key, async () => {
        if (!(await updateUnread(key, change))) await readAndUpdate(key, change);
      }),
    async delete(key) {
      lastWritten.delete(key);
      await query("DELETE FROM keyv WHERE key = $1", [key]);
    },
    async list(prefix) {
      const rows = await query(`SELECT key, value FROM keyv WHERE ${range} ORDER BY key`, bounds(prefix));
      return rows.map(toEntry);
    },
    async erase(prefix) {
      lastWritten.clear();
      for (const batch of batches(await sizes(prefix), ([, size]) => size)) {
        const bytes = batch.reduce((sum, [, size]) => sum + size, 0);
        await remove(
          `DELETE FROM keyv WHERE key IN (${placesFor(batch)})`,
          batch.map(([key]) => key),
          bytes,
        );
      }
    },
    async probe() {
      await setMany([["probe", Date.now()]]);
      await flush();
    },
    sizes,
    scrub,
    makeRoom,
    flush,
    close: () => keyv.disconnect(),
  };
}
