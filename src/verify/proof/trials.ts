import { toText } from "../../files/files.ts";
import { USUAL_RUN_SECONDS } from "../../files/limits.ts";
import { dirname, shellWord, stemOf } from "../../files/paths.ts";
import type { Sandbox, SandboxResult } from "../../sandbox/sandbox.ts";
import type { Stage } from "../script.ts";
import { type Pass, readPass, secondsFor, testingJob, testScript, trustedCommand } from "../testing.ts";
import type { Proof, ProofJob, TestCase } from "../verifier.ts";
import { controlFor } from "./control.ts";
import { changedSources, chooseFaults } from "./faults.ts";

/** With the sandbox's own start and end, these keep a proof within ten seconds, or within the length of the suite. */
const LEAST_SECONDS = 8.5;
/** There the control run alone takes longer than that. */
const LEAST_BROWSED_SECONDS = 60;
const SHARE_OF_SUITE = 0.9;
const MOST_FILES = 6;

/** The files whose tests show the change, and those that are named like a changed source or, in Go, lie beside one. */
function testsThatMatter(stage: Stage, { passed, telling }: ProofJob): string[] {
  const ran = new Set(passed.map((id) => id.split("::")[0]));
  const all = stage.tests.filter((path) => ran.has(path));
  const sources = changedSources(stage);
  const words = (path: string) => stemOf(path).split(/[._-]/).filter(Boolean);
  const isNamesake = (path: string) =>
    sources.some((source) => words(source).every((word) => words(path).includes(word)));
  const isBeside = (path: string) => sources.some((source) => dirname(source) === dirname(path));
  const own = all.filter((path) => telling.includes(path));
  const near = [all.filter(isNamesake), own.length > 0 ? [] : all.filter(isBeside), own.length > 0 ? [] : all];
  const others =
    all.length <= MOST_FILES && stage.baseline.paths.length <= 4 * MOST_FILES
      ? all
      : near.find(({ length }) => length > 0);
  return [...new Set([...own, ...(others ?? []).slice(0, MOST_FILES)])];
}

/** One trial's folder as if it had been a job of its own. Undefined unless it was finished. */
function trialIn(whole: SandboxResult, name: string): SandboxResult | "hung" | undefined {
  const within = [...whole.out].filter(([path]) => dirname(path) === name);
  const out = new Map(within.map(([path, bytes]) => [path.slice(name.length + 1), bytes]));
  const [status, stdout = ""] = ["status", "printed"].map(
    (file) => out.has(file) && toText(out.get(file) as Uint8Array),
  );
  if (!status || status === "hung") return status ? "hung" : undefined;
  return {
    ...whole,
    out,
    stdout: stdout || "",
    stderr: "",
    exitCode: Number(status),
    exceeded: undefined,
    written: new Map(),
  };
}

/** The control run and the planted faults, for a program whose tests have passed. */
export async function runTrials(stage: Stage, job: ProofJob, sandbox: Sandbox, signal: AbortSignal): Promise<Proof> {
  const tests = testsThatMatter(stage, job);
  const command = trustedCommand(stage, job.command);
  // A command that was set by hand cannot be narrowed, nor can a suite whose report names no test files.
  const pass: Pass =
    tests.length > 0 && !command ? { suites: new Map(), tests } : { command, suites: stage.suites, tests: stage.tests };
  const control = await controlFor(stage, tests, new Set(job.passedBefore));
  const faults = await chooseFaults(stage, tests, job.faults);
  if (control.files.length + faults.length === 0)
    return { kind: "proved", discredited: [], isControlled: false, caught: 0, survivors: [], untried: 0, ms: 0 };

  const trials = {
    seconds: Math.max(stage.isBrowsed ? LEAST_BROWSED_SECONDS : LEAST_SECONDS, (SHARE_OF_SUITE * job.suiteMs) / 1000),
    control: Object.fromEntries(control.files),
    faults: faults.map(({ path, source }) => ({ [path]: source })),
  };
  const rebuilds = stage.builds.map((build) => `sh -c ${shellWord(build)} || exit`);
  const lines = ['sh "$RUNNER/harness/tool.sh" harness/trials.py "$BEGAN"'];
  const run = testingJob(stage, [...rebuilds, testScript(stage, pass)].join("\n"), lines, { trials });
  const whole = await sandbox.run(
    { ...run, seconds: (secondsFor(stage, job) ?? USUAL_RUN_SECONDS) + trials.seconds },
    signal,
  );
  const read = (name: string) => {
    const trial = trialIn(whole, name);
    return typeof trial === "object" ? readPass(stage, pass, job, trial) : trial;
  };

  const hadPassed = new Set(job.passed);
  const [rigged, clean] = [read("control"), read("clean")];
  const discredited = typeof rigged === "object" ? control.judge(rigged.cases, rigged.problems.length === 0) : [];
  const idsOf = (cases: TestCase[], wanted: TestCase["status"]) =>
    cases.filter(({ status }) => status === wanted).map(({ id }) => id);
  const passing = new Set(
    typeof clean === "object" ? idsOf(clean.cases, "passed").filter((id) => hadPassed.has(id)) : [],
  );
  // A fault that does not compile is neither caught nor missed.
  const fates = faults.map((_, index) => {
    const trial = passing.size > 0 ? read(String(index)) : undefined;
    if (typeof trial !== "object") return trial ? "caught" : "untried";
    if (idsOf(trial.cases, "failed").some((id) => passing.has(id))) return "caught";
    return idsOf(trial.cases, "passed").filter((id) => passing.has(id)).length === passing.size ? "missed" : undefined;
  });
  return {
    kind: "proved",
    discredited: discredited.filter(({ id }) => hadPassed.has(id)),
    isControlled: typeof rigged === "object" && idsOf(rigged.cases, "failed").some((id) => hadPassed.has(id)),
    caught: fates.filter((fate) => fate === "caught").length,
    survivors: faults.filter((_, index) => fates[index] === "missed").map(({ source: _, ...fault }) => fault),
    untried: fates.filter((fate) => fate === "untried").length,
    ms: whole.ms,
  };
}
