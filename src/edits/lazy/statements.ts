import { grammarOf } from "../../syntax/grammars.ts";
import { isComment, keepUntouched, type Lines, reindent, similarity, wordsOf } from "../lines.ts";
import { refuseLargeLoss, refuseThinned, refuseTruncated, replacesOrJoins, unplaceable, wouldLose } from "./doubts.ts";
import { isMark } from "./markers.ts";
import { isVersionOf, resembles, subjectOf } from "./same-statement.ts";
import { baseIndent, elides, headOf, isGap, linesOf, toUnit, toUnits, type Unit } from "./units.ts";

/** A stretch of the file and the stretch of the snippet that stands for it. */
interface Span {
  path: string;
  old: Unit[];
  fresh: Unit[];
  /** Whether a matched line, and not just the edge of the body, lies before and after it. */
  anchored: [before: boolean, after: boolean];
  /** Its anchors were only alike, not equal, so it may delete nothing. */
  tentative: boolean;
}

type Pair = [old: number, fresh: number];

const kindOf = (unit: Unit) => subjectOf(unit.lines)?.kind ?? "";

/** Merges a body in which elisions stand for some of the old statements. */
export function mergeBody(path: string, old: Lines, snippet: Lines, opener = ""): Lines {
  const { units, after } = toUnits(path, old);
  const fresh = toUnits(path, reindent(snippet, baseIndent(path, snippet), baseIndent(path, old))).units;
  const merged = mergeSpan({ path, old: units, fresh, anchored: [false, false], tentative: false });
  return [...linesOf(withComma(merged, units.at(-1), opener)), ...after];
}

/** Merges one statement into its old version. */
export function mergeStatement(path: string, old: Lines, fresh: Lines): Lines {
  if (!fresh.some(isMark)) {
    refuseTruncated(old, fresh);
    refuseThinned(old, fresh);
    return keepUntouched(old, fresh);
  }
  const [oldArms, arms] = [toUnits(path, old, true).units, toUnits(path, fresh, true).units];
  if (arms.length < oldArms.length) throw wouldLose(oldArms[arms.length]?.lines[0]);
  return arms.flatMap((arm, at) => {
    if (!elides(arm)) return linesOf([arm]);
    const alike = oldArms.filter((other) => headOf(other).trim() === headOf(arm).trim());
    const oldArm = alike.length === 1 ? alike[0] : arms.length === oldArms.length || at === 0 ? oldArms[at] : undefined;
    if (!oldArm || oldArm.lines.length === 1) throw unplaceable(headOf(arm));
    return [...arm.before, headOf(arm), ...mergeBody(path, oldArm.lines.slice(1), arm.lines.slice(1), headOf(arm))];
  });
}

function mergeSpan(span: Span): Unit[] {
  if (!span.fresh.some(elides)) return replaceSpan(span);
  const equal = equalPairs(span);
  if (equal.length > 0) return mergeAround(span, equal, span.tentative);
  const alike = versionPairs(span);
  return alike.length > 0 ? mergeAround(span, alike, true) : insertAroundGap(span);
}

/** Equal units at either end, or else those that occur once on each side. */
function equalPairs({ old, fresh }: Span): Pair[] {
  let [lead, trail] = [0, 0];
  const room = Math.min(old.length, fresh.length);
  while (lead < room && old[lead]?.text === fresh[lead]?.text) lead++;
  while (lead + trail < room && old.at(-1 - trail)?.text === fresh.at(-1 - trail)?.text) trail++;
  const pairs = (count: number, i: number, j: number) =>
    Array.from({ length: count }, (_, at): Pair => [i + at, j + at]);
  if (lead + trail > 0) return [...pairs(lead, 0, 0), ...pairs(trail, old.length - trail, fresh.length - trail)];
  const [inOld, inFresh] = [soleIndexes(old), soleIndexes(fresh)];
  return [...inFresh].flatMap(([text, j]): Pair[] => {
    const i = inOld.get(text) ?? -1;
    return i >= 0 && j >= 0 && wordsOf(text).length > 0 ? [[i, j]] : [];
  });
}

/** The index of each text, or -1 if it occurs more than once. */
function soleIndexes(units: Unit[]): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [at, { text }] of units.entries()) indexes.set(text, indexes.has(text) ? -1 : at);
  return indexes;
}

function versionPairs({ old, fresh }: Span): Pair[] {
  return fresh.flatMap((unit, j): Pair[] => {
    const all = isGap(unit) ? [] : old.flatMap((other, i) => (isVersionOf(unit.lines, other.lines) ? [i] : []));
    const sameHead = all.filter((i) => old[i]?.lines[0] === headOf(unit));
    const versions = sameHead.length > 0 ? sameHead : all;
    const touching = versions.filter((i) => (i === 0 && j === 0) || (i === old.length - 1 && j === fresh.length - 1));
    const [i, another] = touching.length > 0 ? touching : versions;
    if (another !== undefined) throw unplaceable(headOf(unit));
    return i === undefined ? [] : [[i, j]];
  });
}

function mergeAround(span: Span, pairs: Pair[], tentative: boolean): Unit[] {
  const { path, old, fresh, anchored } = span;
  const pieces: Unit[][] = [];
  let [i, j] = [0, 0];
  const between = (iEnd: number, jEnd: number, after: boolean) =>
    mergeSpan({
      path,
      old: old.slice(i, iEnd),
      fresh: fresh.slice(j, jEnd),
      anchored: [j > 0 || anchored[0], after],
      tentative,
    });
  for (const [nextI, nextJ] of pairs) {
    const [was, now] = [old[nextI], fresh[nextJ]];
    if (!was || !now || nextI < i) throw unplaceable(now?.lines[0]);
    const only = (one: Unit, other: Unit) => one.lines.filter((line) => !other.lines.includes(line));
    if (was.text !== now.text && !elides(now)) refuseLargeLoss(only(was, now), only(now, was));
    const lines = was.text === now.text ? was.lines : mergeStatement(path, was.lines, now.lines);
    const followsNewLine = nextJ > j && !isGap(fresh[nextJ - 1]);
    pieces.push(between(nextI, nextJ, true), [toUnit(lines, followsNewLine ? now.before : was.before)]);
    [i, j] = [nextI + 1, nextJ + 1];
  }
  return [...pieces, between(old.length, fresh.length, anchored[1])].flat();
}

/** With no elision between two anchors, the snippet's lines take the place of the file's. */
function replaceSpan({ old, fresh, anchored, tentative }: Span): Unit[] {
  const hasSuccessor = (unit: Unit) =>
    fresh.some(({ lines }) => isVersionOf(lines, unit.lines) || resembles(lines, unit.lines, []));
  const lost = old.filter((unit) => !isComment(headOf(unit)) && headOf(unit).trim() !== "pass" && !hasSuccessor(unit));
  const [first] = lost;
  if (first && (tentative || !anchored[0] || !anchored[1])) throw wouldLose(headOf(first));
  if (first) refuseLargeLoss(linesOf(lost), linesOf(fresh));
  const unchanged = new Map(old.map((unit) => [unit.text, unit.lines]));
  return fresh.map((unit) => toUnit(unchanged.get(unit.text) ?? unit.lines, unit.before));
}

/** Nothing in the span matches: the elisions stand for all the old units, and the rest is new. */
function insertAroundGap(span: Span): Unit[] {
  const { old, fresh, anchored } = span;
  const added = fresh.filter((unit) => !isGap(unit));
  const stray = added.find(elides);
  if (stray) throw unplaceable(headOf(stray));
  if (old.length === 0) return added;
  const [firstGap, lastGap] = [fresh.findIndex(isGap), fresh.findLastIndex(isGap)];
  const [head, tail] = [fresh.slice(0, firstGap), fresh.slice(lastGap + 1)];
  const floating = fresh.slice(firstGap, lastGap).filter((unit) => !isGap(unit));
  refuseLookalikes(head, anchored[0] ? old.slice(0, head.length + 1) : old, old);
  refuseLookalikes(tail, anchored[1] ? old.slice(-tail.length - 1) : old, old);
  refuseLookalikes(floating, old, old);
  const inCode = grammarOf(span.path) !== undefined;
  refuseIfMayReplace(head, old, inCode);
  // Text is added to at its end so often that a new last line is taken for that.
  if (inCode) refuseIfMayReplace(tail.toReversed(), old.toReversed(), inCode);
  // Lines between two elisions can be placed only if their place does not matter.
  const adrift = floating.find((unit) => !isComment(headOf(unit)) && !/^(group|entry)$/.test(kindOf(unit)));
  const isEarly = adrift && floating.every((unit) => isComment(headOf(unit)) || isPlainLocal(unit, old));
  if (adrift && !isEarly) throw unplaceable(headOf(adrift));
  const [early, late] = isEarly ? [floating, []] : [[], floating];
  const [unreachable] = [...late, ...tail].filter((unit) => !isComment(headOf(unit)) && kindOf(unit) !== "group");
  if (unreachable && /^\s*(return|raise|throw)\b/.test(old.at(-1)?.lines[0] ?? ""))
    throw unplaceable(headOf(unreachable));
  return [...head, ...early, ...old, ...late, ...tail];
}

function refuseLookalikes(added: Unit[], near: Unit[], all: Unit[]): void {
  const siblings = all.map((unit) => unit.lines);
  for (const unit of added) {
    const twin = near.find((other) => resembles(unit.lines, other.lines, siblings));
    if (twin) throw replacesOrJoins(headOf(unit), headOf(twin));
  }
}

/** A statement that touches an elision may be a new version of the one at that edge, unless a name or a series says not. */
function refuseIfMayReplace(added: Unit[], old: Unit[], inCode: boolean): void {
  const counts = (unit: Unit) => !inCode || !(isComment(headOf(unit)) || /^\s*("""|''')/.test(unit.text));
  const [unit, [edge, next]] = [added.find(counts), old.filter(counts)];
  if (!unit || !edge || !next || subjectOf(edge.lines) || /^\s*["'\d]|,$/.test(edge.text)) return;
  const isLike = (other?: Unit) => other && similarity([headOf(other)], [headOf(edge)]) >= 0.4;
  if (!(isLike(unit) && isLike(next)) && !/^(group|entry|declare)$/.test(kindOf(unit)))
    throw replacesOrJoins(headOf(unit), headOf(edge));
}

/** A new variable that starts from a literal needs nothing before it. */
function isPlainLocal(unit: Unit, old: Unit[]): boolean {
  const names = new Set(old.flatMap(({ lines }) => wordsOf(subjectOf(lines)?.name ?? "")));
  const isLiteral = /= (use\w+(<.{0,200}>)?\()?([\d.]+|true|false|null|""|''|\[\]|\{\})\)?;?$/.test(unit.text);
  return isLiteral && kindOf(unit) === "declare" && !wordsOf(unit.text).some((word) => names.has(word));
}

/** An entry that was last in its list needs a comma once another follows it. */
function withComma(units: Unit[], wasLast: Unit | undefined, opener: string): Unit[] {
  const at = units.findIndex((unit) => unit.lines === wasLast?.lines);
  const isList = /\[\s*$/.test(opener) || units.some(({ text }) => text.endsWith(",") || /^\s*".*": /.test(text));
  const followed = at >= 0 && units.slice(at + 1).some((unit) => !isComment(headOf(unit)));
  if (!wasLast || !followed || !isList || !/[[({]\s*$/.test(opener) || /[,;]\s*((#|\/\/).*)?$/.test(wasLast.text))
    return units;
  if (/\s(#|\/\/) [^\n]*$/.test(wasLast.text)) throw unplaceable(units[at + 1]?.lines[0]);
  return units.with(at, toUnit([...wasLast.lines.slice(0, -1), `${wasLast.lines.at(-1)},`], units[at]?.before));
}
