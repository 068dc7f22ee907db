import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { breathe, statusOf } from "./cache-files.ts";

/** A compiled file starts with a version, flags, and its source's time and size (PEP 552). */
const [FLAGS, TIME, SIZE, CODE] = [4, 8, 12, 16];
const UNCHECKED = 1;

/**
 * Python's compiled files are most of a package, and name the folder and the time of their source. Without these two,
 * equal sources give equal files, which stay valid when a source is swapped for its older twin.
 */
export async function settleBytecode(folder: string, root = folder): Promise<void> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    await breathe();
    if (entry.isDirectory()) await settleBytecode(join(folder, entry.name), root);
    else if (entry.isFile() && entry.name.endsWith(".pyc") && basename(folder) === "__pycache__")
      settle(folder, entry.name, basename(root));
  }
}

function settle(folder: string, name: string, rootName: string): void {
  const path = join(folder, name);
  const source = statusOf(join(folder, "..", name.replace(/\.[^.]+\.pyc$/, ".py")));
  const bytes = readFileSync(path);
  if (!source?.isFile() || bytes.length < CODE || bytes.readUInt32LE(FLAGS) !== 0) return;
  if (bytes.readUInt32LE(TIME) !== Math.floor(source.mtimeMs / 1000) || bytes.readUInt32LE(SIZE) !== source.size)
    return;
  bytes.fill(0, TIME, CODE).writeUInt32LE(UNCHECKED, FLAGS);
  // Of the same length, which is stored too. Python puts the true path in when it loads the file.
  const filler = "_".repeat(rootName.length);
  for (let at = bytes.indexOf(rootName); at >= 0; at = bytes.indexOf(rootName, at)) bytes.write(filler, at);
  // It may be a hard link into a package manager's own cache.
  rmSync(path);
  writeFileSync(path, bytes);
}
