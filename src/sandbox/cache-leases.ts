import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digest, orElse } from "./cache-files.ts";

type Purpose = "use" | "evict";

/** For an owner whose death cannot be seen from here: one in another container, or one whose id was given out again. */
const LIFE_MS: Record<Purpose, number> = { use: 24 * 60 * 60_000, evict: 60_000 };
const SEPARATOR = "+";
/** Within this, a process id means the same to everyone. */
const PLACE = digest([hostname(), orElse(() => readlinkSync("/proc/self/ns/pid"), "")]).slice(0, 8);

/**
 * Which entries of the cache (`SHELF/NAME`) were used when, and which are in use, as files that every process sees.
 * A job and an eviction each write their lease before they look for the other's, so never do both go ahead.
 */
export class Leases {
  private readonly leases: string;
  private readonly uses: string;

  constructor(cacheDir: string) {
    this.leases = join(cacheDir, "leases");
    this.uses = join(cacheDir, "last-used");
  }

  /** From now until the release, the entry stays if it is there. */
  async use(entry: string): Promise<() => void> {
    const release = this.take(entry, "use");
    while (this.isTaken(entry, "evict")) await sleep(10);
    touch(this.uses, entry.replace("/", SEPARATOR));
    return release;
  }

  /** Calls `evict`, which must be quick, unless the entry is in use. */
  unlessInUse(entry: string, evict: () => void): void {
    const release = this.take(entry, "evict");
    try {
      if (this.isTaken(entry, "use")) return;
      evict();
      rmSync(join(this.uses, entry.replace("/", SEPARATOR)), { force: true });
    } finally {
      release();
    }
  }

  lastUses(): Map<string, number> {
    const names = orElse(() => readdirSync(this.uses), []).filter((name) => /^\w[\w-]*\+\w[^+]*$/.test(name));
    return new Map(names.map((name) => [name.replace(SEPARATOR, "/"), changedAt(join(this.uses, name))]));
  }

  /** Removes what dead processes left. */
  sweep(): void {
    for (const name of orElse(() => readdirSync(this.leases), [])) {
      if (!this.isAlive(name)) rmSync(join(this.leases, name), { force: true });
    }
  }

  private take(entry: string, purpose: Purpose): () => void {
    const name = [digest(entry), purpose, PLACE, process.pid, randomUUID()].join(".");
    touch(this.leases, name);
    return () => orElse(() => rmSync(join(this.leases, name)), undefined);
  }

  private isTaken(entry: string, purpose: Purpose): boolean {
    const start = `${digest(entry)}.${purpose}.`;
    return orElse(() => readdirSync(this.leases), []).some((name) => name.startsWith(start) && this.isAlive(name));
  }

  private isAlive(lease: string): boolean {
    const [, purpose, place, pid] = lease.split(".");
    const isFresh = Date.now() - changedAt(join(this.leases, lease)) < LIFE_MS[purpose as Purpose];
    return isFresh && (place !== PLACE || isRunning(Number(pid)));
  }
}

const changedAt = (path: string) => orElse(() => statSync(path).mtimeMs, 0);

/** Empty, so that it fits on a full disk. From a cache that cannot be written, nothing can be evicted either. */
function touch(folder: string, name: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name), "");
  } catch (error) {
    if (!["EROFS", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
