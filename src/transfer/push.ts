import { Refusal } from "../errors.ts";
import type { Files } from "../files/files.ts";
import { inert } from "../forge/inert.ts";
import { commitTree, isAncestor, type Logged, log, merge, pathsBetween, treeOf } from "../git/graph.ts";
import { listTree, readBlobs } from "../git/objects.ts";
import { count, paragraphs, some } from "../text/markdown.ts";
import type { Archive } from "./archive.ts";
import {
  Behind,
  branchLink,
  onBranch,
  peopleBehind,
  type Sighting,
  type Survey,
  sightingOf,
  type Target,
  treeWith,
} from "./branch.ts";
import { changesOf, changesOver, type FileChange, summaryOf } from "./changes.ts";
import { commitOn } from "./commits.ts";

const MODELS = 12;

/** What a commit's message is written from. */
export interface Committing {
  /** The two sides of the files that it changes. */
  before: Files;
  after: Files;
  /** The messages of the repository's latest commits, and of those that stay on the branch. */
  models: string[];
  earlier: string[];
}

interface OneChange {
  changes: FileChange[];
  /** Paths to leave out, unless the repository has them. */
  strays: string[];
  /** In place of the message's first line. */
  subject: string | undefined;
  /** Whether the work must stand on the listed branch's tip, as after a merge. */
  needsTip: boolean;
  message(committing: Committing): Promise<string>;
}

interface PushedChange {
  /** Of the commit that says what the change is, or of the one that was added. */
  message: string;
  leftOut: string[];
  seen: Sighting;
}

/** Pushes the work as one commit. It takes the place of the project's own, and goes on top of anyone else's. */
export function pushChange(target: Target, change: OneChange, signal: AbortSignal): Promise<PushedChange> {
  return onBranch(target, signal, async (survey) => {
    const { remote, dir, ref, tip, commits } = survey;
    const { commit: base, committer } = target;
    if (change.needsTip && survey.upstream !== base)
      throw new Behind(
        "This project's pull request was merged. `!sync` moves onto that, and `!pr` then opens another.",
      );
    requireTakenIn(survey);
    const inBase = new Set((await listTree(dir, base)).map(({ path }) => path));
    const leftOut = change.strays.filter((path) => !inBase.has(path));
    const tree = await treeWith(
      dir,
      target,
      change.changes.filter(({ path }) => !leftOut.includes(path)),
    );
    if (tree === (await treeOf(dir, base)))
      throw new Refusal("There is no change to push. Let the Coder write a version first.");

    const [last] = commits;
    const isShared = commits.some((each) => each.committer !== committer);
    const first = isShared && !change.needsTip ? commits.findLast((each) => each.committer === committer) : undefined;
    const isCurrent = tip && last?.tree === tree && (await isAncestor(dir, base, tip));
    if (isCurrent && (isShared || (commits.length === 1 && !change.subject && !isVersion(last))))
      return { message: (first ?? last).message, leftOut, seen: await sightingOf(survey, tip) };

    const parents = await parentsFor(survey, base);
    const from = !isShared || !tip ? base : parents.length > 1 ? (await merge(dir, base, tip)).tree : tip;
    const written = await change.message({
      ...(await sidesOf(dir, from, tree, change.changes)),
      models: (await log(dir, ["--no-merges", `--max-count=${MODELS}`, base])).map(({ message }) => message),
      earlier: isShared ? commits.map(({ message }) => message) : [],
    });
    const message = change.subject && !isShared ? written.replace(/.*/, () => change.subject ?? "") : written;
    const push = async (on: string[], replacing?: string) => {
      const commit = await commitTree(dir, tree, on, { committer, message });
      await remote.push(commit, ref, replacing);
      return commit;
    };
    // A server may forbid the replacement, and then takes another commit.
    const commit = await (isShared || !tip ? push(parents) : push([base], tip).catch(() => push(parents)));
    return { message: first?.message ?? message, leftOut, seen: await sightingOf(survey, commit) };
  });
}

const VERSION = "Threadsmith-Version";
const isVersion = ({ message }: Logged) => message.includes(`\n${VERSION}: `);

async function sidesOf(
  dir: string,
  from: string,
  tree: string,
  changes: FileChange[],
): Promise<Pick<Committing, "before" | "after">> {
  const differing = new Set(await pathsBetween(dir, from, tree));
  const paths = new Set(changes.map(({ path }) => path).filter((path) => differing.has(path)));
  const read = async (side: string) =>
    readBlobs(
      dir,
      (await listTree(dir, side)).filter(({ path }) => paths.has(path)),
    );
  return { before: await read(from), after: await read(tree) };
}

/** After a `sync`, the next commit on the branch is also the merge of the new base. */
async function parentsFor({ dir, tip }: Survey, base: string): Promise<string[]> {
  if (!tip) return [base];
  return (await isAncestor(dir, base, tip)) ? [tip] : [tip, base];
}

function requireTakenIn({ unknown, isRewritten }: Pick<Survey, "unknown" | "isRewritten">): void {
  if (unknown.length === 0 && !isRewritten) return;
  const what = isRewritten
    ? "Someone has rewritten the branch"
    : `The branch has ${count(unknown.length, "commit")} by ${some(peopleBehind(unknown))} that this project has not taken in`;
  throw new Behind(
    `${what}, so nothing was pushed. \`!sync\` takes ${unknown.length > 1 && !isRewritten ? "them" : "it"} in.`,
  );
}

/** Pushes a commit for each version that the branch lacks. The archive's first version is the base's. It never forces. */
export function pushVersions(
  archive: Archive,
  target: Target,
  credit: string,
  signal: AbortSignal,
): Promise<{ link: string; commits: number; seen: Sighting }> {
  return onBranch(target, signal, async (survey) => {
    const { remote, dir, ref, tip } = survey;
    const all = await versionCommits(dir, archive, target.commit, credit);
    if (all.length === 0)
      throw new Refusal("There are no changes to publish yet. Let the Coder write a version first.");
    const tipTree = tip && (await treeOf(dir, tip));
    const reached = all.findLastIndex(({ tree }) => tree === tipTree);
    // A branch that holds a version of ours, and that no person has touched, has nothing to lose.
    const unknown = survey.unknown.filter(({ committer }) => reached < 0 || !committer.startsWith("Threadsmith <"));
    requireTakenIn({ ...survey, unknown });
    // Versions from before a teammate's commit would undo it on the way.
    const lacking = tip && reached < 0 ? all.slice(-1) : all.slice(reached + 1);
    let parents = await parentsFor(survey, target.commit);
    for (const { tree, message } of lacking) parents = [await commitTree(dir, tree, parents, { ...target, message })];
    if (lacking.length > 0) await remote.push(parents[0] ?? "", ref);
    return { link: branchLink(target), commits: lacking.length, seen: await sightingOf(survey, parents[0] ?? "") };
  });
}

async function versionCommits(
  dir: string,
  archive: Archive,
  base: string,
  credit: string,
): Promise<Pick<Logged, "tree" | "message">[]> {
  const sets = changesOf(archive).map(({ version, changes }, index) => ({
    message: "",
    at: 0,
    // The first is laid over the base, from which it differs only by files that came with the request.
    changes: index === 0 ? changesOver(version, version) : changes,
  }));
  const trees = await Promise.all([base, ...(await commitOn(dir, base, sets))].map((commit) => treeOf(dir, commit)));
  const subjects = archive.versions.map((version, index) =>
    index === 0 ? "Add the files that came with the request" : summaryOf(version),
  );
  return archive.versions.flatMap(({ number }, index) => {
    const tree = trees[index + 1] ?? "";
    if (tree === trees[index]) return [];
    const earlier = trees.indexOf(tree) - 1;
    const subject =
      earlier === index
        ? subjects[index]
        : earlier < 0
          ? "Undo the changes so far"
          : `Go back to "${subjects[earlier]}"`;
    return { tree, message: paragraphs(inert(subject ?? ""), `${credit}\n${VERSION}: ${number}`) };
  });
}
