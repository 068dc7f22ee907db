/** Whether deleted contents have left the disk, or what delays that. `traces` are beyond the bot's reach. */
export type Scrubbed = "gone" | "traces" | "in use" | "disk full";

/** Keys and JSON values. A value that is no longer JSON comes back as its raw text. */
export interface Store {
  get(key: string): Promise<unknown>;
  set(key: string, value: unknown): Promise<void>;
  /** One statement each, so for a few hundred keys at most, none of them twice. Missing keys are left out. */
  getMany(keys: string[]): Promise<Map<string, unknown>>;
  setMany(entries: [key: string, value: unknown][]): Promise<void>;
  /**
   * Compare-and-set: `change` runs again whenever another writer got in between, so it must be safe to repeat.
   * After an outage it may even run on what it wrote itself, and must then recognise that.
   * Returning undefined writes nothing.
   */
  update(key: string, change: (current: unknown) => Promise<unknown>): Promise<void>;
  delete(key: string): Promise<void>;
  /** The entries whose keys start with this prefix, which ends in a colon. Uses the index. */
  list(prefix: string): Promise<[key: string, value: unknown][]>;
  /** The same keys, with the bytes that each value takes. Reads no value. */
  sizes(prefix: string): Promise<Map<string, number>>;
  /** Deletes those entries, a few at a time, so that other writers are not held up. */
  erase(prefix: string): Promise<void>;
  /** Clears all that was deleted off the disk, and gives its space back. Waits for nobody, so it may have to be repeated. */
  scrub(): Promise<Scrubbed>;
  /** On a full disk, frees enough for the writes that lead to an erasure. */
  makeRoom(): Promise<void>;
  /** Throws unless a write would last. */
  probe(): Promise<void>;
  /** A write outlasts the process at once, and a power cut after this. Only durable.ts calls it. */
  flush(): Promise<void>;
  close(): Promise<void>;
}
