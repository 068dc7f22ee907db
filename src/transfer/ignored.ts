import ignore, { type Ignore } from "ignore";
import { Refusal } from "../errors.ts";
import { figure } from "../text/markdown.ts";

export const GITIGNORE = ".gitignore";
/** The time to match a pattern grows as a power of this. */
const MAX_GLOBSTARS = 3;
const MAX_PATTERNS = 2_000;
const MAX_PATTERN_CHARS = 500;
/** Each file's list holds those of the folders above it again, which costs far less than its own do. */
const MAX_IN_ALL_LISTS = 2_000_000;
const OWN_WEIGHT = 40;
const OPTIONS = { ignorecase: false, allowRelativePaths: true };

/** The patterns that hold in one folder: its own and those of the folders above it. */
export class IgnoreRules {
  private readonly patterns: Ignore;
  private readonly size: number;
  private readonly all: { size: number };

  constructor(patterns: Ignore = ignore(OPTIONS), size = 0, all = { size: 0 }) {
    this.patterns = patterns;
    this.size = size;
    this.all = all;
  }

  /** With the patterns of a .gitignore in `folder`, which is empty or ends in a slash. */
  with(folder: string, bytes: Uint8Array): IgnoreRules {
    const lines = new TextDecoder().decode(bytes).split(/\r?\n/);
    const own = lines.filter((line) => /[^!/\s]/.test(line) && !line.startsWith("#"));
    if (own.some((line) => line.split("**/").length > MAX_GLOBSTARS + 1)) {
      throw new Refusal(`${folder}${GITIGNORE} has a pattern with more than ${MAX_GLOBSTARS} of **/. Simplify it.`);
    }
    const size = this.size + own.length;
    this.all.size += size + own.length * OWN_WEIGHT;
    if (
      size > MAX_PATTERNS ||
      this.all.size > MAX_IN_ALL_LISTS ||
      own.some((line) => line.length > MAX_PATTERN_CHARS)
    ) {
      throw new Refusal(
        `With ${folder}${GITIGNORE}, there are too many patterns or too long ones: ${figure(MAX_PATTERNS)} may hold in one folder, of ${MAX_PATTERN_CHARS} characters each. Simplify them.`,
      );
    }
    // One list for all folders, since a deeper file can take back a folder that a higher one ignores.
    const patterns = ignore(OPTIONS).add(this.patterns);
    return new IgnoreRules(patterns.add(own.map((line) => fromRoot(folder, line))), size, this.all);
  }

  /** A folder's path ends in a slash. */
  ignores(path: string): boolean {
    return this.patterns.ignores(path);
  }
}

function fromRoot(folder: string, line: string): string {
  if (!folder) return line;
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
  const prefix = folder.replace(/[\\*?[]/g, "\\$&");
  return `${negation}/${prefix}${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}
