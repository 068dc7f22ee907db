import { randomUUID } from "node:crypto";
import { closeSync, linkSync, openSync, readSync, renameSync, rmSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { breathe, namesIn, orElse, statusOf } from "./cache-files.ts";

const PIECE_BYTES = 256 * 1024;
/** Bounds the work for a file that many folders hold, each in another version. */
const MOST_COMPARED = 8;

interface Work {
  /** A name outside both folders. */
  spare: string;
  pieces: [Buffer, Buffer];
}

/**
 * Swaps each file for a hard link to an equal one at the same path in one of the other folders. All bytes are compared,
 * so what one project installs cannot reach another. Where the file system has no hard links, the copies stay.
 */
export function shareFiles(folder: string, others: string[]): Promise<void> {
  const spare = join(dirname(folder), `partial-${randomUUID()}`);
  return share(folder, others, { spare, pieces: [Buffer.alloc(PIECE_BYTES), Buffer.alloc(PIECE_BYTES)] });
}

async function share(path: string, others: string[], work: Work): Promise<void> {
  await breathe();
  const own = others.length > 0 ? statusOf(path) : undefined;
  if (own?.isFile()) return shareFile(path, own, others, work);
  if (!own?.isDirectory()) return;
  const folders = others.filter((other) => statusOf(other)?.isDirectory());
  for (const name of namesIn(path)) {
    const inside = folders.map((folder) => join(folder, name));
    await share(join(path, name), inside, work);
  }
}

async function shareFile(path: string, own: Stats, others: string[], work: Work): Promise<void> {
  const compared = new Set<number>();
  for (const other of others) {
    const found = statusOf(other);
    if (!found || found.size !== own.size || found.mode !== own.mode || compared.has(found.ino)) continue;
    if (found.ino === own.ino || compared.size === MOST_COMPARED) return;
    compared.add(found.ino);
    if (await linkIfEqual(path, other, work).catch(() => false)) return;
  }
}

/** It compares the link itself, since the other folder may be evicted and filled anew meanwhile. */
async function linkIfEqual(path: string, other: string, work: Work): Promise<boolean> {
  linkSync(other, work.spare);
  try {
    const isSame = await isEqual(path, work);
    if (isSame) renameSync(work.spare, path);
    return isSame;
  } finally {
    rmSync(work.spare, { force: true });
  }
}

async function isEqual(path: string, { spare, pieces: [a, b] }: Work): Promise<boolean> {
  const files = [path, spare].map((each) => orElse(() => openSync(each, "r"), undefined));
  const [first, second] = files;
  try {
    while (first !== undefined && second !== undefined) {
      const piece = a.subarray(0, readSync(first, a));
      if (!piece.equals(b.subarray(0, readSync(second, b)))) break;
      if (piece.length === 0) return true;
      await breathe();
    }
    return false;
  } finally {
    for (const file of files) if (file !== undefined) closeSync(file);
  }
}
