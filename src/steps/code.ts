import type { Texts } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import { type CoderView, coderBrief, readDisputes } from "../personas/coder.ts";
import { withAside } from "../project/aside.ts";
import type { FileRef, Tests } from "../project/schema.ts";
import type { Outcome, OutcomeOf, StepOf } from "../project/step.ts";
import { baselineFiles, entryOf, overlay, pathsOf } from "../project/tree.ts";
import { isLockFile, isManifest, isTestFile } from "../verify/conventions.ts";
import { writeTests } from "./amend.ts";
import { baselineOf, locksOf, programOf } from "./baseline.ts";
import { race } from "./candidates.ts";
import { diffStat, saveChanges } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { withConventions } from "./conventions.ts";
import { readTexts } from "./reading.ts";
import { explainForbidden, writeFiles } from "./write-files.ts";

/** The Coder's turn, with the Tester at work beside it the first time. */
export async function code(context: StepContext, step: StepOf<"code">): Promise<Outcome> {
  const tests = testsBeside(context);
  const attempt = async (signal: AbortSignal, remark?: string) => {
    const outcome = await write(context, step, signal, remark);
    return outcome.kind === "coded" ? withoutLocked(outcome, await tests) : outcome;
  };
  const isRace = context.candidates > 1 && context.head.loop?.kind === "auto" && !step.said;
  try {
    return await (isRace ? race(context, attempt, tests) : attempt(context.signal));
  } finally {
    await tests;
  }
}

/** The locked tests, once the Tester has added its first ones if it is to. The Coder's work never fails with it. */
async function testsBeside(context: StepContext): Promise<Tests> {
  const { head, verifier } = context;
  try {
    if (!head.tests.wanted || !context.withTester || (await verifier.obstacle(entryOf(head)))) return head.tests;
    const written = await writeTests({ ...context, show: () => undefined });
    context.keepTests(written);
    if (written.files.length === 0) context.notice("The Tester wrote no tests. `tester: ...` asks it again.");
    return { ...withAside(head.tests, "vacuous", written.vacuous), files: overlay(head.tests.files, written.files) };
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : "The sandbox failed.";
    context.notice(`The Tester could not write its tests, and tries again with the next version. ${cause}`);
    return head.tests;
  }
}

function withoutLocked(outcome: OutcomeOf<"coded">, tests: Tests): Outcome {
  const locked = new Set(pathsOf(tests.files));
  return { ...outcome, files: outcome.files.filter((file) => !locked.has(file.path)) };
}

async function write(
  context: StepContext,
  step: StepOf<"code">,
  signal: AbortSignal,
  remark?: string,
): Promise<Outcome> {
  const { head } = context;
  const base = await startingPoint(context, step);
  const [baseline, locks] = await Promise.all([baselineOf(context), locksOf(context)]);
  const all = await readTexts(context, overlay(head.inputs, base, head.tests.files));
  const view = await viewOf(context, all, locks.paths);
  const open = base.length > 3 ? base : base.filter(({ path }) => !locks.refusal("coder", path));
  const [only, another] = pathsOf(open);

  const { prose, changes, forbidden } = await writeFiles(context, {
    persona: "coder",
    brief: (form) => withConventions(coderBrief(head, step, view, form), baseline),
    files: all,
    options: another ? {} : { defaultPath: only ?? entryOf(head, base) },
    needsFiles: open.length === 0 && !step.said,
    refusal: (path) => locks.refusal("coder", path),
    remark,
    signal,
  });
  if (forbidden.length > 0) {
    context.notice(`The Coder's change was refused in part. ${explainForbidden(forbidden)}`);
  }
  const disputes = readDisputes(prose);
  if (!changes) return { kind: "answered", text: prose, disputes };
  if (changes.size === 0 && base === head.version?.files) {
    return {
      kind: "answered",
      text: `${prose}\n\n_The files came back as they were, so there is no new version._`.trim(),
      disputes,
    };
  }
  const saved = await saveChanges(context, base, changes, "coder");
  const files = [...changes.keys()].some(isManifest) ? await withLockFiles({ ...context, signal }, saved) : saved;
  return { kind: "coded", prose, files, disputes, stat: await diffStat(context, head.version?.files ?? [], files) };
}

/** A fresh approach starts from what stood when the plan was approved, with the failed attempts out of sight. */
async function startingPoint({ head, contents }: StepContext, step: StepOf<"code">): Promise<FileRef[]> {
  if (!step.afresh) return head.version?.files ?? [];
  return head.baseline === undefined ? [] : ((await contents.version(head.history, head.baseline))?.files ?? []);
}

async function viewOf(context: StepContext, all: Texts, locked: ReadonlySet<string>): Promise<CoderView> {
  const { prompts } = await context.recipe(context.head.recipe);
  return {
    files: all.only((path) => !locked.has(path)),
    tests: all.only((path) => locked.has(path)),
    extra: prompts.coder,
  };
}

/** Lock files follow the manifests, each time from the baseline's, so that a package that was dropped leaves no trace. */
async function withLockFiles(context: StepContext, files: FileRef[]): Promise<FileRef[]> {
  const { head, contents, verifier, signal } = context;
  const original = baselineFiles(head).filter(({ path }) => isLockFile(path) && !isTestFile(path));
  const reset = overlay(
    files.filter(({ path }) => !isLockFile(path)),
    original,
  );
  const changed = await verifier.relock(await programOf(context, reset), signal);
  return overlay(reset, await contents.saveAll(changed, "coder"));
}
