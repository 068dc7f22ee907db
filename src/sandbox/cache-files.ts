import { createHash } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 5;
let sliceEndsAt = 0;

export const digest = (key: unknown) => createHash("sha256").update(JSON.stringify(key)).digest("hex").slice(0, 32);

/** For what another process may remove at any moment. */
export function orElse<T, U>(read: () => T, missing: U): T | U {
  try {
    return read();
  } catch {
    return missing;
  }
}

/** Over many small files, synchronous calls are several times cheaper. This lets other work in between them. */
export async function breathe(): Promise<void> {
  if (performance.now() < sliceEndsAt) return;
  await nextTurn();
  sliceEndsAt = performance.now() + SLICE_MS;
}

export const statusOf = (path: string) => orElse(() => lstatSync(path), undefined);
export const namesIn = (folder: string) => orElse(() => readdirSync(folder), []);
const onDisk = ({ blocks, size }: Stats) => (Number.isFinite(blocks) ? blocks * 512 : size);

/** A file with several names is split between them, so that the sum over the whole cache counts it once. */
export async function weigh(path: string): Promise<number> {
  await breathe();
  const found = statusOf(path);
  if (!found?.isDirectory()) return found ? onDisk(found) / (found.nlink || 1) : 0;
  let bytes = onDisk(found);
  for (const name of namesIn(path)) bytes += await weigh(join(path, name));
  return bytes;
}

/** Returns the bytes that this frees. Follows no link, and takes the read-only folders that Go leaves. */
export async function discard(path: string): Promise<number> {
  await breathe();
  const found = statusOf(path);
  if (!found) return 0;
  let bytes = found.isDirectory() || found.nlink === 1 ? onDisk(found) : 0;
  if (found.isDirectory()) {
    orElse(() => chmodSync(path, 0o700), undefined);
    for (const name of namesIn(path)) bytes += await discard(join(path, name));
  }
  return orElse(() => {
    (found.isDirectory() ? rmdirSync : unlinkSync)(path);
    return bytes;
  }, 0);
}
