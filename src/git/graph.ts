import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../errors.ts";
import { GitFailure, git, gitBytes, unlessFailed } from "./program.ts";

// Commits as a graph: who made which, and how two lines of work come together.

export interface Logged {
  id: string;
  tree: string;
  author: string;
  /** As `Name <address>`. */
  committer: string;
  message: string;
}

/** Longer than usual, so that a model's SEARCH block can hold them. */
const MARKER_SIZE = 12;
export const CONFLICT_MARKER = new RegExp(`^(<{${MARKER_SIZE}} theirs|>{${MARKER_SIZE}} ours)`, "m");

/** Each conflict in a merged text, with its markers. */
export function conflictsIn(text: string): string[] {
  const [start, end] = [`${"<".repeat(MARKER_SIZE)} theirs`, `${">".repeat(MARKER_SIZE)} ours`];
  return text
    .split(start)
    .slice(1)
    .map((part) => `${start}${part.split(end, 1)[0]}${end}\n`);
}

/** Newest first. `range` is as `git log` takes it. */
export async function log(dir: string, range: string[]): Promise<Logged[]> {
  const printed = await git(dir, ["log", "-z", "--topo-order", "--format=%H%n%T%n%an%n%cn <%ce>%n%B", ...range, "--"]);
  return printed
    .split("\0")
    .filter(Boolean)
    .map((entry) => {
      const [id = "", tree = "", author = "", committer = "", ...message] = entry.split("\n");
      return { id, tree, author, committer, message: message.join("\n").trim() };
    });
}

export async function isAncestor(dir: string, older: string, newer: string): Promise<boolean> {
  return (
    (await unlessFailed(git(dir, ["merge-base", "--is-ancestor", "--end-of-options", older, newer]))) !== undefined
  );
}

export function treeOf(dir: string, commit: string): Promise<string> {
  return git(dir, ["rev-parse", `${commit}^{tree}`]);
}

export async function pathsBetween(dir: string, one: string, other: string): Promise<string[]> {
  return (await git(dir, ["diff-tree", "-r", "-z", "--name-only", one, other])).split("\0").filter(Boolean);
}

/** No branch moves. */
export function commitTree(
  dir: string,
  tree: string,
  parents: string[],
  { committer, message }: Pick<Logged, "committer" | "message">,
): Promise<string> {
  const [, name = "", address = ""] = /^(.*) <(.*)>$/.exec(committer) ?? [];
  const env = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: address,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: address,
  };
  const from = [...new Set(parents)].flatMap((parent) => ["-p", parent]);
  return git(dir, ["commit-tree", ...from, tree], { env, input: [`${message}\n`] });
}

/** For a scratch repository. A file in conflict gets markers, or where it is not text, stays as `theirs` has it. */
export async function merge(dir: string, theirs: string, ours: string): Promise<{ tree: string; conflicts: string[] }> {
  await mkdir(join(dir, "info"), { recursive: true });
  await writeFile(join(dir, "info", "attributes"), `* conflict-marker-size=${MARKER_SIZE}\n`);
  // The markers bear these names.
  await git(dir, ["update-ref", "--stdin"], {
    input: [`update refs/heads/theirs ${theirs}\nupdate refs/heads/ours ${ours}\n`],
  });
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "theirs", "ours"];
  const printed = await git(dir, ["-c", "merge.conflictStyle=diff3", ...args], { allow: 1 }).catch((error) => {
    if (error instanceof GitFailure && error.message.startsWith("usage:"))
      throw new Refusal("Merging needs git 2.38 or later where the bot runs. Ask the bot's operator to update it.");
    throw error;
  });
  const [tree = "", ...conflicts] = printed.split("\0").filter(Boolean);
  return { tree, conflicts };
}

/** Undefined if they share no commit that has been fetched. */
export function forkPoint(dir: string, one: string, other: string): Promise<string | undefined> {
  return unlessFailed(git(dir, ["merge-base", one, other]));
}

/** The objects that `commit` has beyond `base`. */
export function pack(dir: string, commit: string, base: string): Promise<Uint8Array> {
  return gitBytes(dir, ["pack-objects", "--revs", "--stdout", "--quiet"], { input: [`${commit}\n^${base}\n`] });
}

/** False if the commit still lacks something that `base` does not lead to. */
export async function unpack(dir: string, packed: Uint8Array, commit: string, base: string): Promise<boolean> {
  await git(dir, ["unpack-objects", "-q"], { input: [packed] });
  return (await unlessFailed(git(dir, ["rev-list", "--objects", "--quiet", commit, "--not", base]))) !== undefined;
}
