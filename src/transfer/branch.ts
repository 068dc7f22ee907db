import { Refusal } from "../errors.ts";
import { siteOf } from "../forge/links.ts";
import { areRelated, isAncestor, type Logged, log, treeOf } from "../git/graph.ts";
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
  /** The commit of the branch up to which teammates' work has been taken in. */
  taken?: string;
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
  /** The target's, unless the branch no longer has it. */
  taken: string | undefined;
}

export function committerOf(project: string): string {
  return `Threadsmith <threadsmith+${project}@localhost>`;
}

export function onBranch<T>(target: Target, signal: AbortSignal, work: (survey: Survey) => Promise<T>): Promise<T> {
  const ref = `refs/heads/${target.branch}`;
  return withRemote(target.repository, signal, async (remote, dir) => {
    const { upstream, tip } = await fetchBoth(
      remote,
      dir,
      target,
      (await remote.tipOf(ref)) ? [`+${ref}:${FETCHED}`] : [],
    );
    const taken = target.taken && (await commitAt(dir, target.taken));
    const since = (...more: string[]) => (tip ? log(dir, [tip, "--not", upstream, ...more]) : []);
    const unknown = (await since(...(taken ? [taken] : []))).filter(({ committer }) => committer !== target.committer);
    return work({ remote, dir, ref, upstream, tip, taken, commits: await since(), unknown });
  });
}

async function fetchBoth(remote: Remote, dir: string, { repository, commit }: Target, branch: string[]) {
  for (const depth of SEARCH_DEPTHS) {
    const upstream = await fetchBranch(remote, repository, depth, ...branch);
    const tip = await commitAt(dir, FETCHED);
    // Where the branch left the listed one further down, that one's own commits could pass for a teammate's.
    const reaches = depth === SEARCH_DEPTHS.at(-1) ? areRelated : isAncestor;
    if ((await isAncestor(dir, commit, upstream)) && (!tip || (await reaches(dir, commit, tip))))
      return { upstream, tip };
  }
  throw new Refusal(
    `The project stands on commit ${commit.slice(0, 10)}, which is no longer in the recent history of ` +
      `${repository.name}. Take the files as a zip, or start a new project.`,
  );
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
