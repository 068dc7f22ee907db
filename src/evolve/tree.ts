import { FileTree } from "../files/file-tree.ts";
import { type Mode, toBytes } from "../files/files.ts";
import type { Changes } from "../steps/write-files.ts";

export const MODES = { plain: "100644", link: "120000", submodule: "160000" } as const;

/** A link's bytes are its target. A submodule has none. */
export interface Entry {
  mode: string;
  bytes: Uint8Array;
}

/** All that a commit holds, by path. */
export type Tree = ReadonlyMap<string, Entry>;

export function isFile({ mode }: Entry): boolean {
  return mode !== MODES.link && mode !== MODES.submodule;
}

/** An edited file keeps its mode. */
export function withChanges(tree: Tree, changes: Changes): Tree {
  const changed = new Map(tree);
  for (const [path, text] of changes) {
    if (text === null) changed.delete(path);
    else changed.set(path, { mode: tree.get(path)?.mode ?? MODES.plain, bytes: toBytes(text) });
  }
  return changed;
}

export function fileTreeOf(tree: Tree): FileTree {
  const kept = [...tree].filter(([, { mode }]) => mode !== MODES.submodule);
  const modes = new Map<string, Mode>();
  for (const [path, { mode }] of kept)
    if (mode !== MODES.plain) modes.set(path, mode === MODES.link ? "link" : "executable");
  return FileTree.of(new Map(kept.map(([path, { bytes }]) => [path, bytes])), modes);
}
