import { setTimeout as sleep } from "node:timers/promises";
import type { KeyvSqlite } from "@keyv/sqlite";
import { Mutex } from "../src/engine/mutex.ts";
import type { Scrubbed } from "../src/engine/store/store.ts";
import { MIB } from "../src/files/limits.ts";
import { type Disk, MARGIN_BYTES, sizeOf } from "./disk.ts";

const INCREMENTAL = 2;
/** Smaller writes are simply tried. */
const LARGE_BYTES = MIB / 16;
const PAGES_AT_ONCE = { tight: 64, roomy: 1_024 };
/** Enough to outlast the bot's own readers, which take milliseconds. */
const CHECKPOINT_TRIES = 5;

export const hasCode = (error: unknown, code: string) =>
  error instanceof Error && "code" in error && error.code === code;

export interface SqliteFile {
  path: string;
  disk: Disk;
  main: KeyvSqlite;
  /** A connection that hardly waits for a lock. While one waits to clear the log, nobody can write. */
  connectAside(): Promise<KeyvSqlite>;
}

/** Gives the space of deleted rows back, and keeps the store from filling its disk so far that it could not. */
export class SqliteSpace {
  private readonly file: SqliteFile;
  private readonly turns = new Mutex();

  constructor(file: SqliteFile) {
    this.file = file;
  }

  /** A write needs room twice, in the log and then in the file. One that is stuck between them blocks all others. */
  async admit(bytes: number): Promise<void> {
    if (bytes < LARGE_BYTES) return;
    const free = (await this.file.disk.free()) - MARGIN_BYTES;
    if (free >= 2 * bytes) return;
    const unused = (await this.ask("freelist_count")) * (await this.ask("page_size"));
    if (free < bytes || unused < bytes) throw new Error("the disk is full");
  }

  async makeRoom(): Promise<void> {
    if (!(await this.file.disk.isTight())) return;
    await this.file.disk.release();
    await this.aside(isCopied);
  }

  /** Overwriting the rows takes as much log as they are large. Where that does not fit, it is left to `scrub`. */
  remove(sql: string, parameters: string[], bytes: number): Promise<void> {
    return this.turns.run("", async () => {
      if (!(await this.file.disk.isTight(bytes))) return this.write(sql, parameters);
      await this.makeRoom();
      await this.withoutOverwriting(() => this.write(sql, parameters));
    });
  }

  scrub(): Promise<Scrubbed> {
    return this.turns.run("", async () => {
      try {
        await this.makeRoom();
        const isGone = await this.aside(async (aside) => (await this.clearFreePages(aside)) && clearLog(aside));
        if (isGone) await this.file.disk.refill();
        return isGone ? "gone" : "in use";
      } catch (error) {
        if (hasCode(error, "SQLITE_FULL")) return "disk full";
        if (hasCode(error, "SQLITE_BUSY")) return "in use";
        throw error;
      }
    });
  }

  /** A file that was not made to shrink must be rewritten once, during which nobody can write. Never rejects. */
  async makeShrinkable(mostBytes = Number.POSITIVE_INFINITY): Promise<boolean> {
    const { disk, path } = this.file;
    try {
      if ((await this.ask("auto_vacuum")) === INCREMENTAL) return true;
      const bytes =
        ((await this.ask("page_count")) - (await this.ask("freelist_count"))) * (await this.ask("page_size"));
      if (bytes > Math.min(mostBytes, (await disk.free()) + (await sizeOf(`${path}-wal`)))) return false;
      await this.aside(async (aside) => {
        await aside.query("PRAGMA auto_vacuum = INCREMENTAL");
        await aside.query("VACUUM").finally(() => clearLog(aside).catch(() => false));
      });
      return true;
    } catch {
      return false;
    }
  }

  /** False if a reader keeps the log from being copied. It would only grow. */
  private async clearFreePages(aside: KeyvSqlite): Promise<boolean> {
    if (!(await isCopied(aside))) return false;
    if (!(await this.makeShrinkable())) return this.overwriteFreePages(aside);
    return this.useUpFreePages(aside, (pages) => this.write(`PRAGMA incremental_vacuum(${pages})`));
  }

  /** For a file that cannot shrink yet: rows of zeros take all its free pages, and are deleted again. */
  private async overwriteFreePages(aside: KeyvSqlite): Promise<boolean> {
    const pageBytes = await this.ask("page_size");
    // Sized so that it ends with a whole page. What a row leaves of its last page is not overwritten.
    const bytesFor = (pages: number) => pages * (pageBytes - 4) + pageBytes / 4;
    const fill = (pages: number) =>
      this.write(`INSERT INTO keyv VALUES ('zeros:' || hex(randomblob(8)), zeroblob(${bytesFor(pages)}))`);
    const drop = () => this.write("DELETE FROM keyv WHERE key >= 'zeros:' AND key < 'zeros;'");
    return this.useUpFreePages(aside, fill).finally(() => this.withoutOverwriting(drop));
  }

  private async useUpFreePages(aside: KeyvSqlite, take: (pages: number) => Promise<void>): Promise<boolean> {
    for (;;) {
      const free = await this.ask("freelist_count");
      const most = PAGES_AT_ONCE[(await this.file.disk.isTight()) ? "tight" : "roomy"];
      if (free > 0) await take(Math.min(free, most));
      if (free <= most) return true;
      if (!(await isCopied(aside))) return false;
    }
  }

  /** Rests for as long as it wrote, so that other processes get their turn. */
  private async write(sql: string, parameters: string[] = []): Promise<void> {
    const started = performance.now();
    await this.file.main.query(sql, ...parameters);
    await sleep(Math.min(100, performance.now() - started));
  }

  private async withoutOverwriting(work: () => Promise<void>): Promise<void> {
    await this.file.main.query("PRAGMA secure_delete = FAST");
    await work().finally(() => this.file.main.query("PRAGMA secure_delete = ON"));
  }

  private async ask(pragma: string): Promise<number> {
    const [row] = await this.file.main.query(`SELECT * FROM pragma_${pragma}`);
    return Number(row[pragma]);
  }

  private async aside<T>(use: (aside: KeyvSqlite) => Promise<T>): Promise<T> {
    const aside = await this.file.connectAside();
    return use(aside).finally(() => aside.close());
  }
}

/** Copies the log into the file, blocking nobody. False if a reader still needs the file as it was. */
async function isCopied(aside: KeyvSqlite): Promise<boolean> {
  for (let tries = 1; ; tries++) {
    try {
      const [{ busy, log, checkpointed }] = await aside.query("PRAGMA wal_checkpoint(PASSIVE)");
      if (!busy && log === checkpointed) return true;
    } catch (error) {
      // The file cannot grow, and the way out is to go on and shrink it.
      if (hasCode(error, "SQLITE_FULL")) return true;
      throw error;
    }
    if (tries === CHECKPOINT_TRIES) return false;
    await sleep(10 * tries);
  }
}

async function clearLog(aside: KeyvSqlite): Promise<boolean> {
  for (let tries = 0; tries < CHECKPOINT_TRIES && (await isCopied(aside)); tries++) {
    const [{ busy }] = await aside.query("PRAGMA wal_checkpoint(TRUNCATE)");
    if (!busy) return true;
    await sleep(50);
  }
  return false;
}
