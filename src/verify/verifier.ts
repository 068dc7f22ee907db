import type { FileTree } from "../files/file-tree.ts";
import type { Files, NamedFile } from "../files/files.ts";
import type { LiveJob, SandboxResult } from "../sandbox/sandbox.ts";
import type { PlayStep } from "./browser/steps.ts";

export interface Program {
  /** All of it, the locked tests too. */
  files: FileTree;
  /** What the manager brought. Its settings, scripts, manifests and lock files are trusted; what differs is not. */
  baseline: FileTree;
  /** The file that starts it, where the plan names one. */
  entry?: string;
  /** Packages that a manager has allowed, beyond the baseline's and the well-known ones. */
  allowedPackages: readonly string[];
  /** Packages that a manager has chosen to do without. They are not installed. */
  refusedPackages?: readonly string[];
  /** A shell command to run once the packages are there, in place of the build that the baseline names. */
  setup?: string;
  env?: Record<string, string>;
}

/** What the directions give a new program when they start it. */
export interface Example {
  args: string[];
  stdin?: Uint8Array;
  variables: string[];
}

export interface TestJob extends Program {
  /** The tests and all that they rest on. Only their results count. May be empty. */
  locked: ReadonlySet<string>;
  /** A test command that was set by hand, for a shell. */
  command?: string;
  /** Test files that must run even if the baseline's settings pass them over. */
  required?: readonly string[];
  /** Sources whose inline tests may differ from the baseline's. */
  unlocked?: readonly string[];
  /** Whether to start a new program, and any that has a window, a page or a chart, which is then photographed. */
  photograph: boolean;
  example?: Example;
  /** A `node_modules` folder to lend in place of fetching anything, if the program and its tests all run on Node.js. */
  nodeModules?: string;
  /** In place of the operator's limit on one run. */
  seconds?: number;
  /** Whether a person set that. Else the tests of an app get more. */
  isLimitFixed?: boolean;
  /** Ends the run sooner, once it has reported and printed nothing for this long. */
  quietSeconds?: number;
}

/** For a program that has passed its tests. */
export interface ProofJob extends TestJob {
  /** The ids of the tests that count and pass, and of those that passed on the baseline. */
  passed: string[];
  passedBefore: string[];
  /** The test files that were written for this change. */
  telling: string[];
  /** How many to plant at most. */
  faults: number;
  /** How long the suite took. */
  suiteMs: number;
}

/** One line of the program, as it is and with the fault. */
export interface PlantedFault {
  path: string;
  line: number;
  was: string;
  now: string;
}

export interface Proof {
  kind: "proved";
  /** Tests whose pass the control run showed to be false, as failures. */
  discredited: TestCase[];
  /** Whether any test failed there as it should. A script or an unusual runner cannot be rigged. */
  isControlled: boolean;
  caught: number;
  survivors: PlantedFault[];
  /** Faults that there was no time for, or no test that passed by itself. */
  untried: number;
  ms: number;
}

export interface RunJob extends Program {
  /** A shell command to run in place of the program. What it writes is not kept. */
  shell?: string;
  args: string[];
  /** What to do in its page or window. */
  play?: PlayStep[];
  stdin?: Uint8Array;
}

export interface ShellJob extends TestJob {
  /** The files and variables as a model may see them. Packages are fetched by the true ones. */
  shown: { files: FileTree; env: Record<string, string> };
  /** Only for reading: nothing is installed or built. */
  isBare?: boolean;
}

export interface ShellCommand {
  /** For bash. */
  command: string;
  stdin?: Uint8Array;
  /** These paths of the folder are first made as they are in `files`. */
  update: { files: FileTree; paths: string[] };
}

export interface ShellResult extends Pick<SandboxResult, "exitCode" | "written" | "removed" | "skipped"> {
  /** Both streams, as they came. */
  output: string;
  /** The limit that ended it, and what went wrong when the folder was set up. */
  problems: string[];
}

/** A working folder in the sandbox, with the project's packages. It is laid out for the first command. */
export interface Shell {
  kind: "open";
  /** Equal for shells that have the same toolchains and packages. */
  outfit: string;
  run(command: ShellCommand, signal: AbortSignal): Promise<ShellResult>;
  close(): Promise<void>;
}

export interface TestCase {
  /** Unique and the same from run to run: `test_clock.py::test_noon`. A file that gave no result is a case, by its path. */
  id: string;
  /** The test file that holds it, where known. */
  file?: string;
  status: "passed" | "failed" | "skipped";
  failure?: Failure;
}

export interface Failure {
  file?: string;
  line?: number;
  statement?: string;
  error: string;
  /** The project's frames, outermost first, as `path:line`. */
  trace: string[];
}

/** Why nothing was run. */
export type NotRun =
  /** No sandbox, or no toolchain for the language. `advice` says what to install. */
  { kind: "unavailable"; advice: string } | { kind: "needsApproval"; packages: string[] };

export interface TestRun {
  kind: "tested";
  cases: TestCase[];
  /**
   * What is wrong apart from single tests, in a few plain lines: a syntax error, a package that does not exist,
   * a failed build, a limit, a missing report, a crash at start, a console error. Rules out a pass.
   */
  problem?: string;
  /** Set where no change to the program can mend the problem: what a person can do about it. */
  remedy?: string;
  /** Set where time ran out. It is `silent` if it had long shown no progress, and `hungIn` is where, if known. */
  overtime?: { silent: boolean; hungIn?: string };
  /** Locked files, other than code, that the run wrote to. */
  rewritten: string[];
  /** Test files that the test command passed over, and that were run apart. */
  runApart?: string[];
  /** How long the set-up and the tests took. */
  ms: number;
  log: string;
  pictures: NamedFile[];
  /** A static page with all that it loads, as one file. */
  alone?: Uint8Array;
  /** The buttons on a new program's first page that no test names. */
  untriedButtons?: string[];
}

export interface ProgramRun {
  kind: "ran";
  exitCode: number;
  stdout: string;
  stderr: string;
  /** Why it ended early or could not start, in a plain sentence. */
  problem?: string;
  written: Files;
  skipped: string[];
  /** How many more were left out than `skipped` names. */
  unnamed?: number;
  /** Whether it was ended because it had begun to serve. */
  served?: boolean;
  /** What went wrong in its page, or with a step of `play`. */
  faults?: string;
  /** Whether it ended on an error that nothing handled, or its page had a fault. */
  crashed?: boolean;
  frames?: { at: number; bytes: Uint8Array }[];
  /** Of its window, page or charts. Pictures that it saved itself are in `written`. */
  pictures: NamedFile[];
}

export interface Verifier {
  /** Why a program that starts at `entry` cannot be run here and what to install; undefined if it can. */
  obstacle(entry: string): Promise<string | undefined>;
  test(job: TestJob, signal: AbortSignal): Promise<TestRun | NotRun>;
  prove(job: ProofJob, signal: AbortSignal): Promise<Proof | NotRun>;
  run(job: RunJob, signal: AbortSignal): Promise<ProgramRun | NotRun>;
  open(job: ShellJob, signal: AbortSignal): Promise<Shell | NotRun>;
  /** Starts the app or serves the page, until the signal is aborted. The line speaks HTTP/2: see browser/harness/tunnel.mjs. */
  serve(program: Program, signal: AbortSignal): Promise<({ kind: "served" } & LiveJob) | NotRun>;
  /** The lock files that change, if they are to follow the manifests. None where that fails, which a test then shows. */
  relock(program: Program, signal: AbortSignal): Promise<Files>;
}
