import type { Files, NamedFile } from "../files/files.ts";
import { basename, shellWord } from "../files/paths.ts";
import type { Sandbox, SandboxJob, SandboxResult } from "../sandbox/sandbox.ts";
import { lines } from "../text/markdown.ts";
import { ALONE, FRAME, framesIn, VISIT, visitIn } from "./browser/visit.ts";
import { isByProduct, isTestFile } from "./conventions.ts";
import type { Language } from "./language.ts";
import { languageOf } from "./languages.ts";
import { firstLines, lastLines } from "./output.ts";
import { failureOf, type Stage, shellJob } from "./script.ts";
import type { Example, ProgramRun, RunJob } from "./verifier.ts";

const MOST_PICTURES = 4;
/** A server or a game never ends, so this is what its start costs. */
const START_SECONDS = 5;
/** With the time that a compiler takes. */
const APP_START_SECONDS = 30;
const CRASHED = "The program crashed when it was started.";
const PICTURE = /\.(png|jpe?g)$/i;
const WAITED_FOR_INPUT = /^EOFError\b/m;
/** The errors of a program that was started without its arguments, input, key or network. */
const LACKS_INPUT =
  /argv\b.{0,300}\n([ ~^]{1,300}\n)?(IndexError|ValueError)|^(EOFError|[\w.]*(URLError|ConnectionError|gaierror))\b|environ\b.{0,300}\n(.{0,300}\n){1,3}KeyError/m;

function startJob(stage: Stage, language: Language, args: string[]): SandboxJob {
  const { start } = language.scripts;
  const watched = `python3 -B -E "$RUNNER/harness/display/watch.py" sh -c ${shellWord(start)} sh "$@"`;
  const isVisited = stage.shows === "page" || stage.shows === "app";
  return shellJob(stage, [stage.shows === "window" ? watched : isVisited ? VISIT : start], args);
}

function picturesIn(files: Files): NamedFile[] {
  return [...files]
    .filter(([path]) => PICTURE.test(path) && !FRAME.test(path))
    .map(([path, bytes]) => ({ name: basename(path), bytes }));
}

/** A server may answer with its usual page, and only log what went wrong. */
function faultOfApp(stage: Stage, result: SandboxResult): string | undefined {
  const { serves, isOver, faults = [] } = visitIn(result.out) ?? {};
  const { language, entry, files } = stage;
  const log = result.stdout + result.stderr;
  const hasRaised = language?.crashes?.any.test(result.stderr) && !LACKS_INPUT.test(result.stderr);
  if (serves)
    return (
      lines(firstLines(faults.join("\n")), hasRaised && `The app logged an error:\n${lastLines(result.stderr)}`) ||
      undefined
    );
  // Without a framework's own command, it may be a program that only sometimes serves.
  const mustServe = language?.server?.(entry, files) !== undefined && !LACKS_INPUT.test(log);
  if (mustServe || (isOver && !log.trim() && !stage.baseline.has(entry))) {
    return `The app never listened on a port when it was started.\n${lastLines(log)}`;
  }
  return hasCrashed(stage, result) ? `${CRASHED}\n${lastLines(result.stderr)}` : undefined;
}

function hasCrashed({ language, files }: Stage, { exitCode, stderr, exceeded }: SandboxResult): boolean {
  if (!language?.crashes || exitCode === 0 || exceeded) return false;
  const { any, certain, lacking, takesInput } = language.crashes;
  const sources = files.paths.filter((path) => languageOf(path) === language && !isTestFile(path));
  const mayLackInput = () => sources.some((path) => takesInput.test(files.text(path) ?? ""));
  return any.test(stderr) && !lacking?.test(stderr) && (certain.test(stderr) || !mayLackInput());
}

/** A usage message is no crash, nor is a missing file in a script that draws one. */
function crashOf(stage: Stage, result: SandboxResult): string | undefined {
  const [{ shows }, { exitCode, stderr, exceeded, out }] = [stage, result];
  if (shows === "app" && !exceeded) return faultOfApp(stage, result);
  if (exceeded) return `${exceeded.reason}${out.size === 0 ? ` No ${shows} had appeared.` : ""}`;
  if (shows === "page") return firstLines(visitIn(out)?.faults.join("\n") ?? stderr) || undefined;
  const raised = stderr.includes("Traceback (most recent call last)");
  const failed = (raised && exitCode !== 0) || exitCode > 128 || stderr.includes("Exception in Tkinter callback");
  const lacksData = shows === "chart" && /^FileNotFoundError\b|EmptyDataError\b/m.test(stderr);
  if (!failed || lacksData || LACKS_INPUT.test(stderr)) return undefined;
  return `${CRASHED}\n${lastLines(stderr)}`;
}

/** Starts a program that has nothing to show: bare, and as its directions say. One that waits, or lacks its input, is sound. */
export async function crashAtStart(
  stage: Stage,
  { args, stdin, variables }: Example = { args: [], variables: [] },
  sandbox: Sandbox,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!stage.language?.crashes) return undefined;
  const env = { ...Object.fromEntries(variables.map((name) => [name, "1"])), ...stage.env };
  const directed = { ...startJob({ ...stage, env }, stage.language, args), stdin };
  const isBare = args.length + variables.length === 0 && !stdin;
  for (const job of [startJob(stage, stage.language, []), ...(isBare ? [] : [directed])]) {
    const result = await sandbox.run({ ...job, seconds: START_SECONDS }, signal);
    const how = job === directed && args.length > 0 ? `\nIts arguments were: ${args.map(shellWord).join(" ")}` : "";
    if (hasCrashed(stage, result)) return `${CRASHED}${how}\n${lastLines(result.stderr)}`;
  }
  return undefined;
}

/** Such a button could be dead, and every test still pass. */
function unnamedIn({ tests, files }: Stage, buttons: string[][]): string[] {
  const source = tests.map((path) => files.text(path)).join("\n");
  const unnamed = buttons.filter((names) => !names.some((name) => source.includes(name)));
  return [...new Set(unnamed.flatMap((names) => names.slice(0, 1)))];
}

/** Starts a program that has something to show, with no arguments. */
export async function photograph(stage: Stage, language: Language, sandbox: Sandbox, signal: AbortSignal) {
  const { entry, baseline, shows, env } = stage;
  const job = startJob(stage, language, []);
  const page = shows === "page" ? entry : env.APP_START?.includes("vite preview") && "dist/index.html";
  const more = { START_SECONDS: String(APP_START_SECONDS), ...(page && !baseline.has(entry) && { ONE_FILE: page }) };
  const seconds = shows === "app" ? 4 * APP_START_SECONDS : undefined;
  const result = await sandbox.run({ ...job, env: { ...job.env, ...more }, seconds }, signal);
  const drawn = shows === "app" ? [] : picturesIn(result.written);
  return {
    pictures: [...picturesIn(result.out), ...drawn].slice(0, MOST_PICTURES),
    alone: result.out.get(ALONE),
    untriedButtons: baseline.has(entry) ? undefined : unnamedIn(stage, visitIn(result.out)?.buttons ?? []),
    problem: crashOf(stage, result),
    log: result.stdout + result.stderr,
  };
}

/** Starts the program in its language, or else a shell command. */
export async function runProgram(
  stage: Stage,
  start: Language | string,
  { args, stdin, play }: RunJob,
  sandbox: Sandbox,
  signal: AbortSignal,
): Promise<ProgramRun> {
  const isShell = typeof start === "string";
  const job = isShell
    ? { ...shellJob(stage, [`sh -c ${shellWord(start)}`]), changesOnly: true }
    : startJob(stage, start, args);
  const result = await sandbox.run(
    { ...job, stdin, env: { ...job.env, ...(play && { PLAY: JSON.stringify(play) }) } },
    signal,
  );
  const visit = isShell ? undefined : visitIn(result.out);
  const faults = visit?.serves || stage.shows === "page" ? crashOf(stage, result) : undefined;
  const { exitCode, stdout, stderr } = result;
  const unbuilt = failureOf("build", result);
  const waited = exitCode !== 0 && WAITED_FOR_INPUT.test(stderr);
  return {
    kind: "ran",
    exitCode,
    served: visit?.serves,
    faults: lines(visit?.failedStep ?? undefined, visit && faults) || undefined,
    crashed: !!faults || (exitCode !== 0 && !!stage.language?.crashes?.any.test(stderr)),
    frames: framesIn(result.out),
    stdout: lines(stdout, visit?.answer),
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
