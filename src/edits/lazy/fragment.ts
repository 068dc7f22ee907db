import { applySplices, depthOf, isBlank, type Lines, nonBlank, type Splice } from "../lines.ts";
import { isCloser, isMark, MARK, quotedRows } from "./markers.ts";
import { mergeRuns } from "./runs.ts";
import { isVersionOf } from "./same-statement.ts";
import { mergeBody } from "./statements.ts";
import { baseIndent, headOf, isGap, toUnits, type Unit } from "./units.ts";

/** Merges lines that come without the definition around them, or text in no known language, by the lines that they share with the file. */
export function mergeFragment(path: string, old: Lines, snippet: Lines): Lines {
  const home = isWellNested(path, snippet) ? findHome(path, old, snippet) : undefined;
  if (!home) return mergeRuns(old, snippet);
  const body = old.slice(home.start, home.end);
  const isWholeFile = body.length === old.length && snippet.some(isMark);
  const lines = mergeBody(
    path,
    body,
    isWholeFile ? openEnds(path, old, snippet) : [MARK, ...snippet, MARK],
    old[home.start - 1],
  );
  return applySplices(old, [{ ...home, lines }]);
}

/** A snippet that starts or ends in the middle of the file leaves the rest alone, with or without an elision. */
function openEnds(path: string, old: Lines, snippet: Lines): Lines {
  const [known, units] = [toUnits(path, old).units, toUnits(path, snippet).units];
  const inFile = (unit?: Unit) =>
    unit && known.some(({ text, lines }) => text === unit.text || isVersionOf(unit.lines, lines));
  const run = (from: Unit[]) =>
    from.slice(0, Math.max(from.findIndex(isGap), 0) || (from.some(isGap) ? 0 : from.length));
  const opens = (from: Unit[]) => (run(from).some(inFile) ? [MARK] : []);
  return [...opens(units), ...snippet, ...opens(units.toReversed())];
}

/** Whether an elision is less indented than the statement after it, and so may skip to anywhere in the file. */
export function jumpsAround(snippet: Lines): boolean {
  const lines = nonBlank(snippet);
  return lines.some((line, row) => row > 0 && isMark(line) && depthOf(line) < depthOf(lines[row + 1]));
}

function isWellNested(path: string, snippet: Lines): boolean {
  const code = nonBlank(snippet).filter((line) => !isMark(line));
  const count = (pattern: RegExp) => code.join("").match(pattern)?.length ?? 0;
  const startsOutermost = depthOf(code[0]) === baseIndent(path, snippet).length && !isCloser(code[0]);
  return startsOutermost && !jumpsAround(snippet) && count(/\{/g) === count(/\}/g);
}

/** The body that the snippet's own statements come from. */
function findHome(path: string, old: Lines, snippet: Lines): Omit<Splice, "lines"> | undefined {
  const units = toUnits(path, snippet).units.filter((unit) => !isGap(unit));
  const soleRow = (matches: (line: string, row: number) => boolean) => {
    const rows = old.flatMap((line, row) => (matches(line, row) ? [row] : []));
    return rows.length === 1 ? rows : [];
  };
  const equal = units.flatMap((unit) => soleRow((line) => line.trim() === headOf(unit).trim()));
  const versionOf = (unit: Unit) => soleRow((line) => !/^\s*return\b/.test(line) && isVersionOf(unit.lines, [line]));
  const rows = equal.length > 0 ? equal : units.slice(0, 20).flatMap(versionOf);
  const [first] = rows;
  if (first === undefined)
    return baseIndent(path, snippet) === "" && snippet.some(isMark) ? { start: 0, end: old.length } : undefined;
  const quoted = quotedRows(path, old);
  const inside = (row: number) => isBlank(old[row]) || quoted.has(row) || depthOf(old[row]) >= depthOf(old[first]);
  let [start, end] = [first, first];
  while (start > 0 && inside(start - 1)) start--;
  while (end < old.length && inside(end)) end++;
  const here = new Set(old.slice(start, end).map((line) => line.trim()));
  const elsewhere = (unit: Unit) => !here.has(headOf(unit).trim()) && old.includes(headOf(unit));
  if (units.some(elsewhere)) return undefined;
  return rows.every((row) => row >= start && row < end && depthOf(old[row]) === depthOf(old[first]))
    ? { start, end }
    : undefined;
}
