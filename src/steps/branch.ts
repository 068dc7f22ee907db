import { Refusal } from "../errors.ts";
import { modesOf, textFiles } from "../files/files.ts";
import type { Forge } from "../forge/forge.ts";
import { inert } from "../forge/inert.ts";
import { forgeOf } from "../forge/open.ts";
import { CONFLICT_MARKER, conflictsIn } from "../git/graph.ts";
import type { Head, SeenBranch } from "../project/head.ts";
import type { Outcome } from "../project/outcome.ts";
import type { FileRef } from "../project/schema.ts";
import { nameOf } from "../project/speech.ts";
import { baselineFiles, changedFiles, deliveredFiles } from "../project/tree.ts";
import { fenceFile } from "../text/fences.ts";
import { some } from "../text/markdown.ts";
import { Behind, committerOf, type Sighting, type Target } from "../transfer/branch.ts";
import { changesOver, type FileChange } from "../transfer/changes.ts";
import type { StepContext } from "./context.ts";

// What `publish`, `pr` and `sync` share.

export async function targetOf({ head, repositories, contents }: StepContext): Promise<Target> {
  const repository = repositories.find(({ name }) => name === head.repository?.name);
  if (!repository || !head.repository)
    throw new Refusal("The operator no longer lists this project's repository. `!files git` has the history.");
  const { commit, seen: last } = head.repository;
  const seen = last && { commit: last.commit, pack: await contents.bytes(last.pack) };
  const branch = `threadsmith/${head.name.replace(/[^\p{L}\p{N}_]+/gu, "-")}-${head.id.slice(0, 6)}`;
  return { repository, commit, seen, branch, committer: committerOf(head.id) };
}

/** `pull` is the pull request that holds those commits. */
export async function keep(
  { contents }: StepContext,
  { commit, pack }: Sighting,
  pull: number | undefined,
): Promise<SeenBranch> {
  return { commit, pack: (await contents.save("", pack, "coder")).hash, pull };
}

export function ifBehind(error: unknown): Outcome {
  if (!(error instanceof Behind)) throw error;
  return { kind: "behind", reason: error.message };
}

/** Undefined unless pull requests can be opened there. */
export function forgeFor({ repository }: Target): Promise<Forge | undefined> | undefined {
  return repository.credentialEnv ? forgeOf(repository) : undefined;
}

/** A chat gives no address, so this is no `Co-authored-by`. */
export function creditLine({ creator }: Head): string {
  return `Requested-by: ${inert(nameOf(creator.name))}`;
}

/** What makes the commit that the work stands on into these files. */
export async function changesTo({ head, contents }: StepContext, files: FileRef[]): Promise<FileChange[]> {
  const baseline = baselineFiles(head);
  const before = await contents.read(baseline);
  const changed = await contents.read(changedFiles(baseline, files));
  const after = new Map(files.map(({ path }) => [path, changed.get(path) ?? (before.get(path) as Uint8Array)]));
  return changesOver({ files: before, modes: modesOf(baseline) }, { files: after, modes: modesOf(files) });
}

/** The files in which a merge's markers still stand. */
export async function unresolvedIn({ head, contents }: StepContext): Promise<string[]> {
  if (head.repository?.floor === undefined) return [];
  const written = textFiles(await contents.read(deliveredFiles(head).filter(({ owner }) => owner !== "manager")));
  return [...written].filter(([, text]) => CONFLICT_MARKER.test(text)).map(([path]) => path);
}

export async function requireResolved(context: StepContext): Promise<void> {
  const unresolved = await unresolvedIn(context);
  if (unresolved.length > 0)
    throw new Refusal(
      `Conflict markers remain in ${some(unresolved)}, so nothing was pushed. \`!auto\` has them resolved.`,
    );
}

/** The conflicts of the last `sync` as they stood, since a diff against the base would not show a side that was dropped. */
export async function conflictsAsTheyStood({ head, contents, veil }: StepContext): Promise<string> {
  const files = await contents.read(head.repository?.conflicted ?? []);
  const marked = [...files].map(
    ([path, bytes]) => [path, conflictsIn(veil.shown(path, bytes) ?? "").join("...\n")] as const,
  );
  return marked.map(([path, text]) => text && fenceFile(path, text)).join("");
}
