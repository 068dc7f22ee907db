import type { FileTree } from "../files/file-tree.ts";
import { textFiles } from "../files/files.ts";
import { unifiedDiff } from "../project/diff.ts";
import { Locks } from "../project/locks/locks.ts";
import type { FileRef, Tests } from "../project/schema.ts";
import { baselineFiles, changedFiles, entryOf, overlay, pathsOf } from "../project/tree.ts";
import { isLockFile, isTestFile } from "../verify/conventions.ts";
import type { Program } from "../verify/verifier.ts";
import type { StepContext } from "./context.ts";

export function baselineOf({ head, contents }: StepContext): Promise<FileTree> {
  return contents.tree(baselineFiles(head));
}

/** How the project is set up and tested: the manager's word, else the operator's. What is unset comes from the baseline. */
export function commandsOf({ head, repositories }: StepContext, tests = head.tests) {
  const listed = repositories.find(({ name }) => name === head.repository?.name);
  return {
    command: tests.command ?? listed?.test,
    setup: tests.setup ?? listed?.setup,
    seconds: listed?.seconds,
    env: listed?.env,
  };
}

export async function locksOf(context: StepContext, tests: Tests = context.head.tests): Promise<Locks> {
  const { head, contents } = context;
  const { command, setup } = commandsOf(context, tests);
  const written = textFiles(await contents.read(tests.files.filter(({ owner }) => owner === "tester")));
  // Only the Tester can take a file out of the locked tests.
  const deleted = pathsOf(head.replaced).filter(
    (path) => isTestFile(path) && !tests.files.some((file) => file.path === path),
  );
  return new Locks({
    baseline: await baselineOf(context),
    testers: new Map<string, string | null>([...written, ...deleted.map((path) => [path, null] as const)]),
    commands: [command, setup],
    testsToChange: head.phase === "planning" ? [] : head.plan?.testsToChange,
  });
}

/** A version with the project's inputs and tests, as the verifier takes it. */
export async function programOf(context: StepContext, files: FileRef[], tests = context.head.tests): Promise<Program> {
  const { head, contents } = context;
  const { setup, env } = commandsOf(context, tests);
  return {
    baseline: await baselineOf(context),
    files: await contents.tree(overlay(head.inputs, files, tests.files)),
    entry: entryOf(head, files),
    allowedPackages: head.allowedPackages,
    refusedPackages: head.refusedPackages,
    setup,
    env,
  };
}

/** What lies between two states of the project. A lock file's lines would drown the rest. */
export async function diffBetween(
  { contents, veil }: StepContext,
  before: FileRef[],
  after: FileRef[],
): Promise<string> {
  const [gone, come] = [changedFiles(after, before), changedFiles(before, after)];
  const read = (files: FileRef[]) => contents.read(files.filter(({ path }) => !isLockFile(path)));
  const followed = pathsOf(come)
    .filter(isLockFile)
    .map((path) => `${path} follows its manifest\n`);
  return unifiedDiff(await read(gone), await read(come), veil) + followed.join("");
}
