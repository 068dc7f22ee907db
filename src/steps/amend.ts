import { explainForbidden } from "../agent/aftermath.ts";
import type { Changes } from "../agent/mirror.ts";
import { textFiles } from "../files/files.ts";
import { testerBrief } from "../personas/tester.ts";
import { unifiedDiff } from "../project/diff.ts";
import type { Head } from "../project/head.ts";
import type { Outcome, WrittenTests } from "../project/outcome.ts";
import type { FileRef } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { fileOf } from "../project/test-ids.ts";
import { broughtFiles, changedFiles, deliveredFiles, entryOf, overlay, pathsOf } from "../project/tree.ts";
import { paragraphs } from "../text/markdown.ts";
import { emptyProgram, isManifest, testFileFor } from "../verify/conventions.ts";
import { baselineOf, locksOf } from "./baseline.ts";
import { diffBetween, saveChanges } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { conventionsIn, withConventions } from "./conventions.ts";
import { examine } from "./examine.ts";
import { examplesOf } from "./examples.ts";
import { groundOn } from "./ground.ts";
import { readTexts } from "./reading.ts";
import { writeFiles } from "./write-files.ts";

type Progress = Pick<WrittenTests, "files" | "deleted">;

export async function amend(context: StepContext, step: StepOf<"amend">): Promise<Outcome> {
  return { kind: "amended", tests: await writeTests(context, step.cause === "owed" ? undefined : step) };
}

export async function writesUnasked({ head, withTester, verifier }: StepContext): Promise<boolean> {
  return withTester && !(await verifier.obstacle(entryOf(head)));
}

/** The Tester's turn. Tests that prove nothing are sent back once. */
export async function writeTests(context: StepContext, step?: StepOf<"amend">): Promise<WrittenTests> {
  const files = context.head.tests.files.filter((file) => file.owner === "tester");
  const first = await draftTests(context, step, { files });
  const remark = complaintAbout(first, context.head);
  const second = remark ? await draftTests(context, step, first, remark) : first;
  const written = await withDiff(context, second.files === first.files ? first : second);
  return { ...written, examples: await examplesOf(context) };
}

function complaintAbout({ vacuous, failingBefore }: WrittenTests, { tests }: Head): string {
  const fresh = vacuous.filter((id) => !tests.setAside.includes(id));
  return paragraphs(
    fresh.length > 0 &&
      `These tests pass against an empty program, so they prove nothing: ${fresh.join(", ")}. Make each depend on the program. Keep one as it is only if it guards against something that the program must not do.`,
    failingBefore?.length === 0 &&
      "The version that the manager wrote about passes your tests too, so none shows the change. Add one that fails without it.",
  );
}

/** The Tester's tests that fail on the version that some notes were about, and had not before. */
async function failingBefore(
  context: StepContext,
  numbers: number[],
  written: FileRef[],
): Promise<string[] | undefined> {
  const { head, contents } = context;
  const about = head.notes.find(({ number }) => numbers.includes(number))?.version;
  const version = about === undefined ? undefined : await contents.version(head.history, about);
  const tests = { ...head.tests, files: overlay(head.tests.files, written) };
  const examined = version && (await examine(context, version, tests, false));
  if (!examined || "packages" in examined || examined.evidence.obstacle) return undefined;
  const already = head.trials.find((trial) => trial.version === about)?.failed ?? [];
  const failed = examined.evidence.failed.map(({ id }) => id).filter((id) => !already.includes(id));
  const changed = pathsOf(changedFiles(head.tests.files, written));
  // Where the tests need a name that it lacks, it may not even compile.
  return examined.evidence.problem && examined.evidence.passed.length === 0
    ? changed
    : failed.filter((id) => changed.includes(fileOf(id)));
}

async function draftTests(
  context: StepContext,
  step: StepOf<"amend"> | undefined,
  { files: before, deleted = [] }: Progress,
  remark?: string,
): Promise<WrittenTests> {
  const { head } = context;
  const tests = { ...head.tests, files: overlay(head.tests.files, before) };
  const [baseline, locks, recipe] = await Promise.all([
    baselineOf(context),
    locksOf(context, tests),
    context.recipe(head.recipe),
  ]);
  const seen = overlay(broughtFiles(head), before).filter(({ path }) => !deleted.includes(path));
  const open = new Set([
    ...pathsOf(before),
    ...(head.plan?.testsToChange ?? []).filter((path) => !locks.refusal("tester", path)),
  ]);
  const texts = await readTexts(context, seen);
  const refusal = (path: string) => locks.refusal("tester", path);
  // An edited file keeps its mode, so it is saved over the manager's.
  const save = (changes: Changes) =>
    saveChanges(
      context,
      overlay(
        seen.filter(({ path }) => changes.has(path)),
        before,
      ),
      changes,
      "tester",
    );
  const locked = new Set(pathsOf(tests.files));
  const program = seen.filter(({ path }) => !locked.has(path));
  const visible = { ...tests, files: seen.filter(({ path }) => locked.has(path)) };
  const changed = async (changes: Changes) => {
    const untouched = ({ path }: FileRef) => !changes.has(path);
    return {
      program: program.filter(untouched),
      tests: { ...visible, files: overlay(visible.files.filter(untouched), await save(changes)) },
    };
  };
  const view = {
    own: texts.only((path) => open.has(path)),
    brought: texts.only((path) => !open.has(path)),
    toChange: [...open].filter((path) => baseline.has(path)),
    isFirst: before.length === 0,
    baseline,
    extra: recipe.prompts.tester,
  };
  const { prose, changes, forbidden } = await writeFiles(context, {
    persona: "tester",
    brief: (form) => withConventions(testerBrief(head, step, view, form), conventionsIn(baseline)),
    form: view.toChange.length > 0 ? "edits" : "whole",
    files: view.own,
    // Where it is told to take tests out, one that is left out is meant to go.
    options: { nameUnnamed: () => testFileFor(entryOf(head), baseline), wholeFiles: step?.cause === "dropped" },
    needsFiles: before.length === 0 && remark === undefined && (step === undefined || step.cause === "plan"),
    refusal,
    ground: await groundOn(context, { program, tests: visible, files: texts, refusal, changed }),
    remark,
  });
  if (forbidden.length > 0) context.notice(`The Tester's change was refused in part. ${explainForbidden(forbidden)}`);
  if (!changes?.size) return { prose, files: before, deleted, vacuous: [] };

  const files = await save(changes);
  const gone = [...changes.keys()].filter((path) => changes.get(path) === null && baseline.has(path));
  // An empty program cannot stand in for a package that needs its install and its build.
  const fresh =
    baseline.paths.some(isManifest) && head.existingWork ? [] : files.filter(({ path }) => !baseline.has(path));
  const [vacuous, failing] = await Promise.all([
    passingWithoutProgram(context, fresh),
    step?.notes && failingBefore(context, step.notes, files),
  ]);
  return { prose, files, deleted: [...deleted, ...gone], vacuous, failingBefore: failing };
}

/** Adds what this turn did to the manager's own tests. */
async function withDiff(context: StepContext, written: WrittenTests): Promise<WrittenTests> {
  const baseline = await baselineOf(context);
  const after = written.files.filter(({ path }) => baseline.has(path));
  const touched = new Set([...pathsOf(after), ...(written.deleted ?? [])]);
  if (touched.size === 0) return written;
  const before = deliveredFiles(context.head).filter(({ path }) => touched.has(path));
  return { ...written, diff: unifiedDiff(await diffBetween(context, before, after)) || undefined };
}

async function passingWithoutProgram(
  { head, contents, verifier, signal }: StepContext,
  tests: FileRef[],
): Promise<string[]> {
  if (tests.length === 0) return [];
  const entry = entryOf(head);
  const locked = await contents.read(tests);
  const empty = emptyProgram([entry, ...(head.plan?.files ?? [])], [...textFiles(locked).values()].join("\n"));
  const baseline = await contents.tree(head.inputs);
  const job = { files: baseline.with([...empty, ...locked]), baseline, locked: new Set(locked.keys()), entry };
  const result = await verifier.test({ ...job, allowedPackages: [], photograph: false }, signal);
  return result.kind === "tested" ? result.cases.filter(({ status }) => status === "passed").map(({ id }) => id) : [];
}
