import { createHash } from "node:crypto";
import { messageOf } from "../../../src/errors.ts";
import type { FileTree } from "../../../src/files/file-tree.ts";
import type { TextFiles } from "../../../src/files/files.ts";

/** Files to lay over a tree. Null removes one. */
export type Changes = ReadonlyMap<string, Uint8Array | string | null>;

export interface Task {
  id: string;
  /** What every arm is asked, word for word. */
  text: string;
  /** The file that is to hold an exercise's solution. */
  entry?: string;
  /** Text that any solution holds. It tells the bare model's solution from its examples. */
  telltale?: string;
  /** Set for a bug fix, whose files are a whole repository with tests of its own. */
  repository?: { test?: string; setup?: string };
  /** What every arm starts from, and may change. */
  files: FileTree;
  /** Every arm reads these, and all but the bare model may run them. */
  visibleTests: TextFiles;
  /** The whole suite. The tests in it beyond the visible ones reach no arm. */
  hiddenTests: Changes;
  /** The data set's own solution. */
  reference: Changes;
}

/** By id. A task is read when it is needed, since a repository is large. */
export type Tasks = Map<string, () => Task>;

/** A fault in one task's own files, which leaves the other tasks standing. */
export class Unreadable extends Error {}

/** For the reading of the task at `path`. */
export function reading(path: string, read: () => Task): () => Task {
  return () => {
    try {
      return read();
    } catch (error) {
      throw new Unreadable(`${path}: ${String(error.stderr ?? messageOf(error)).trim()}`);
    }
  };
}

export const startOf = (task: Task) => task.files.with(task.visibleTests);

/** HumanEval and HumanEval+ share their ids, and a fix's request may be reworded. */
export function digestOf({ text, repository, files, visibleTests, hiddenTests }: Task): string {
  const hash = createHash("sha256").update(JSON.stringify([text, repository, [...visibleTests]]));
  const all = files.with(hiddenTests);
  for (const path of all.paths) hash.update(path).update(all.bytes(path));
  return hash.digest("hex").slice(0, 8);
}

export function taskText(instructions: string, entry: string): string {
  return `${instructions.trim()}\n\nImplement this in ${entry}. Keep the names and signatures that are there, and use only the standard library.`;
}

/** How many of a task's tests are shown. At least one is always kept back. */
export function visibleCount(tests: number, percent: number): number {
  return Math.max(0, Math.min(tests - 1, Math.ceil((tests * percent) / 100)));
}
