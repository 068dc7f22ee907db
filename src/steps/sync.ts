import { filesAside, withAside } from "../project/aside.ts";
import type { Head } from "../project/head.ts";
import { belongsWithTests } from "../project/locks/locks.ts";
import type { Outcome, Sorted, Synced } from "../project/outcome.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { FileRef } from "../project/schema.ts";
import { baselineFiles, changedFiles, deliveredFiles, overlay, pathsOf } from "../project/tree.ts";
import { maskSecrets } from "../secrets/mask.ts";
import { code } from "../text/markdown.ts";
import { mergeNewCommits } from "../transfer/merge.ts";
import { isLockFile, isManifest } from "../verify/conventions.ts";
import { locksOf } from "./baseline.ts";
import { changesTo, forgeFor, keep, requireResolved, targetOf } from "./branch.ts";
import { withLockFiles } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { examine } from "./examine.ts";

const byPath = (files: FileRef[]) => new Map(files.map((file) => [file.path, file]));
const isAlike = (a: FileRef | undefined, b: FileRef) => a?.hash === b.hash && a.mode === b.mode;

export async function sync(context: StepContext): Promise<Outcome> {
  const { head, signal } = context;
  await requireResolved(context);
  const target = await targetOf(context);
  const { seen } = head.repository ?? {};
  const pull = seen?.pull === undefined ? undefined : await (await forgeFor(target))?.findPull(target.branch, signal);
  const landing = pull?.number === seen?.pull ? pull?.landing : undefined;
  const ours = deliveredFiles(head);
  const found = await mergeNewCommits(target, await changesTo(context, ours), landing, signal);
  if (!found) return { kind: "shown", text: `There are no new commits in ${code(target.repository.name)}.`, files: [] };

  const known = overlay(baselineFiles(head), ours);
  const tip = found.upstream && (await context.takeIn(found.upstream.upload, known));
  const all = await context.takeIn(found.merged, [...known, ...(tip ?? [])]);
  const theirs = new Set(found.teammates?.paths);
  const conflicts = found.conflicts.map(({ path }) => path);
  const isTest = testSide(head, overlay(all, tip ?? []));
  const owned = await withOwners(context, all, {
    base: tip ?? baselineFiles(head),
    theirs,
    conflicts,
    isTest,
  });
  const inputs = new Set(pathsOf(head.inputs));
  const isInput = ({ path }: FileRef) => inputs.has(path) && !tip?.some((file) => file.path === path);
  const merged = {
    ...sorted(
      owned.filter((file) => !isInput(file)),
      isTest,
    ),
    inputs: owned.filter(isInput),
  };
  if (conflicts.some(isLockFile))
    merged.files = await relocked(context, merged.files, tip ?? baselineFiles(head), conflicts);

  const upstream = found.upstream &&
    tip && { ...sorted(tip, isTest), commit: found.upstream.commit, commits: found.upstream.commits };
  const hasWork = owned.length !== tip?.length || changedFiles(tip, owned).length > 0;
  const { teammates } = found;
  return {
    kind: "synced",
    upstream: upstream && {
      ...upstream,
      tested: hasWork && head.tests.found ? await testTip(context, upstream) : undefined,
    },
    teammates: teammates && {
      people: teammates.people,
      messages: teammates.commits.map(({ message }) => maskSecrets(message, [])),
      files: all.filter(({ path }) => theirs.has(path)),
    },
    seen: teammates ? await keep(context, teammates.seen, seen?.pull) : seen,
    merged,
    conflicts: found.conflicts.filter(({ path }) => !isLockFile(path)),
  };
}

/** A file stays on its side. A new one is sorted as an upload's is. */
function testSide(head: Head, files: FileRef[]): (path: string) => boolean {
  const [tests, others] = [head.tests.files, deliveredFiles(head)].map((list) => new Set(pathsOf(list)));
  const isNamedSo = belongsWithTests(pathsOf(files), head.tests.command);
  return (path) => (others?.has(path) ? tests?.has(path) === true : isNamedSo(path));
}

function sorted(files: FileRef[], isTest: (path: string) => boolean): Sorted {
  return { files: files.filter(({ path }) => !isTest(path)), tests: files.filter(({ path }) => isTest(path)) };
}

interface Sides {
  base: FileRef[];
  /** The paths that teammates changed on the branch. */
  theirs: Set<string>;
  conflicts: string[];
  isTest(path: string): boolean;
}

/**
 * What equals the base is the baseline. A teammate's source is part of the change that is reviewed, but their tests and
 * settings are trusted, as a manager's are. Anything else stays with whoever wrote it.
 */
async function withOwners(
  context: StepContext,
  files: FileRef[],
  { base, theirs, conflicts, isTest }: Sides,
): Promise<FileRef[]> {
  const [inBase, before, locks] = [byPath(base), byPath(deliveredFiles(context.head)), await locksOf(context)];
  const ownerOf = (file: FileRef): FileRef["owner"] => {
    const { path } = file;
    const was = before.get(path);
    if (isAlike(inBase.get(path), file)) return "manager";
    if (conflicts.includes(path)) return isTest(path) ? "tester" : "coder";
    if (was && (isAlike(was, file) || was.owner === "tester")) return was.owner;
    const isLocked = isTest(path) || locks.refusal("coder", path) !== undefined;
    if (theirs.has(path)) return isLocked ? "manager" : "coder";
    return was?.owner ?? (isTest(path) ? "tester" : "coder");
  };
  return files.map((file) => ({ ...file, owner: ownerOf(file) }));
}

/** Nobody merges a lock file. It starts again from the base's, and follows the manifest once that has no conflict. */
function relocked(
  context: StepContext,
  files: FileRef[],
  base: FileRef[],
  conflicts: string[],
): Promise<FileRef[]> | FileRef[] {
  const isSpoilt = ({ path }: FileRef) => isLockFile(path) && conflicts.includes(path);
  const reset = overlay(
    files.filter((file) => !isSpoilt(file)),
    base.filter(isSpoilt),
  );
  if (conflicts.some(isManifest)) return reset;
  const version = { ...requireVersion(context.head), files: reset };
  return withLockFiles({ ...context, head: { ...context.head, version, replaced: base } }, reset);
}

/** The new tip's own run, without which others' failures and skips would count against the work. */
async function testTip(
  context: StepContext,
  { files, tests }: Sorted,
): Promise<NonNullable<Synced["upstream"]>["tested"]> {
  const version = { ...requireVersion(context.head), origin: "original" as const, files };
  // All is run that can be. A file that is set aside may hang.
  const now = withAside(context.head.tests, "upstream", []);
  const locked = { ...now, files: tests, setAside: filesAside(now), found: undefined };
  const head = { ...context.head, phase: "planning" as const, inputs: [], replaced: [], version, tests: locked };
  context.show("", "The new tip's own tests are running");
  const examined = await examine({ ...context, head }, version, locked, false);
  if ("packages" in examined || examined.evidence.obstacle) return undefined;
  const { evidence, ms, rewritten } = examined;
  return { evidence, run: { ms: evidence.problem ? undefined : ms, rewritten } };
}
