import { Refusal } from "../../errors.ts";
import { depthOf, type Lines, nonBlank, quote, wordsOf } from "../lines.ts";
import { definedNames } from "../reply/examples.ts";
import { isCloser } from "./markers.ts";
import { subjectOf } from "./same-statement.ts";

/** How many more lines may vanish between two anchors than are added, before a forgotten elision is likelier. */
const SPARE_LINES = 3;

export function unplaceable(line: string | undefined): Refusal {
  return new Refusal(`It is unclear where ${quote(line)} belongs. Show the unchanged lines on both sides of it.`);
}

export function wouldLose(line: string | undefined): Refusal {
  return new Refusal(
    `It is unclear whether ${quote(line)} is to be kept. Show it, or remove it with SEARCH/REPLACE or in the whole file.`,
  );
}

export function replacesOrJoins(line: string | undefined, old: string | undefined): Refusal {
  return new Refusal(
    `It is unclear whether ${quote(line)} replaces ${quote(old)}. Show the unchanged lines on both sides of it.`,
  );
}

/** Something shown only down to a line in its middle was probably cut short, not shortened. */
export function refuseTruncated(old: Lines, fresh: Lines): void {
  if (isCloser(fresh.at(-1)) && depthOf(fresh.at(-1)) === depthOf(fresh[0])) return;
  const worded = (lines: Lines) => lines.filter((line) => wordsOf(line).length > 0).map((line) => line.trim());
  const [before, after] = [worded(old), worded(fresh)];
  const rest = before.slice(before.lastIndexOf(after.at(-1) ?? "") + 1);
  const stopsEarly = rest.length > 0 && rest.length < before.length;
  const lost = stopsEarly ? rest.find((line) => !after.includes(line)) : undefined;
  const isOpening = after.length < before.length && after.every((line, row) => line === before[row]);
  if (lost || isOpening) throw wouldLose(lost ?? before[after.length]);
}

/** A `describe` or a component that lacks most of its tests or inner functions shows only the ones that change. */
export function refuseThinned(old: Lines, fresh: Lines): void {
  const groups = (lines: Lines) =>
    lines.slice(1).flatMap((line) => {
      const subject = subjectOf([line]);
      return subject?.kind === "group" && !/^case | => [^{]*$/.test(line.trim()) ? [{ line, name: subject.name }] : [];
    });
  const [before, shown] = [groups(old), new Set(groups(fresh).map(({ name }) => name))];
  const missing = before.filter(({ name }) => !shown.has(name));
  if (shown.size > 0 && missing.length * 2 >= before.length && missing[0]) throw wouldLose(missing[0].line);
}

export function refuseLargeLoss(lost: Lines, added: Lines): void {
  const kept = definedNames(added);
  const definition = lost.find((line) => definedNames([line]).some((name) => !kept.includes(name)));
  if (definition || nonBlank(lost).length > nonBlank(added).length + SPARE_LINES)
    throw wouldLose(definition ?? nonBlank(lost)[0]);
}
