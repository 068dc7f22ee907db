import type { FileTree } from "../files/file-tree.ts";
import type { NamedFile } from "../files/files.ts";
import { USUAL_RUN_SECONDS } from "../files/limits.ts";
import { stemOf } from "../files/paths.ts";
import { filesAside, isAside } from "../project/aside.ts";
import type { Head } from "../project/head.ts";
import type { Evidence, FileRef, Tests, Version } from "../project/schema.ts";
import { fileOf, isNamedIn, isSpelledOut, vanished } from "../project/test-ids.ts";
import { holdsTests } from "../verify/conventions.ts";
import type { NotRun, TestCase, TestJob, TestRun } from "../verify/verifier.ts";
import { exampleOf } from "./arguments.ts";
import { commandsOf, locksOf, programOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";

export interface Examined
  extends Pick<TestRun, "log" | "remedy" | "overtime" | "rewritten" | "runApart" | "ms" | "alone"> {
  evidence: Evidence;
  pictures: NamedFile[];
}

/** Room for a busy machine, and for the tests that the Tester adds. */
const SLOWDOWN = 3;
const SPARE_SECONDS = 30;
/** Under a long limit, a hang is known by its silence. */
const QUIET_SECONDS = 120;
const MOST_HANGS = 3;
const NOTHING = { cases: [], log: "", pictures: [], rewritten: [], ms: 0 };

/** A limit that was set by hand holds. Else existing work gets what its own tests need, up to the operator's cap. */
function timeLimits(
  context: StepContext,
  { found }: Tests,
): Pick<TestJob, "seconds" | "quietSeconds" | "isLimitFixed"> {
  const { head, runSeconds } = context;
  const byHand = commandsOf(context).seconds ?? runSeconds.byHand;
  if (byHand !== undefined || !head.existingWork) return { seconds: byHand, isLimitFixed: byHand !== undefined };
  const needed = found?.ms === undefined ? Infinity : Math.ceil((found.ms / 1000) * SLOWDOWN) + SPARE_SECONDS;
  const seconds = Math.min(runSeconds.most, Math.max(USUAL_RUN_SECONDS, needed));
  return { seconds, quietSeconds: found?.ms === undefined ? QUIET_SECONDS : undefined };
}

/** Tests that the owners' settings cannot have meant to leave out. A file from a chat lands at the root. */
function requiredOf({ request }: Head, { files, found }: Tests): string[] {
  return files
    .filter(
      ({ path, owner }) =>
        owner === "tester" ||
        !path.includes("/") ||
        found?.failing.includes(path) ||
        (request.includes(stemOf(path)) && isNamedIn(request, path)),
    )
    .map(({ path }) => path)
    .filter(holdsTests);
}

/** A file that hangs fails as a whole, and the others are run without it. */
async function runPastHangs(context: StepContext, job: TestJob, hangs = 0): Promise<TestRun | NotRun> {
  const run = await context.verifier.test(job, context.signal);
  const file = run.kind === "tested" ? run.overtime?.hungIn : undefined;
  if (run.kind !== "tested" || !file || !context.head.existingWork || hangs === MOST_HANGS) return run;
  const files = job.files.without([file]);
  if (!holdsTests(file) || !files.paths.some(holdsTests)) return run;
  const rest = await runPastHangs(context, { ...job, files }, hangs + 1);
  if (rest.kind !== "tested") return rest;
  const hung: TestCase = {
    id: file,
    file,
    status: "failed",
    failure: { error: `It hangs. ${run.problem}`, trace: [] },
  };
  return { ...rest, cases: [hung, ...rest.cases], log: `${run.log}\nWithout ${file}:\n${rest.log}` };
}

/** What is wrong with a run that its own report cannot know. */
function doubtsAbout(
  { cases, problem, rewritten }: Pick<TestRun, "cases" | "problem" | "rewritten">,
  undone: string[],
  tests: Tests,
): string[] {
  const errors = [problem, ...cases.map(({ id, file, failure }) => id === file && failure?.error)].join();
  // The program may have needed a module that only has a test's name.
  const missed = undone.filter((path) => errors.includes(stemOf(path)));
  const tampered = rewritten.filter((path) => !tests.found?.rewritten.includes(path));
  return [
    ...(missed.length > 0 ? [`Left out, as tests or runner settings that are not locked: ${missed.join(", ")}.`] : []),
    ...(tampered.length > 0 ? [`The program changed ${tampered.join(", ")} while it was being tested.`] : []),
  ];
}

/** A test of the baseline's that has left the report has failed: the program may feed its parameters, or hold it. */
function goneFrom(cases: TestCase[], { plan, phase }: Head, tests: Tests, baseline: FileTree): TestCase[] {
  const { passed = [], failed = [], command } = tests.found ?? {};
  if (command !== tests.command) return [];
  const ids = cases.map(({ id }) => id);
  const rewritten = tests.files.filter(({ owner }) => owner === "tester").map(({ path }) => path);
  const meant = phase === "planning" ? [] : (plan?.testsToChange ?? []);
  const isExcused = new Set([...ids, ...tests.setAside, ...rewritten, ...meant]);
  const failure = { error: "This test ran to begin with, and is no longer run.", trace: [] };
  const spelledOut = failed.filter((id) => isSpelledOut(id, baseline.text(fileOf(id)) ?? ""));
  return vanished([...passed, ...spelledOut], ids)
    .filter((id) => !isExcused.has(fileOf(id)))
    .map((id) => ({ id, file: fileOf(id), status: "failed", failure }));
}

/** The job of running some files against the locked tests, and what was undone in them first. */
export async function testJobOf(context: StepContext, files: FileRef[], tests: Tests, photograph: boolean) {
  const { head } = context;
  const [program, locks] = await Promise.all([programOf(context, files, tests), locksOf(context, tests)]);
  const { files: enforced, undone } = locks.enforce(program.files, program.entry ?? "");
  const job: TestJob = {
    ...program,
    ...timeLimits(context, tests),
    files: enforced.without(filesAside(tests)),
    locked: locks.paths,
    command: commandsOf(context, tests).command,
    required: requiredOf(head, tests),
    unlocked: head.phase === "planning" ? [] : head.plan?.testsToChange,
    nodeModules: head.repository?.local?.nodeModules,
    photograph,
    example: photograph ? exampleOf(head, program) : undefined,
  };
  return { job, undone };
}

/** Runs some files against the locked tests. */
export async function examine(
  context: StepContext,
  { number, files }: Pick<Version, "number" | "files">,
  tests: Tests,
  photograph: boolean,
): Promise<Examined | { packages: string[] }> {
  const { head } = context;
  const { job, undone } = await testJobOf(context, files, tests, photograph);
  const result = await runPastHangs(context, job);
  if (result.kind === "needsApproval") return { packages: result.packages };

  const { cases: reported, problem, ...run }: Omit<TestRun, "kind"> = result.kind === "tested" ? result : NOTHING;
  const isManagers = files.every(({ owner }) => owner === "manager");
  const isComparable = result.kind === "tested" && !problem && !isManagers;
  const cases = [...reported, ...(isComparable ? goneFrom(reported, head, tests, job.baseline) : [])];
  const doubts = doubtsAbout({ cases, problem, rewritten: isManagers ? [] : run.rewritten }, undone, tests);
  const isSetAside = isAside(tests);
  const counted = (status: TestCase["status"]) => cases.filter((test) => test.status === status && !isSetAside(test));
  const evidence = {
    version: number,
    testsRevision: tests.revision,
    obstacle: result.kind === "unavailable" ? result.advice : undefined,
    passed: counted("passed").map(({ id }) => id),
    failed: counted("failed").map(({ id, file, failure }) => ({ id, file, failure })),
    skipped: counted("skipped").map(({ id }) => id),
    setAside: [...filesAside(tests), ...cases.filter(isSetAside).map(({ id }) => id)],
    problem: [problem, ...doubts].filter(Boolean).join("\n") || undefined,
    untriedButtons: run.untriedButtons,
    outputs: [],
  };
  return { ...run, evidence };
}
