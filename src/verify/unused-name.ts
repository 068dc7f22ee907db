import type { FileTree } from "../files/file-tree.ts";

/** `clock_test.go`, or where that is taken `clock_more_test.go`, `clock_more2_test.go` and so on. */
export function unusedName(start: string, ending: string, files: FileTree): string {
  for (let count = 0; ; count++) {
    const path = `${start}${count === 0 ? "" : `_more${count === 1 ? "" : count}`}${ending}`;
    if (!files.has(path)) return path;
  }
}
