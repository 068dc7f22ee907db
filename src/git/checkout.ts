import { realpath } from "node:fs/promises";
import { Refusal } from "../errors.ts";
import { commitAt } from "./objects.ts";
import { GitFailure, git, unlessFailed } from "./program.ts";

// A person's own checkout. Its files, index and current branch are never touched.

/** The root of the checkout in `dir`, and the commit that it is at. */
export async function findCheckout(dir: string): Promise<{ root: string; commit: string }> {
  const root = await git(dir, ["rev-parse", "--show-toplevel"]).catch((error) => {
    if (!(error instanceof GitFailure)) throw error;
    throw new Refusal(`${dir} is not a git repository. Run \`git init\` there, and commit.\n${error.message}`);
  });
  if ((await realpath(root)) !== (await realpath(dir))) {
    throw new Refusal(`${dir} is not a git repository, but a folder inside one. Name its root: ${root}`);
  }
  const commit = await commitAt(root, "HEAD");
  if (!commit) throw new Refusal(`${dir} has no commit yet. Commit the program and its tests first.`);
  return { root, commit };
}

/** The paths in the index of the checkout whose root is `dir`. Undefined if git cannot read it. */
export async function trackedFiles(dir: string): Promise<string[] | undefined> {
  const listing = await unlessFailed(git(dir, ["ls-files", "-z"], { env: { GIT_DIR: ".git" } }));
  return listing?.split("\0").filter(Boolean);
}

/** Moves a branch from one commit to another, where undefined stands for no branch. */
export async function moveBranch(
  root: string,
  branch: string,
  from: string | undefined,
  to: string | undefined,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const worktrees = (await git(root, ["worktree", "list", "--porcelain"])).split("\n");
  if ((await commitAt(root, ref)) !== from || worktrees.includes(`branch ${ref}`)) {
    throw new Refusal(`${branch} was checked out or moved in the meantime, so it is left as it is.`);
  }
  await git(root, ["update-ref", ...(to ? [ref, to] : ["-d", ref]), from ?? ""]);
}
