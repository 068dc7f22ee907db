import { FileTree } from "../../../src/files/file-tree.ts";
import { type Files, type TextFiles, toBytes } from "../../../src/files/files.ts";
import { Locks } from "../../../src/project/locks/locks.ts";
import { openSandbox } from "../../../src/sandbox/open.ts";
import { readSettings } from "../../../src/settings.ts";
import { SANDBOX_NEEDS } from "../../../src/verify/languages.ts";
import { createVerifier } from "../../../src/verify/verify.ts";
import type { Task } from "./task.ts";

export type Judge = ReturnType<typeof createJudge>;

export const asBytes = (texts: TextFiles): Files => new Map([...texts].map(([path, text]) => [path, toBytes(text)]));

/** Runs tests on a solution in the sandbox, with the tests laid over whatever the solution made of them. */
export function createJudge() {
  const { THREADSMITH_CACHE_DIR: cacheDir, THREADSMITH_RUN_SECONDS: seconds = 60 } = readSettings({});
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const open = () => openSandbox({ ...SANDBOX_NEEDS, choice: "auto", seconds, cacheDir, hidden: [process.cwd()], log });
  const verifier = createVerifier({ open, cacheDir });

  return async ({ entry }: Task, files: Files, tests: TextFiles) => {
    const baseline = new FileTree().with(tests);
    const locks = new Locks({ baseline });
    const enforced = locks.enforce(FileTree.of(files).with(tests), entry).files;
    const job = { files: enforced, baseline, locked: locks.paths, entry, allowedPackages: [], photograph: false };
    const run = await verifier.test(job, new AbortController().signal);
    if (run.kind === "unavailable") throw new Error(run.advice);
    if (run.kind === "needsApproval") return { passed: false, log: `Not available: ${run.packages.join(", ")}` };
    const statuses = run.cases.map(({ status }) => status);
    const passed = !run.problem && statuses.includes("passed") && !statuses.includes("failed");
    return { passed, log: run.log.trim() || (run.problem ?? "") };
  };
}
