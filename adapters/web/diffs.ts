import type { FileDiff } from "../../src/project/diff.ts";
import type { DiffView } from "./views.ts";

const SHOWN_LINES = 1_000;
const KINDS: Record<string, DiffView["lines"][number]["kind"]> = { "+": "added", "-": "removed", " ": "same" };

export function diffView({ path, added, removed, hunks, remark }: FileDiff): DiffView {
  const all: DiffView["lines"] = remark ? [{ kind: "note", text: remark }] : hunks.flatMap(linesOf);
  const lines = all.slice(0, SHOWN_LINES);
  const hidden = all.length - lines.length;
  if (hidden > 0) lines.push({ kind: "note", text: `… and ${hidden} more lines. The zip has the whole file.` });
  return { path, added, removed, lines };
}

function linesOf({ oldStart, oldLines, newStart, newLines, lines }: FileDiff["hunks"][number]): DiffView["lines"] {
  const range = (start: number, length: number) => `${length === 0 ? start - 1 : start},${length}`;
  let next = newStart;
  return [`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`, ...lines].map((line) => {
    const kind = KINDS[line.charAt(0)];
    if (!kind) return { kind: "note", text: line };
    return { kind, number: kind === "removed" ? undefined : next++, text: line.slice(1) };
  });
}
