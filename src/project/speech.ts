import { Persona } from "./schema.ts";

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
