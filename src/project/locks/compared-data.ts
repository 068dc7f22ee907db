import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname } from "../../files/paths.ts";
import { isManifest } from "../../verify/conventions.ts";
import { languageOf } from "../../verify/languages.ts";

const LITERAL = /["'`]([^"'`\s]{1,300})["'`]/g;
const EXPECTATION = /(^|[\W_])(golden|expected|snapshots?|fixtures?|baselines?|approved)([\W_]|$)/i;
const DATA =
  /\.(jsonl?|ndjson|csv|tsv|txt|xml|ya?ml|toml|snap|out|ans|dat|bin|log|png|svg|pdf|xlsx|parquet|sqlite|db|diff|patch|stdout|stderr|eml|jpe?g|wav|np[yz])$/i;
/** A page is data only among samples, and where a test of the baseline names that very file. */
const PAGE = /^(?=.*\.(md|rst)$)(.*\/)?(examples?|samples?|cases|data)\//;
const INLINE_TESTS = /^#\[cfg\(test\)\]\s{1,9}mod \w+ \{/m;
/** What a snapshot library finds by itself, with no test naming it. */
const SNAPSHOT = /\.(snap|ambr|golden)$|\.(approved|verified)\.\w+$/;
const FOR_READERS =
  /(^|\/)(readme|change(s|log)|history|news|licen[cs]e|contributing|agents|claude)(\.\w+)?$|^docs?\//i;

const isCode = (path: string) => languageOf(path) && !(path.endsWith(".html") && EXPECTATION.test(path));

/** The names of files and folders that some code spells out: `"../data/a.json"` gives `data` and `a.json`. */
export function namesIn(source: string): string[] {
  return [...source.matchAll(LITERAL)].flatMap(([, literal = ""]) => {
    const parts = literal.split(/[/\\]/).filter((part) => /^[^.*{]/.test(part));
    const last = parts.at(-1) ?? "";
    // A folder stands for its files only where no one file of it is meant.
    if (last.includes(".")) return [last];
    // Node.js adds the ending to `require("./cases")`.
    return last && literal.startsWith(".") ? [last, `${last}.json`] : parts.slice(-1);
  });
}

/** What code may call a file: by its name, its folder's, or that of a folder of expectations further up. */
function namesOf(path: string): string[] {
  const folders = dirname(path).split("/");
  return [basename(path), ...folders.filter((name, at) => at === folders.length - 1 || EXPECTATION.test(name))];
}

/** A baseline's data, by who names it. */
export class ComparedData {
  private readonly baseline: FileTree;
  private readonly isTest: (path: string) => boolean;
  private readonly data: string[];
  private readonly inTests: Set<string>;
  private inProgram: Set<string> | undefined;

  constructor(baseline: FileTree, isTest: (path: string) => boolean) {
    this.isTest = isTest;
    this.baseline = baseline;
    this.data = baseline.paths.filter(
      (path) =>
        (DATA.test(path) || EXPECTATION.test(path) || SNAPSHOT.test(path) || PAGE.test(path)) &&
        !path.startsWith(".") &&
        !isCode(path) &&
        !isTest(path) &&
        !isManifest(path) &&
        !/(^|\/)[jt]sconfig[^/]*$/.test(path) &&
        !FOR_READERS.test(path),
    );
    this.inTests = this.data.length > 0 ? this.namedBy("tests") : new Set();
  }

  /** What the baseline's tests, or `further` ones, read. Data that the program reads too is the program's. */
  files(further: string[]): string[] {
    const alsoNamed = new Set(further.flatMap(namesIn));
    return this.data.filter((path) => {
      if (SNAPSHOT.test(path)) return true;
      if (PAGE.test(path) && !EXPECTATION.test(path) && !this.inTests.has(basename(path))) return false;
      const names = namesOf(path);
      if (!names.some((name) => this.inTests.has(name) || alsoNamed.has(name))) return false;
      if (EXPECTATION.test(path)) return true;
      this.inProgram ??= this.namedBy("program");
      return !names.some((name) => this.inProgram?.has(name));
    });
  }

  private namedBy(side: "tests" | "program"): Set<string> {
    const wanted = new Set(this.data.flatMap(namesOf));
    const found = new Set<string>();
    for (const path of this.baseline.paths.filter(languageOf)) {
      for (const name of namesIn(this.partOf(path, side))) if (wanted.has(name)) found.add(name);
    }
    return found;
  }

  /** A Rust source ends with its tests. */
  private partOf(path: string, side: "tests" | "program"): string {
    const text = () => this.baseline.text(path) ?? "";
    if (this.isTest(path) || !path.endsWith(".rs")) return this.isTest(path) === (side === "tests") ? text() : "";
    const [program = "", ...tests] = text().split(INLINE_TESTS);
    return side === "program" ? program : tests.join("");
  }
}
