import { shellWord } from "../files/paths.ts";
import type { Sandbox, SandboxJob, SandboxResult } from "../sandbox/sandbox.ts";
import { portraitsIn } from "./browser/visit.ts";
import { clip } from "./condense.ts";
import { isTestFile } from "./conventions.ts";
import type { Language } from "./language.ts";
import { languageOf } from "./languages.ts";
import { firstLines, lastLines } from "./output.ts";
import { finished } from "./reports/events.ts";
import { readReports } from "./reports/read.ts";
import { NEVER_RAN, type Report, settle } from "./reports/settle.ts";
import { failureOf, type Stage, shellJob } from "./script.ts";
import type { TestCase, TestJob, TestRun } from "./verifier.ts";

export interface SuiteResult
  extends Omit<Report, "cutShortIn">,
    Pick<TestRun, "log" | "overtime" | "rewritten" | "runApart" | "ms" | "pictures"> {
  /** False when the build or the check failed, and nothing ran. */
  builds: boolean;
}

/** One run in the sandbox: of a command, or of each language's runner on these files. */
export interface Pass {
  command?: string;
  suites: Stage["suites"];
  tests: string[];
}

const PACKAGE_SCRIPT = /^\s*(npm|yarn|pnpm) +(run +|run-script +)?(test|t)\s*$/;
const NOTHING_RAN =
  /\bno tests? (ran|run|found|to run|files?|were found|specified)|\b(ran|running|collected|executed) 0 (tests|items|of)|^\W{0,20}(tests:? 0( total)?|0 (tests|passing|examples|runs))\b/im;
const BROWSED_SECONDS = 240;
const NOT_FOUND = 127;
/** A test that has been silent for this share of the run hangs. With less, the suite is only slow. */
const HANGING_SHARE = 0.5;

/** A page's language runs the tests that are written in JavaScript. */
function testsFor(language: Language, tests: string[]): string[] {
  return tests.filter((path) => languageOf(path)?.tests === language.tests);
}

/** `npm test` is whatever package.json says, so it is followed only where the manager brought that. */
export function trustedCommand(stage: Stage, command: string | undefined): string | undefined {
  if (!command?.trim()) return undefined;
  const isCoders = PACKAGE_SCRIPT.test(command) && !stage.baseline.has("package.json");
  return isCoders && stage.tests.length > 0 ? undefined : command;
}

export function testScript(stage: Stage, { command, suites, tests }: Pass): string {
  const runners = stage.languages.flatMap((language) => {
    const suite = suites.get(language);
    if (suite) return [`sh -c ${shellWord(suite)} || status=$?`];
    const paths = testsFor(language, tests).map((path) => shellWord(`./${path}`));
    return paths.length > 0 ? [`set -- ${paths.join(" ")}`, `${language.scripts.test} || status=$?`] : [];
  });
  const snapshot = stage.isBrowsed ? ['sh "$RUNNER/browser/harness/copy.sh" "$PWD" "$SCRATCH/clean"'] : [];
  return [...snapshot, ...(command ? [`sh -c ${shellWord(command)}`] : ["status=0", ...runners, "exit $status"])].join(
    "\n",
  );
}

/** Runs `lines`, with `script` in `$SCRATCH/tests.sh` and `more` in `$LAYOUT`. */
export function testingJob(stage: Stage, script: string, lines: string[], more: object = {}): SandboxJob {
  // The baseline may hold broken code on purpose, as samples or for another version of the language.
  const sources = [...new Set([stage.entry, ...stage.files.changedSince(stage.baseline)])].filter(
    (path) => stage.files.has(path) && !isTestFile(path),
  );
  const layout = JSON.stringify({ locked: [...stage.locked], tests: stage.tests, sources, ...more });
  // A long list of tests would not fit in an argument.
  const files = stage.files.with([
    [".threadsmith-layout.json", layout],
    [".threadsmith-tests.sh", script],
  ]);
  return { ...shellJob({ ...stage, files }, lines), changesOnly: true };
}

/** For a command that gave no report: one test, named after it. */
function byExitCode(command: string, result: SandboxResult, log: string) {
  if (NOTHING_RAN.test(log) || result.exceeded) return [];
  const error = `It ended with status ${result.exitCode}.\n${lastLines(log).split("\n").slice(-3).join("\n")}`;
  return [finished({ id: clip(command, 200) }, result.exitCode === 0 ? "passed" : "failed", error)];
}

/** What rules out a pass although no test failed and the runner reported no trouble. */
function doubts(cases: TestCase[], exitCode: number, log: string): string[] {
  if (cases.length === 0) return [`No test ran.\n${lastLines(log)}`];
  if (cases.every(({ status }) => status === "skipped")) return ["Every test was skipped."];
  if (cases.every(({ failure }) => failure?.error === NEVER_RAN)) return [`No test ran.\n${lastLines(log)}`];
  if (exitCode === 0 || cases.some(({ status }) => status === "failed")) return [];
  return [`No test failed, but the run ended with status ${exitCode}.\n${lastLines(log)}`];
}

function unbuilt(stage: Stage, result: SandboxResult): SuiteResult | undefined {
  const [build, check] = [failureOf("build", result), failureOf("check", result)];
  const log = build ?? check;
  if (log === undefined) return undefined;
  const named = stage.builds.filter((command) => !command.includes("$RUNNER")).join("; ");
  const cause =
    check === undefined ? `The build failed${named ? `: ${named}` : "."}\n${lastLines(log)}` : firstLines(log);
  return {
    cases: [],
    problems: [result.exceeded?.reason, cause].filter((text) => text !== undefined),
    remedy:
      result.exitCode === NOT_FOUND
        ? "Install that program where the sandbox runs, or name another set-up command."
        : undefined,
    overtime: result.exceeded?.limit === "time" ? { silent: false } : undefined,
    log,
    builds: false,
    rewritten: [],
    pictures: [],
    ms: result.ms,
  };
}

/** Each test of an app starts it afresh, and a browser too. */
export function secondsFor({ isBrowsed }: Stage, { seconds, isLimitFixed }: TestJob): number | undefined {
  return isBrowsed && !isLimitFixed ? Math.max(seconds ?? 0, BROWSED_SECONDS) : seconds;
}

async function runPass(
  stage: Stage,
  pass: Pass,
  job: TestJob,
  sandbox: Sandbox,
  signal: AbortSignal,
): Promise<SuiteResult> {
  const [seconds, { quietSeconds }] = [secondsFor(stage, job), job];
  const check = [`check() { ${stage.language?.scripts.check ?? "true"}; }`, "must_pass check"];
  const run = testingJob(stage, testScript(stage, pass), ["start_report", ...check, '. "$SCRATCH/tests.sh"']);
  const env = { ...run.env, ...(job.photograph && { PORTRAY: "1" }) };
  return readPass(stage, pass, job, await sandbox.run({ ...run, env, seconds, quietSeconds }, signal));
}

export function readPass(stage: Stage, pass: Pass, job: TestJob, result: SandboxResult): SuiteResult {
  const stopped = unbuilt(stage, result);
  if (stopped) return stopped;

  const command = pass.command ?? ([...pass.suites.values()].join("; ") || undefined);
  const reported = readReports(result);
  const relayed = (reported ?? []).map((event) => (event.type === "output" ? event.text : "")).join("");
  const log = relayed + result.stdout + result.stderr;
  const events = reported ?? (command ? byExitCode(command, result, log) : []);
  const ending = { stopped: result.exceeded?.reason, lastOutput: lastLines(log) };
  const { cutShortIn, problems, ...report } = settle(events, job.files, ending);

  const isCoders = (file = "") => stage.files.has(file) && !stage.locked.has(file) && !stage.baseline.has(file);
  const cases = report.cases.filter(({ file }) => stage.locked.size === 0 || !isCoders(file));
  const written = [...result.written.keys()].filter((path) => stage.locked.has(path));
  const code = written.filter(languageOf);
  if (code.length > 0) problems.push(`The program changed ${code.join(", ")} while it was being tested.`);
  if (problems.length === 0 && (command || pass.tests.length > 0))
    problems.push(...doubts(cases, result.exitCode, log));
  const isMissing = result.exitCode === NOT_FOUND && !reported;
  const silent = result.quietMs > Math.min(result.ms * HANGING_SHARE, (job.quietSeconds ?? Infinity) * 1000);
  return {
    cases,
    problems,
    remedy: isMissing ? "Install that program where the sandbox runs, or name another test command." : report.remedy,
    overtime: result.exceeded?.limit === "time" ? { silent, hungIn: silent ? cutShortIn : undefined } : undefined,
    log,
    builds: true,
    pictures: portraitsIn(result.out),
    rewritten: written.filter((path) => !code.includes(path)),
    ms: result.ms,
  };
}

/** The locked files that plainly hold tests, and are missing from these results. */
function missedBy(cases: TestCase[], stage: Stage, tests: string[]): string[] {
  const seen = new Set(cases.map(({ id, file }) => file ?? id.split("::")[0]));
  const isSeen = (path: string) => path.split("/").some((_, at, parts) => seen.has(parts.slice(at).join("/")));
  const declaresTest = (path: string) => languageOf(path)?.declaresTest?.test(stage.files.text(path) ?? "");
  return tests.filter((path) => !isSeen(path) && declaresTest(path));
}

function fileCase(file: string, status: TestCase["status"]): TestCase {
  const failure = { error: "The tests in this file did not run.", trace: [] };
  return { id: file, file, status, ...(status === "failed" && { failure }) };
}

/** The build, the check and the suite. Every locked test file then has a result, if need be from a run of its own. */
export async function runTests(
  stage: Stage,
  job: TestJob,
  sandbox: Sandbox,
  signal: AbortSignal,
): Promise<SuiteResult> {
  const command = trustedCommand(stage, job.command);
  const first = await runPass(stage, { command, suites: stage.suites, tests: stage.tests }, job, sandbox, signal);
  if (first.problems.length > 0) return first;

  // A report that names no files may hold any of the baseline's tests. So may the owners' settings leave any out.
  const isAnonymous = first.cases.some(({ id, file }) => file === undefined && id !== clip(command ?? "", 200));
  const isRequired = (path: string) =>
    job.required?.includes(path) || (!isAnonymous && (command !== undefined || !stage.suites.has(languageFor(path))));
  const languageFor = (path: string) =>
    stage.languages.find(({ tests }) => tests === languageOf(path)?.tests) as Language;
  const missed = missedBy(first.cases, stage, stage.tests);
  const owed = missed.filter(isRequired);
  const passedOver = isAnonymous ? [] : missed.filter((path) => !owed.includes(path));
  const again = owed.filter((path) => command !== undefined || stage.suites.has(languageFor(path)));
  const second =
    again.length > 0 ? await runPass(stage, { suites: new Map(), tests: again }, job, sandbox, signal) : undefined;

  const known = new Set(first.cases.map(({ id }) => id));
  const more = second?.cases.filter(({ id }) => !known.has(id)) ?? [];
  return {
    ...first,
    ...(second && {
      problems: second.problems.filter(() => more.length > 0 || !second.builds || second.overtime),
      overtime: second.overtime,
      runApart: again,
      log: `${first.log}\nThe tests that this left out:\n${second.log}`,
      ms: Math.max(first.ms, second.ms),
    }),
    cases: [
      ...first.cases,
      ...more,
      ...missedBy(more, stage, owed).map((file) => fileCase(file, "failed")),
      ...passedOver.map((file) => fileCase(file, "skipped")),
    ],
  };
}
