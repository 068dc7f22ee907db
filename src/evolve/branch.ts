import { modesOf } from "../files/files.ts";
import { moveBranch } from "../git/checkout.ts";
import { commitAt } from "../git/objects.ts";
import type { Head } from "../project/head.ts";
import type { History } from "../project/history.ts";
import type { FileRef } from "../project/schema.ts";
import { changedFiles, overlay } from "../project/tree.ts";
import { paragraphs, shorten } from "../text/markdown.ts";
import { changesBetween } from "../transfer/changes.ts";
import { type ChangeSet, commitOn } from "../transfer/commits.ts";

interface Stored {
  history(tip: string | undefined): Promise<History>;
  read(files: FileRef[]): Promise<Map<string, Uint8Array>>;
}

/** Keeps a branch of a checkout at a project's kept rounds, with a commit for each. */
export class Branch {
  private readonly nameFor: (project: string) => string;
  private readonly root: string;
  private readonly base: string;
  /** The versions that it was last moved to, and the commit of the last. */
  private published: { name: string; versions: string; tip: string | undefined } | undefined;

  constructor({ root, commit }: { root: string; commit: string }, nameFor: (project: string) => string) {
    this.root = root;
    this.base = commit;
    this.nameFor = nameFor;
  }

  /** Undefined while there is no branch. */
  get name(): string | undefined {
    return this.published?.tip && this.published.name;
  }

  async follow(head: Head, stored: Stored): Promise<void> {
    const versions = head.rounds.flatMap(({ keptAs }) => keptAs ?? []).join();
    if (versions === this.published?.versions) return;
    const name = this.nameFor(head.id);
    const commits = await commitOn(this.root, this.base, await keptRounds(head, stored));
    // After a crash it is wherever the last run left it, which is at one of the same commits.
    const found = this.published ? undefined : await commitAt(this.root, `refs/heads/${name}`);
    const [from, tip] = [this.published?.tip ?? commits.find((commit) => commit === found), commits.at(-1)];
    if (from !== tip) await moveBranch(this.root, name, from, tip);
    this.published = { name, versions, tip };
  }
}

async function keptRounds(head: Head, stored: Stored): Promise<ChangeSet[]> {
  const { versions } = await stored.history(head.history);
  const snapshotOf = async (files: FileRef[]) => ({ files: await stored.read(files), modes: modesOf(files) });
  const sets: ChangeSet[] = [];
  for (const { title, steps, base, keptAs, added } of head.rounds) {
    const [before, after] = [base, keptAs].map((number) => versions.find((version) => version.number === number));
    if (!before || !after) continue;
    const files = overlay(
      after.files,
      after.tests.filter(({ path }) => added.includes(path)),
    );
    const [old, fresh] = [changedFiles(files, before.files), changedFiles(before.files, files)];
    const changes = changesBetween(await snapshotOf(old), await snapshotOf(fresh));
    sets.push({ message: paragraphs(title, shorten(steps, 2000)), at: after.at, changes });
  }
  return sets;
}
