import { Refusal } from "../errors.ts";
import { commitAt, initRepository } from "../git/objects.ts";
import { Remote } from "../git/remote.ts";
import type { Archive } from "./archive.ts";
import { changesOf, commitSubject } from "./changes.ts";
import { commitOn, readCommit } from "./commits.ts";
import { inScratchFolder } from "./disk.ts";
import type { Upload } from "./intake.ts";
import type { Repository } from "./repositories.ts";

/** Many servers hand out only the tips of branches, so an older commit is sought ever deeper below the tip. */
const SEARCH_DEPTHS = [1, 30, 1_000];

interface Target {
  repository: Repository;
  /** The commit that the project began from. */
  commit: string;
  branch: string;
}

export function withRemote<T>(
  repository: Repository,
  signal: AbortSignal,
  work: (remote: Remote, dir: string) => Promise<T>,
): Promise<T> {
  return inScratchFolder(async (dir) => {
    await initRepository(dir);
    return work(new Remote(repository, dir, signal), dir);
  });
}

/** The ref that projects start from. */
export function refOf({ branch }: Repository): string {
  return branch ? `refs/heads/${branch}` : "HEAD";
}

/** The files at the tip of the listed branch, by the rules of any upload. Nothing is checked out. */
export function fetchRepository(repository: Repository, signal: AbortSignal): Promise<Upload & { commit: string }> {
  return withRemote(repository, signal, async (remote, dir) => {
    const commit = await fetchBranch(remote, repository, 1);
    return { ...(await readCommit(dir, commit)), commit };
  });
}

/** Pushes the versions as a branch on the commit that the project began from. It never forces. */
export function publish(archive: Archive, target: Target, signal: AbortSignal): Promise<{ link: string }> {
  return withRemote(target.repository, signal, async (remote, dir) => {
    await fetchBase(remote, dir, target);
    const commits = await commitVersions(dir, archive, target.commit);
    const tip = commits.at(-1);
    if (!tip) throw new Refusal("There are no changes to publish yet. Let the Coder write a version first.");
    const ref = `refs/heads/${target.branch}`;
    const theirs = await remote.tipOf(ref);
    if (theirs && !commits.includes(theirs)) {
      throw new Refusal(
        `The branch ${target.branch} holds commits that are not this project's, and is never overwritten. ` +
          "Rename it on the server, then publish again.",
      );
    }
    await remote.push(tip, ref);
    return { link: branchLink(target) };
  });
}

async function fetchBranch(remote: Remote, repository: Repository, depth: number): Promise<string> {
  const { name, branch } = repository;
  const tip = await remote.fetch(refOf(repository), depth);
  if (tip) return tip;
  throw new Refusal(
    `${name} has no ${branch ? `branch ${branch}` : "default branch"} with a commit. Push one, or attach a zip.`,
  );
}

async function fetchBase(remote: Remote, dir: string, { repository, commit }: Target): Promise<void> {
  for (const depth of SEARCH_DEPTHS) {
    await fetchBranch(remote, repository, depth);
    if (await commitAt(dir, commit)) return;
  }
  throw new Refusal(
    `The project began from commit ${commit.slice(0, 10)}, which is no longer in the recent history of ` +
      `${repository.name}. Take the files as a zip, or start a new project.`,
  );
}

/** Messages leave out test results and verdicts, which can change: a later publish must rebuild the same commits. */
function commitVersions(dir: string, archive: Archive, base: string): Promise<string[]> {
  const sets = changesOf(archive).map(({ version, changes }) => ({
    message: commitSubject(version),
    at: version.at,
    // The original is laid over the base, from which it differs only by files that came with the request.
    changes: version.isOriginal
      ? changes.map((change) => ({ ...change, before: change.after, modeBefore: change.mode }))
      : changes,
    optional: version.isOriginal,
  }));
  return commitOn(dir, base, sets);
}

function branchLink({ repository, branch }: Target): string {
  const site = repository.url.replace(
    /^(?:ssh:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=\/))?[:/](?!\/\/)\/?/,
    "https://$1/",
  );
  const template = repository.link ?? `${site.replace(/(\.git)?\/{0,9}$/, "")}/tree/{branch}`;
  return template.replaceAll("{branch}", branch.split("/").map(encodeURIComponent).join("/"));
}
