import { printable, shorten } from "../text/markdown.ts";
import { keyed, type Read, unfenced } from "./form.ts";

const SUBJECT_CHARS = 100;
const BODY_CHARS = 2_000;

export function readCommitMessage(reply: string): Read & { subject: string; body: string } {
  const lines = printable(unfenced(reply)).split("\n");
  const at = lines.findIndex((line) => keyed(line)?.key === "subject");
  const subject = keyed(lines[at] ?? "")?.value.trim() ?? "";
  if (!subject) return { subject, body: "", misfit: "It has no SUBJECT line." };
  return {
    subject: shorten(subject, SUBJECT_CHARS),
    body: shorten(
      lines
        .slice(at + 1)
        .join("\n")
        .trim(),
      BODY_CHARS,
    ),
  };
}
