import { LRUCache } from "lru-cache";
import { NoRoom } from "../../errors.ts";
import type { Files } from "../../files/files.ts";
import { formatBytes, formatOver } from "../../files/limits.ts";
import { hashOf } from "./batches.ts";
import { keys, projectPrefix } from "./keys.ts";
import type { Store } from "./store.ts";

const REMEDY =
  "Every version is kept. To go on, ask the operator to raise `THREADSMITH_PROJECT_MIB`.\n_Or start a new project from the zip that `!files` gives._";

/** What each project stores, against the limit. It is summed from the records themselves, so no count can drift. */
export class Room {
  readonly mostBytes: number;
  private readonly store: Store;
  /** The last sum, and the files that this process has added since. */
  private readonly known = new LRUCache<string, { bytes: number }>({ max: 10_000, ttl: 300_000 });

  constructor(store: Store, mostBytes = Number.POSITIVE_INFINITY) {
    this.store = store;
    this.mostBytes = mostBytes;
  }

  async used(id: string): Promise<number> {
    return (await this.survey(id)).bytes;
  }

  added(id: string, bytes: number): void {
    const known = this.known.get(id);
    if (known) known.bytes += bytes;
  }

  /** Throws NoRoom for a full project. Work that begins below the limit is kept, whatever it comes to. */
  async checkNotFull(id: string): Promise<void> {
    // A sum reads a row for each file, which a project far from its limit is spared at most steps.
    if ((this.known.get(id)?.bytes ?? Number.POSITIVE_INFINITY) < this.mostBytes / 2) return;
    const bytes = await this.used(id);
    if (bytes < this.mostBytes) return;
    throw new NoRoom(
      `This project is full, so I did not start that step: it stores ${formatOver(bytes, this.mostBytes)} over all its versions and uploads, and may store ${formatBytes(this.mostBytes)}. ${REMEDY}`,
    );
  }

  /** Throws NoRoom unless these files, of `size` bytes in all, fit. Contents that are stored already cost nothing. */
  async checkFits(id: string, files: Files, size: number, outcome: string): Promise<void> {
    if (files.size === 0) return;
    const { bytes, records } = await this.survey(id);
    if (bytes + size <= this.mostBytes) return;
    const fresh = new Map<string, number>();
    for (const [, content] of files) {
      const hash = hashOf(content);
      if (!records.has(keys.blob(id, hash).key)) fresh.set(hash, content.length);
    }
    const total = [...fresh.values()].reduce((sum, each) => sum + each, bytes);
    if (total <= this.mostBytes) return;
    throw new NoRoom(
      `${outcome}: this project would store ${formatOver(total, this.mostBytes)} over all its versions, uploads and runs, and may store ${formatBytes(this.mostBytes)}. ${REMEDY}`,
    );
  }

  /** A file counts with its own size, and not with that of its base64. */
  private async survey(id: string) {
    const records = await this.store.sizes(projectPrefix(id));
    const [blob, attachment] = [keys.blob(id, "").key, keys.attachment(id).key];
    let bytes = 0;
    for (const [key, size] of records)
      bytes += key.startsWith(blob) || key.startsWith(attachment) ? Math.ceil((size * 3) / 4) : size;
    this.known.set(id, { bytes });
    return { bytes, records };
  }
}
