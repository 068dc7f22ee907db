import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Refusal, SetupError } from "../../errors.ts";
import { hashOf } from "./batches.ts";
import { check } from "./check.ts";
import { type Chunk, ChunkedLists, type ChunkStore } from "./chunks.ts";
import { ListPath, putBack, takeLongLists } from "./long-lists.ts";
import type { Store } from "./store.ts";

/** Raise it with any change that older code cannot read, and add a fixture under tests/fixtures/stores. */
export const FORMAT = 3;

/** A record of an older format is upgraded as it is read, and gets this one when it is next written. */
const Envelope = z.object({
  format: z.literal([1, 2, FORMAT]),
  data: z.unknown(),
  /** The long lists that were taken out of the data: the place and the hash of each. */
  lists: z.array(z.tuple([ListPath, z.string()])).optional(),
});
type Envelope = z.infer<typeof Envelope>;

const chunkKey = (home: string, hash: string): Key<unknown> => ({ key: `${home}chunk:${hash}`, schema: z.unknown() });

export class DamagedRecord extends Refusal {
  constructor(key: string) {
    super(
      `A stored record of this project is damaged (\`${key}\`). Other projects are not affected. The operator can restore it from a backup.`,
    );
  }
}

/** Where a record lives, and what it holds. */
export interface Key<T> {
  key: string;
  schema: z.ZodType<T>;
  /** Shared by many projects, or easily done without: damage reads as absence. */
  expendable?: boolean;
  /** For a record that can hold long lists, the prefix under which those are kept. */
  home?: string;
  /** Brings data of format 1 or 2 to the present shape. */
  upgrade?: z.ZodType;
}

/** A store whose every value carries its format and is checked when read. */
export class Records {
  readonly store: Store;
  /** By home. They lapse, since another process may erase a project. */
  private readonly lists = new LRUCache<string, ChunkedLists>({
    max: 1_000,
    maxSize: 32_000_000,
    ttl: 600_000,
    ttlAutopurge: true,
  });

  constructor(store: Store) {
    this.store = store;
  }

  async get<T>(at: Key<T>): Promise<T | undefined> {
    return this.unpack(at, await this.store.get(at.key));
  }

  /** For a record that another one points at. */
  async require<T>(at: Key<T>): Promise<T> {
    const data = await this.get(at);
    if (data === undefined) throw new DamagedRecord(at.key);
    return data;
  }

  async set<T>(at: Key<T>, data: T): Promise<void> {
    await this.store.set(at.key, await this.pack(at, data));
  }

  /** Stores an immutable record under its hash, and returns that. */
  async add<T>(at: (hash: string) => Key<T>, data: T): Promise<string> {
    const packed = await this.pack(at(""), data);
    const hash = hashOf(JSON.stringify(packed));
    await this.store.set(at(hash).key, packed);
    return hash;
  }

  /** For a batch (see batches.ts) of records that others point at, and that hold no long lists. */
  async requireMany<T>(all: Key<T>[]): Promise<T[]> {
    return (await this.getMany(all)).map((data, index) => {
      if (data === undefined) throw new DamagedRecord(all[index]?.key ?? "");
      return data;
    });
  }

  /** For a batch of records that may be missing. */
  async getMany<T>(all: Key<T>[]): Promise<(T | undefined)[]> {
    const found = await this.store.getMany([...new Set(all.map(({ key }) => key))]);
    return all.map((at) => open(at, found.get(at.key)));
  }

  /** For a batch of such records. */
  setMany<T>(all: [Key<T>, T][]): Promise<void> {
    return this.store.setMany([...new Map(all.map(([{ key }, data]) => [key, { format: FORMAT, data }]))]);
  }

  /** As `Store.update`, but resolves to undefined when `change` wrote nothing. */
  async update<T>(
    at: Key<T>,
    change: (current: T | undefined) => T | undefined | Promise<T | undefined>,
  ): Promise<T | undefined> {
    let data: T | undefined;
    await this.store.update(at.key, async (stored) => {
      data = await change(await this.unpack(at, stored));
      return data === undefined ? undefined : this.pack(at, data);
    });
    return data;
  }

  delete(at: Key<unknown>): Promise<void> {
    return this.store.delete(at.key);
  }

  /** The sound records under a prefix, in the order of their keys. */
  async list<T>({ key: prefix, schema }: Key<T>): Promise<T[]> {
    const entries = await this.store.list(prefix);
    return entries.flatMap(([key, stored]) => open({ key, schema, expendable: true }, stored) ?? []);
  }

  /** Removes all that is under a prefix, from memory too. */
  async erase(home: string): Promise<void> {
    await this.store.erase(home);
    this.lists.delete(home);
  }

  /** The lists are stored first, so that no record points at what is not there. */
  private async pack({ home }: Key<unknown>, data: unknown): Promise<Envelope> {
    const taken = home === undefined ? undefined : takeLongLists(data);
    if (!home || !taken?.lists.length) return { format: FORMAT, data };
    const lists: Envelope["lists"] = [];
    for (const [place, list] of taken.lists) lists.push([place, await this.withLists(home, (all) => all.save(list))]);
    return { format: FORMAT, data: taken.rest, lists };
  }

  private async unpack<T>(at: Key<T>, stored: unknown): Promise<T | undefined> {
    const envelope = at.upgrade && check(Envelope, stored).data;
    if (!at.upgrade || !envelope || envelope.format === FORMAT) return this.withLongLists(at, stored, open(at, stored));
    const data = at.upgrade.safeParse(await this.withLongLists(at, stored, envelope.data)).data;
    return open(at, { format: FORMAT, data });
  }

  private async withLongLists<T>(at: Key<unknown>, stored: unknown, data: T): Promise<T> {
    if (data === undefined || !at.home) return data;
    for (const [place, hash] of (stored as Envelope).lists ?? []) {
      if (!putBack(data, place, await this.withLists(at.home, (all) => all.load(hash))))
        throw new DamagedRecord(at.key);
    }
    return data;
  }

  private async withLists<T>(home: string, use: (lists: ChunkedLists) => Promise<T>): Promise<T> {
    const lists = this.lists.get(home) ?? new ChunkedLists(this.chunksAt(home));
    const keep = () => {
      // The cache weighs only what is new to it.
      this.lists.delete(home);
      this.lists.set(home, lists, { size: lists.size + 1 });
    };
    keep();
    return use(lists).finally(() => this.lists.peek(home) === lists && keep());
  }

  /** A chunk is checked against its hash, which finds more than a schema would. */
  private chunksAt(home: string): ChunkStore {
    return {
      write: (chunks) => this.setMany(chunks.map(([hash, chunk]) => [chunkKey(home, hash), chunk])),
      read: async (hashes) => {
        const chunks = await this.requireMany(hashes.map((hash) => chunkKey(home, hash)));
        const wrong = hashes.find((hash, index) => hashOf(JSON.stringify(chunks[index])) !== hash);
        if (wrong) throw new DamagedRecord(chunkKey(home, wrong).key);
        return chunks as Chunk[];
      },
    };
  }
}

function open<T>({ key, schema, expendable }: Key<T>, stored: unknown): T | undefined {
  if (stored === undefined) return undefined;
  const parsed = check(schema, check(Envelope, stored).data?.data);
  if (parsed.success || expendable) return parsed.data;
  throw new DamagedRecord(key);
}

/** Marks a new or older store with this format, which keeps older code out, and refuses a newer one. */
export async function checkFormat(store: Store): Promise<void> {
  const mark = await store.get("format");
  const format = z.object({ format: z.number() }).safeParse(mark).data?.format;
  if (format === undefined || format < FORMAT) await store.set("format", { format: FORMAT });
  else if (format > FORMAT) {
    throw new SetupError(
      `This store has format ${format}, and this Threadsmith reads up to ${FORMAT}. Nothing was changed. Upgrade Threadsmith, or restore a backup from before the upgrade.`,
    );
  }
}
