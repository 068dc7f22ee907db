import { chmodSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { FileTree } from "../../../../src/files/file-tree.ts";
import { type Mode, toBytes } from "../../../../src/files/files.ts";
import { folderWith } from "../../support/programs.ts";

/** Links are made last, so that no file is written through one. */
export function folderOf(files: FileTree): string {
  const having = (mode: Mode) => files.paths.filter((path) => files.mode(path) === mode);
  const dir = folderWith(files.without(having("link")).layers().files);
  for (const path of having("executable")) chmodSync(join(dir, path), 0o755);
  for (const path of having("link")) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    symlinkSync(Buffer.from(files.bytes(path)), join(dir, path));
  }
  return dir;
}

/** No link is followed. */
export function treeIn(dir: string, isWanted = (_path: string) => true): FileTree {
  const [files, modes] = [new Map<string, Uint8Array>(), new Map<string, Mode>()];
  function walk(prefix: string): void {
    for (const entry of readdirSync(join(dir, prefix), { withFileTypes: true })) {
      const [path, onDisk] = [prefix + entry.name, join(dir, prefix, entry.name)];
      if (!isWanted(path)) continue;
      if (entry.isDirectory()) walk(`${path}/`);
      else if (entry.isSymbolicLink()) {
        files.set(path, toBytes(readlinkSync(onDisk)));
        modes.set(path, "link");
      } else if (entry.isFile()) {
        files.set(path, readFileSync(onDisk));
        if (statSync(onDisk).mode & 0o100) modes.set(path, "executable");
      }
    }
  }
  walk("");
  return FileTree.of(files, modes);
}
