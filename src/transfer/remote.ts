import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import git, { Errors } from "isomorphic-git";
import { Refusal } from "../errors.ts";
import type { Archive } from "./archive.ts";
import { changesOf, commitSubject, isOriginal, modeFromGit } from "./changes.ts";
import { initRepo, type LocalRepo, writeCommit } from "./commits.ts";
import { type Connection, connect } from "./connection.ts";
import { inScratchFolder } from "./disk.ts";
import { admit, type Found, limitChecker, type Upload } from "./intake.ts";
import type { Repository } from "./repositories.ts";
import { MARKERS, whyUnwanted } from "./unwanted.ts";

/** Many servers hand out only the tips of branches, so an older commit is sought ever deeper below the tip. */
const SEARCH_DEPTHS = [1, 30, 1_000];

interface Target {
  repository: Repository;
  /** The commit that the project began from. */
  commit: string;
  branch: string;
}

/** The files at the tip of the listed branch, by the rules of any upload. Nothing is checked out. */
export function fetchRepository(repository: Repository, signal: AbortSignal): Promise<Upload & { commit: string }> {
  return connect(repository, signal, (connection) =>
    inScratchFolder(async (dir) => {
      const repo = await initRepo(dir);
      const commit = await fetchBranch(repo, connection, repository, 1);
      return { ...(await admit([await readCommit(repo, commit)])), commit };
    }),
  );
}

/** Pushes the versions as a branch on the commit that the project began from. It never forces. */
export function publish(archive: Archive, target: Target, signal: AbortSignal): Promise<{ link: string }> {
  return connect(target.repository, signal, (connection) =>
    inScratchFolder(async (dir) => {
      const repo = await fetchBase(dir, connection, target);
      const commits = await commitVersions(repo, archive, target.commit);
      await pushBranch(repo, connection, target.branch, commits);
      return { link: branchLink(target) };
    }),
  );
}

async function fetchBranch(repo: LocalRepo, connection: Connection, { name, branch }: Repository, depth: number) {
  const missing = new Refusal(
    `${name} has no ${branch ? `branch ${branch}` : "default branch"} with a commit. Push one, or attach a zip.`,
  );
  await git.addRemote({ ...repo, remote: "origin", url: connection.url });
  const { fetchHead } = await git
    .fetch({ ...repo, ...connection, remoteRef: branch ? `refs/heads/${branch}` : "HEAD", singleBranch: true, depth })
    .catch((error: unknown) => Promise.reject(error instanceof Errors.NotFoundError ? missing : error));
  if (!fetchHead) throw missing;
  return fetchHead;
}

async function readCommit(repo: LocalRepo, commit: string): Promise<Found> {
  const found: Required<Found> = { entries: [], leftOut: [], submodules: [] };
  const count = limitChecker();
  async function walk(oid: string, folder: string): Promise<void> {
    for (const entry of (await git.readTree({ ...repo, oid })).tree) {
      const path = folder + entry.path;
      const inside = entry.type === "tree" ? (await git.readTree({ ...repo, oid: entry.oid })).tree : [];
      const marked = inside.map((child) => MARKERS.get(child.path)).find(Boolean);
      const unwanted = whyUnwanted(path, true, marked);
      if (unwanted) found.leftOut.push(`${path} (${unwanted})`);
      else if (entry.type === "tree") await walk(entry.oid, `${path}/`);
      else if (entry.type === "commit") found.submodules.push(path);
      else {
        const { blob } = await git.readBlob({ ...repo, oid: entry.oid });
        count({ path, size: blob.length });
        found.entries.push({ path, size: blob.length, mode: modeFromGit(entry.mode), tracked: true, read: () => blob });
      }
    }
  }
  await walk(commit, "");
  return found;
}

async function fetchBase(dir: string, connection: Connection, { repository, commit }: Target): Promise<LocalRepo> {
  for (const depth of SEARCH_DEPTHS) {
    const repo = await initRepo(join(dir, `depth-${depth}`));
    await fetchBranch(repo, connection, repository, depth);
    if (!(await git.readCommit({ ...repo, oid: commit }).catch(() => undefined))) continue;
    // History now ends at the base, so that the push does not send older commits back.
    await writeFile(join(repo.dir, ".git", "shallow"), `${commit}\n`);
    return repo;
  }
  throw new Refusal(
    `The project began from commit ${commit.slice(0, 10)}, which is no longer in the recent history of ` +
      `${repository.name}. Take the files as a zip, or start a new project.`,
  );
}

/** Messages leave out test results and verdicts, which can change: a later publish must rebuild the same commits. */
async function commitVersions(repo: LocalRepo, archive: Archive, base: string): Promise<string[]> {
  const treeOf = async (oid: string) => (await git.readCommit({ ...repo, oid })).commit.tree;
  const commits: string[] = [];
  for (const { version, changes } of changesOf(archive)) {
    // The original is laid over the base, from which it differs only by files that came with the request.
    const original = isOriginal(version);
    const commit = await writeCommit(repo, {
      parent: commits.at(-1) ?? base,
      changes: original
        ? changes.map((change) => ({ ...change, before: change.after, modeBefore: change.mode }))
        : changes,
      message: commitSubject(version),
      at: version.at,
    });
    if (!original || (await treeOf(commit)) !== (await treeOf(base))) commits.push(commit);
  }
  return commits;
}

async function pushBranch(repo: LocalRepo, connection: Connection, branch: string, commits: string[]): Promise<void> {
  const tip = commits.at(-1);
  if (!tip) throw new Refusal("There are no changes to publish yet. Let the Coder write a version first.");
  const ref = `refs/heads/${branch}`;
  await git.writeRef({ ...repo, ref, value: tip });
  const onPrePush = ({ remoteRef }: { remoteRef: { oid: string } }) => {
    if (/^0+$/.test(remoteRef.oid) || commits.includes(remoteRef.oid)) return true;
    throw new Refusal(
      `The branch ${branch} holds commits that are not this project's, and is never overwritten. ` +
        "Rename it on the server, then publish again.",
    );
  };
  await git.push({ ...repo, ...connection, remote: "origin", ref, remoteRef: ref, onPrePush });
}

function branchLink({ repository, branch }: Target): string {
  const template = repository.link ?? `${repository.url.replace(/(\.git)?\/{0,9}$/, "")}/tree/{branch}`;
  return template.replaceAll("{branch}", branch.split("/").map(encodeURIComponent).join("/"));
}
