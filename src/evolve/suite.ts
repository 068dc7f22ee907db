import { Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { Locks } from "../project/locks/locks.ts";
import type { Trial } from "../project/schema.ts";
import { regression } from "../project/verdict.ts";
import { lines } from "../text/markdown.ts";
import { clip, condense } from "../verify/condense.ts";
import { holdsTests, isTestFile } from "../verify/conventions.ts";
import type { TestCase, TestJob, TestRun, Verifier } from "../verify/verifier.ts";
import { fileTreeOf, type Tree } from "./tree.ts";

export type SuiteOptions = Pick<TestJob, "command" | "entry" | "nodeModules" | "seconds">;

type Results = Pick<TestRun, "cases" | "problem">;
type Standing = Pick<Trial, "passed" | "sound">;

/** The ids of the tests that pass, or what is wrong as the end of a sentence. */
export type Judgement = { passed: string[] } | { fault: string };

const FAULT_CHARS = 600;

class NotTested extends Refusal {}

const withStatus = ({ cases }: Results, status: TestCase["status"]) => cases.filter((test) => test.status === status);
const passedIn = (results: Results) => withStatus(results, "passed").map(({ id }) => id);

function faultsIn(results: Results, maxChars: number): string {
  return lines(results.problem && clip(results.problem, maxChars), condense(withStatus(results, "failed"), maxChars));
}

function faultSince(passed: string[], results: Results): string | undefined {
  const after: Standing = { passed: passedIn(results), sound: results.problem === undefined };
  const faults = faultsIn(results, FAULT_CHARS);
  const broke = regression({ passed, sound: true }, after) ?? (faults ? "failed a new test" : undefined);
  return broke && lines(broke, faults);
}

/** A repository's tests, and the verdict that they give on a change. */
export class Suite {
  private readonly fixed: string[];
  private readonly verifier: Verifier;
  readonly options: SuiteOptions;
  private readonly original: FileTree;
  private passedAtFirst: string[] = [];

  constructor(verifier: Verifier, base: Tree, options: SuiteOptions) {
    this.verifier = verifier;
    this.options = options;
    this.original = fileTreeOf(base);
    this.fixed = [...new Locks({ baseline: this.original, commands: [options.command] }).paths];
  }

  /** The tests that pass to begin with. Throws a Refusal unless there are some, and none fails. */
  async baseline(signal: AbortSignal): Promise<string[]> {
    const { command } = this.options;
    const advice = "Commit some, or name the command that runs them with --test.";
    if (!command && !this.original.paths.some(holdsTests)) {
      throw new Refusal(`HEAD has no tests, and only tests can tell an improvement from damage. ${advice}`);
    }
    const results = await this.run(this.original, signal);
    const faults = faultsIn(results, 2000);
    if (faults) {
      throw new Refusal(
        `The tests fail to begin with, in the sandbox. Mend them, or name another command with --test.\n${faults}`,
      );
    }
    this.passedAtFirst = passedIn(results);
    if (this.passedAtFirst.length === 0) throw new Refusal(`No tests ran. ${advice}`);
    return this.passedAtFirst;
  }

  /** Whether all that `passed` still does in `tree`, with nothing failing. */
  async judge(tree: Tree, passed: string[], signal: AbortSignal): Promise<Judgement> {
    const files = fileTreeOf(tree);
    const added = files.paths.filter((path) => isTestFile(path) && !this.original.has(path));
    try {
      const results = await this.run(files, signal, added);
      const fault = faultSince(passed, results) ?? (await this.hiddenBy(added, files, signal));
      return fault ? { fault } : { passed: passedIn(results) };
    } catch (error) {
      if (error instanceof NotTested) return { fault: `could not be tested\n${error.message}` };
      throw error;
    }
  }

  /** An added test could patch the program and so hide a break. The original tests must pass by themselves too. */
  private async hiddenBy(added: string[], files: FileTree, signal: AbortSignal): Promise<string | undefined> {
    if (added.length === 0) return undefined;
    return faultSince(this.passedAtFirst, await this.run(files.without(added), signal));
  }

  private async run(files: FileTree, signal: AbortSignal, required: string[] = []): Promise<Results> {
    const locked = new Set([...this.fixed, ...required]);
    const job = {
      ...this.options,
      files,
      baseline: this.original,
      locked,
      required,
      allowedPackages: [],
      photograph: false,
    };
    const result = await this.verifier.test(job, signal);
    if (result.kind === "tested") return result;
    throw new NotTested(
      result.kind === "unavailable"
        ? result.advice
        : `The tests need ${result.packages.join(", ")}. Name them in THREADSMITH_ALLOWED_PACKAGES if you trust them.`,
    );
  }
}
