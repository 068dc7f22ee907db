import { randomBytes } from "node:crypto";
import { constants, open, rm, stat, statfs, truncate } from "node:fs/promises";
import { join } from "node:path";
import { MIB } from "../src/files/limits.ts";

/** As much as SQLite lets gather in its log, all of which may need a place in the file before the log can be reused. */
const RESERVE_BYTES = 4 * MIB;
/** For the log's index, which even a reader needs. */
const OPENING_BYTES = MIB / 8;
/** What neither the reserve nor a large write takes. With less than half of it, the disk counts as full. */
export const MARGIN_BYTES = MIB;

export const sizeOf = (path: string) =>
  stat(path).then(
    ({ size }) => size,
    () => 0,
  );

/** The data folder's disk. A file there holds some space back, since deleting begins with writing. */
export class Disk {
  private readonly dir: string;
  private readonly reserve: string;
  private refilling: Promise<void> = Promise.resolve();

  constructor(dir: string) {
    this.dir = dir;
    this.reserve = join(dir, "threadsmith.reserve");
  }

  /** Some file systems do not say. */
  async free(): Promise<number> {
    const found = await statfs(this.dir).catch(() => undefined);
    return found?.blocks ? found.bavail * found.bsize : Number.POSITIVE_INFINITY;
  }

  async isTight(forBytes = 0): Promise<boolean> {
    return (await this.free()) < forBytes + 2 * RESERVE_BYTES;
  }

  async allowOpening(): Promise<void> {
    if ((await this.free()) >= OPENING_BYTES) return;
    await truncate(this.reserve, Math.max(0, (await sizeOf(this.reserve)) - OPENING_BYTES)).catch(() => undefined);
  }

  async release(): Promise<void> {
    await this.refilling;
    await rm(this.reserve, { force: true });
  }

  /** As far as there is room. Never rejects. */
  refill(): Promise<void> {
    this.refilling = this.refilling.then(() => this.grow()).catch(() => undefined);
    return this.refilling;
  }

  settled(): Promise<void> {
    return this.refilling;
  }

  private async grow(): Promise<void> {
    const size = await sizeOf(this.reserve);
    const end = Math.min(RESERVE_BYTES, size + (await this.free()) - MARGIN_BYTES);
    if (end <= size) return;
    // Zeros would take no space where files are compressed.
    const noise = Buffer.alloc(end - size, randomBytes(MIB / 4));
    const file = await open(this.reserve, constants.O_WRONLY | constants.O_CREAT, 0o600);
    await file.write(noise, 0, noise.length, size).finally(() => file.close());
  }
}
