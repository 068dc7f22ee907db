import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import { Refusal } from "../errors.ts";
import type { Files } from "../files/files.ts";

/** Turns the system's complaint about a path into one for people. */
export function explainDiskError(cause: unknown): unknown {
  if (!(cause instanceof Error && "path" in cause && "errno" in cause)) return cause;
  const reason = getSystemErrorMap().get(Number(cause.errno))?.[1] ?? cause.message;
  return new Refusal(`Cannot use ${cause.path}: ${reason}. Check the path and its permissions.`, { cause });
}

export function explainDiskErrors<T>(work: () => Promise<T>): Promise<T> {
  return work().catch((error: unknown) => Promise.reject(explainDiskError(error)));
}

/** Fills a new or empty folder, which is left as it was if `fill` fails. */
export function fillNewFolder(dir: string, fill: (staging: string) => Promise<void>): Promise<void> {
  return explainDiskErrors(async () => {
    const created = await mkdir(resolve(dir), { recursive: true });
    if ((await readdir(dir)).length > 0) {
      throw new Refusal(`${dir} is not empty, and an export overwrites nothing. Name a new or empty folder.`);
    }
    // Staged inside, because the folder may be a mount point or a shell's working directory and cannot be replaced.
    const staging = await mkdtemp(join(dir, ".unfinished-"));
    try {
      await fill(staging);
      for (const name of await readdir(staging)) await rename(join(staging, name), join(dir, name));
      await rm(staging, { recursive: true });
    } catch (error) {
      await rm(created ?? staging, { recursive: true, force: true });
      throw error;
    }
  });
}

export async function inScratchFolder<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), "threadsmith-git-"));
  try {
    return await work(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

export async function writeFiles(dir: string, files: Files): Promise<void> {
  for (const [path, bytes] of files) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), bytes, { flag: "wx" });
  }
}
