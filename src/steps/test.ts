import { stripVTControlCharacters } from "node:util";
import { type NamedFile, textFiles, toBytes, toText } from "../files/files.ts";
import { excerptOf, unifiedDiff } from "../project/diff.ts";
import { roundOf } from "../project/head.ts";
import type { Outcome } from "../project/outcome.ts";
import type { Evidence, Trial, Version } from "../project/schema.ts";
import { isBaseline } from "../project/standing.ts";
import { isFileCase } from "../project/test-ids.ts";
import { baselineFiles, deliveredFiles, pathsOf, programFiles } from "../project/tree.ts";
import { provesPass, showsFaults, trialOf } from "../project/verdict.ts";
import { unsupportedFigures } from "../recipes/figures.ts";
import { lines, some } from "../text/markdown.ts";
import { isManifest, isTestFile } from "../verify/conventions.ts";
import { commandsOf, programOf } from "./baseline.ts";
import { unresolvedIn } from "./branch.ts";
import { diffBetween } from "./changes.ts";
import type { StepContext } from "./context.ts";
import { type Examined, examine } from "./examine.ts";
import { prove } from "./prove.ts";
import { faultOnData } from "./run-data.ts";

export async function test(context: StepContext): Promise<Outcome> {
  const { head, contents } = context;
  const { version } = head;
  if (!version) return { kind: "shown", text: "There is no version to test yet.", files: [] };
  const { deliverable } = await context.recipe(head.recipe);
  const examined = await examine(context, version, head.tests, !deliverable && !head.repository?.local);
  if ("packages" in examined) return { kind: "needsApproval", packages: examined.packages };

  const { log, pictures, alone, rewritten } = examined;
  const oneFile = alone ? [{ name: `${head.name}.html`, bytes: alone }] : [];
  const retried = examined.evidence.obstacle ? [] : await retryRivals(context);
  const steady = await withoutFlakes(context, version, examined.evidence, retried);
  const evidence = roundOf(head) ? await heldToAccount(context, version, steady) : steady;
  const canRun = deliverable && version.origin !== "original" && !evidence.obstacle && !evidence.problem;
  const { outputs, problem } = canRun
    ? await produce(context, version, deliverable)
    : { outputs: [...pictures, ...oneFile], problem: evidence.problem ?? (await faultOnData(context, version.files)) };
  const unresolved = await unresolvedIn(context);
  evidence.problem =
    unresolved.length > 0 ? lines(`Conflict markers remain in ${unresolved.join(", ")}.`, problem) : problem;
  evidence.runApart = overlookedIn(context, examined);
  evidence.outputs = await contents.saveAll(new Map(outputs.map(({ name, bytes }) => [name, bytes])), "coder");
  if (isBaseline(head)) evidence.remedy = remedyFor(context, examined);
  if (head.existingWork) evidence.diff = await saveDiff(context);
  const isWhole = !evidence.problem && !evidence.failed.some(isFileCase);
  return {
    kind: "tested",
    evidence,
    log:
      showsFaults(evidence) && log.trim()
        ? await contents.attach("test_log.txt", toBytes(stripVTControlCharacters(log)))
        : undefined,
    retried,
    run: evidence.obstacle ? undefined : { ms: isWhole ? examined.ms : undefined, rewritten },
  };
}

/** The owners' own runs would go without these, which the thread is told once. */
function overlookedIn({ head, notice }: StepContext, { runApart = [] }: Examined): string[] | undefined {
  const written = pathsOf(head.tests.files.filter(({ owner }) => owner === "tester"));
  const overlooked = runApart.filter((path) => written.includes(path));
  if (overlooked.length === 0) return undefined;
  if (String(overlooked) !== String(head.evidence?.runApart))
    notice(`Your own test run leaves out ${some(overlooked)}. It counts here, and you may want to add it there.`);
  return overlooked;
}

/** What a person can do where the baseline's trouble is none that a Coder could mend. */
function remedyFor(context: StepContext, { remedy, overtime }: Examined): string | undefined {
  const { head, runSeconds } = context;
  const isAskedFor = pathsOf(programFiles(head)).some((path) => isManifest(path) && head.request.includes(path));
  if (!overtime || overtime.hungIn) return isAskedFor ? undefined : remedy;
  const setting =
    commandsOf(context).seconds !== undefined
      ? "the repository's `seconds`"
      : `\`THREADSMITH_${runSeconds.byHand === undefined ? "MAX_" : ""}RUN_SECONDS\``;
  // A runner that reports only at its end hides where it hangs, and a hang may be the very bug.
  return overtime.silent
    ? undefined
    : `The tests need more time. The operator can raise ${setting}.\n_\`!test COMMAND\` can name quicker ones._`;
}

async function saveDiff(context: StepContext): Promise<Evidence["diff"]> {
  const { head, contents } = context;
  const files = await diffBetween(context, baselineFiles(head), deliveredFiles(head));
  // Only its start is posted.
  const diff = unifiedDiff(files.toSorted((a, b) => Number(isTestFile(a.path)) - Number(isTestFile(b.path))));
  return diff ? { hash: (await contents.save("", toBytes(diff), "coder")).hash, excerpt: excerptOf(diff) } : undefined;
}

/** Tests that passed in the version before and now fail are run again, so that a flake undoes no work. */
async function withoutFlakes(
  context: StepContext,
  version: Version,
  first: Evidence,
  retried: Trial[],
): Promise<Evidence> {
  const { head } = context;
  const before = head.trials.findLast((trial) => trial.version !== version.number);
  const passedBefore = new Set(
    [before, retried.find((trial) => trial.version === before?.version)].flatMap((trial) => trial?.passed ?? []),
  );
  if (first.problem || !first.failed.some(({ id }) => passedBefore.has(id))) return first;
  const again = await examine(context, version, head.tests, false);
  const passesNow = new Set("evidence" in again ? again.evidence.passed : []);
  const flaky = first.failed.map(({ id }) => id).filter((id) => passedBefore.has(id) && passesNow.has(id));
  if (flaky.length === 0) return first;
  return {
    ...first,
    flaky,
    passed: [...first.passed, ...flaky],
    failed: first.failed.filter(({ id }) => !flaky.includes(id)),
  };
}

/** No review follows a round of `evolve`, so the control run comes here. Its planted faults are left for a review. */
async function heldToAccount(context: StepContext, version: Version, first: Evidence): Promise<Evidence> {
  const evidence = await withoutAddedTests(context, version, first);
  return provesPass(evidence) ? { ...(await prove(context, evidence, 0)), proof: undefined } : evidence;
}

/** A test that `evolve` added could patch the program, and so hide a break. The others must pass by themselves too. */
async function withoutAddedTests(context: StepContext, version: Version, evidence: Evidence): Promise<Evidence> {
  const { head } = context;
  const round = roundOf(head);
  const added = new Set(round && [round, ...head.rounds].flatMap((each) => each.added));
  const files = head.tests.files.filter(({ path }) => !added.has(path));
  if (files.length === head.tests.files.length || showsFaults(evidence)) return evidence;
  const alone = await examine(context, version, { ...head.tests, files }, false);
  if (!("evidence" in alone)) return evidence;
  const { failed, problem } = alone.evidence;
  return {
    ...evidence,
    failed,
    problem,
    passed: evidence.passed.filter((id) => !failed.some((test) => test.id === id)),
  };
}

/** Has the program write its recipe's report, every figure of which must come from that run. */
async function produce(
  context: StepContext,
  version: Version,
  deliverable: string,
): Promise<{ outputs: NamedFile[]; problem?: string }> {
  const program = await programOf(context, version.files);
  const ran = await context.verifier.run({ ...program, args: [] }, context.signal);
  if (ran.kind !== "ran") return { outputs: [], problem: `The program could not be run to write ${deliverable}.` };
  const outputs = [...ran.written].map(([name, bytes]) => ({ name, bytes }));
  const report = toText(ran.written.get(deliverable) ?? new Uint8Array());
  if (ran.exitCode !== 0 || !report) {
    return {
      outputs,
      problem: lines(
        `Run with no arguments, the program did not write ${deliverable}.`,
        ran.problem,
        ran.stderr.slice(-800),
      ),
    };
  }
  const source = [...textFiles(await context.contents.read(version.files)).values()].join("\n");
  const invented = unsupportedFigures(report, ran.stdout, source, lines(context.head.request, context.head.brief));
  const problem = `No run produced these figures in ${deliverable}: ${invented.join(", ")}. Compute and print each one.`;
  return { outputs, problem: invented.length > 0 ? problem : undefined };
}

/** Versions are compared on the current tests, so those tried on older ones are run again. */
async function retryRivals(context: StepContext): Promise<Trial[]> {
  const { head, contents } = context;
  // `evolve` only adds tests, and compares with what passed before them.
  if (head.loop?.kind === "evolve") return [];
  const rivals = head.trials.filter((trial) => trial.version !== head.version?.number).slice(head.loop ? 0 : -1);
  const retried: Trial[] = [];
  for (const trial of rivals.filter(({ testsRevision }) => testsRevision !== head.tests.revision)) {
    const version = await contents.version(head.history, trial.version);
    const examined = version && (await examine(context, version, head.tests, false));
    if (version && examined && "evidence" in examined) retried.push(trialOf(version, examined.evidence));
  }
  return retried;
}
