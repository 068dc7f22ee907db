import { Refusal } from "../errors.ts";
import type { Pull } from "../forge/forge.ts";
import { commitTree, isAncestor, type Logged, log, merge, pathsBetween, treeOf } from "../git/graph.ts";
import { commitAt, listTree, type TreeEntry } from "../git/objects.ts";
import { some } from "../text/markdown.ts";
import { onBranch, peopleBehind, type Sighting, sightingOf, type Target, treeWith } from "./branch.ts";
import type { FileChange } from "./changes.ts";
import { readCommit } from "./commits.ts";
import type { Upload } from "./intake.ts";

export interface Merged {
  /** The listed branch's tip, if it has moved. */
  upstream?: { commit: string; commits: number; upload: Upload };
  /** What others have done to the project's branch, and the paths that it changes. With no commits, they took some off. */
  teammates?: { commits: Logged[]; people: string[]; paths: string[]; seen: Sighting };
  merged: Upload;
  conflicts: Conflict[];
}

export interface Conflict {
  path: string;
  /** The side that deleted a file which the other changed. The changed file stands. */
  deletedBy?: "theirs" | "ours";
}

/**
 * Merges the work with what teammates did to its branch, and then with the listed branch. Undefined if neither has changed.
 * `landing` is of a pull request that held the branch as it was last seen.
 */
export function mergeNewCommits(
  target: Target,
  changes: FileChange[],
  landing: Pull["landing"],
  signal: AbortSignal,
): Promise<Merged | undefined> {
  return onBranch(target, signal, async (survey) => {
    const { dir, upstream, tip, commits, unknown, seen, isRewritten } = survey;
    const { commit: base, committer } = target;
    const [hasMoved, isChanged] = [upstream !== base, unknown.length > 0 || isRewritten];
    if (!hasMoved && !isChanged) return undefined;
    // Parents tell git what a side has seen, and so what it has undone since.
    const made = (tree: string, ...parents: (string | false | undefined)[]) =>
      commitTree(
        dir,
        tree,
        parents.filter((id) => typeof id === "string"),
        { committer, message: "Scratch" },
      );
    const lastPushed = commits.find((each) => each.committer === committer)?.id;
    let work = await made(await treeWith(dir, target, changes), base, seen, lastPushed);
    const conflicts = new Map<string, Conflict>();
    async function takeIn(commit: string, alsoSeen: string | false | undefined): Promise<string[]> {
      const [before, theirs] = [work, await made(await treeOf(dir, commit), commit, alsoSeen)];
      const merged = await merge(dir, theirs, before);
      for (const conflict of await described(dir, merged.conflicts, { theirs, ours: before }))
        conflicts.set(conflict.path, conflict);
      work = await made(merged.tree, before, theirs);
      return pathsBetween(dir, before, work);
    }

    const teammates =
      tip && isChanged
        ? {
            commits: unknown,
            people: peopleBehind(unknown),
            paths: await takeIn(tip, seen),
            seen: await sightingOf(survey, tip),
          }
        : undefined;
    // A squash or a rebase leaves no trace of the commits that it merged.
    const hasLanded =
      landing && (await isAncestor(dir, landing.commit, upstream)) && !(await isAncestor(dir, landing.commit, base));
    if (hasMoved) await takeIn(upstream, hasLanded && ((await commitAt(dir, landing.head)) ?? seen));
    const merged = await readCommit(dir, work);
    await requireAllHeld(dir, { base: upstream, work, merged });
    const ahead = await log(dir, [upstream, "--not", base]);
    return {
      upstream: hasMoved
        ? { commit: upstream, commits: ahead.length, upload: await readCommit(dir, upstream) }
        : undefined,
      teammates,
      merged,
      conflicts: [...conflicts.values()].filter(({ path }) => merged.files.has(path)),
    };
  });
}

async function described(dir: string, paths: string[], sides: Record<"theirs" | "ours", string>): Promise<Conflict[]> {
  if (paths.length === 0) return [];
  const [theirs, ours] = await Promise.all([listTree(dir, sides.theirs), listTree(dir, sides.ours)]);
  const lacks = (side: TreeEntry[], path: string) => !side.some((entry) => entry.path === path);
  return paths.map((path) => ({
    path,
    deletedBy: lacks(theirs, path) ? "theirs" : lacks(ours, path) ? "ours" : undefined,
  }));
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
