import { batches, hashOf } from "./batches.ts";

/** A piece of a list: some of its items, or the hashes of smaller pieces. */
export type Chunk = { items: unknown[] } | { parts: string[] };

export interface ChunkStore {
  /** In order. Throws if one is missing, or is not what its hash says. */
  read(hashes: string[]): Promise<Chunk[]>;
  write(chunks: [hash: string, chunk: Chunk][]): Promise<void>;
}

const [FEWEST, USUAL, MOST] = [4, 16, 128];
const REMEMBERED_LISTS = 64;

const membersOf = (chunk: Chunk): unknown[] => ("items" in chunk ? chunk.items : chunk.parts);

/**
 * One project's long lists, each a tree of chunks under their hashes. A chunk ends after an item whose name says so,
 * and not at a count, so a change to one item makes one new chunk on each level and shares all the others.
 */
export class ChunkedLists {
  /** The length of all chunks in memory, as JSON. */
  size = 0;
  private readonly store: ChunkStore;
  /** Only those that are known to be stored. */
  private readonly chunks = new Map<string, Chunk>();
  private readonly startingWith = new Map<unknown, string>();
  private readonly lists = new Map<string, readonly unknown[]>();
  private readonly hashes = new WeakMap<readonly unknown[], string>();

  constructor(store: ChunkStore) {
    this.store = store;
  }

  /** Stores the chunks that are new, and returns the list's hash. */
  async save(list: readonly unknown[]): Promise<string> {
    const known = this.hashes.get(list);
    if (known) return known;
    const fresh = new Map<string, string>();
    let level = this.cut(list, "items", fresh);
    while (level.length > 1) level = this.cut(level, "parts", fresh);
    for (const batch of batches(fresh, ([, text]) => text.length)) {
      const chunks = batch.map(([hash, text]): [string, Chunk] => [hash, JSON.parse(text)]);
      await this.store.write(chunks);
      for (const [hash, chunk] of chunks) this.remember(hash, chunk);
    }
    return level[0] ?? "";
  }

  /** Frozen, and the same array as last time. */
  async load(hash: string): Promise<readonly unknown[]> {
    if (!this.lists.has(hash)) await this.fetch([hash]);
    const list = this.lists.get(hash) ?? Object.freeze(this.gather(hash, []));
    this.hashes.set(list, hash);
    this.lists.delete(hash);
    this.lists.set(hash, list);
    const [oldest = ""] = this.lists.keys();
    if (this.lists.size > REMEMBERED_LISTS) this.lists.delete(oldest);
    return list;
  }

  private cut(all: readonly unknown[], kind: "items" | "parts", fresh: Map<string, string>): string[] {
    const hashes: string[] = [];
    for (let start = 0; start < all.length; ) {
      let [hash, length] = this.knownAt(all, start, kind) ?? [];
      if (!hash || !length) {
        length = 1;
        while (!endsAt(all, start, length)) length++;
        const text = JSON.stringify({ [kind]: Array.from({ length }, (_, index) => all[start + index]) });
        hash = hashOf(text);
        if (!this.chunks.has(hash)) fresh.set(hash, text);
      }
      hashes.push(hash);
      start += length;
    }
    return hashes;
  }

  /** Most of a changed list is the very items that were loaded, which need not be hashed again. */
  private knownAt(all: readonly unknown[], start: number, kind: string): [string, number] | undefined {
    const hash = this.startingWith.get(all[start]) ?? "";
    const chunk = this.chunks.get(hash);
    if (!chunk || !(kind in chunk)) return undefined;
    const members = membersOf(chunk);
    const isSame = members.every((member, index) => member === all[start + index]);
    return isSame && endsAt(all, start, members.length) ? [hash, members.length] : undefined;
  }

  private async fetch(hashes: string[]): Promise<void> {
    for (const batch of batches(hashes.filter((hash) => !this.chunks.has(hash)))) {
      for (const [index, chunk] of (await this.store.read(batch)).entries()) this.remember(batch[index] ?? "", chunk);
    }
    const parts = hashes.flatMap((hash) => {
      const chunk = this.chunks.get(hash);
      return chunk && "parts" in chunk ? chunk.parts : [];
    });
    if (parts.length > 0) await this.fetch(parts);
  }

  private gather(hash: string, list: unknown[]): unknown[] {
    const chunk = this.chunks.get(hash) as Chunk;
    if ("items" in chunk) list.push(...chunk.items);
    else for (const part of chunk.parts) this.gather(part, list);
    return list;
  }

  private remember(hash: string, chunk: Chunk): void {
    if (this.chunks.has(hash)) return;
    for (const member of membersOf(chunk)) freeze(member);
    this.chunks.set(hash, chunk);
    this.startingWith.set(membersOf(chunk)[0], hash);
    this.size += JSON.stringify(chunk).length;
  }
}

function endsAt(all: readonly unknown[], start: number, length: number): boolean {
  if (start + length >= all.length || length >= MOST) return true;
  if (length < FEWEST) return false;
  const item = all[start + length - 1] as string | { path?: string; id?: string };
  const name = typeof item === "string" ? item : (item.path ?? item.id ?? "");
  let sum = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) sum = Math.imul(sum ^ name.charCodeAt(index), 0x01000193);
  return (sum >>> 12) % USUAL === 0;
}

function freeze(value: unknown): void {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
}
