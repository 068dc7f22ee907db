import { explainForbidden } from "../agent/aftermath.ts";
import type { Ground } from "../agent/mirror.ts";
import type { Voice } from "../agent/voice.ts";
import { filesWith, Texts } from "../context/texts.ts";
import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";
import { extname } from "../files/paths.ts";
import { coderBrief, readDisputes, readInterface } from "../personas/coder.ts";
import type { Picture } from "../personas/prompt.ts";
import { withAside } from "../project/aside.ts";
import { type Head, roundOf } from "../project/head.ts";
import { withoutHeld } from "../project/held.ts";
import type { Locks } from "../project/locks/locks.ts";
import type { Outcome, OutcomeOf } from "../project/outcome.ts";
import { hasTesterTests } from "../project/rules/advance.ts";
import type { FileRef, Tests } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { entryOf, overlay, pathsOf } from "../project/tree.ts";
import { isTestFile } from "../verify/conventions.ts";
import { directionsFor } from "../verify/directions.ts";
import { writesUnasked, writeTests } from "./amend.ts";
import { baselineOf, locksOf } from "./baseline.ts";
import { race } from "./candidates.ts";
import { diffStat, saveVersion } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { conventionsIn, withConventions } from "./conventions.ts";
import { PackagesWanted, programGround } from "./ground.ts";
import { nameFeature } from "./naming.ts";
import { picturesFor } from "./pictures.ts";
import { readTexts } from "./reading.ts";
import { type Written, writeFiles } from "./write-files.ts";

/** The Coder's turn, with the Tester at work beside it the first time. */
export async function code(context: StepContext, step: StepOf<"code">, write = writeCode): Promise<Outcome> {
  const tests = testsBeside(context);
  const isRace = context.candidates > 1 && context.head.loop?.kind === "auto" && !step.replies;
  // A reply that only a loser had heard would be lost, so it waits for the end of a race.
  const voice =
    isRace && context.agency ? { ...context, agency: { ...context.agency, waiting: async () => [] } } : context;
  const attempt = async (signal: AbortSignal, remark?: string) => {
    const outcome = await change({ ...context, signal }, step, tests, (task) =>
      write(voice, { ...task, remark, signal }),
    ).catch(askAboutPackages);
    return outcome.kind === "coded" ? withoutLocked(outcome, await tests) : outcome;
  };
  try {
    return await (isRace ? race(context, attempt, tests) : attempt(context.signal));
  } finally {
    await tests;
  }
}

function askAboutPackages(error: unknown): Outcome {
  if (!(error instanceof PackagesWanted)) throw error;
  return { kind: "needsApproval", packages: error.packages };
}

/** The locked tests, once the Tester has added its first ones if it is to. The Coder's work never fails with it. */
async function testsBeside(context: StepContext): Promise<Tests> {
  const { head } = context;
  try {
    if (!head.tests.wanted || !(await writesUnasked(context))) return head.tests;
    const written = await writeTests({ ...context, show: () => undefined });
    context.keepTests(written);
    if (written.files.length === 0) context.notice("The Tester wrote no tests. `tester: ...` asks it again.");
    const files = overlay(head.tests.files, written.files, written.examples ? [written.examples] : []);
    return { ...withAside(head.tests, "vacuous", written.vacuous), files };
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : "The sandbox failed.";
    context.keepTests({ prose: "", files: [], vacuous: [], isOwed: true });
    context.notice(`The Tester could not write its tests, and tries again before the review. ${cause}`);
    return head.tests;
  }
}

function withoutLocked(outcome: OutcomeOf<"coded">, tests: Tests): Outcome {
  const locked = new Set(pathsOf(tests.files));
  return { ...outcome, files: outcome.files.filter((file) => !locked.has(file.path)) };
}

/** All that the Coder's reply is written from, and applied to. */
export interface CodeTask {
  head: Head;
  step: StepOf<"code">;
  files: TextFiles;
  locks: Pick<Locks, "paths" | "refusal">;
  /** The program's own files that it may change. */
  open: string[];
  conventions: string | undefined;
  /** The recipe's own instructions. */
  extra: string | undefined;
  /** Without it, the Coder has no tools. */
  ground?: Ground;
  pictures?: Picture[];
  remark?: string;
  signal?: AbortSignal;
}

export function writeCode(voice: Voice, { head, step, files, locks, open, ...task }: CodeTask): Promise<Written> {
  const [all, locked] = [Texts.of(files), locks.paths];
  const view = {
    files: all.only((path) => !locked.has(path)),
    tests: all.only((path) => locked.has(path)),
    extra: task.extra,
  };
  return writeFiles(voice, {
    persona: "coder",
    brief: (form, canRun) => ({
      ...withConventions(coderBrief(head, step, { ...view, canRun }, form), task.conventions),
      pictures: task.pictures,
    }),
    files,
    options: open.length > 1 ? {} : { defaultPath: open[0] ?? entryOf(head, []) },
    needsFiles: open.length === 0 && !step.replies,
    refusal: (path) => locks.refusal("coder", path),
    ground: task.ground,
    remark: task.remark,
    signal: task.signal,
  });
}

async function change(
  context: StepContext,
  step: StepOf<"code">,
  tests: Promise<Tests>,
  write: (task: CodeTask) => Promise<Written>,
): Promise<Outcome> {
  const { head } = context;
  const base = await startingPoint(context, step);
  const [baseline, locks, recipe] = await Promise.all([
    baselineOf(context),
    locksOf(context),
    context.recipe(head.recipe),
  ]);
  const ground = await programGround(context, base, { isCoders: true });
  const { files } = ground;
  const settled = async () => programGround(context, base, { tests: await tests, isCoders: true });
  const { changes, forbidden, ...written } = await write({
    head: withoutHeld(head),
    ground: { ...ground, settled },
    // Feedback is often about what the manager saw. No held test is ever photographed.
    pictures: await picturesFor(context, !!step.replies),
    step,
    files,
    locks,
    open: pathsOf(base.length > 3 ? base : base.filter(({ path }) => !locks.refusal("coder", path))),
    conventions: conventionsIn(baseline),
    extra: recipe.prompts.coder,
  });
  if (forbidden.length > 0) {
    context.notice(`The Coder's change was refused in part. ${explainForbidden(forbidden)}`);
  }
  const { names, rest: prose } = readInterface(written.prose);
  const disputes = readDisputes(prose);
  const isAskedFor = step.replies !== undefined || head.unseen.feedback.length > 0 || !!context.agency?.heard.length;
  if (!changes) return { kind: "answered", text: prose, disputes };
  if (changes.size === 0 && base === head.version?.files) {
    return {
      kind: "answered",
      text: `${prose}\n\n_The files came back as they were, so there is no new version._`.trim(),
      disputes,
    };
  }
  const all = await saveVersion(context, base, changes);
  const added = roundOf(head) ? all.filter(({ path }) => changes.has(path) && isTestFile(path)) : [];
  return {
    kind: "coded",
    prose,
    disputes,
    files: added.length > 0 ? all.filter((file) => !added.includes(file)) : all,
    named: isAskedFor && head.plan ? await nameFeature(head.plan.text, names, files, changes) : undefined,
    // Nobody has called on the Tester, so it begins only where it would for a plan.
    isTesterAway: isAskedFor && !hasTesterTests(head) && !(await writesUnasked(context)),
    ...(await outfitOf(context, all, await tests)),
    added: added.map((file) => ({ ...file, owner: "tester" })),
    stat: await diffStat(context, head.version?.files ?? [], all),
  };
}

/** How the new version is run, and which of the manager's pictures it needs. */
async function outfitOf(
  context: StepContext,
  files: FileRef[],
  tests: Tests,
): Promise<Pick<OutcomeOf<"coded">, "directions" | "uses">> {
  const { head, contents } = context;
  const unused = pathsOf(head.pictures).filter((path) => !head.inputs.some((input) => input.path === path));
  const texts = unused.length > 0 ? await readTexts(context, overlay(files, tests.files)) : undefined;
  const isNamed = (name: string) =>
    head.plan?.example?.includes(name) ||
    [...filesWith(texts ?? new Map(), [extname(name).slice(1)])].some(
      ([path, text]) => !path.endsWith(".md") && text.includes(name),
    );
  const directions = head.existingWork
    ? undefined
    : directionsFor(entryOf(head, files), await contents.tree(overlay(head.inputs, files)));
  return { directions, uses: unused.filter(isNamed) };
}

/** A fresh approach starts from what stood when the plan was approved, with the failed attempts out of sight. */
async function startingPoint({ head, contents }: StepContext, step: StepOf<"code">): Promise<FileRef[]> {
  if (!step.afresh) return head.version?.files ?? [];
  return head.approvedOn === undefined ? [] : ((await contents.version(head.history, head.approvedOn))?.files ?? []);
}
