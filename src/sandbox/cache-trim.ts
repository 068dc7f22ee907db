import { randomUUID } from "node:crypto";
import { existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { discard, namesIn, statusOf, weigh } from "./cache-files.ts";
import { Leases } from "./cache-leases.ts";

const DAY_MS = 24 * 60 * 60_000;
/** What is being filled has a lease, so one of these that has none was left by a crash. */
const PARTIAL = /^partial-/;
const TRASH = /^trash-[0-9a-f-]{36}$/;
/** Folders that a release which kept no record of use has filled. */
const UNRECORDED = { shelves: ["packages", "go-library"], name: /^[0-9a-f]{12,32}$/ };

/**
 * Evicts entries that no job uses until the rest fit, and returns what those take. Only what is known to be the
 * cache's own is counted or touched: the folder also holds the built-in model, and perhaps a store.
 */
export async function trimCache(cacheDir: string, mostBytes: number): Promise<number> {
  const leases = new Leases(cacheDir);
  leases.sweep();
  const usedAt = leases.lastUses();
  const shelves = new Set([...UNRECORDED.shelves, ...[...usedAt.keys()].map((entry) => dirname(entry))]);
  const changedAt = (path: string) => statusOf(join(cacheDir, path))?.mtimeMs ?? 0;
  const isOld = (path: string) => Date.now() - changedAt(path) > DAY_MS;

  async function evict(entry: string): Promise<number> {
    const [path, trash] = [join(cacheDir, entry), join(cacheDir, `trash-${randomUUID()}`)];
    leases.unlessInUse(entry, () => existsSync(path) && renameSync(path, trash));
    return discard(trash);
  }

  for (const name of namesIn(cacheDir)) {
    if (TRASH.test(name) || (/^lent-\w{6}$/.test(name) && isOld(name))) await discard(join(cacheDir, name));
  }
  for (const shelf of shelves) {
    for (const name of namesIn(join(cacheDir, shelf))) {
      const entry = `${shelf}/${name}`;
      if (PARTIAL.test(name) && (usedAt.has(entry) || isOld(entry))) await evict(entry);
      else if (UNRECORDED.shelves.includes(shelf) && UNRECORDED.name.test(name) && !usedAt.has(entry))
        usedAt.set(entry, changedAt(entry));
    }
  }

  let bytes = 0;
  for (const entry of usedAt.keys()) {
    if (existsSync(join(cacheDir, entry))) bytes += await weigh(join(cacheDir, entry));
    else await evict(entry);
  }
  // Downloads go first. They only make a fetch quicker, and their hard links would keep evicted packages on the disk.
  const rank = ([entry, at]: [string, number]) => (entry.startsWith("downloads/") ? at / 2 : at);
  for (const [entry] of [...usedAt].sort((a, b) => rank(a) - rank(b))) {
    if (bytes > mostBytes) bytes -= await evict(entry);
  }
  return Math.max(0, Math.round(bytes));
}
