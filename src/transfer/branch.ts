import { Refusal } from "../errors.ts";
import { siteOf } from "../forge/links.ts";
import { forkPoint, isAncestor, type Logged, log, pack, treeOf, unpack } from "../git/graph.ts";
import { commitAt } from "../git/objects.ts";
import type { Remote } from "../git/remote.ts";
import type { FileChange } from "./changes.ts";
import { commitOn } from "./commits.ts";
import { fetchBranch, withRemote } from "./remote.ts";
import type { Repository } from "./repositories.ts";

/** Many servers hand out only the tips of branches, so an older commit is sought ever deeper below the tip. */
const SEARCH_DEPTHS = [30, 1_000];
const FETCHED = "refs/threadsmith/branch";

/** A project's branch in a listed repository. */
export interface Target {
  repository: Repository;
  /** The commit of the listed branch that the work stands on. */
  commit: string;
  branch: string;
  /** The project's own commits are known by this, whatever a crash has kept it from noting. */
  committer: string;
  seen?: Sighting;
}

/** The branch as the project last pushed it or took it in. People may rewrite a branch, so its commits are kept. */
export interface Sighting {
  commit: string;
  pack: Uint8Array;
}

/** How things stand on the server, fetched into a scratch repository. */
export interface Survey {
  remote: Remote;
  dir: string;
  ref: string;
  /** The tips of the listed branch and of the project's. */
  upstream: string;
  tip: string | undefined;
  /** What the project's branch has beyond the listed one, newest first. */
  commits: Logged[];
  /** Those of them that are not the project's, and that it has not taken in. */
  unknown: Logged[];
  /** The commit that was last seen, and whether somebody has since amended it or taken it off the branch. */
  seen: string | undefined;
  isRewritten: boolean;
}

/** Nothing was pushed, since the branch has changed in a way that `sync` must take in first. */
export class Behind extends Refusal {}

export function committerOf(project: string): string {
  return `Threadsmith <threadsmith+${project}@localhost>`;
}

export function onBranch<T>(target: Target, signal: AbortSignal, work: (survey: Survey) => Promise<T>): Promise<T> {
  const ref = `refs/heads/${target.branch}`;
  return withRemote(target.repository, signal, async (remote, dir) => {
    const branch = (await remote.tipOf(ref)) ? [`+${ref}:${FETCHED}`] : [];
    const { upstream, tip, seen } = await fetchEnough(remote, dir, target, branch);
    const isTheirs = ({ committer }: Logged) => committer !== target.committer;
    const beyond = async (commit: string | undefined, ...known: string[]) =>
      commit ? log(dir, [commit, "--not", upstream, ...known]) : [];
    const unknown = (await beyond(tip, ...(seen ? [seen] : []))).filter(isTheirs);
    // The project replaces its own commits too, and a crash may have kept it from noting that.
    const isRewritten =
      !!tip &&
      !!seen &&
      !(await isAncestor(dir, seen, tip)) &&
      (unknown.length > 0 || (await isAncestor(dir, tip, seen)) || (await beyond(seen)).some(isTheirs));
    return work({ remote, dir, ref, upstream, tip, seen, isRewritten, commits: await beyond(tip), unknown });
  });
}

async function fetchEnough(remote: Remote, dir: string, { repository, commit, seen }: Target, branch: string[]) {
  for (const depth of SEARCH_DEPTHS) {
    const isLast = depth === SEARCH_DEPTHS.at(-1);
    const upstream = await fetchBranch(remote, repository, depth, ...branch);
    const tip = await commitAt(dir, FETCHED);
    if (!(await isAncestor(dir, commit, upstream))) continue;
    // Where the branch left the listed one further down, that one's own commits could pass for a teammate's.
    if (tip && !(await (isLast ? forkPoint : isAncestor)(dir, commit, tip))) continue;
    const isWhole = seen && (await unpack(dir, seen.pack, seen.commit, upstream));
    if (!seen || isWhole || isLast) return { upstream, tip, seen: isWhole ? seen.commit : undefined };
  }
  throw new Refusal(
    `The project stands on commit ${commit.slice(0, 10)}, which is no longer in the recent history of ` +
      `${repository.name}. Take the files as a zip, or start a new project.`,
  );
}

export async function sightingOf({ dir, upstream }: Survey, commit: string): Promise<Sighting> {
  return { commit, pack: await pack(dir, commit, (await forkPoint(dir, commit, upstream)) ?? upstream) };
}

/** Who made them. One who amends a commit of the project's is only its committer. */
export function peopleBehind(commits: Logged[]): string[] {
  return [
    ...new Set(
      commits.map(({ author, committer }) => (author === "Threadsmith" ? committer.replace(/ <.*/, "") : author)),
    ),
  ];
}

/** The tree that these changes make of the commit that the work stands on. */
export async function treeWith(dir: string, { commit }: Target, changes: FileChange[]): Promise<string> {
  const [made = commit] = await commitOn(dir, commit, [{ message: "", at: 0, changes }]);
  return treeOf(dir, made);
}

export function branchLink({ repository, branch }: Target): string {
  const template = repository.link ?? `${siteOf(repository.url)}/tree/{branch}`;
  return template.replaceAll("{branch}", branch.split("/").map(encodeURIComponent).join("/"));
}
