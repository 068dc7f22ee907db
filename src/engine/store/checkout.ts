import {
  chmodSync,
  closeSync,
  fchmodSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, posix } from "node:path";
import { type Census, type Checkout, staysInside } from "../../files/file-tree.ts";
import type { FileRef } from "../../project/schema.ts";
import { inOrder } from "../../project/tree.ts";
import { hashOf } from "./batches.ts";

/** Two names that this file system takes for one, or a name that it does not take at all. */
const UNFIT_NAME = ["EEXIST", "ENAMETOOLONG", "EILSEQ", "EINVAL"];

/** One list of a project's files, written out. `holder` is private, and the folder in it readable by a sandbox's user. */
export class DiskCheckout implements Checkout {
  readonly project: string;
  readonly holder: string;
  readonly folder: string;
  readonly files = new Map<string, FileRef>();
  /** The same, in order. */
  listed: FileRef[] = [];
  /** The paths that have no place here. */
  readonly unfit = new Set<string>();
  bytes = 0;
  usedAt = Date.now();
  damaged = false;
  private writtenAt = 0;

  constructor(project: string, holder: string) {
    this.project = project;
    this.holder = holder;
    this.folder = join(holder, "files");
  }

  /** Never through a link, nor over anything. A file that has no place here is left out, and trees keep it in memory. */
  async fill(blobs: AsyncIterable<[FileRef, Uint8Array]>): Promise<void> {
    const folders = new Set<string>();
    const makeFolder = (path: string) => {
      if (folders.has(path)) return;
      if (path !== ".") makeFolder(posix.dirname(path));
      mkdirSync(join(this.folder, path));
      chmodSync(join(this.folder, path), 0o755);
      folders.add(path);
    };
    makeFolder(".");
    for await (const [file, bytes] of blobs) {
      this.unfit.add(file.path);
      if (!staysInside(file.path) || file.path.includes("\\")) continue;
      try {
        makeFolder(posix.dirname(file.path));
        write(join(this.folder, file.path), bytes, file.mode);
      } catch (error) {
        if (file.mode === "link" || UNFIT_NAME.includes((error as NodeJS.ErrnoException).code ?? "")) continue;
        throw error;
      }
      this.unfit.delete(file.path);
      this.files.set(file.path, file);
      this.bytes += bytes.length;
    }
    this.listed = inOrder([...this.files.values()]);
    // By the file system's clock, which need not be this machine's.
    const mark = join(this.holder, "written");
    writeFileSync(mark, "");
    this.writtenAt = lstatSync(mark).mtimeMs;
  }

  read(path: string): Uint8Array {
    const [file, full] = [this.files.get(path), join(this.folder, path)];
    let bytes: Uint8Array;
    try {
      bytes = file?.mode === "link" ? readlinkSync(full, "buffer") : readFileSync(full);
    } catch (cause) {
      throw this.damage(cause);
    }
    if (hashOf(bytes) !== file?.hash) throw this.damage();
    return bytes;
  }

  readonly check = ({ files, bytes, changedAt }: Census): void => {
    if (files !== this.files.size || bytes !== this.bytes || changedAt > this.writtenAt) throw this.damage();
  };

  private damage(cause?: unknown): Error {
    this.damaged = true;
    return new Error("the project's files in THREADSMITH_CACHE_DIR were changed by another program", { cause });
  }
}

function write(path: string, bytes: Uint8Array, mode: FileRef["mode"]): void {
  if (mode === "link") {
    symlinkSync(Buffer.from(bytes), path);
    return;
  }
  const file = openSync(path, "wx");
  try {
    writeFileSync(file, bytes);
    fchmodSync(file, mode === "executable" ? 0o755 : 0o644);
  } finally {
    closeSync(file);
  }
}
