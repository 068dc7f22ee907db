import type { FileTree } from "../files/file-tree.ts";
import { textFiles } from "../files/files.ts";
import { protectedPaths } from "../project/head.ts";
import { Locks } from "../project/locks/locks.ts";
import type { FileRef, Tests } from "../project/schema.ts";
import { baselineFiles, entryOf, overlay, pathsOf } from "../project/tree.ts";
import { isTestFile } from "../verify/conventions.ts";
import type { Program } from "../verify/verifier.ts";
import type { StepContext } from "./context.ts";

type Holdings = Pick<StepContext, "head" | "contents" | "repositories">;

export function baselineOf({ head, contents }: Holdings): Promise<FileTree> {
  return contents.tree(baselineFiles(head));
}

/** How the project is set up and tested: the manager's word, else the operator's. What is unset comes from the baseline. */
export function commandsOf({ head, repositories }: Holdings, tests = head.tests) {
  const listed = repositories.find(({ name }) => name === head.repository?.name);
  return {
    command: tests.command ?? listed?.test,
    setup: tests.setup ?? listed?.setup,
    seconds: listed?.seconds ?? head.repository?.local?.seconds,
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
    protect: protectedPaths(head),
    testsToChange: head.phase === "planning" ? [] : head.plan?.testsToChange,
  });
}

/** A version with the project's inputs, pictures and tests, as the verifier takes it. */
export async function programOf(context: Holdings, files: FileRef[], tests = context.head.tests): Promise<Program> {
  const { head, contents } = context;
  const { setup, env } = commandsOf(context, tests);
  return {
    baseline: await contents.tree(overlay(head.pictures, baselineFiles(head))),
    files: await contents.tree(overlay(head.pictures, head.inputs, files, tests.files)),
    entry: entryOf(head, files),
    allowedPackages: head.allowedPackages,
    refusedPackages: head.refusedPackages,
    setup,
    env,
  };
}
