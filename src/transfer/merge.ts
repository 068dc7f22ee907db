import { Refusal } from "../errors.ts";
import { commitTree, log, merge, pathsBetween } from "../git/graph.ts";
import { listTree } from "../git/objects.ts";
import { some } from "../text/markdown.ts";
import { onBranch, type Target, treeWith } from "./branch.ts";
import type { FileChange } from "./changes.ts";
import { readCommit } from "./commits.ts";
import type { Upload } from "./intake.ts";

export interface Merged {
  /** The listed branch's tip, if it has moved. */
  upstream?: { commit: string; commits: number; upload: Upload };
  /** What others had pushed to the project's branch, and the paths that it changes. */
  teammates?: { commit: string; commits: number; authors: string[]; paths: string[] };
  merged: Upload;
  conflicts: string[];
}

/** Merges the work with teammates' commits on its branch, and then with the listed branch. Undefined if neither has any. */
export function mergeNewCommits(
  target: Target,
  changes: FileChange[],
  signal: AbortSignal,
): Promise<Merged | undefined> {
  return onBranch(target, signal, async ({ dir, upstream, tip, commits, unknown, taken }) => {
    const { commit: base, committer } = target;
    const hasMoved = upstream !== base;
    if (!hasMoved && unknown.length === 0) return undefined;
    const scratch = { committer, message: "Scratch" };
    // Its parents tell git what the work has seen already.
    const seen = [base, taken, commits.find((each) => each.committer === committer)?.id].filter(
      (id) => id !== undefined,
    );
    let work = await commitTree(dir, await treeWith(dir, target, changes), seen, scratch);
    const conflicts = new Set<string>();
    async function takeIn(theirs: string): Promise<string[]> {
      const [before, merged] = [work, await merge(dir, theirs, work)];
      for (const path of merged.conflicts) conflicts.add(path);
      work = await commitTree(dir, merged.tree, [before, theirs], scratch);
      return pathsBetween(dir, before, work);
    }
    const authors = [...new Set(unknown.map(({ author }) => author))];
    const teammates =
      tip && unknown.length > 0
        ? { commit: tip, commits: unknown.length, authors, paths: await takeIn(tip) }
        : undefined;
    if (hasMoved) await takeIn(upstream);
    const merged = await readCommit(dir, work);
    await requireAllHeld(dir, { base: upstream, work, merged });
    const ahead = hasMoved ? await log(dir, [upstream, "--not", base]) : [];
    return {
      upstream: hasMoved
        ? { commit: upstream, commits: ahead.length, upload: await readCommit(dir, upstream) }
        : undefined,
      teammates,
      merged,
      conflicts: [...conflicts].filter((path) => merged.files.has(path)),
    };
  });
}

/** A push is the base with the project's files laid over it, so it would undo a change to a file that no project holds. */
async function requireAllHeld(
  dir: string,
  { base, work, merged }: { base: string; work: string; merged: Upload },
): Promise<void> {
  const lacking = (await pathsBetween(dir, base, work)).filter((path) => !merged.files.has(path));
  if (lacking.length === 0) return;
  const [{ files: seen }, present] = [
    await readCommit(dir, base),
    new Set((await listTree(dir, work)).map(({ path }) => path)),
  ];
  const unheld = lacking.filter((path) => present.has(path) || !seen.has(path));
  if (unheld.length === 0) return;
  throw new Refusal(
    `A commit on the branch changes ${some(unheld)}, which a project cannot hold, so my next push would undo it. Nothing was taken in. Merge that change into the listed branch first, or finish by hand with \`!files\`.`,
  );
}
