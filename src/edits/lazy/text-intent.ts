import { Refusal } from "../../errors.ts";
import { depthOf, isComment, type Lines, nonBlank, quote, similarity, wordsOf } from "../lines.ts";
import { definedNames } from "../reply/examples.ts";

/** What a block without elisions is: the new file, or only the parts of it that change. */
export type BlockKind = "whole" | "snippet";

/** A file this short is rewritten, not patched. */
export const TINY = 8;

const METHOD = /^\s*(?:public|private|protected|internal|fun) [^=;(]{0,200}\(/;

export function doubt(what: string): Refusal {
  return new Refusal(
    `The block leaves out ${what}, and it is unclear whether that is to be removed. To change a part, send SEARCH/REPLACE blocks. To replace the file, write DELETE: and its path on a line, then send the new file whole.`,
  );
}

/** In a document or a configuration file, a block that starts or stops in the middle, or is half the size is only a part. */
export function intentOfDocument(oldLines: Lines, freshLines: Lines): BlockKind {
  const [old, fresh] = [nonBlank(oldLines), nonBlank(freshLines)];
  const startsInside = old.indexOf(fresh[0] ?? "") > 0 && !fresh.includes(old[0] ?? "");
  if (startsInside && fresh[0]?.endsWith("{") && fresh.at(-1) === "}") return "snippet";
  const halves = old.length > 2 && fresh.length * 2 <= old.length && depthOf(fresh[0]) === 0;
  const last = old.findLast((line) => wordsOf(line).length > 0)?.slice(0, 200) ?? "";
  const stopsShort =
    fresh[0] === old[0] && fresh.length < old.length && !fresh.some((line) => similarity([line], [last]) >= 0.5);
  const dropsBanner = isComment(old[0] ?? "") && !isComment(fresh[0] ?? "");
  if ((startsInside && depthOf(fresh[0]) === 0 && !dropsBanner) || halves || stopsShort)
    throw doubt("a part of the file");
  const dropped = droppedBlock(old, fresh);
  if (dropped && depthOf(fresh[0]) <= depthOf(old[0])) throw doubt(quote(dropped));
  return intentOfText(oldLines, freshLines);
}

/** The lines that start a function, a rule, a table or a section. */
function headsOf(lines: Lines): Lines {
  const opens = (next = "") => depthOf(next) > 0 || next.trim() === "{";
  const isHead = (line: string, row: number) =>
    definedNames([line]).length > 0 ||
    METHOD.test(line.slice(0, 300)) ||
    (depthOf(line) === 0 && /^[^\s<{[)}\]]/.test(line) && !isComment(line) && opens(lines[row + 1]));
  return lines.filter(isHead).map((line) => line.trim());
}

/** One that is gone, if half of them are and fewer came. One long function can outweigh all the others in lines. */
function droppedBlock(old: Lines, fresh: Lines): string | undefined {
  const [before, after] = [headsOf(old), new Set(headsOf(fresh))];
  const gone = [...new Set(before)].filter((head) => !after.has(head));
  const isFewer = after.size > 0 && after.size < new Set(before).size;
  return isFewer && gone.length * 2 >= before.length ? gone[0] : undefined;
}

/** Text has no definitions to go by, only its size and its two ends. */
export function intentOfText(oldLines: Lines, freshLines: Lines): BlockKind {
  const filled = (lines: Lines) => nonBlank(lines).map((line) => line.trimEnd());
  const [old, fresh] = [filled(oldLines), filled(freshLines)];
  const present = new Set(fresh);
  const lost = old.filter((line) => !present.has(line) && !isComment(line));
  if (depthOf(fresh[0]) > depthOf(old[0]) && fresh.every((line) => depthOf(line) > 0)) return "snippet";
  if (lost.length === 0) return "whole";
  const isLike = (line: string) => old.some((other) => similarity([other], [line]) >= 0.5);
  const onlyAdds = fresh.length <= Math.min(old.length, TINY) && !fresh.some(isLike);
  const worded = old.filter((line) => wordsOf(line).length > 0);
  const sameEnds = present.has(worded[0] ?? "") && present.has(worded.at(-1) ?? "");
  const shrinks = fresh.length < old.length * (sameEnds ? 0.3 : 0.75) && old.length > TINY;
  const excerpt = fresh.length * 2 < old.length && !sameEnds && similarity(old, fresh) > 0.2;
  if (onlyAdds || shrinks || excerpt) throw doubt(`${lost.length} of the file's ${old.length} lines`);
  return "whole";
}
