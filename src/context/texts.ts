import { createHash } from "node:crypto";
import type { TextFiles } from "../files/files.ts";
import { mayHold, nameTerm, type Term } from "./sketch.ts";
import { remember, type Summary, summarize } from "./summary.ts";

/** How many files one search may open. */
const MOST_OPENED = 300;

const summaryOf = (text: string) => remember(createHash("sha256").update(text).digest("base64"), () => summarize(text));

/** A project's text files. Paths, sizes and searches are cheap; a text is read each time that it is asked for. */
export class Texts implements TextFiles {
  readonly summaries: ReadonlyMap<string, Summary>;
  /** The files that are no part of this map, each with what it is, as "it is ...". */
  readonly unshown: ReadonlyMap<string, string>;
  readonly #read: (path: string) => string | undefined;

  constructor(
    summaries: ReadonlyMap<string, Summary>,
    read: (path: string) => string | undefined,
    unshown: ReadonlyMap<string, string> = new Map(),
  ) {
    this.summaries = summaries;
    this.unshown = unshown;
    this.#read = read;
  }

  static of(files: TextFiles): Texts {
    if (files instanceof Texts) return files;
    return new Texts(new Map([...files].map(([path, text]) => [path, summaryOf(text)])), (path) => files.get(path));
  }

  only(isWanted: (path: string) => boolean): Texts {
    const pick = <T>(all: ReadonlyMap<string, T>) => {
      if ([...all.keys()].every((path) => isWanted(path))) return all;
      const kept = new Map<string, T>();
      all.forEach((value, path) => void (isWanted(path) && kept.set(path, value)));
      return kept;
    };
    return new Texts(pick(this.summaries), this.#read, pick(this.unshown));
  }

  /** With these texts written, or removed for null. */
  with(changes: ReadonlyMap<string, string | null>): Texts {
    const [summaries, written] = [new Map(this.summaries), new Map(changes)];
    for (const [path, text] of written) {
      if (text === null) summaries.delete(path);
      else summaries.set(path, summaryOf(text));
    }
    return new Texts(summaries, (path) => written.get(path) ?? this.#read(path), this.unshown);
  }

  sizeOf(path: string): number {
    return this.summaries.get(path)?.size ?? 0;
  }

  /** Every file that holds all of these terms, and now and then one that does not. */
  holders(...terms: Term[]): string[] {
    const paths: string[] = [];
    this.summaries.forEach(({ sketch }, path) => {
      for (const term of terms) if (!mayHold(sketch, term)) return;
      paths.push(path);
    });
    return paths;
  }

  /**
   * The holders of each term, in one pass over the files. The search for a term ends once it has more than `most`,
   * and only the paths that `counts` takes are listed.
   */
  holdersOfEach(terms: Term[], most: number, counts: (path: string) => unknown = () => true): string[][] {
    const searches = terms.map((term) => ({ term, paths: [] as string[] }));
    let open = searches;
    this.summaries.forEach(({ sketch }, path) => {
      let hasEnded = false;
      for (const { term, paths } of open) {
        if (mayHold(sketch, term) && counts(path) && paths.push(path) > most) hasEnded = true;
      }
      if (hasEnded) open = open.filter(({ paths }) => paths.length <= most);
    });
    return searches.map(({ paths }) => paths);
  }

  get size(): number {
    return this.summaries.size;
  }

  has(path: string): boolean {
    return this.summaries.has(path);
  }

  get(path: string): string | undefined {
    return this.has(path) ? this.#read(path) : undefined;
  }

  keys(): MapIterator<string> {
    return this.summaries.keys();
  }

  *values(): MapIterator<string> {
    for (const [, text] of this) yield text;
  }

  *entries(): MapIterator<[string, string]> {
    for (const path of this.keys()) yield [path, this.#read(path) ?? ""];
  }

  [Symbol.iterator](): MapIterator<[string, string]> {
    return this.entries();
  }

  forEach(visit: (text: string, path: string, map: TextFiles) => void): void {
    for (const [path, text] of this) visit(text, path, this);
  }
}

/** The files worth opening in a search for something that has all of these names in it. */
export function* filesWith(files: TextFiles, names: string[]): Iterable<[path: string, text: string]> {
  const paths = files instanceof Texts ? files.holders(...names.map(nameTerm)).slice(0, MOST_OPENED) : files.keys();
  for (const path of paths) yield [path, files.get(path) ?? ""];
}

export function unshownIn(files: TextFiles): ReadonlyMap<string, string> {
  return files instanceof Texts ? files.unshown : new Map();
}
