import type { FileTree } from "../../../src/files/file-tree.ts";
import { Locks } from "../../../src/project/locks/locks.ts";
import { openSandbox } from "../../../src/sandbox/open.ts";
import { readSettings } from "../../../src/settings.ts";
import { SANDBOX_NEEDS } from "../../../src/verify/languages.ts";
import type { Shell, TestCase, TestJob } from "../../../src/verify/verifier.ts";
import { createVerifier } from "../../../src/verify/verify.ts";
import { type Changes, startOf, type Task } from "./task.ts";

export type Judge = ReturnType<typeof createJudge>;

interface Run {
  cases: TestCase[];
  problem?: string;
  log: string;
}

export interface Ruling {
  passed: boolean;
  log: string;
}

/** These only catch hangs. EvalPlus keeps limits of its own, and a machine that also runs the model is slow. */
const SECONDS = { exercise: 180, repository: 900 };
const NEVER = new AbortController().signal;

const passedIn = ({ cases }: Run) => cases.filter(({ status }) => status === "passed");

/** The tests are laid over whatever the solution made of them. */
function jobOf(task: Task, files: FileTree, tests: Changes): TestJob {
  const { entry, repository } = task;
  const baseline = task.files.with(tests);
  const locks = new Locks({ baseline, commands: [repository?.test, repository?.setup] });
  return {
    files: locks.enforce(files.with(tests), entry ?? "").files,
    baseline,
    locked: locks.paths,
    // A fix may rightly change the examples in a source's own documentation.
    unlocked: repository && files.changedSince(task.files),
    entry,
    command: repository?.test,
    setup: repository?.setup,
    seconds: SECONDS[repository ? "repository" : "exercise"],
    allowedPackages: [],
    photograph: false,
  };
}

/** Runs tests and commands in the sandbox, with the task's packages and no network. */
export function createJudge() {
  const { THREADSMITH_CACHE_DIR: cacheDir } = readSettings({});
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const options = { ...SANDBOX_NEEDS, seconds: SECONDS.exercise, cacheDir, hidden: [process.cwd()], log };
  const verifier = createVerifier({ open: () => openSandbox({ ...options, choice: "auto" }), cacheDir });

  async function run(task: Task, files: FileTree, tests: Changes): Promise<Run> {
    const result = await verifier.test(jobOf(task, files, tests), NEVER);
    if (result.kind === "unavailable") throw new Error(result.advice);
    if (result.kind === "tested") return { ...result, log: result.log.trim() || (result.problem ?? "") };
    const problem = `Not available: ${result.packages.join(", ")}`;
    return { cases: [], problem, log: problem };
  }

  function oncePerTask(work: (task: Task) => Promise<Run>) {
    const known = new Map<string, Promise<Run>>();
    return (task: Task) => known.get(task.id) ?? known.set(task.id, work(task)).get(task.id);
  }
  const untouched = oncePerTask((task) => run(task, startOf(task), task.visibleTests));
  const fixed = oncePerTask((task) => run(task, task.files.with(task.reference), task.hiddenTests));

  /** An exercise must pass every test. A repository may have tests that fail here anyway, so it has a `standard`. */
  async function rule(task: Task, files: FileTree, tests: Changes, standard: (task: Task) => Promise<TestCase[]>) {
    const result = await run(task, files, tests);
    const passed = new Set(passedIn(result).map(({ id }) => id));
    const owed = task.repository ? await standard(task) : result.cases.filter(({ status }) => status !== "skipped");
    return { passed: !result.problem && owed.length > 0 && owed.every(({ id }) => passed.has(id)), log: result.log };
  }

  /** Tests inside the sources that the real fix changed are a part of that fix, and cannot be asked of another. */
  const passedByFix = async (task: Task) => passedIn(await fixed(task)).filter(({ file }) => !task.reference.has(file));
  const score = (task: Task, files: FileTree): Promise<Ruling> => rule(task, files, task.hiddenTests, passedByFix);

  async function flawOfExercise(task: Task): Promise<string | undefined> {
    for (const tests of [task.hiddenTests, task.visibleTests].filter(({ size }) => size > 0)) {
      const { passed, log } = await rule(task, task.files.with(task.reference), tests, passedByFix);
      if (!passed) return `its own solution fails here.\n${log.split("\n").slice(-4).join("\n")}`;
    }
    return undefined;
  }

  async function flawOfFix(task: Task): Promise<string | undefined> {
    if (task.hiddenTests.size === 0) return "its commit changes no test file. Name them under `tests`.";
    const { problem } = await fixed(task);
    if (problem) return `its tests do not run here.\n${problem}`;
    return (await passedByFix(task)).length > 0 ? undefined : "no test passes here, even with its commit.";
  }

  return {
    /** By the hidden tests. */
    score,
    /** By the tests that an arm may run. */
    check: (task: Task, files: FileTree): Promise<Ruling> =>
      rule(task, files, task.visibleTests, async () => passedIn(await untouched(task))),

    /** Why the task cannot be scored on this machine, if it cannot. */
    async flaw(task: Task): Promise<string | undefined> {
      const flaw = await (task.repository ? flawOfFix(task) : flawOfExercise(task));
      if (flaw) return flaw;
      return (await score(task, task.files)).passed ? "its tests pass with nothing changed." : undefined;
    },

    /** A working folder that holds only what an arm starts from. */
    async shell(task: Task, seconds: number): Promise<Shell> {
      const job = jobOf(task, startOf(task), task.visibleTests);
      const shell = await verifier.open({ ...job, seconds, shown: { files: startOf(task), env: {} } }, NEVER);
      if (shell.kind === "open") return shell;
      throw new Error(shell.kind === "unavailable" ? shell.advice : `Not available: ${shell.packages.join(", ")}`);
    },
  };
}
