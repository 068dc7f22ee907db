import type { TextFiles } from "../../../src/files/files.ts";

export interface Task {
  id: string;
  /** What every arm is asked, word for word. */
  text: string;
  /** The file that is to hold the solution. */
  entry: string;
  /** What every arm starts from, and may change. */
  files: TextFiles;
  /** Every arm reads these, and all but the bare model may run them. */
  visibleTests: TextFiles;
  /** The whole suite. The tests in it beyond the visible ones reach no arm. */
  hiddenTests: TextFiles;
  /** The data set's own solution. */
  reference: TextFiles;
}

export function taskText(instructions: string, entry: string): string {
  return `${instructions.trim()}\n\nImplement this in ${entry}. Keep the names and signatures that are there, and use only the standard library.`;
}

/** How many of a task's tests are shown. At least one is always kept back. */
export function visibleCount(tests: number, percent: number): number {
  return Math.max(0, Math.min(tests - 1, Math.ceil((tests * percent) / 100)));
}
