import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../errors.ts";
import { formatBytes } from "../files/limits.ts";
import type { Changes } from "../steps/write-files.ts";
import { AUTHOR } from "../transfer/changes.ts";
import { commitAt, GitFailure, git, gitBytes } from "./git.ts";
import { MODES, type Tree, withChanges } from "./tree.ts";

export interface Commit {
  id: string;
  tree: Tree;
}

/** A repository's folder, and the commit that is checked out in it. */
export interface Checkout {
  root: string;
  head: string;
}

const DRAFT_REF = "refs/threadsmith/draft";
/** A commit is held in memory, and sent to the sandbox for each run. */
const MOST_BYTES = 256 * 1024 * 1024;

export async function findCheckout(dir: string): Promise<Checkout> {
  const root = await git(dir, ["rev-parse", "--show-toplevel"]).catch((error) => {
    if (!(error instanceof GitFailure)) throw error;
    throw new Refusal(`${dir} is not a git repository. Run \`git init\` there, and commit.\n${error.message}`);
  });
  if ((await realpath(root)) !== (await realpath(dir))) {
    throw new Refusal(`${dir} is not a git repository, but a folder inside one. Name its root: ${root}`);
  }
  const head = await commitAt(root, "HEAD");
  if (!head) throw new Refusal(`${dir} has no commit yet. Commit the program and its tests first.`);
  if (await commitAt(root, "refs/heads/threadsmith")) {
    throw new Refusal("Git allows no branch `threadsmith/...` beside the one called `threadsmith`. Rename that.");
  }
  return { root, head };
}

/** A private, bare copy of a repository. Nothing is checked out, so no filter runs. The original gets one branch. */
export class Repository {
  readonly checkout: Checkout;
  readonly branch: string;
  private readonly copy: string;
  private published: string | undefined;

  private constructor(checkout: Checkout, branch: string, copy: string) {
    this.checkout = checkout;
    this.branch = branch;
    this.copy = copy;
  }

  static async using<T>(checkout: Checkout, branch: string, use: (repository: Repository) => Promise<T>): Promise<T> {
    const copy = await mkdtemp(join(tmpdir(), "threadsmith-evolve-"));
    try {
      await git(copy, ["clone", "--quiet", "--bare", "--shared", "--template=", "--", checkout.root, "."]);
      return await use(new Repository(checkout, branch, copy));
    } finally {
      await rm(copy, { recursive: true, force: true });
    }
  }

  async readHead(): Promise<Commit> {
    const { head } = this.checkout;
    const listing = await git(this.copy, ["ls-tree", "-r", "-z", "--long", head]);
    const rows = [...listing.matchAll(/(?<![^\0])(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)].map(
      ([, mode = "", id = "", size, path = ""]) => ({ mode, id, size: Number(size), path }),
    );
    const blobs = rows.filter(({ mode }) => mode !== MODES.submodule);
    const total = blobs.reduce((sum, { size }) => sum + size, 0);
    if (total > MOST_BYTES) {
      throw new Refusal(`HEAD holds ${formatBytes(total)}, and \`evolve\` takes at most ${formatBytes(MOST_BYTES)}.`);
    }
    const batch = await gitBytes(this.copy, ["cat-file", "--batch"], blobs.map(({ id }) => `${id}\n`).join(""));
    const tree = new Map(rows.map(({ path, mode }) => [path, { mode, bytes: Buffer.alloc(0) as Uint8Array }]));
    let end = -1;
    for (const { path, mode, size } of blobs) {
      const start = batch.indexOf("\n", end + 1) + 1;
      end = start + size;
      tree.set(path, { mode, bytes: batch.subarray(start, end) });
    }
    return { id: head, tree };
  }

  /** Commits in the copy alone. */
  async commit(parent: Commit, changes: Changes, message: string): Promise<Commit> {
    const tree = withChanges(parent.tree, changes);
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}`;
    const commands = [
      `commit ${DRAFT_REF}`,
      `committer ${AUTHOR.name} <${AUTHOR.email}> now`,
      data(`${message}\n`),
      `from ${parent.id}`,
      ...[...changes].map(([path, text]) =>
        text === null
          ? `D ${JSON.stringify(path)}`
          : `M ${tree.get(path)?.mode} inline ${JSON.stringify(path)}\n${data(text)}`,
      ),
    ];
    await git(this.copy, ["fast-import", "--quiet", "--force", "--date-format=now"], `${commands.join("\n")}\n`);
    return { id: await git(this.copy, ["rev-parse", DRAFT_REF]), tree };
  }

  /** Points the original's branch at a commit. At the one that it all began with, there is no branch. */
  async publish({ id }: Commit): Promise<void> {
    const { root, head } = this.checkout;
    const ref = `refs/heads/${this.branch}`;
    const worktrees = (await git(root, ["worktree", "list", "--porcelain"])).split("\n");
    if ((await commitAt(root, ref)) !== this.published || worktrees.includes(`branch ${ref}`)) {
      throw new Refusal(`${this.branch} was checked out or moved in the meantime, so it is left as it is.`);
    }
    if (id === head) {
      await git(root, ["update-ref", "-d", ref]);
    } else {
      await git(this.copy, ["update-ref", ref, id]);
      const onlyThisRef = ["--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
      await git(root, ["fetch", "--quiet", ...onlyThisRef, this.copy, `+${ref}:${ref}`]);
    }
    this.published = id === head ? undefined : id;
  }
}
