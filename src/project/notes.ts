import { estimateTokens } from "../text/tokens.ts";
import type { Note } from "./schema.ts";
import { nameOf } from "./speech.ts";

const MAX_NOTES = 20;
const SHARE_OF_WINDOW = 0.1;

/** The oldest notes, once all of them outgrow their share of a prompt. What stays fills at most half of it. */
export function notesToFold(notes: Note[], contextTokens: number): Note[] {
  const fits = (some: Note[], part: number) =>
    some.length <= MAX_NOTES * part && estimateTokens(listNotes(some)) <= contextTokens * SHARE_OF_WINDOW * part;
  if (fits(notes, 1)) return [];
  const firstKept = notes.findIndex((_, index) => fits(notes.slice(index), 0.5));
  return firstKept < 0 ? notes : notes.slice(0, firstKept);
}

export function listNotes(notes: Note[]): string {
  return notes.map((note) => `- N${note.number}${creditOf(note)}: ${note.text.replaceAll("\n", "\n  ")}`).join("\n");
}

/** " (Ada, on version 2)". */
export function creditOf({ author, version }: Note, quote = (name: string) => name): string {
  const parts = [author && quote(nameOf(author)), version && `on version ${version}`].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}
