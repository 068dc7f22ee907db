import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import { cached } from "../../sandbox/cache.ts";
import type { Facilities } from "../language.ts";
import { RUNNER } from "../script.ts";

interface Compilation {
  /** The manifests, and stand-ins for the project's code. */
  files: FileTree;
  /** A script of the harness and its arguments. It leaves `built.tar.gz` in `$OUT`. */
  script: string[];
  lend: Record<string, string>;
  /** What else decides the result: the toolchain's version, chiefly. */
  key: unknown;
}

/** The scripts stop compiling sooner, and keep what they have by then. */
const LIMITS = { seconds: 1200, memoryMb: 4096, diskMb: 3072, outMb: 128 };
const ARCHIVE = "built.tar.gz";

/**
 * Compiling a project's packages takes longer than its tests. So that is done once, in a job that holds none of its
 * code, and each later job starts from a copy. The folder is empty if that failed, which only costs time.
 */
export function precompiled({ files, script, lend, key }: Compilation, tools: Facilities, signal: AbortSignal) {
  const { sandbox, cacheDir } = tools;
  return cached(join(cacheDir, "compiled"), [sandbox.kind, script, lend, key], async (folder) => {
    const command = [
      "sh",
      "-c",
      'script=$1 && shift && . "$RUNNER/harness/setup.sh" && . "$RUNNER/$script"',
      "sh",
      ...script,
    ];
    const result = await sandbox.run(
      { ...files.layers(), ...LIMITS, command, lend: { ...lend, RUNNER }, changesOnly: true },
      signal,
    );
    const archive = result.exitCode === 0 && result.out.get(ARCHIVE);
    if (archive) await writeFile(join(folder, ARCHIVE), archive);
  });
}
