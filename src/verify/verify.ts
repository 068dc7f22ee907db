import type { Files } from "../files/files.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { lines } from "../text/markdown.ts";
import { BROWSER } from "./browser/browser.ts";
import { clip } from "./condense.ts";
import { findEntry } from "./conventions.ts";
import type { Facilities } from "./language.ts";
import { HANDS, LANGUAGES, languageOf } from "./languages.ts";
import { relock } from "./packages/install.ts";
import { runTrials } from "./proof/trials.ts";
import { crashAtStart, photograph, runProgram } from "./running.ts";
import { type Stage, shellJob } from "./script.ts";
import { sent, shellOn } from "./shell.ts";
import { showsOf } from "./shows.ts";
import { bareStage, missingFrom, setStage } from "./stage.ts";
import { runTests } from "./testing.ts";
import type {
  NotRun,
  Program,
  ProgramRun,
  Proof,
  ProofJob,
  RunJob,
  Shell,
  ShellJob,
  TestJob,
  TestRun,
  Verifier,
} from "./verifier.ts";

export interface VerifierOptions {
  /** Called once, when the sandbox is first needed. */
  open: () => Promise<{ sandbox: Sandbox } | { advice: string }>;
  cacheDir: string;
}

const TUNNEL = 'exec node "$RUNNER/browser/harness/tunnel.mjs"';
const LONGEST_PREVIEW_SECONDS = 8 * 3_600;
const PROBLEM_CHARS = 2000;

function noRunner(entry: string): string {
  const languages = LANGUAGES.map(({ name }) => name).join(", ");
  return `There is no runner for ${entry || "these files"}. There is one for: ${languages}. For others, name a test command.`;
}

/** An existing app may need a database or keys that are not here, so only faults that it did not have count. */
async function sightOf(stage: Stage, job: TestJob, tools: Facilities, signal: AbortSignal) {
  const look = (on: Stage) =>
    on.shows && on.language && on.files.has(on.entry) ? photograph(on, on.language, tools.sandbox, signal) : undefined;
  const sight = await look(stage);
  if (!sight?.problem || stage.shows !== "app" || !job.baseline.has(stage.entry)) return sight;
  const before = await setStage({ ...job, files: job.baseline, locked: new Set(), entry: stage.entry }, tools, signal);
  const wasSound = before.kind === "ready" && !(await look(before.stage))?.problem;
  return wasSound ? sight : { ...sight, problem: undefined };
}

async function test(job: TestJob, tools: Facilities, signal: AbortSignal): Promise<TestRun | NotRun> {
  const entry = findEntry(job.files.paths, job.entry) ?? "";
  const staging = await setStage({ ...job, entry }, tools, signal);
  if (staging.kind === "failed") {
    const { problem, remedy } = staging;
    return { kind: "tested", cases: [], problem, remedy, log: problem, pictures: [], rewritten: [], ms: 0 };
  }
  if (staging.kind !== "ready") return staging;
  const { stage } = staging;
  if (stage.languages.length === 0 && !job.command) return { kind: "unavailable", advice: noRunner(entry) };

  const isNew = job.photograph && !stage.shows && stage.files.has(entry) && !job.baseline.has(entry);
  const [{ problems, log, builds, ...results }, crash] = await Promise.all([
    runTests(stage, job, tools.sandbox, signal),
    isNew ? crashAtStart(stage, job.example, tools.sandbox, signal) : undefined,
  ]);
  // A page that has its own tooling is not what lies in its folder.
  const isBuiltPage = stage.shows === "page" && stage.suites.size > 0 && stage.builds.length > 0;
  const sight = job.photograph && !isBuiltPage && builds ? await sightOf(stage, job, tools, signal) : undefined;
  const seen = sight?.problem?.trimEnd();
  const others = [...stage.faults, ...problems, builds ? crash : undefined].flatMap((text) => text?.trimEnd() ?? []);
  // A page's console errors are seen by its tests and by the photograph alike.
  const problem = lines(...new Set(others.filter((text) => !seen?.includes(text))), seen);
  return {
    kind: "tested",
    ...results,
    ...((problem || !builds) && { problem: clip(problem || "The program does not build.", PROBLEM_CHARS) }),
    log: sight?.log ? `${log}\nWhen started by itself:\n${sight.log}` : log,
    pictures: results.pictures.length > 0 ? results.pictures : (sight?.pictures ?? []),
    alone: sight?.alone,
    untriedButtons: sight?.untriedButtons,
  };
}

async function proveTests(job: ProofJob, tools: Facilities, signal: AbortSignal): Promise<Proof | NotRun> {
  const staging = await setStage({ ...job, entry: findEntry(job.files.paths, job.entry) ?? "" }, tools, signal);
  if (staging.kind === "failed") return { kind: "unavailable", advice: staging.problem };
  return staging.kind === "ready" ? runTrials(staging.stage, job, tools.sandbox, signal) : staging;
}

function notStarted(problem: string): ProgramRun {
  return { kind: "ran", exitCode: 1, stdout: "", stderr: "", problem, written: new Map(), skipped: [], pictures: [] };
}

async function run(job: RunJob, tools: Facilities, signal: AbortSignal): Promise<ProgramRun | NotRun> {
  const entry = findEntry(job.files.paths, job.entry) ?? "";
  const language = languageOf(entry);
  const start = job.shell ?? language;
  if (!start) return { kind: "unavailable", advice: noRunner(entry) };
  const shows = job.play && showsOf(entry, job.files);
  if (job.play && (!shows || shows === "chart"))
    return { kind: "unavailable", advice: "It has no page and no window." };
  const lacking = job.play && (await missingFrom(tools.sandbox, [shows === "window" ? HANDS : BROWSER], signal));
  if (lacking) return { kind: "unavailable", advice: lacking };
  if (!job.shell && !job.files.has(entry))
    return notStarted(`The program should start at ${entry}, and there is no such file.`);
  const staging = await setStage({ ...job, locked: new Set(), entry, command: job.shell }, tools, signal);
  if (staging.kind === "failed") return notStarted(staging.problem);
  return staging.kind === "ready" ? runProgram(staging.stage, start, job, tools.sandbox, signal) : staging;
}

/** Where the packages cannot be had, the folder opens without them, since that is what needs mending. */
async function openShell(job: ShellJob, tools: Facilities, signal: AbortSignal): Promise<Shell | NotRun> {
  const entry = findEntry(job.files.paths, job.entry) ?? "";
  if (job.isBare) return shellOn(bareStage({ ...job, entry }), job, tools.sandbox, undefined);
  const staging = await setStage({ ...job, entry }, tools, signal);
  if (staging.kind === "needsApproval") return staging;
  if (staging.kind === "ready") return shellOn(staging.stage, job, tools.sandbox, undefined);
  const fault = `The project's packages are not here. ${staging.kind === "failed" ? staging.problem : staging.advice}`;
  return shellOn(bareStage({ ...job, entry }), job, tools.sandbox, fault);
}

async function serve(program: Program, tools: Facilities, signal: AbortSignal): ReturnType<Verifier["serve"]> {
  const entry = findEntry(program.files.paths, program.entry) ?? "";
  const staging = await setStage({ ...program, locked: new Set(), entry }, tools, signal);
  if (staging.kind === "failed") return { kind: "unavailable", advice: staging.problem };
  if (staging.kind !== "ready") return staging;
  const { stage } = staging;
  if (stage.shows !== "app" && stage.shows !== "page") return { kind: "unavailable", advice: "It serves no page." };
  const { base: _, ...job } = shellJob(stage, [TUNNEL]);
  const env = { APP_START: 'python3 -m http.server --bind 127.0.0.1 "$PORT"', ...job.env };
  return {
    kind: "served",
    ...(await tools.sandbox.live({ ...job, ...sent(stage.files), env, seconds: LONGEST_PREVIEW_SECONDS }, signal)),
  };
}

function followManifests(program: Program, tools: Facilities, signal: AbortSignal): Promise<Files> {
  const { files, baseline } = program;
  const changed = files.changedSince(baseline);
  const languages = LANGUAGES.filter(({ manifest }) => changed.some((path) => manifest?.test(path)));
  return relock({ files, baseline, refused: [], ...tools }, languages, signal);
}

export function createVerifier({ open, cacheDir }: VerifierOptions): Verifier {
  let opened: ReturnType<typeof open> | undefined;
  async function withTools<T>(
    work: (tools: Facilities) => Promise<T>,
  ): Promise<T | Extract<NotRun, { kind: "unavailable" }>> {
    opened ??= open();
    const found = await opened;
    return "advice" in found ? { kind: "unavailable", advice: found.advice } : work({ ...found, cacheDir });
  }
  return {
    async obstacle(entry) {
      const language = languageOf(entry);
      if (!language) return noRunner(entry);
      const never = new AbortController().signal;
      const found = await withTools(({ sandbox }) => missingFrom(sandbox, [language.toolchain], never));
      return typeof found === "object" ? found.advice : found;
    },
    test: (job, signal) => withTools((tools) => test(job, tools, signal)),
    prove: (job, signal) => withTools((tools) => proveTests(job, tools, signal)),
    run: (job, signal) => withTools((tools) => run(job, tools, signal)),
    open: (job, signal) => withTools((tools) => openShell(job, tools, signal)),
    serve: (program, signal) => withTools((tools) => serve(program, tools, signal)),
    async relock(program, signal) {
      const changed = await withTools((tools) => followManifests(program, tools, signal));
      return "kind" in changed ? new Map() : changed;
    },
  };
}
