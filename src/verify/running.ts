import type { Files, NamedFile } from "../files/files.ts";
import { basename, shellWord } from "../files/paths.ts";
import type { Sandbox, SandboxJob, SandboxResult } from "../sandbox/sandbox.ts";
import { isByProduct, isTestFile } from "./conventions.ts";
import type { Language } from "./language.ts";
import { languageOf } from "./languages.ts";
import { firstLines, lastLines } from "./output.ts";
import { failureOf, type Stage, shellJob } from "./script.ts";
import type { ProgramRun, RunJob } from "./verifier.ts";

const MOST_PICTURES = 4;
/** A server or a game never ends, so this is what its start costs. */
const START_SECONDS = 5;
const CRASHED = "The program crashed when it was started.";
const PICTURE = /\.(png|jpe?g)$/i;
const WAITED_FOR_INPUT = /^EOFError\b/m;
/** The errors of a program that was started without its arguments, input, key or network. */
const LACKS_INPUT =
  /argv\b.{0,300}\n([ ~^]{1,300}\n)?(IndexError|ValueError)|^(EOFError|[\w.]*(URLError|ConnectionError|gaierror))\b|environ\b.{0,300}\n(.{0,300}\n){1,3}KeyError/m;

function startJob(stage: Stage, language: Language, args: string[]): SandboxJob {
  const { start } = language.scripts;
  const watched = `python3 -B -E "$RUNNER/harness/display/watch.py" sh -c ${shellWord(start)} sh "$@"`;
  return shellJob(stage, [stage.shows === "window" ? watched : start], args);
}

function picturesIn(files: Files): NamedFile[] {
  return [...files].filter(([path]) => PICTURE.test(path)).map(([path, bytes]) => ({ name: basename(path), bytes }));
}

/** A usage message is no crash, nor is a missing file in a script that draws one. */
function crashOf({ shows }: Stage, { exitCode, stderr, exceeded, out }: SandboxResult): string | undefined {
  if (exceeded) return `${exceeded.reason}${out.size === 0 ? ` No ${shows} had appeared.` : ""}`;
  if (shows === "page") return exitCode === 0 ? undefined : firstLines(stderr);
  const raised = stderr.includes("Traceback (most recent call last)");
  const failed = (raised && exitCode !== 0) || exitCode > 128 || stderr.includes("Exception in Tkinter callback");
  const lacksData = shows === "chart" && /^FileNotFoundError\b|EmptyDataError\b/m.test(stderr);
  if (!failed || lacksData || LACKS_INPUT.test(stderr)) return undefined;
  return `${CRASHED}\n${lastLines(stderr)}`;
}

/** Starts a program that has nothing to show, with no arguments. One that waits, or that lacks its input, is sound. */
export async function crashAtStart(stage: Stage, sandbox: Sandbox, signal: AbortSignal): Promise<string | undefined> {
  const { language, files } = stage;
  if (!language?.crashes) return undefined;
  const { exitCode, stderr, exceeded } = await sandbox.run(
    { ...startJob(stage, language, []), seconds: START_SECONDS },
    signal,
  );
  const { any, certain, lacking, takesInput } = language.crashes;
  const sources = files.paths.filter((path) => languageOf(path) === language && !isTestFile(path));
  const mayLackInput = () => sources.some((path) => takesInput.test(files.text(path) ?? ""));
  const crashed =
    exitCode !== 0 &&
    !exceeded &&
    any.test(stderr) &&
    !lacking?.test(stderr) &&
    (certain.test(stderr) || !mayLackInput());
  return crashed ? `${CRASHED}\n${lastLines(stderr)}` : undefined;
}

/** Starts a program that has something to show, with no arguments. */
export async function photograph(stage: Stage, language: Language, sandbox: Sandbox, signal: AbortSignal) {
  const result = await sandbox.run(startJob(stage, language, []), signal);
  return {
    pictures: [...picturesIn(result.out), ...picturesIn(result.written)].slice(0, MOST_PICTURES),
    problem: crashOf(stage, result),
    log: result.stdout + result.stderr,
  };
}

/** Starts the program in its language, or else a shell command. */
export async function runProgram(
  stage: Stage,
  start: Language | string,
  { args, stdin }: RunJob,
  sandbox: Sandbox,
  signal: AbortSignal,
): Promise<ProgramRun> {
  const isShell = typeof start === "string";
  const job = isShell
    ? { ...shellJob(stage, [`sh -c ${shellWord(start)}`]), changesOnly: true }
    : startJob(stage, start, args);
  const result = await sandbox.run({ ...job, stdin }, signal);
  const { exitCode, stdout, stderr } = result;
  const unbuilt = failureOf("build", result);
  const waited = exitCode !== 0 && WAITED_FOR_INPUT.test(stderr);
  return {
    kind: "ran",
    exitCode,
    stdout,
    stderr: unbuilt ?? stderr,
    problem:
      result.exceeded?.reason ??
      (unbuilt === undefined ? undefined : "The build failed.") ??
      (waited ? "The program asked for more input than it was given." : undefined),
    written: new Map([...result.written].filter(([path]) => !isShell && !isByProduct(path))),
    skipped: result.skipped.filter((note) => !isByProduct(note)),
    unnamed: result.unnamed,
    pictures: picturesIn(result.out).slice(0, MOST_PICTURES),
  };
}
