import { shorten } from "../text/markdown.ts";
import { type Member, Persona } from "./schema.ts";

/** Spellings of `next` for a plan. Anything else, however near, is for the Planner to read. */
const APPROVALS = new Set([
  ...["ok", "okay", "yes", "approved", "go ahead", "lgtm", "👍"],
  ...["sounds good", "sounds good to me", "looks good", "looks good to me"],
]);

export function isApprovalPhrase(text: string): boolean {
  return APPROVALS.has(text.trim().replace(/[.!]$/, "").toLowerCase());
}

/** Takes `coder:` or the like off the start of a reply. */
export function readAddress(typed: string): { to?: Persona; text: string } {
  const match = /^\s*@?(planner|coder|tester|reviewer)\s*:\s*/i.exec(typed);
  if (!match) return { text: typed.trim() };
  return { to: Persona.parse(match[1]?.toLowerCase()), text: typed.slice(match[0].length).trimEnd() };
}

export interface Voices {
  creator: Member;
  managers: string[];
  sharedUntil?: number;
}

export function hasSeveralVoices({ managers, sharedUntil }: Voices): boolean {
  return managers.length > 1 || sharedUntil !== undefined;
}

/** A name is a stranger's text, so it is kept short and on one line. */
export function nameOf(name: string): string {
  return shorten(name.replace(/\s+/g, " "), 40);
}

/** How a hint begins. In a thread that people share, a plain reply is not for the bot. */
export function toReply({ sharedUntil }: Voices): string {
  return sharedUntil === undefined ? "Reply" : "Mention me";
}
