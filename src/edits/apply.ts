import { identityOf, isNotebook, readCells } from "../context/notebook/cells.ts";
import { filesWith } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";
import { CONFLICT_MARKER } from "../git/graph.ts";
import { grammarOf } from "../syntax/grammars.ts";
import type { ApplyOptions, Edit } from "./edit.ts";
import { mergeCode } from "./lazy/merge.ts";
import { toLines, wordsOf } from "./lines.ts";
import { checkRoomFor } from "./paths.ts";
import { readReply } from "./reply/reader.ts";
import { checkSyntax } from "./syntax-guard.ts";
import { refuseTwin } from "./twins.ts";
import { lockedPathOf, reasonFor, WorkingCopy } from "./working-copy.ts";

export type { ApplyOptions };

/** For one file, which is parsed again for each. */
const MAX_BLOCKS = 30;

/** `prose` is the reply without its files and their path lines. */
export type Applied =
  | { kind: "answer"; prose: string }
  | {
      kind: "changed";
      prose: string;
      /** Only files that really differ, so it may be empty. Null deletes. */
      changes: Map<string, string | null>;
      /** Whether any form other than whole files was used. */
      edited: boolean;
      /** Paths that the reply would have changed, and may not. */
      forbidden: string[];
    }
  | { kind: "refused"; prose: string; path?: string; reason: string };

/** Works out what a model's reply does to a project: all of it, or nothing and the reason. */
export async function applyReply(reply: string, files: TextFiles, options: ApplyOptions = {}): Promise<Applied> {
  const { prose, edits } = readReply(reply, files, options);
  if (edits.length === 0) return { kind: "answer", prose };
  const copy = new WorkingCopy(files);
  const touched = new Map<string, number>();
  const forbidden = new Set<string>();
  const usedElsewhere = usesOutside(edits, files);

  /** False for a whole file. */
  async function lay(onto: WorkingCopy, path: string, edit: Edit): Promise<boolean> {
    if (edit.kind !== "code") {
      onto.applyExact(path, edit);
      return edit.kind === "hunks";
    }
    if (touched.get(path) === MAX_BLOCKS) throw new Refusal("It comes in too many blocks. Send it in one.");
    const partial = options.partial?.has(path) ?? false;
    const replaces = onto.touches(path) && !onto.has(path) && files.has(path);
    const old = replaces ? toLines(files.get(path) ?? "") : onto.get(path);
    const block = { path, old, replaces, lines: edit.lines, continues: touched.has(path) };
    // What a reply leaves out of a merge's conflict is meant to go.
    const wholeFiles = options.wholeFiles || CONFLICT_MARKER.test(files.get(path) ?? "");
    const merged = await mergeCode({ ...block, partial, wholeFiles, usedElsewhere });
    onto.set(path, merged.lines);
    return !merged.whole;
  }

  async function onlyQuotes(path: string, edit: Edit): Promise<boolean> {
    const trial = new WorkingCopy(files);
    try {
      await lay(trial, path, edit);
      return trial.changes().size === 0;
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  let edited = false;
  let path: string | undefined;
  try {
    for (const edit of edits) {
      path = undefined;
      path = copy.pathOf(edit);
      const locked = lockedPathOf(edit, path, options);
      if (locked === undefined) edited = (await lay(copy, path, edit)) || edited;
      else if (!(await onlyQuotes(path, edit))) forbidden.add(locked);
      touched.set(path, (touched.get(path) ?? 0) + Number(edit.kind === "code"));
    }
    const changes = copy.changes();
    const rooted = new Set(edits.map((edit) => edit.path));
    for (const [changed, text] of changes) {
      path = changed;
      if (isNotebook(path) && hasSameCells(files.get(path), text)) changes.delete(path);
      if (text !== null && !files.has(path)) checkRoomFor(path, copy.paths);
      if (text !== null && copy.original(path) === undefined && !rooted.has(`./${path}`))
        refuseTwin(path, copy, options);
      if (text !== null) await checkSyntax(path, copy.original(path), text);
    }
    return { kind: "changed", prose, changes, edited, forbidden: [...forbidden] };
  } catch (error) {
    if (error instanceof Refusal) return { kind: "refused", prose, path, reason: reasonFor(path, error) };
    throw error;
  }
}

/** Saved output is shown with a notebook's cells, but is not written. */
function hasSameCells(before: string | undefined, after: string | null): boolean {
  const cellsOf = (text: string) => JSON.stringify(readCells(text).map(identityOf));
  return before !== undefined && after !== null && cellsOf(before) === cellsOf(after);
}

/** Whether a source file that the reply leaves alone calls or imports a name. */
function usesOutside(edits: Edit[], files: TextFiles): (name: string) => boolean {
  const edited = new Set(edits.map(({ path }) => path?.replace(/^\.?\//, "")));
  const uses = new Map<string, Set<string>>();
  const usesIn = (path: string, text: string) => {
    const names = uses.get(path) ?? new Set(wordsOf(text.match(/import .*|\b\w+\(/g)?.join(" ") ?? ""));
    uses.set(path, names);
    return names;
  };
  return (name) => {
    if (!/^\w+$/.test(name) || name === "main") return false;
    for (const [path, text] of filesWith(files, [name]))
      if (!edited.has(path) && grammarOf(path) && usesIn(path, text).has(name)) return true;
    return false;
  };
}
