import { Refusal } from "../errors.ts";
import { initRepository } from "../git/objects.ts";
import { Remote } from "../git/remote.ts";
import { readCommit } from "./commits.ts";
import { inScratchFolder } from "./disk.ts";
import type { Upload } from "./intake.ts";
import type { Repository } from "./repositories.ts";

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

export async function fetchBranch(
  remote: Remote,
  repository: Repository,
  depth: number,
  ...beside: string[]
): Promise<string> {
  const { name, branch } = repository;
  const tip = await remote.fetch(refOf(repository), depth, ...beside);
  if (tip) return tip;
  throw new Refusal(
    `${name} has no ${branch ? `branch ${branch}` : "default branch"} with a commit. Push one, or attach a zip.`,
  );
}
