import { checkRoomFor, cleanPath } from "../edits/paths.ts";
import { Refusal } from "../errors.ts";
import { FileTree } from "../files/file-tree.ts";
import { type TextFiles, textFiles } from "../files/files.ts";
import { Locks, UNATTENDED } from "../project/locks/locks.ts";
import type { Changes } from "../steps/write-files.ts";
import { holdsPrivateKey, unwantedPart } from "../transfer/unwanted.ts";
import { isLockFile } from "../verify/conventions.ts";
import { fileTreeOf, isFile, type Tree } from "./tree.ts";

/** A tree's locks as plain data, which a build in the sandbox can be given. */
export interface LockList {
  paths: string[];
  globs: string[];
}

const LARGEST_SHOWN_BYTES = 512 * 1024;

/** What a model may see: text of a fair size that is neither generated nor likely to hold secrets. */
export function shownFiles(tree: Tree): TextFiles {
  const shown = [...tree]
    .filter(([path, entry]) => isFile(entry) && !unwantedPart(path) && !isLockFile(path))
    .filter(([, { bytes }]) => bytes.length <= LARGEST_SHOWN_BYTES && !holdsPrivateKey(bytes));
  return textFiles(new Map(shown.map(([path, { bytes }]) => [path, bytes])));
}

/** What is not shown is locked too. */
export function locksOf(tree: Tree, command: string | undefined, globs: string[]): LockList {
  const shown = shownFiles(tree);
  const { paths } = new Locks({ baseline: fileTreeOf(tree), commands: [command], protect: [...UNATTENDED, ...globs] });
  return { paths: [...paths, ...[...tree.keys()].filter((path) => !shown.has(path))], globs };
}

export function writable({ paths, globs }: LockList): (path: string) => boolean {
  const locks = new Locks({ baseline: new FileTree(), known: paths, protect: [...UNATTENDED, ...globs] });
  return (path) => !locks.refusal("coder", path) && !unwantedPart(path);
}

/** Throws a Refusal unless every change may be made. It trusts nothing of whoever wrote them. */
export function checkChanges(changes: Changes, tree: Tree, locks: LockList): void {
  const isWritable = writable(locks);
  for (const path of changes.keys()) {
    if (cleanPath(path) !== path) throw new Refusal(`${JSON.stringify(path)} is not a plain path.`);
    if (!isWritable(path)) throw new Refusal(`${path} is locked.`);
    if (!tree.has(path)) checkRoomFor(path, [...tree.keys(), ...changes.keys()]);
  }
}
