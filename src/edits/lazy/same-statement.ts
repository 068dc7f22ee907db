import { essence, isComment, type Lines, similarity, wordsOf } from "../lines.ts";
import { definedNames } from "../reply/examples.ts";
import { isMark } from "./markers.ts";

/** Ways in which a first line says what it is about. Lines with one subject are versions of each other. */
const SUBJECTS: [kind: string, pattern: RegExp][] = [
  ["only", /^(return\b|if __name__|export default|export \{|"""|''')/],
  ["declare", /^(?:export )?(?:const|let|var) (?:mut )?(\w+|\[[^\]]*\]|\{[^}]*\})/],
  ["group", /^([\w.]+\((["'`]).*?\2),.*[{(]$/],
  ["group", /^(case [^:]+):|^([^=(]+) => /],
  ["assign", /^(?!<)(?:[\w<>[\],]+ +){0,4}?([\w.$[\]"'-]+)(?::[\w[\], |.]+| *):?=(?!=)/],
  ["entry", /^(["']?[\w./@-]+["']?) *:(?: |$)|^([\w.-]+)[=<>~]=\d/],
];
const KEYWORDS = /^(if|elif|else|for|while|with|try|except|finally|assert|switch|match|default)\b(?! *=)/;

export interface Subject {
  kind: string;
  name: string;
}

export function subjectOf(lines: Lines): Subject | undefined {
  const head = lines[0]?.trim().slice(0, 200) ?? "";
  const [defined] = definedNames([head]);
  if (defined) return { kind: "group", name: defined };
  for (const [kind, pattern] of SUBJECTS) {
    const match = kind !== "only" && KEYWORDS.test(head) ? null : pattern.exec(head);
    if (match) return { kind, name: (match[1] ?? match[2] ?? "").replace(/['`]/g, '"') };
  }
  return undefined;
}

/** Whether `fresh` is surely a new version of `old`. */
export function isVersionOf(fresh: Lines, old: Lines): boolean {
  const [subject, oldSubject] = [subjectOf(fresh), subjectOf(old)];
  if (subject && oldSubject) {
    return subject.name === oldSubject.name && subject.kind === oldSubject.kind && !buildsOn(fresh, old, subject);
  }
  if (fresh.length === 1 || old.length === 1) return false;
  if (fresh[0]?.trim() === old[0]?.trim()) return fresh.some(isMark) || similarity(fresh.slice(1), old.slice(1)) >= 0.5;
  const words = wordsOf(fresh[0] ?? "");
  const onlyExtended = wordsOf(old[0] ?? "").every((word) => words.includes(word));
  if (onlyExtended && essence(fresh.slice(1)) === essence(old.slice(1))) return true;
  const opening = (lines: Lines) => wordsOf(lines[0] ?? "")[0];
  return fresh.some(isMark) && opening(fresh) === opening(old) && similarity(fresh.slice(0, 1), old.slice(0, 1)) >= 0.6;
}

/** `rows = rows[1:]` follows `rows = load()`; it does not replace it. */
export function buildsOn(fresh: Lines, old: Lines, { kind, name }: Subject): boolean {
  const pattern = new RegExp(`(?<![\\w."'])${name.replace(/[^\w]/g, "\\$&")}(?![\\w"'])`);
  const readsItself = (lines: Lines) => pattern.test(lines[0]?.replace(/^[^=]*=/, "") ?? "");
  return /^(assign|declare)$/.test(kind) && readsItself(fresh) && !readsItself(old);
}

/** Whether `fresh` could as well be a change to `old` as an addition beside it. */
export function resembles(fresh: Lines, old: Lines, siblings: readonly Lines[]): boolean {
  const [head = "", oldHead = ""] = [fresh[0], old[0]];
  if (isComment(head) !== isComment(oldHead)) return false;
  if (head.trim() === oldHead.trim()) return wordsOf(head).length > 0 || (fresh.length === 1 && old.length > 1);
  if (subjectOf(fresh) && subjectOf(old)) return false;
  if (fresh.length > 1 && old.length > 1 && similarity(fresh.slice(1), old.slice(1)) > 0.9) return true;
  const [words, oldWords] = [new Set(wordsOf(head)), new Set(wordsOf(oldHead))];
  const lost = [...oldWords].filter((word) => !words.has(word)).length;
  if (oldWords.size === 0 || lost * 2 > oldWords.size) return false;
  // Among lines that are all alike, one more that differs as much as they do is an addition.
  const inSeries = siblings.some((other) => other !== old && similarity(other.slice(0, 1), [oldHead]) >= 0.5);
  return !(lost >= 3 && inSeries);
}
