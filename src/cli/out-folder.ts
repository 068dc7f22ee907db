import { createHash } from "node:crypto";
import { lstat, mkdir, mkdtemp, readFile, readlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, Refusal } from "../errors.ts";
import type { Files, Modes } from "../files/files.ts";
import { LazyFiles } from "../files/lazy-files.ts";
import { jsonIn } from "../text/json.ts";
import { writeFolder } from "../transfer/write-folder.ts";
import { writeAll } from "./apply-write.ts";

interface Version {
  name: string;
  files: Files;
  modes: Modes;
  /** The files that are new, or differ from the upload. */
  changed: ReadonlySet<string>;
  deleted: string[];
}

const Digests = z.array(z.tuple([z.string(), z.string()]));
const MOST_NAMED = 5;
const digest = (bytes: Uint8Array = new Uint8Array()) => createHash("sha256").update(bytes).digest("base64");

/** Undefined where there is nothing. A link counts as its target's name, and what cannot be read is like no file. */
async function digestAt(location: string): Promise<string | undefined> {
  try {
    const stats = await lstat(location);
    if (stats.isSymbolicLink()) return digest(await readlink(location, "buffer"));
    return stats.isFile() ? digest(await readFile(location)) : "";
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? undefined : "";
  }
}

/** The folder of `run --out`. A file in it is replaced only while it is as the project received it, or as a run wrote it. */
export class OutFolder {
  private readonly dir: string;
  private readonly spare: string;
  /** The file that holds the digests of what earlier runs wrote there. */
  private readonly record: string;
  /** The digests of the folder's files that went into the project. */
  private readonly read = new Map<string, string>();

  private constructor(dir: string, spare: string) {
    this.dir = resolve(dir);
    this.spare = resolve(spare);
    this.record = join(this.spare, `.out-${createHash("sha256").update(this.dir).digest("hex").slice(0, 16)}.json`);
  }

  /** A version that cannot go into `dir` gets a new folder in `spare`. */
  static async open(dir: string, upload: Files, spare: string): Promise<OutFolder> {
    const out = new OutFolder(dir, spare);
    for (const path of upload.keys()) {
      const found = await digestAt(join(dir, path));
      if (found && found === digest(upload.get(path))) out.read.set(path, found);
    }
    return out;
  }

  /** Says where the version is, and why, if that is elsewhere. */
  async deliver(version: Version): Promise<{ folder: string; obstacle?: string }> {
    try {
      const written = new Map(jsonIn(await readFile(this.record, "utf8").catch(() => ""), Digests));
      await this.update(version, written);
      for (const [path, bytes] of version.files) written.set(path, digest(bytes));
      await mkdir(this.spare, { recursive: true });
      await writeFile(this.record, JSON.stringify([...written]));
      return { folder: this.dir };
    } catch (error) {
      await mkdir(this.spare, { recursive: true });
      const folder = await mkdtemp(join(this.spare, `${version.name}-`));
      await writeFolder(folder, version.files, version.modes);
      return { folder, obstacle: messageOf(error) };
    }
  }

  private async update({ files, modes, changed, deleted }: Version, written: Map<string, string>): Promise<void> {
    const added = new Map<string, () => Uint8Array>();
    const replaced = new Map<string, Uint8Array | null>();
    const obstacles: string[] = [];
    for (const path of [...files.keys(), ...deleted]) {
      const before = this.read.get(path);
      // What the version leaves as it was is the owner's to change meanwhile.
      if (files.has(path) ? before && !changed.has(path) : !before) continue;
      const [now, bytes] = [await digestAt(join(this.dir, path)), files.get(path)];
      if (now === (bytes && digest(bytes))) continue;
      const isEarlierResult = !before && now !== undefined && now === written.get(path);
      if (now !== before && !isEarlierResult) {
        obstacles.push(`${path} ${before ? "has changed since it was read" : "was never read"}`);
      } else if (now !== undefined) replaced.set(path, bytes ?? null);
      else added.set(path, () => files.get(path) as Uint8Array);
    }
    if (obstacles.length > 0) {
      const more = obstacles.length > MOST_NAMED ? `, and ${obstacles.length - MOST_NAMED} more` : "";
      throw new Refusal(`Nothing was written to ${this.dir}: ${obstacles.slice(0, MOST_NAMED).join(", ")}${more}.`);
    }
    await writeFolder(this.dir, new LazyFiles(added), modes);
    await writeAll(this.dir, replaced);
  }
}
