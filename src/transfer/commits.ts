import { Refusal } from "../errors.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import { blobId, listTree, type NewCommit, readBlobs, type TreeEntry, writeCommits } from "../git/objects.ts";
import type { FileChange } from "./changes.ts";
import { admit, checkLimits, type Upload } from "./intake.ts";
import { foldersOf } from "./paths.ts";
import { sift } from "./sift.ts";
import { withoutStandIn } from "./stand-ins.ts";

// Between a repository's commits and a project's files.

export interface ChangeSet extends Omit<NewCommit, "edits"> {
  changes: FileChange[];
}

/** The files of a commit, by the rules of any upload. With `skipLarge`, one over the limit is left out and refuses nothing. */
export async function readCommit(dir: string, commit: string, { skipLarge = false } = {}): Promise<Upload> {
  const tree = await listTree(dir, commit);
  const isSkipped = ({ size }: TreeEntry) => skipLarge && size > LIMITS.fileBytes;
  let blobs = new Map<string, Uint8Array>();
  const offered = tree.flatMap((entry) => {
    const { path, size, mode } = entry;
    return mode === "submodule" || isSkipped(entry)
      ? []
      : { path, size, mode, read: () => blobs.get(path) as Uint8Array };
  });
  const { entries, leftOut } = await sift(offered, true);
  checkLimits(entries);
  const wanted = new Set(entries.map(({ path }) => path));
  blobs = await readBlobs(
    dir,
    tree.filter(({ path }) => wanted.has(path)),
  );
  const large = tree.filter(isSkipped).map(({ path }) => `${path} (over ${formatBytes(LIMITS.fileBytes)})`);
  const submodules = tree.filter(({ mode }) => mode === "submodule").map(({ path }) => path);
  return admit([{ entries, leftOut: [...leftOut, ...large], submodules }]);
}

/** What the repository holds at a path, as the commits so far leave it. */
type Held = Pick<TreeEntry, "mode" | "id"> & { read(): Promise<Uint8Array | undefined> };

/** Commits a project's changes on `base`, and returns the commits. Whatever the project never saw stays as it is there. */
export async function commitOn(dir: string, base: string, sets: ChangeSet[]): Promise<string[]> {
  const held = new Map<string, Held>();
  for (const entry of await listTree(dir, base)) {
    held.set(entry.path, { ...entry, read: async () => (await readBlobs(dir, [entry])).get(entry.path) });
  }
  const commits: NewCommit[] = [];
  for (const { changes, ...commit } of sets) {
    const edits: NewCommit["edits"] = [];
    for (const change of changes) edits.push(...(await lay(change, held)));
    commits.push({ ...commit, edits });
  }
  return writeCommits(dir, base, commits);
}

/** The edit that a change comes to, if any. */
async function lay(change: FileChange, held: Map<string, Held>): Promise<NewCommit["edits"]> {
  const { path, before, after, modeBefore } = change;
  const old = held.get(path);
  const isSeen = before && old?.mode !== "submodule" && (old?.mode === "link") === (modeBefore === "link");
  const isInTheWay = () =>
    foldersOf(path).some((folder) => held.has(folder)) ||
    [...held.keys()].some((other) => other.startsWith(`${path}/`));
  if (old ? !isSeen : after && isInTheWay()) {
    throw new Refusal(
      `${path} would replace a file, link or submodule of the repository that the project never saw. ` +
        "Take the files as a zip, and merge them by hand.",
    );
  }
  if (!after) return held.delete(path) ? [{ path }] : [];
  // A project that never knew of a mode leaves the repository's as it is.
  const mode = old?.mode === "executable" && !modeBefore && !change.mode ? old.mode : change.mode;
  const isAsKnown = !old || !before || old.id === blobId(before);
  const real = isAsKnown ? undefined : await old.read();
  const bytes = real && before ? withoutStandIn(path, real, before, after) : after;
  const id = blobId(bytes);
  if (old?.id === id && old.mode === mode) return [];
  held.set(path, { id, mode, read: async () => bytes });
  return [{ path, bytes, mode }];
}
