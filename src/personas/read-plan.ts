import type { Plan } from "../project/schema.ts";
import { scanFences } from "../text/fences.ts";
import { printable, shorten } from "../text/markdown.ts";
import { findEntry, isTestFile } from "../verify/conventions.ts";
import { languageOf } from "../verify/languages.ts";
import { answerIn, bare, keyed, keyedLines, type Read, unfenced } from "./form.ts";

const HEADING = /^(?:(#{1,6}) .*|\*\*[^*\n]+\*\*[:：]?|\p{L}[\p{L} ]{2,30}[:：])$/u;
/** A line that is only bold, or a label, stands below every Markdown heading. */
const LABEL_LEVEL = 7;
const NUMBERED = /^( {0,3})(?:[-*] |#{1,6} )?[*_]{0,2}(?:R(\d{1,3})\b|(\d{1,3})[*_]{0,2}[.)．](?!\d))/i;
const POINT = /^ *(?:[-*]|\d+[.)]) |^ +\S/;
const DEFINITION = /^(?:def|class|function|func|fn) /;
const PATH = /^\.?\/?((?:[\p{L}\p{N}_.@-]+\/)*[\p{L}\p{N}_.@-]*\.[a-z]\w*)$/iu;

interface Line {
  line: string;
  isProse: boolean;
  /** Set for a heading. */
  level?: number;
}

function linesOf(text: string): Line[] {
  return scanFences(text).map(({ line, role }) => {
    const heading = role === "prose" && !NUMBERED.test(line) ? HEADING.exec(line.trimEnd()) : null;
    return { line, isProse: role === "prose", level: heading ? (heading[1]?.length ?? LABEL_LEVEL) : undefined };
  });
}

const titleOf = ({ line, level }: Line) => (level ? bare(line.replace(/^#+|[:：]/g, "")) : undefined);

/** Where the lines under a heading start and end. */
function sectionAt(lines: Line[], title: string): [start: number, end: number] | undefined {
  const at = lines.findIndex((line) => titleOf(line)?.endsWith(title));
  const own = lines[at]?.level;
  if (!own) return undefined;
  const end = lines.findIndex(({ level }, index) => index > at && level !== undefined && level <= own);
  return [at + 1, end < 0 ? lines.length : end];
}

function sectionOf(lines: Line[], title: string): Line[] {
  const range = sectionAt(lines, title);
  return range ? lines.slice(...range) : [];
}

/** The numbers of the list under `Requirements`, or else of the first list. A reply with none is no plan. */
export function requirementsOf(plan: string): number[] {
  const lines = linesOf(plan);
  const first = lines.findIndex(({ line, isProse }) => isProse && NUMBERED.test(line));
  const end = lines.findIndex(({ level }, index) => index > first && level);
  const range = sectionAt(lines, "requirements") ?? [first, end < 0 ? lines.length : end];
  const items = lines.slice(...range).flatMap(({ line, isProse }) => {
    const [, indent, named, counted] = (isProse && NUMBERED.exec(line)) || [];
    return indent === undefined ? [] : { indent, number: Number(named ?? counted) };
  });
  const numbers = items.filter(({ indent }) => indent === items[0]?.indent).map(({ number }) => number);
  // Markdown counts on by itself where every item is "1.", or a second list starts again.
  return new Set(numbers).size === numbers.length ? numbers : numbers.map((_, index) => index + 1);
}

/** Whether a reply takes the plan's place. A list in an answer does not, where the plan has its requirements under their heading. */
export function isPlan(reply: string, current: string | undefined): boolean {
  const hasHeading = (text: string) => sectionAt(linesOf(text), "requirements") !== undefined;
  const text = unfenced(reply);
  return (
    answerIn(reply) === undefined && requirementsOf(text).length > 0 && (hasHeading(text) || !hasHeading(current ?? ""))
  );
}

/** Where the assumptions are, once all that the others work from has come before them. */
function lastSectionAt(lines: Line[]): [start: number, end: number] | undefined {
  const range = sectionAt(lines, "assumptions");
  const before = lines.slice(0, range?.[0] ?? 0);
  return ["requirements", "interface"].every((title) => sectionAt(before, title)) ? range : undefined;
}

export function reachesAssumptions(reply: string): boolean {
  return lastSectionAt(linesOf(reply)) !== undefined;
}

/** The plan, if its Planner has finished it and runs on into the program or a second plan. Either would mislead the Coder. */
export function finishedPlan(reply: string): string | undefined {
  const lines = linesOf(reply);
  const [start] = lastSectionAt(lines) ?? [];
  if (!start) return undefined;
  const rest = lines.slice(start);
  const end = rest.findIndex((each) => (each.isProse ? titleOf(each) === "requirements" : DEFINITION.test(each.line)));
  if (end < 0) return undefined;
  const last = rest.slice(0, end).findLastIndex(({ line, isProse }) => isProse && POINT.test(line));
  return textOf(lines.slice(0, start + last + 1));
}

const textOf = (lines: Line[]) => lines.map(({ line }) => line).join("\n");

function pathsIn(text: string): string[] {
  return text.split(/[\s`*"',;:()]+/).flatMap((word) => PATH.exec(word.replace(/[.。]$/, ""))?.[1] ?? []);
}

/** The entry point is what the plan's line for it or the existing files say, else `script.py`. */
export function readPlan(reply: string, existing: string[]): Omit<Plan, "revision"> {
  const text = unfenced(reply);
  const [named] = pathsIn(keyedLines(text).find(({ key }) => /^entry[ -]?point$/.test(key))?.value ?? "");
  const entry = named ?? findEntry(existing) ?? "script.py";
  const listed = pathsIn(textOf(sectionOf(linesOf(text), "interface")));
  const files = listed.filter((path) => (languageOf(path) || path.endsWith(".css")) && !isTestFile(path));
  const given = keyedLines(text).find(({ key }) => key === "example arguments")?.value ?? "";
  const example = /^`([^`]{1,200})`/.exec(given)?.[1];
  return { text, entry, files: [...new Set([entry, ...files])], ...(example && { example }) };
}

/** The first name that each line of its interface calls, unless on an object. Later ones only explain it. */
export function functionsOf(plan: string): string[] {
  return sectionOf(linesOf(plan), "interface").flatMap(
    ({ line }) => /^[^(]*?(?<![\w.])(\w{1,100})\(/.exec(line)?.[1] ?? [],
  );
}

/** The plan with these lines at the end of its interface. */
export function withInterface(plan: string, added: string[]): string {
  const lines = linesOf(plan);
  const [, end] = sectionAt(lines, "interface") ?? [];
  if (end === undefined) return [plan, "", "## Interface", "", ...added].join("\n");
  const at = lines.findLastIndex(({ line }, index) => index < end && line.trim() !== "") + 1;
  return lines
    .map(({ line }) => line)
    .toSpliced(at, 0, ...added)
    .join("\n");
}

/** What a plan lists under a heading, whole and word by word. */
export function readListed(plan: string, title: string): { text: string; words: string[] } {
  const section = sectionOf(linesOf(plan), title);
  // What follows an item's name is its reason, which may mention other files.
  const items = section.map(({ line }) => line.replace(/^\s*([-*]|\d+[.)])\s+/, "").split(/:\s|\s[-–—(]/)[0] ?? "");
  const words = items.flatMap((item) => item.split(/[\s`,;*]+/)).map((word) => word.replace(/[.:]$/, ""));
  return { text: textOf(section), words: words.filter(Boolean) };
}

export interface Proposal {
  title: string;
  steps: string;
}

export function readProposal(reply: string): Proposal & Read {
  const lines = unfenced(reply).split("\n");
  const at = lines.findIndex((line) => keyed(line)?.key === "proposal");
  const rest = lines.slice(at + 1).filter((line) => line.trim());
  const title = keyed(lines[at] ?? "")?.value || (at >= 0 && rest.shift()) || "";
  const misfit = title ? undefined : "It has no line that starts with PROPOSAL:.";
  return { title: shorten(printable(title).trim(), 72), steps: printable(rest.join("\n")), misfit };
}
