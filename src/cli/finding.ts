import type { Finding } from "../chat/platform.ts";

/** A finding that is fine and yet has a mend is a note. */
export function describe({ ok, subject, detail, fix }: Finding): string {
  const mark = ok ? (fix ? "note" : "ok") : "FAIL";
  const text = `${subject}: ${detail}${fix ? `\nMend: ${fix}` : ""}`;
  return mark.padEnd(6) + text.replaceAll("\n", "\n      ");
}
