import type { Files } from "./files.ts";

/** Files that are read whenever they are asked for and never kept, so that a large upload is not held in memory. */
export class LazyFiles implements Files {
  private readonly readers: ReadonlyMap<string, () => Uint8Array>;

  constructor(readers: Iterable<readonly [string, () => Uint8Array]>) {
    this.readers = new Map(readers);
  }

  /** Where two layers share a path, the later one wins. */
  static over(layers: Files[]): LazyFiles {
    return new LazyFiles(
      layers.flatMap((files) => [...files.keys()].map((path) => [path, () => files.get(path) as Uint8Array] as const)),
    );
  }

  get size(): number {
    return this.readers.size;
  }

  has(path: string): boolean {
    return this.readers.has(path);
  }

  get(path: string): Uint8Array | undefined {
    return this.readers.get(path)?.();
  }

  keys(): MapIterator<string> {
    return this.readers.keys();
  }

  *values(): MapIterator<Uint8Array> {
    for (const read of this.readers.values()) yield read();
  }

  *entries(): MapIterator<[string, Uint8Array]> {
    for (const [path, read] of this.readers) yield [path, read()];
  }

  [Symbol.iterator](): MapIterator<[string, Uint8Array]> {
    return this.entries();
  }

  forEach(visit: (bytes: Uint8Array, path: string, files: Files) => void): void {
    for (const [path, bytes] of this) visit(bytes, path, this);
  }
}
