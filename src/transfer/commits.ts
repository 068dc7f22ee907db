import fs from "node:fs";
import git, { type TreeEntry } from "isomorphic-git";
import { Refusal } from "../errors.ts";
import { AUTHOR, blobId, type FileChange, gitMode } from "./changes.ts";
import { withoutStandIn } from "./stand-ins.ts";

/** A repository on disk, in the form that every isomorphic-git call takes. */
export interface LocalRepo {
  fs: typeof fs;
  dir: string;
  cache: object;
}

interface Draft {
  parent: string | undefined;
  changes: FileChange[];
  message: string;
  at: number;
}

const FOLDER_MODE = "040000";

export async function initRepo(dir: string): Promise<LocalRepo> {
  await git.init({ fs, dir, defaultBranch: "main" });
  // The library's defaults suit a browser; without them git uses those of the system that it runs on.
  for (const path of ["core.ignorecase", "core.symlinks", "core.filemode"])
    await git.setConfig({ fs, dir, path, value: undefined });
  return { fs, dir, cache: {} };
}

/** The same draft always gives the same commit. Whatever the changes do not touch stays as in the parent. */
export async function writeCommit(repo: LocalRepo, { parent, changes, message, at }: Draft): Promise<string> {
  const tree = await git.writeTree({ ...repo, tree: await changeTree(repo, parent, changes, 0) });
  const author = { ...AUTHOR, timestamp: Math.floor(at / 1000), timezoneOffset: 0 };
  const commit = { tree, parent: parent ? [parent] : [], author, committer: author, message: `${message}\n` };
  return git.writeCommit({ ...repo, commit });
}

/** The entries of the folder `depth` levels down, once the changes below it are made. */
async function changeTree(repo: LocalRepo, oid: string | undefined, changes: FileChange[], depth: number) {
  const existing = oid ? (await git.readTree({ ...repo, oid })).tree : [];
  const entries = new Map(existing.map((entry) => [entry.path, entry]));
  for (const [key, group] of groupByChild(changes, depth)) {
    const name = key.replace("/", "");
    const change = key.endsWith("/") ? changeFolder : changeFile;
    const entry = await change(repo, entries.get(name), group, depth);
    if (entry) entries.set(name, { ...entry, path: name });
    else entries.delete(name);
  }
  return [...entries.values()];
}

type Group = [FileChange, ...FileChange[]];
type Contents = Omit<TreeEntry, "path"> | undefined;

/** A folder's key ends in a slash. The order is kept, so removals still come first. */
function groupByChild(changes: FileChange[], depth: number): Map<string, Group> {
  const groups = new Map<string, Group>();
  for (const change of changes) {
    const parts = change.path.split("/");
    const key = `${parts[depth]}${parts.length > depth + 1 ? "/" : ""}`;
    const group = groups.get(key);
    if (group) group.push(change);
    else groups.set(key, [change]);
  }
  return groups;
}

async function changeFolder(
  repo: LocalRepo,
  old: TreeEntry | undefined,
  group: Group,
  depth: number,
): Promise<Contents> {
  if (old && old.type !== "tree") throw inTheWay(group[0]);
  const tree = await changeTree(repo, old?.oid, group, depth + 1);
  if (tree.length === 0) return undefined;
  return { type: "tree", mode: FOLDER_MODE, oid: await git.writeTree({ ...repo, tree }) };
}

async function changeFile(repo: LocalRepo, old: TreeEntry | undefined, [change]: Group): Promise<Contents> {
  const isSeen =
    change.before && old?.type === "blob" && (old.mode === gitMode("link")) === (change.modeBefore === "link");
  if (old && !isSeen) throw inTheWay(change);
  if (!change.after) return undefined;
  // A project that never knew of a mode leaves the repository's as it is.
  const mode = old && !change.mode && !change.modeBefore ? old.mode : gitMode(change.mode);
  if (old?.oid === blobId(change.after)) return { ...old, mode };
  const real = old && (await git.readBlob({ ...repo, oid: old.oid })).blob;
  const blob = real && change.before ? withoutStandIn(change.path, real, change.before, change.after) : change.after;
  return { type: "blob", mode, oid: await git.writeBlob({ ...repo, blob }) };
}

function inTheWay({ path }: FileChange): Refusal {
  return new Refusal(
    `${path} would replace a file, link or submodule of the repository that the project never saw. ` +
      "Take the files as a zip, and merge them by hand.",
  );
}
