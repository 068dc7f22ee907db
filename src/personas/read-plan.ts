import type { Plan } from "../project/schema.ts";
import { shorten } from "../text/markdown.ts";
import { findEntry, isTestFile } from "../verify/conventions.ts";

const NUMBERED = /^ {0,3}(?:[-*] )?\**(?:R\d+\b|\d+[.)])/im;
const HEADING = /^(?:#{1,6} .*|\*\*[^*\n]+\*\*:?|[A-Z][\w ]{2,30}:)[ \t]{0,20}$/gm;
const FILE =
  /(?<![\w./:-])\/?((?:[\w-]+\/)*[\w-][\w.-]*\.(?:py|[cm]?[jt]sx?|go|rs|html|css|java|c|cpp|cs|rb|php|sh|kt|swift|lua))\b(?!\()/g;
const POINT = /^ *(?:[-*]|\d+[.)]) .*(?:\n +\S.*)*/gm;
const PROGRAM = /^```\w+\n(?:(?!```).*\n){0,20}?(?:def|class|function|func|fn) /m;
/** Products, not files. */
const LIBRARY = /^(node|next|vue|react|three|chart|express|d3|p5)\.js$/i;

const DEFAULT_ENTRIES: [RegExp, string][] = [
  [/\bpython\b/i, "script.py"],
  [/\btypescript\b/i, "script.ts"],
  [/\b(html|web ?page)\b/i, "index.html"],
  [/\b(javascript|node\.?js)\b/i, "script.js"],
  [/\b(golang|in go\b|go program)/i, "main.go"],
  [/\b(in rust|rust program)\b/i, "src/main.rs"],
];

/** The text under the first heading that matches, up to the next. */
function sectionOf(text: string, title: RegExp): string | undefined {
  const headings = [...text.matchAll(HEADING)];
  const index = headings.findIndex((heading) => title.test(heading[0]));
  const heading = headings[index];
  return heading && text.slice(heading.index + heading[0].length, headings[index + 1]?.index);
}

/** Whether a reply is a plan, as opposed to an answer. After a question, a bare numbered list is not enough. */
export function isPlan(reply: string, wasAsked: boolean): boolean {
  const hasHeading = sectionOf(reply, /requirements/i) !== undefined;
  return hasHeading ? /^[ \t]*[-*\d]|^[ \t]*R\d/m.test(reply) : !wasAsked && NUMBERED.test(reply);
}

/** Where a Planner that has finished its plan runs on into the program, which would only mislead the Coder. */
export function programStart(reply: string): number | undefined {
  const start = [...reply.matchAll(HEADING)].find(([heading]) => /assumptions/i.test(heading))?.index;
  if (start === undefined) return undefined;
  const [before, assumptions] = [reply.slice(0, start), reply.slice(start)];
  const isWhole = [/requirements/i, /interface/i].every((title) => sectionOf(before, title) !== undefined);
  const code = isWhole ? PROGRAM.exec(assumptions)?.index : undefined;
  // Code in a section of its own was put there on purpose.
  if (code === undefined || assumptions.slice(0, code).includes("\n#")) return undefined;
  const lastPoint = [...assumptions.slice(0, code).matchAll(POINT)].at(-1);
  return start + (lastPoint ? lastPoint.index + lastPoint[0].length : code);
}

function filesIn(text: string): string[] {
  const paths = [...text.matchAll(FILE)].map((match) => match[1] ?? "");
  return [...new Set(paths)].filter((path) => !LIBRARY.test(path) && !isTestFile(path));
}

/** Whatever the reply lacks takes a default: the request as the one requirement, and `script.py`. */
export function readPlan(reply: string, request: string, existing: string[]): Omit<Plan, "revision"> {
  const body = (/^```(?:markdown|md)?\n([\s\S]*)\n```$/.exec(reply.trim())?.[1] ?? reply).trim();
  const text = isPlan(body, false)
    ? body
    : `${body}\n\n## Requirements\n1. ${shorten(request.replace(/\s+/g, " "), 500)}`;
  const inInterface = filesIn(sectionOf(text, /interface|files/i) ?? "");
  const files = inInterface.length > 0 ? inInterface : filesIn(`${text}\n${request}`);
  const [named] = filesIn(/^.*entry[ -]?point.*$/im.exec(text)?.[0] ?? "");
  const byLanguage = [request, text].flatMap((source) => DEFAULT_ENTRIES.filter(([hint]) => hint.test(source)))[0]?.[1];
  const entry = named ?? findEntry(existing) ?? findEntry(files) ?? files[0] ?? byLanguage ?? "script.py";
  return { text, entry, files: [...new Set([entry, ...files])] };
}

/** What a plan lists under a heading, whole and word by word. */
export function readListed(plan: string, title: RegExp): { text: string; words: string[] } {
  const text = sectionOf(plan, title) ?? "";
  // What follows an item's name is its reason, which may mention other files.
  const items = text
    .split("\n")
    .map((line) => line.replace(/^\s*([-*]|\d+[.)])\s+/, "").split(/:\s|\s[-–—(]/)[0] ?? "");
  return {
    text,
    words: items
      .flatMap((item) => item.split(/[\s`,;*]+/))
      .map((word) => word.replace(/[.:]$/, ""))
      .filter(Boolean),
  };
}

export function readProposal(reply: string): { title: string; steps: string } {
  const all = reply.trim().split("\n");
  const index = Math.max(
    0,
    all.findIndex((line) => /^\W*proposal\b/i.test(line)),
  );
  const [title = "", ...steps] = all
    .slice(index)
    .map((line, at) => (at === 0 ? line.replace(/^\W*(proposal\W*)?/i, "") : line))
    .filter((line) => line.trim());
  return { title: shorten(title.replace(/[*\s]{1,20}$/, ""), 72) || "An improvement", steps: steps.join("\n") };
}
