import { chmod, cp, mkdir, mkdtemp, readdir, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Mount } from "./mounts.ts";

/** Like `chmod -R a+rX`, for a folder that a job reads as another user. Links are not followed. */
export async function makeReadable(folder: string): Promise<void> {
  await chmod(folder, 0o755);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await makeReadable(path);
    else if (entry.isFile()) await chmod(path, (await stat(path)).mode & 0o100 ? 0o755 : 0o644);
  }
}

async function isPrivate({ source }: Mount): Promise<boolean> {
  const found = await stat(source);
  return process.platform !== "win32" && found.isDirectory() && (found.mode & 0o005) !== 0o005;
}

/** Swaps each folder that only its owner may read (a strict umask makes them) for a copy that lasts one run. */
export async function readableMounts(wanted: Mount[], cacheDir: string) {
  const mounts: Mount[] = [];
  const copies: string[] = [];
  for (const mount of wanted) {
    if (!(await isPrivate(mount))) {
      mounts.push(mount);
      continue;
    }
    await mkdir(cacheDir, { recursive: true });
    const holder = await mkdtemp(resolve(cacheDir, "lent-"));
    const source = join(holder, "copy");
    await cp(mount.source, source, { recursive: true, verbatimSymlinks: true });
    await makeReadable(source);
    copies.push(holder);
    mounts.push({ ...mount, source });
  }
  const release = async () => {
    for (const holder of copies) await rm(holder, { recursive: true, force: true });
  };
  return { mounts, release };
}
