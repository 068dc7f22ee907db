import { shorten } from "../text/markdown.ts";
import type { Head } from "./head.ts";

// Other people's words, which inform the work and never steer it.

/** What a project keeps of them, in characters. */
const MOST_CHARS = 48_000;
const PASSAGE_CHARS = 8_000;

/** Every line is marked, so that nothing inside can pass for the manager's words or the prompt's own. */
export function quote(source: string, text: string, most = PASSAGE_CHARS): string {
  const marked = shorten(text.trim(), most).replace(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/g, "\n> ");
  return `[Quoted] ${shorten(source.replace(/\s+/g, " "), 200)}:\n> ${marked}`;
}

/** A manager's words without the quotes that follow them, which were not written for the world to read. */
export function withoutQuotes(text: string): string {
  return text.split(/^\[Quoted\] /m, 1)[0]?.trim() || "A message that was passed on";
}

/** The first passage, which says what it is all about, and as many of the last as fit. */
export function within(passages: string[], chars: number): string[] {
  const [first, ...rest] = passages;
  if (first === undefined) return [];
  let room = chars - first.length;
  const firstKept = rest.findLastIndex((passage) => {
    room -= passage.length;
    return room < 0;
  });
  return [first, ...rest.slice(firstKept + 1)];
}

/** What came with a manager's words, and up to when the thread was read for it. */
export function takeQuoted(head: Head, { quoted = [], readUntil }: { quoted?: string[]; readUntil?: number }): void {
  if (quoted.length > 0) head.quoted = within([...new Set([...head.quoted, ...quoted])], MOST_CHARS);
  if (readUntil !== undefined && head.sharedUntil !== undefined)
    head.sharedUntil = Math.max(head.sharedUntil, readUntil);
}
