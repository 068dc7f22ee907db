import { tmpdir } from "node:os";
import { join } from "node:path";
import { FileTree } from "../../src/files/file-tree.ts";
import { toBytes } from "../../src/files/files.ts";
import { Locks } from "../../src/project/locks/locks.ts";
import { openSandbox } from "../../src/sandbox/open.ts";
import { findEntry } from "../../src/verify/conventions.ts";
import { SANDBOX_NEEDS } from "../../src/verify/languages.ts";
import type { ProofJob, TestJob, TestRun } from "../../src/verify/verifier.ts";
import { createVerifier } from "../../src/verify/verify.ts";

type Texts = Record<string, string>;

// Kept from run to run, since it holds Go's compiled standard library.
const keptCache = join(tmpdir(), `threadsmith-runner-tests-${process.getuid?.()}`);
const log = { debug() {}, info() {}, warn() {}, error() {} };
export const signal = new AbortController().signal;

export const filesOf = (texts: Texts) => new Map(Object.entries(texts).map(([path, text]) => [path, toBytes(text)]));

export const treeOf = (texts: Texts) => FileTree.of(filesOf(texts));

/** The real sandbox and runners. `seconds` limits one run. */
export function bench(seconds = 150, cacheDir = keptCache) {
  const verifier = createVerifier({
    cacheDir,
    open: () => openSandbox({ ...SANDBOX_NEEDS, choice: "auto", seconds, cacheDir, log }),
  });
  function jobOf(files: FileTree, baseline: FileTree, more: Partial<TestJob>) {
    const locks = new Locks({ baseline, commands: [more.command, more.setup] });
    const enforced = locks.enforce(files, findEntry(files.paths, more.entry) ?? "").files;
    return { files: enforced, baseline, locked: locks.paths, allowedPackages: [], photograph: false, ...more };
  }
  async function check(files: FileTree, baseline: FileTree, more: Partial<TestJob>) {
    const result = await verifier.test(jobOf(files, baseline, more), signal);
    if (result.kind !== "tested") throw new Error(JSON.stringify(result));
    return result;
  }
  return {
    verifier,
    /** The tests, and then the proof of those that passed. */
    async prove(files: FileTree, baseline: FileTree, more: Partial<ProofJob> = {}) {
      const run = await check(files, baseline, more);
      const passed = run.cases.filter(({ status }) => status === "passed").map(({ id }) => id);
      const known = { passed, passedBefore: [], telling: [], faults: 12, suiteMs: run.ms, ...more };
      const started = performance.now();
      const proof = await verifier.prove({ ...jobOf(files, baseline, more), ...known }, signal);
      if (proof.kind !== "proved") throw new Error(JSON.stringify(proof));
      return { run, ...proof, ms: performance.now() - started };
    },
    /** A Coder's files under a manager's. */
    test: (files: Texts, tests: Texts = {}, more: Partial<TestJob> = {}) =>
      check(treeOf({ ...files, ...tests }), treeOf(tests), more),
    /** A manager's files with a Coder's changes. Null deletes. */
    repository: (baseline: Texts, changes: Record<string, string | null> = {}, more: Partial<TestJob> = {}) =>
      check(treeOf(baseline).with(Object.entries(changes)), treeOf(baseline), more),
    async run(files: Texts, args: string[] = [], stdin = "") {
      const job = { files: treeOf(files), baseline: treeOf({}), args, stdin: toBytes(stdin), allowedPackages: [] };
      const result = await verifier.run(job, signal);
      if (result.kind !== "ran") throw new Error(JSON.stringify(result));
      return result;
    },
  };
}

export const statuses = ({ cases }: TestRun) => Object.fromEntries(cases.map(({ id, status }) => [id, status]));

export const passes = ({ cases, problem }: TestRun) =>
  problem === undefined && cases.length > 0 && cases.every(({ status }) => status === "passed");

export const failureOf = ({ cases }: TestRun) => cases.find(({ status }) => status === "failed")?.failure;
