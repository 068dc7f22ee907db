import { fenceFile } from "../text/fences.ts";
import type { Source, Span } from "./source.ts";

const ELISIONS: [RegExp, string][] = [
  [/\.([cm]?[jt]sx?|go|rs|java|kt|c|h|[ch]pp|cc|cs|swift|php|scala|dart|jsonc?)$/i, "// ... existing code ..."],
  [/\.(html?|xml|svg|md|vue)$/i, "<!-- ... existing content ... -->"],
  [/\.(s?css|less)$/i, "/* ... existing code ... */"],
  [/\.(sql|lua|hs)$/i, "-- ... existing code ..."],
];
const HUGE_LINE_CHARS = 2_000;
const HUGE_LINE_SHOWN = 300;

/** The given lines of a file, verbatim, with a comment wherever others are left out. */
export function excerpt(source: Source, spans: Span[]): string {
  const { path, lines } = source;
  let text = "";
  let next = 0;
  for (const { start, end } of [...spans, { start: lines.length, end: lines.length }]) {
    if (start > next) text += elide(source, next);
    text += lines.slice(start, end).join("");
    next = end;
  }
  return fenceFile(path, text);
}

/** Sorted spans that neither touch nor leave a gap shorter than the comment that would stand for it. */
export function mergeSpans(source: Source, spans: Span[]): Span[] {
  const last = source.lines.length;
  const merged: Span[] = [{ start: 0, end: 0 }];
  for (const span of [...spans, { start: last, end: last }].sort((a, b) => a.start - b.start)) {
    const previous = merged.at(-1);
    if (previous && isSlight(source, previous.end, span.start)) previous.end = Math.max(previous.end, span.end);
    else merged.push({ start: span.start, end: span.end });
  }
  return merged.filter((span) => span.start < span.end);
}

/** Minified code or data has no line short enough to show, so its start is quoted instead. */
export function describeHugeLine({ path, lines }: Source): string | undefined {
  const index = lines.slice(0, 3).findIndex((line) => line.length > HUGE_LINE_CHARS);
  const line = lines[index];
  if (line === undefined) return undefined;
  const start = JSON.stringify(line.slice(0, HUGE_LINE_SHOWN));
  return `Line ${index + 1} of ${path} is too long to show (${line.length} characters). It starts ${start}\n\n`;
}

function isSlight({ lines }: Source, start: number, end: number): boolean {
  return end - start <= 4 && lines.slice(start, end).join("").length <= 24;
}

function elide({ path, lines }: Source, start: number): string {
  const firstHidden = lines.slice(start, start + 5).find((line) => line.trim() !== "") ?? "";
  const indent = /^[ \t]{0,40}/.exec(firstHidden)?.[0] ?? "";
  const comment = ELISIONS.find(([ending]) => ending.test(path))?.[1] ?? "# ... existing code ...";
  return `${indent}${comment}\n`;
}
