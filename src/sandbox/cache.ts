import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, rename } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { formatBytes } from "../files/limits.ts";
import type { Log } from "../log.ts";
import { settleBytecode } from "./cache-bytecode.ts";
import { digest, discard, namesIn, orElse } from "./cache-files.ts";
import { Leases } from "./cache-leases.ts";
import { shareFiles } from "./cache-sharing.ts";
import { trimCache } from "./cache-trim.ts";
import { makeReadable } from "./readable.ts";

/** A trim reads the status of every file, so it is followed by a rest of this many times its length. */
const REST = 10;

interface Job {
  cacheDir: string;
  leases: Map<string, Promise<() => void>>;
  grew: boolean;
}

const jobs = new AsyncLocalStorage<Job | undefined>();
/** One folder is finished at a time, so that it shares with those that were fetched beside it. */
let finishing: Promise<unknown> = Promise.resolve();

/** Keeps the cache folder within its limit, by evicting what was used longest ago and is not in use in any process. */
export class Cache {
  private readonly dir: string;
  private readonly mostBytes: number;
  private readonly log: Log;
  /** Holds the size that the last trim found, and is removed by whoever adds to it. */
  private readonly sizeFile: string;
  private trimming: Promise<void> = Promise.resolve();
  private isWanted = false;
  private readonly closing = new AbortController();

  constructor(dir: string, mostBytes: number, log: Log) {
    this.dir = dir;
    this.mostBytes = mostBytes;
    this.log = log;
    this.sizeFile = join(dir, "last-size");
  }

  /** Runs a job. All that it takes through `cached` or `hold` stays until it ends. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const job: Job = { cacheDir: this.dir, leases: new Map(), grew: false };
    try {
      return await jobs.run(job, work);
    } finally {
      for (const lease of await Promise.allSettled(job.leases.values())) if ("value" in lease) lease.value();
      if (job.grew) orElse(() => rmSync(this.sizeFile), undefined);
      const bytes = this.lastSize();
      if (Number.isNaN(bytes) ? job.leases.size > 0 : bytes > this.mostBytes) this.trimSoon();
    }
  }

  /** Waits for a trim that is due. */
  close(): Promise<void> {
    this.closing.abort();
    return this.trimming;
  }

  private lastSize(): number {
    return orElse(() => Number.parseInt(readFileSync(this.sizeFile, "utf8"), 10), Number.NaN);
  }

  private trimSoon(): void {
    if (this.isWanted) return;
    this.isWanted = true;
    this.trimming = this.trimming.then(async () => {
      const started = performance.now();
      this.isWanted = false;
      await this.trim().catch((error) => this.log.warn({ error: messageOf(error) }, "The cache could not be trimmed"));
      const options = { signal: this.closing.signal, ref: false };
      await sleep(REST * (performance.now() - started), undefined, options).catch(() => undefined);
    });
  }

  private async trim(): Promise<void> {
    const bytes = await trimCache(this.dir, this.mostBytes);
    writeFileSync(this.sizeFile, String(bytes));
    if (bytes > this.mostBytes)
      this.log.warn({ size: formatBytes(bytes) }, "Running jobs use more of the cache than THREADSMITH_CACHE_MIB");
  }
}

/**
 * Call it before looking at a folder `SHELF/NAME` of the cache. That then counts towards the limit, and stays until
 * the running job ends. `grows` says that the job adds to it.
 */
export async function hold(folder: string, { grows = false } = {}): Promise<void> {
  const job = jobs.getStore();
  const [shelf, name] = job ? relative(job.cacheDir, folder).split(sep) : [];
  if (!job || !name || !/^\w[\w-]*$/.test(shelf ?? "")) return;
  const entry = `${shelf}/${name}`;
  if (!job.leases.has(entry)) job.leases.set(entry, new Leases(job.cacheDir).use(entry));
  job.grew ||= grows;
  await job.leases.get(entry);
}

/** Holds those of a package manager's arguments and variables that name a place in the cache's `downloads`. */
export async function holdDownloads(values: string[]): Promise<void> {
  const job = jobs.getStore();
  if (!job) return;
  const shelf = join(job.cacheDir, "downloads") + sep;
  for (const value of values.filter((each) => each.includes(shelf)))
    await hold(value.slice(value.indexOf(shelf)), { grows: true });
}

/**
 * A folder for jobs to read, filled once for each key. It appears by one rename, so no process ever sees half of it.
 * It shares its files with the others on its shelf, so nothing may change it afterwards.
 */
export async function cached(shelf: string, key: unknown, fill: (folder: string) => Promise<void>): Promise<string> {
  const folder = resolve(shelf, digest(key));
  await hold(folder);
  if (existsSync(folder)) return folder;
  await mkdir(shelf, { recursive: true });
  const partial = await mkdtemp(resolve(shelf, "partial-"));
  try {
    await hold(partial, { grows: true });
    await fill(partial);
    await settleBytecode(partial);
    await makeReadable(partial);
    const finished = finishing.then(() => finish(shelf, partial, folder));
    finishing = finished.catch(() => undefined);
    await finished;
    return folder;
  } finally {
    await discard(partial);
  }
}

/** As `cached`, for a small folder that the process needs for as long as it runs. It is never evicted. */
export function cachedForGood(...asked: Parameters<typeof cached>): Promise<string> {
  return jobs.run(undefined, () => cached(...asked));
}

async function finish(shelf: string, partial: string, folder: string): Promise<void> {
  if (existsSync(folder)) return;
  const others = namesIn(shelf).flatMap((name) => (/^[0-9a-f]{32}$/.test(name) ? join(shelf, name) : []));
  await shareFiles(partial, others);
  await rename(partial, folder).catch((error) => {
    const anotherWasFirst = existsSync(folder);
    if (!anotherWasFirst) throw error;
  });
}
