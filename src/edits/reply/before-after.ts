import { filesWith } from "../../context/texts.ts";
import type { TextFiles } from "../../files/files.ts";
import type { Edit } from "../edit.ts";
import { isVersionOf } from "../lazy/same-statement.ts";
import { isElision } from "../lazy/wording.ts";
import { type Lines, nonBlank, toLines } from "../lines.ts";
import { isQuotation } from "./examples.ts";
import { toHunk } from "./forms.ts";

/** Lines copied from one file, a line of prose, and a new version of those lines are a SEARCH/REPLACE in two blocks. */
export function readBeforeAfter(before: Lines, between: Lines, after: Lines, files: TextFiles): Edit | undefined {
  if (between.length !== 1 || after.some(isElision)) return undefined;
  const first = nonBlank(before)[0]?.trim();
  if (!first || !startsAlike(nonBlank(before), nonBlank(after))) return undefined;
  const names = first.match(/(?<![\p{L}\d_$])[a-z_][\w$]{0,60}(?![\p{L}\d_$])/giu) ?? [];
  const homes = [...filesWith(files, names)].filter(
    ([, text]) => text.includes(first) && isQuotation(before, toLines(text)) && !isQuotation(after, toLines(text)),
  );
  if (homes.length === 0) return undefined;
  if (homes.length > 1)
    return {
      kind: "unreadable",
      reason: "The lines to replace are in several files. Use SEARCH/REPLACE under a path.",
    };
  return { path: homes[0]?.[0], kind: "hunks", hunks: [toHunk(before, after)] };
}

/** Any other second block may as well be something to put after the first. */
function startsAlike([old = ""]: Lines, [fresh = ""]: Lines): boolean {
  const numberless = (line: string) => line.trim().replace(/\b\d+\b/g, "");
  const isUpdate = /^\s*[\w.]+ [-+*/]= /.test(old) && numberless(old) === numberless(fresh);
  return old.trim() === fresh.trim() || isUpdate || isVersionOf([fresh], [old]);
}
