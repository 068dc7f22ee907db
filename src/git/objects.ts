import { createHash } from "node:crypto";
import { Refusal } from "../errors.ts";
import type { Mode } from "../files/files.ts";
import { MIB } from "../files/limits.ts";
import { git, gitBytes, unlessFailed } from "./program.ts";

// Reads and writes a repository's objects. Nothing is checked out or staged, so no filter or attribute applies.

export interface TreeEntry {
  path: string;
  id: string;
  size: number;
  mode: Mode | "submodule" | undefined;
}

export interface NewCommit {
  message: string;
  at: number;
  /** In order. Without bytes, the file is removed. */
  edits: { path: string; bytes?: Uint8Array; mode?: Mode }[];
}

const AUTHOR = "Threadsmith <threadsmith@localhost>";
const MODES = { ordinary: "100644", executable: "100755", link: "120000", submodule: "160000" };
const SCRATCH_REF = "refs/threadsmith/scratch";
/** A few trees can name each other's files many million times over. */
const LONGEST_LISTING = 32 * MIB;

export async function initRepository(dir: string, { bare = true } = {}): Promise<void> {
  await git(dir, ["init", "--quiet", "--template=", "--initial-branch=main", ...(bare ? ["--bare"] : [])]);
}

/** Undefined if the name stands for no commit. */
export function commitAt(dir: string, name: string): Promise<string | undefined> {
  return unlessFailed(git(dir, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]));
}

export async function listTree(dir: string, commit: string): Promise<TreeEntry[]> {
  const error = new Refusal("That commit holds far more files than a project may. Attach a zip of a part.");
  const listing = await git(dir, ["ls-tree", "-r", "-z", "--long", commit], {
    most: { bytes: LONGEST_LISTING, error },
  });
  return listing.split("\0").flatMap((row) => {
    const tab = row.indexOf("\t");
    const [digits, , id = "", size] = row.slice(0, tab).split(/ +/);
    const mode = (["executable", "link", "submodule"] as const).find((known) => MODES[known] === digits);
    return tab < 0 ? [] : { path: row.slice(tab + 1), id, size: Number(size) || 0, mode };
  });
}

/** The contents of these entries, by path. */
export async function readBlobs(dir: string, entries: TreeEntry[]): Promise<Map<string, Uint8Array>> {
  const input = [entries.map(({ id }) => `${id}\n`).join("")];
  const batch = entries.length > 0 ? await gitBytes(dir, ["cat-file", "--batch"], { input }) : Buffer.alloc(0);
  let end = -1;
  return new Map(
    entries.map(({ path, size }) => {
      const start = batch.indexOf("\n", end + 1) + 1;
      if (!batch.toString("latin1", end + 1, start).endsWith(` blob ${size}\n`)) {
        throw new Refusal(`The repository lacks the contents of ${path}. Fetch or check out all of its files.`);
      }
      end = start + size;
      return [path, new Uint8Array(batch.buffer, batch.byteOffset + start, size)];
    }),
  );
}

/** The name that a repository with SHA-1 gives these contents. */
export function blobId(bytes: Uint8Array): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

/** Writes a line of commits, and returns their ids. The same input always gives the same ids. No branch moves. */
export async function writeCommits(dir: string, parent: string | undefined, commits: NewCommit[]): Promise<string[]> {
  const data = (bytes: Uint8Array) => [`data ${bytes.length}\n`, bytes, "\n"];
  function* commands(): Generator<string | Uint8Array> {
    for (const [index, { message, at, edits }] of commits.entries()) {
      yield `commit ${SCRATCH_REF}\nmark :${index + 1}\ncommitter ${AUTHOR} ${Math.floor(at / 1000)} +0000\n`;
      yield* data(Buffer.from(`${message}\n`));
      if (parent && index === 0) yield `from ${parent}\n`;
      for (const { path, bytes, mode = "ordinary" } of edits) {
        yield* bytes ? [`M ${MODES[mode]} inline ${quoted(path)}\n`, ...data(bytes)] : [`D ${quoted(path)}\n`];
      }
      yield `\nget-mark :${index + 1}\n`;
    }
    // A branch that ends empty is not written.
    yield `reset ${SCRATCH_REF}\n\ndone\n`;
  }
  const ids = await git(dir, ["fast-import", "--quiet", "--done"], { input: commands() });
  return ids.split("\n").filter(Boolean);
}

/** As git reads a path in quotes. */
export function quoted(path: string): string {
  const escaped = (letter: string) => `\\${letter.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${path.replace(/["\\]|[^ -~\u0080-\uffff]/g, escaped)}"`;
}
