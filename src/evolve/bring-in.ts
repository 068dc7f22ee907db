import { realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Brought } from "../engine/entry.ts";
import { Refusal, SetupError } from "../errors.ts";
import { FileTree } from "../files/file-tree.ts";
import { listTree } from "../git/objects.ts";
import { manifestOf } from "../project/locks/command-files.ts";
import { protectedBy, UNATTENDED } from "../project/locks/locks.ts";
import { code } from "../text/markdown.ts";
import { readCommit } from "../transfer/commits.ts";
import { holdsTests } from "../verify/conventions.ts";
import { ENTRY } from "./protocol.ts";

/** The whole suite needs a sandbox of its own, and sandboxes do not nest. These parts are pure and quick. */
const OWN_TESTS = "tsc && vitest run --maxWorkers=2 tests/edits tests/project tests/personas tests/chat";
const OWN_LEAST_SECONDS = 600;

export interface EvolveOptions {
  rounds: number;
  goal?: string;
  test?: string;
  protect?: string[];
  restart?: boolean;
}

/** A checkout's commit as a new project that evolves. `runSeconds` is the operator's limit on one run. */
export async function bringIn(
  { root, commit }: { root: string; commit: string },
  options: EvolveOptions,
  runSeconds: number,
): Promise<Brought> {
  const { rounds, goal = "", protect = [] } = options;
  const upload = await readCommit(root, commit, { skipLarge: true });
  const paths = [...upload.files.keys()];
  const { name, scripts } = manifestOf(FileTree.of(upload.files));
  const isOwn = name === "threadsmith" && upload.files.has(ENTRY.source);
  if (options.restart && !isOwn) {
    throw new SetupError(`--restart is for Threadsmith's own checkout, and ${root} is not one. Leave it out.`);
  }
  // Sandboxes run Linux, and packages may hold programs for the system that they were installed on.
  const nodeModules =
    process.platform === "linux" ? await realpath(join(root, "node_modules")).catch(() => undefined) : undefined;
  if (isOwn && !nodeModules) {
    throw new Refusal(`Threadsmith is built with its checkout's packages. Run \`npm ci\` in ${root}, on Linux or WSL.`);
  }
  const hasTests = paths.some(holdsTests);
  const hasScript = scripts.test && !scripts.test.includes("no test specified");
  const test = options.test ?? (isOwn ? OWN_TESTS : hasScript && !hasTests ? "npm test" : undefined);
  if (!test && !hasTests) {
    throw new Refusal(
      "HEAD has no tests, and only tests can tell an improvement from damage. Commit some, or name the command that runs them with --test.",
    );
  }
  // What the project lacks, such as a submodule, stays as the repository has it.
  const guards = UNATTENDED.map(protectedBy);
  const lacking = (await listTree(root, commit))
    .filter(({ path }) => !upload.files.has(path) && !guards.some((guard) => guard(path)))
    .map(({ path }) => `/${path.replace(/[^\w./ -]/g, "\\$&")}`);
  const unmatched = protect.filter((glob) => !paths.some(protectedBy(glob)));
  const remarks = unmatched.map(
    (glob) => `--protect ${code(glob)} matches no file yet. Patterns start at the repository's root.`,
  );
  const seconds = isOwn ? Math.max(runSeconds, OWN_LEAST_SECONDS) : undefined;
  return {
    request: goal || "Improve this repository.",
    upload: { ...upload, remarks: [...upload.remarks, ...remarks] },
    repository: { name: root, commit, local: { nodeModules, seconds } },
    test,
    loop: { kind: "evolve", rounds, goal, protect: [...UNATTENDED, ...lacking, ...protect] },
  };
}
