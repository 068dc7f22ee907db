import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { FileTree } from "../../files/file-tree.ts";
import { MIB } from "../../files/limits.ts";
import type { FileRef } from "../../project/schema.ts";
import { inOrder, pairUp } from "../../project/tree.ts";
import { type Cache, hold } from "../../sandbox/cache.ts";
import { Mutex } from "../mutex.ts";
import { hashOf } from "./batches.ts";
import { DiskCheckout } from "./checkout.ts";

export const SWEEP_EVERY_MS = 60_000;
/** A sweep marks this process's checkouts, so one that goes unmarked for this long was left by a dead one. */
const ORPHAN_MS = 10 * SWEEP_EVERY_MS;
const IDLE_MS = 60 * 60_000;
/** How much may be in memory: as a whole project, and as the changes to a checkout. */
const SMALL = { files: 100, bytes: MIB };
const FEW = { files: 500, bytes: 16 * MIB };

type Load = (files: FileRef[]) => AsyncIterable<[FileRef, Uint8Array]>;

const bytesOf = (files: FileRef[]) => files.reduce((sum, { size }) => sum + size, 0);
const fits = (files: FileRef[], most: typeof SMALL) => files.length <= most.files && bytesOf(files) <= most.bytes;
const remove = (folder: string) => rm(folder, { recursive: true, force: true, maxRetries: 3 });
const prefixOf = (project: string) => `${hashOf(project)}-`;

/** Makes this process's file trees, and keeps the checkouts of the larger ones. Without a shelf, all stay in memory. */
export class Checkouts {
  private readonly shelf: string | undefined;
  private readonly cache: Cache | undefined;
  /** The newest first. */
  private kept: DiskCheckout[] = [];
  /** One entry for each running step. */
  private readonly working: string[] = [];
  private readonly locks = new Mutex();
  /** What is worked out from a tree is kept with it, so the same one is handed out again. */
  private readonly trees = new LRUCache<string, FileTree>({
    max: 64,
    maxSize: 48 * MIB,
    ttl: 600_000,
    ttlAutopurge: true,
  });

  constructor(shelf?: string, cache?: Cache) {
    this.shelf = shelf;
    this.cache = cache;
  }

  tree(project: string, files: FileRef[], load: Load, { orMore = false } = {}): Promise<FileTree> {
    return this.locks.run(project, async () => {
      const { checkout, changed, gone: unlisted } = await this.basisFor(project, files, load);
      const gone = orMore ? [] : unlisted;
      const named = changed.map(({ path, hash, mode }) => [path, hash, mode]);
      const key = prefixOf(project) + hashOf(JSON.stringify([checkout?.holder, named, gone]));
      const known = this.trees.get(key);
      if (known) return known;
      const changes = new Map<string, (FileRef & { bytes: Uint8Array }) | null>(gone.map((path) => [path, null]));
      for await (const [file, bytes] of load(changed)) changes.set(file.path, { ...file, bytes });
      const tree = new FileTree(checkout, changes);
      this.trees.set(key, tree, { size: 1 + bytesOf(changed) + 64 * gone.length });
      return tree;
    });
  }

  /** Keeps the project's checkouts while a step runs. If one turns out damaged, the step runs again on a new one. */
  async during<T>(project: string, step: () => Promise<T>): Promise<T> {
    const damaged = () => this.kept.filter((each) => each.project === project && each.damaged).length;
    const before = damaged();
    this.working.push(project);
    try {
      const run = () => step().catch((error) => (damaged() > before ? step() : Promise.reject(error)));
      return await (this.cache ? this.cache.during(run) : run());
    } finally {
      this.working.splice(this.working.indexOf(project), 1);
    }
  }

  /** Those of other processes on this machine too. */
  async erase(project: string): Promise<void> {
    const prefix = prefixOf(project);
    await this.locks.run(project, async () => {
      this.kept = this.kept.filter((each) => each.project !== project);
      for (const key of [...this.trees.keys()]) if (key.startsWith(prefix)) this.trees.delete(key);
      for (const holder of await this.holders(prefix)) await remove(holder);
    });
  }

  async sweep(isErased: (project: string) => Promise<boolean>): Promise<void> {
    const now = new Date();
    for (const { holder } of this.kept) await utimes(holder, now, now).catch(() => undefined);
    await this.trim();
    for (const holder of await this.holders()) {
      const found = await stat(holder).catch(() => undefined);
      if (found && now.getTime() - found.mtimeMs > ORPHAN_MS) await remove(holder);
    }
    for (const { project } of this.kept) if (await isErased(project)) await this.erase(project);
  }

  /** What cannot be removed now is left to the next process's sweep. */
  async close(): Promise<void> {
    this.trees.clear();
    await Promise.allSettled(this.kept.splice(0).map(({ holder }) => remove(holder)));
  }

  private async basisFor(project: string, files: FileRef[], load: Load): Promise<Basis> {
    if (!this.shelf || fits(files, SMALL)) return { changed: files, gone: [] };
    for (const checkout of this.kept.filter((each) => each.project === project)) {
      if (checkout.damaged) continue;
      const basis = against(checkout, files);
      const avoidable = basis.changed.filter(({ path }) => !checkout.unfit.has(path));
      if (!fits(avoidable, FEW)) continue;
      await hold(checkout.holder);
      if (!existsSync(checkout.folder)) continue;
      checkout.usedAt = Date.now();
      return basis;
    }
    await mkdir(this.shelf, { recursive: true });
    const checkout = new DiskCheckout(project, await mkdtemp(join(this.shelf, prefixOf(project))));
    await hold(checkout.holder, { grows: true });
    // Every job can read the whole of a checkout, and personas must not see each other's work there.
    const written = files.filter(({ owner }) => owner !== "manager");
    const shared = fits(written, FEW) ? files.filter(({ owner }) => owner === "manager") : files;
    await checkout.fill(load(written.length > 0 ? shared : files)).catch(async (error) => {
      await remove(checkout.holder);
      throw error;
    });
    this.kept.unshift(checkout);
    return against(checkout, files);
  }

  /** Removes the damaged and the idle, but none that a step may be using. When room is short, the cache evicts more. */
  private async trim(): Promise<void> {
    const doomed = this.kept.filter(
      ({ project, usedAt, damaged }) => !this.working.includes(project) && (damaged || Date.now() - usedAt > IDLE_MS),
    );
    this.kept = this.kept.filter((each) => !doomed.includes(each));
    for (const { holder } of doomed) await remove(holder);
  }

  private async holders(prefix = ""): Promise<string[]> {
    const { shelf } = this;
    if (!shelf || !existsSync(shelf)) return [];
    return (await readdir(shelf)).filter((name) => name.startsWith(prefix)).map((name) => join(shelf, name));
  }
}

/** A list of files, as its differences from a checkout. */
interface Basis {
  checkout?: DiskCheckout;
  changed: FileRef[];
  gone: string[];
}

/** For frozen lists, which are asked for many times in a step. */
const bases = new WeakMap<FileRef[], Basis>();

function against(checkout: DiskCheckout, files: FileRef[]): Basis {
  const known = bases.get(files);
  if (known?.checkout === checkout) return known;
  const basis: Basis = { checkout, changed: [], gone: [] };
  pairUp(checkout.listed, inOrder(files), (written, file) => {
    if (written === file) return;
    if (!file) basis.gone.push(written?.path ?? "");
    else if (written?.hash !== file.hash || written.mode !== file.mode) basis.changed.push(file);
  });
  if (Object.isFrozen(files)) bases.set(files, basis);
  return basis;
}
