import { isNotebook } from "../context/notebook/cells.ts";
import { shownText } from "../context/shown.ts";
import { linesIn, type Reading, remember, type Summary, summarize } from "../context/summary.ts";
import { Texts } from "../context/texts.ts";
import type { FileTree } from "../files/file-tree.ts";
import { toText } from "../files/files.ts";
import { formatBytes, MIB } from "../files/limits.ts";
import { isLfsPointer, whyUnreadable } from "../files/unreadable.ts";
import { pace } from "../pace.ts";
import type { FileRef } from "../project/schema.ts";
import { isTable } from "../recipes/tables.ts";
import { figure } from "../text/markdown.ts";
import type { StepContext } from "./context.ts";

const NOTHING = new Uint8Array();
/** Longer text is data, and takes many times its size to cut into pieces. */
const LONGEST = { bytes: 2 * MIB, lines: 100_000 };
const TOO_LONG = `too long to show or edit: over ${formatBytes(LONGEST.bytes)} or ${figure(LONGEST.lines)} lines`;

/**
 * The files that a persona may read, with secrets masked, and what the others are. A content is looked through when
 * it is first met, and after that is read only where a prompt or an edit needs it.
 */
export async function readTexts(
  { contents, veil }: Pick<StepContext, "contents" | "veil">,
  files: FileRef[],
): Promise<Texts> {
  const tree = await contents.tree(files, { orMore: true });
  const [summaries, unshown] = [new Map<string, Summary>(), new Map<string, string>()];
  for (const file of files) {
    const { path, hash } = file;
    let wasRead = false;
    const finding =
      knownByName(file, tree) ??
      remember(isNotebook(path) ? `${hash} cells` : hash, () => {
        wasRead = true;
        return examine(path, tree.bytes(path) ?? NOTHING);
      });
    if ("reason" in finding) unshown.set(path, finding.reason);
    else summaries.set(path, finding);
    if (wasRead) await pace();
  }
  return new Texts(summaries, (path) => veil.shown(path, tree.bytes(path) ?? NOTHING) ?? "", unshown);
}

function knownByName({ path, mode, owner }: FileRef, tree: FileTree): Reading | undefined {
  if (mode === "link") return { reason: `a link to ${toText(tree.bytes(path) ?? NOTHING)}` };
  // The personas get its profile, never its rows.
  return owner === "manager" && isTable(path) ? { reason: "a table of the manager's data" } : undefined;
}

function examine(path: string, bytes: Uint8Array): Reading {
  const text = isLfsPointer(bytes) ? undefined : shownText(path, bytes);
  if (text === undefined) return { reason: (whyUnreadable(bytes)?.reason ?? "").replace(/^is |\.$/g, "") };
  const isTooLong = Buffer.byteLength(text) > LONGEST.bytes || linesIn(text) > LONGEST.lines;
  return isTooLong ? { reason: TOO_LONG } : summarize(text);
}
