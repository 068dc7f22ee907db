import type { FileTree } from "../files/file-tree.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Ecosystem } from "./packages/ecosystem.ts";
import type { Rig } from "./proof/rigging.ts";

/** An `app` may listen on a port, which only starting it tells for sure. */
export type Shows = "window" | "chart" | "page" | "app";

export type ProjectText = Pick<FileTree, "paths" | "has" | "text">;

/** A program as it is laid out in the sandbox. */
export interface Layout {
  files: FileTree;
  /** What the manager brought. Its settings apply as they are, and a model's changes to them are left out. */
  baseline: FileTree;
  /** Sources whose inline tests may differ from the baseline's. */
  unlocked: readonly string[];
  /** The paths that the Coder cannot change. */
  locked: ReadonlySet<string>;
  /** The files that hold tests, sorted. In a job of tests they are all locked. */
  tests: string[];
  entry: string;
  /** A test command that was set by hand. */
  command?: string;
  lend: Record<string, string>;
  env: Record<string, string>;
}

/** A workspace as one language leaves it, with the shell commands that the baseline's owners use for that language. */
export interface Prepared extends Layout {
  /** Runs offline, before the tests and before a start. */
  build?: string;
  /** Runs the whole suite. Without one, `scripts.test` gets every test file. */
  suite?: string;
  /** What rules out a pass, although the tests can run. */
  fault?: string;
}

export interface Facilities {
  sandbox: Sandbox;
  cacheDir: string;
}

/** Shell commands. `$RUNNER` is the folder src/verify, `$ENTRY` the file that starts the program, and `$SCRATCH` a spare folder. */
export interface Scripts {
  /** Runs first, in the same shell as the others. */
  setup?: string;
  /** The syntax or compile check, of the `sources` in the JSON file `$LAYOUT`. What it prints on failure is the problem. */
  check: string;
  /**
   * Runs the test files `"$@"`, also those that the baseline's settings pass over. It appends the lines of
   * reports/events.ts to the file `$EVENTS`, with ids of the form `path::name`.
   */
  test: string;
  /** Starts the program with the arguments `"$@"`. */
  start: string;
}

export interface Toolchain {
  /** A shell command that succeeds where the toolchain is present, and what to install where it is not. */
  probe: string;
  install: string;
  /** Its Debian packages, for a container's image. */
  debian: string[];
  /** A command that prints its folder, for one that may be installed outside /usr. */
  root?: [program: string, ...args: string[]];
}

export interface Crashes {
  /** Matches what any crash prints. */
  any: RegExp;
  /** Matches what one prints that no argument, input or key would have prevented. */
  certain: RegExp;
  /** Matches what one prints that comes of having no terminal, file or argument here. */
  lacking?: RegExp;
  /** Matches a source that takes any of those, or a file or the network, from outside. */
  takesInput: RegExp;
}

/** All that the product knows of one language. Each has a folder here, and a place in languages.ts. */
export interface Language {
  /** As people call it. */
  name: string;
  extensions: string[];
  /** What the file that starts a program is usually called, likeliest first. */
  entryNames: string[];
  /** Files that the runner takes tests from. */
  tests: RegExp;
  /** The baseline's test files that `tests` does not match. */
  otherTests?(baseline: FileTree): string[];
  /** Matches a source that plainly holds a test, and so must show in the report. */
  declaresTest?: RegExp;
  /** Files whose only job is to configure or replace the runner. */
  runnerConfig?: RegExp;
  /** Files that name packages, which the Coder may change, and those that pin them, which follow by themselves. */
  manifest?: RegExp;
  lockFile?: RegExp;
  packages?(): Promise<Ecosystem>;
  toolchain: Toolchain;
  /** What its tools leave in the project's folder, which is no output of the program. */
  byProducts?: RegExp;
  memoryMb?: number;
  diskMb?: number;
  scripts: Scripts;
  /** Fills in what the toolchain needs, and undoes a model's changes to the runner's settings in manifests. */
  prepare?(workspace: Layout, tools: Facilities, signal: AbortSignal): Promise<Prepared>;
  /** More folders for a shell, where the sources lie as they are written and not as `prepare` leaves them. */
  lendToShell?(layout: Layout): Record<string, string> | undefined;
  /** What a program with these sources shows, if anything. */
  shows?(sources: string[], entry: string, project: ProjectText): Shows | undefined;
  /** The commands that start an app, for one that its entry point alone does not start. The last goes on running. */
  server?(entry: string, project: ProjectText): string[] | undefined;
  /** Matches where a source reads a variable of the environment, and captures its name. */
  variables?: RegExp;
  /** How it ends on an error that nothing handles. */
  crashes?: Crashes;
  /** Turns a test file into a control, whose tests must fail. */
  rig?(): Promise<Rig>;
  /** What its owner types to run it. A page has no `start`, nor has a library. */
  directions(entry: string, project: ProjectText): { prepare: string[]; start?: string };
  /** Where the Tester's tests go: a new file that the baseline's own runner collects. */
  testFile(entry: string, baseline: FileTree): string;
  /** A test file of the examples in these pieces of code, as far as they call what the entry point offers. */
  exampleTests?(
    pieces: string[],
    entry: string,
    isOffered: (name: string) => boolean,
  ): Promise<{ path: string; text: string } | undefined>;
  testerGuide(entry: string, testFile: string, baseline: FileTree): string[];
  coderGuide(entry: string): string[];
  /** A source file that does nothing, but that the source of `tests` can still import where the language allows. */
  emptySource?(path: string, entry: string, tests: string): string;
}

/** A fault in the program that is found before anything runs. The message is for the Coder. */
export class Flaw extends Error {}

/** A fault that no change to the program can mend. */
export class Impasse extends Error {
  /** What a manager or the operator can do. */
  readonly remedy: string;

  constructor(cause: string, remedy: string) {
    super(cause);
    this.remedy = remedy;
  }
}
