import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { shownText } from "../context/shown.ts";
import { linesIn } from "../context/summary.ts";
import type { Files } from "../files/files.ts";

export interface FileDiff {
  path: string;
  /** Whether the file exists on each side. */
  existed: boolean;
  exists: boolean;
  hunks: StructuredPatchHunk[];
  /** A sentence in place of hunks, for a file that lines cannot show. */
  remark?: string;
  added: number;
  removed: number;
}

export type DiffStat = Pick<FileDiff, "added" | "removed">;

/** Undefined for a file that is not text. */
type TextOf = (path: string, bytes: Uint8Array) => string | undefined;

const OPTIONS = { context: 3, maxEditLength: 4_000 };
const EXCERPT_CHARS = 1_500;

const linesOf = (text: string) => linesIn(text) - Number(text === "" || text.endsWith("\n"));

/** The one diff builder. `old` and `fresh` hold only the files that differ. */
export function diffFiles(old: Files, fresh: Files, textOf: TextOf = shownText): FileDiff[] {
  return [...new Set([...old.keys(), ...fresh.keys()])].sort().map((path) => {
    const [before, after] = [old.get(path), fresh.get(path)].map((bytes) => (bytes ? textOf(path, bytes) : ""));
    const file = { path, existed: old.has(path), exists: fresh.has(path), hunks: [] };
    if (before === undefined || after === undefined) {
      return { ...file, remark: `Binary file ${path} differs`, added: 0, removed: 0 };
    }
    const hunks = structuredPatch(path, path, before, after, undefined, undefined, OPTIONS)?.hunks;
    if (!hunks) return { ...file, remark: `${path} was written anew`, added: linesOf(after), removed: linesOf(before) };
    const marked = (mark: string) => hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === mark).length;
    return { ...file, hunks, added: marked("+"), removed: marked("-") };
  });
}

/** For people and models to read. */
export function unifiedDiff(diffs: FileDiff[]): string {
  const patches = diffs.map(({ path, existed, exists, hunks, remark }) => {
    const names = { oldFileName: existed ? `a/${path}` : "/dev/null", newFileName: exists ? `b/${path}` : "/dev/null" };
    const patch = { ...names, hunks: structuredClone(hunks), oldHeader: undefined, newHeader: undefined };
    return remark ? `${remark}\n` : formatPatch(patch, FILE_HEADERS_ONLY);
  });
  return patches.join("");
}

export function statOf(diffs: FileDiff[]): DiffStat {
  const sum = (side: keyof DiffStat) => diffs.reduce((lines, diff) => lines + diff[side], 0);
  return { added: sum("added"), removed: sum("removed") };
}

/** As much of a unified diff as a message shows. */
export function excerptOf(diff: string): string {
  return diff.length <= EXCERPT_CHARS ? diff : `${diff.slice(0, diff.lastIndexOf("\n", EXCERPT_CHARS))}\n…`;
}

/** `path:line` for the start of each change. */
export function placesIn(diffs: FileDiff[]): string[] {
  return diffs.flatMap(({ path, hunks }) => hunks.map(({ newStart }) => `${path}:${newStart + OPTIONS.context}`));
}
