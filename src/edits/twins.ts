import { Refusal } from "../errors.ts";
import type { ApplyOptions } from "./edit.ts";
import { type Lines, nonBlank } from "./lines.ts";
import { definedNames } from "./reply/examples.ts";
import type { WorkingCopy } from "./working-copy.ts";

/** One is the other with folders, or a word of a script that has no spaces, in front. */
function endsWithPath(long: string, short: string): boolean {
  return long.endsWith(short) && /[^\w.-]/.test(long.at(-short.length - 1) ?? "");
}

/** `till.js` beside `till.ts`: an import could mean either. */
const asJavaScript = (path: string) => path.replace(/\.[cm]?[jt]sx?$/, ".js");

/** What makes a file the file that it is: its definitions, or else its lines. Every program has a `main`. */
function marksOf(lines: Lines): string[] {
  const names = definedNames(lines).filter((name) => !/^(main|__init__)$/.test(name));
  return names.length > 0 ? names : nonBlank(lines).flatMap((line) => (/\w/.test(line) ? line.trim() : []));
}

/** Refuses a new file that is a version of one which the reply leaves as it is, under a path like its own. */
export function refuseTwin(path: string, copy: WorkingCopy, { mayWrite }: ApplyOptions): void {
  const namesakes = copy.paths.filter(
    (other) => endsWithPath(other, path) || endsWithPath(path, other) || asJavaScript(other) === asJavaScript(path),
  );
  const marks = new Set(namesakes.length > 0 ? marksOf(copy.get(path) ?? []) : []);
  const twin = namesakes.find((other) => {
    if (copy.touches(other) || mayWrite?.(other) === false) return false;
    // In "修改rates.py" the word before the name may be the sentence's, whatever the block holds.
    if (path.endsWith(other) && /^[\p{Lo}\p{Lm}]+$/u.test(path.slice(0, -other.length)) && /^\w/.test(other))
      return true;
    const theirs = new Set(marksOf(copy.get(other) ?? []));
    const shared = [...theirs].filter((mark) => marks.has(mark)).length;
    return shared > 0 && shared * 2 >= Math.min(marks.size, theirs.size);
  });
  if (twin) {
    throw new Refusal(
      `It would be a second ${twin}. To change that file, use its path. For a new file, write ./${path}.`,
    );
  }
}
