import { applySplices, isBlank, keepUntouched, type Lines, nonBlank, trimBlankEnds, wordsOf } from "../lines.ts";
import { refuseLargeLoss, unplaceable } from "./doubts.ts";
import { MARK } from "./markers.ts";
import { isVersionOf, resembles } from "./same-statement.ts";

interface Match {
  at: number;
  length: number;
  /** It is the only match this long, and holds more than brackets. */
  sure: boolean;
}

/** Each run of lines between elisions must begin and end with lines of the file, and replaces what lies between those. */
export function mergeRuns(old: Lines, snippet: Lines): Lines {
  const runs = snippet
    .join("\n")
    .split(MARK)
    .map((text) => trimBlankEnds(text.split("\n")));
  const rows = old.flatMap((line, row) => (isBlank(line) ? [] : [row]));
  const filled = rows.map((row) => old[row]?.trimEnd() ?? "");
  let from = 0;
  const splices = runs.flatMap((run) => {
    if (run.length === 0) return [];
    const { first, last, changes } = locate(
      filled,
      nonBlank(run).map((line) => line.trimEnd()),
      from,
    );
    from = last + 1;
    const [start, end] = [rows[first] ?? 0, (rows[last] ?? 0) + 1];
    return changes ? [{ start, end, lines: keepUntouched(old.slice(start, end), run) }] : [];
  });
  return applySplices(old, splices);
}

function locate(lines: Lines, run: Lines, from: number): { first: number; last: number; changes: boolean } {
  const head = longestMatch(lines, run, from, 1);
  const rest = run.slice(head.length);
  if (!head.sure) throw unplaceable(rest[0] ?? run[0]);
  const afterHead = head.at + head.length;
  if (rest.length === 0) return { first: head.at, last: afterHead - 1, changes: false };
  const tail = longestMatch(lines, rest.toReversed(), afterHead, -1);
  const [lost, added] = [lines.slice(afterHead, tail.at + 1 - tail.length), rest.slice(0, rest.length - tail.length)];
  // The nearest of several closing braces is the right one if getting there loses nothing.
  const succeeded = (line: string) =>
    added.some((other) => isVersionOf([other], [line]) || resembles([other], [line], []));
  if (tail.length === 0 || !(tail.sure || lost.every(succeeded))) throw unplaceable(rest[0]);
  refuseLargeLoss(lost, added);
  return { first: head.at, last: tail.at, changes: true };
}

/** The first place at or after `from` where most of `sought` matches, reading forwards or backwards. */
function longestMatch(lines: Lines, sought: Lines, from: number, step: 1 | -1): Match {
  let best: Match = { at: 0, length: 0, sure: false };
  for (let at = from; at < lines.length; at++) {
    let length = 0;
    while (length < sought.length && at + length * step >= from && lines[at + length * step] === sought[length])
      length++;
    if (length > best.length) best = { at, length, sure: true };
    else if (length === best.length) best.sure = false;
  }
  return { ...best, sure: best.sure && wordsOf(sought.slice(0, best.length).join(" ")).length > 0 };
}
