import { chmod, lstat, mkdir, rm, stat, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, Refusal } from "../errors.ts";
import type { Files, Mode, Modes } from "../files/files.ts";
import { foldersOf } from "./paths.ts";

/** Writes files into a folder, over any of the same name, but never through a link. */
export async function writeFolder(dir: string, files: Files, modes: Modes = new Map()): Promise<void> {
  const paths = [...files.keys()];
  const folders = new Set(paths.flatMap(foldersOf));
  const links = new Set(paths.filter((path) => modes.get(path) === "link"));
  for (const path of [...folders, ...paths.filter((path) => !links.has(path))]) {
    const stats = await lstat(join(dir, path)).catch(() => undefined);
    if (stats?.isSymbolicLink()) {
      throw new Refusal(`${join(dir, path)} is a link, so nothing was written. Name another folder.`);
    }
  }
  try {
    if (paths.length > 0) await mkdir(dir, { recursive: true });
    for (const folder of folders) await mkdir(join(dir, folder), { recursive: true });
    for (const [path, bytes] of files) if (!links.has(path)) await write(join(dir, path), bytes, modes.get(path));
    // Links come last, so that no other file can pass through one.
    for (const path of links) {
      await rm(join(dir, path), { force: true });
      await symlink(Buffer.from(files.get(path) ?? []), join(dir, path));
    }
  } catch (error) {
    throw new Refusal(`Cannot write to ${dir}: ${messageOf(error)}. Name another folder.`);
  }
}

async function write(location: string, bytes: Uint8Array, mode: Mode | undefined): Promise<void> {
  await writeFile(location, bytes);
  const now = (await stat(location)).mode & 0o777;
  // Whoever may read an executable may run it.
  const wanted = mode === "executable" ? now | ((now & 0o444) >> 2) : now & ~0o111;
  if (wanted !== now) await chmod(location, wanted);
}
