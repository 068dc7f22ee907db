// A folder of real bug fixes: one JSON file for each. docs/solve.md has the format.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { FileTree, staysInside } from "../../../src/files/file-tree.ts";
import type { Mode } from "../../../src/files/files.ts";
import { parseJson } from "../../../src/text/json.ts";
import { isTestFile } from "../../../src/verify/conventions.ts";
import { BENCH_CACHE } from "../support/python.ts";
import { reading, type Task, type Tasks } from "./task.ts";

const Fix = z.strictObject({
  repository: z.string().min(1),
  commit: z
    .string()
    .trim()
    .regex(/^[0-9a-f]{7,64}$/i, "must be a commit's hash"),
  request: z.string().trim().min(1),
  tests: z.array(z.string()).optional(),
  test: z.string().optional(),
  setup: z.string().optional(),
});
const MODES: Record<string, Mode> = { "100755": "executable", "120000": "link" };

function git(dir: string, args: string[], input?: string): Buffer {
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0" };
  return execFileSync("git", ["-C", dir, ...args], { input, env, maxBuffer: 2 ** 30, stdio: "pipe" });
}

/** A folder is read where it lies, and an address is cloned once. */
function cloneOf(repository: string, commit: string, folder: string): string {
  if (!URL.canParse(repository)) return resolve(folder, repository);
  const dir = join(BENCH_CACHE, "repositories", createHash("sha256").update(repository).digest("hex").slice(0, 16));
  if (!existsSync(dir)) git(folder, ["init", "--quiet", "--bare", dir]);
  if (String(git(dir, ["cat-file", "--batch-check"], `${commit}\n`)).includes("missing"))
    git(dir, ["fetch", "--quiet", "--", repository, "+refs/heads/*:refs/heads/*"]);
  return dir;
}

/** A commit's files with no history, so that nothing in them leads to the fix. Submodules are left out. */
function treeAt(clone: string, commit: string): FileTree {
  const listing = String(git(clone, ["ls-tree", "-r", "-l", "-z", "--full-tree", commit]));
  const blobs = listing.split("\0").flatMap((entry) => [...entry.matchAll(/^(\d+) blob (\w+) +(\d+)\t(.+)$/gs)]);
  const contents = git(clone, ["cat-file", "--batch"], blobs.map(([, , hash]) => `${hash}\n`).join(""));
  const [files, modes] = [new Map<string, Uint8Array>(), new Map<string, Mode>()];
  let at = 0;
  for (const [, mode, , size, path] of blobs) {
    if (!staysInside(path) || /(^|\/)\.git(\/|$)/i.test(path)) throw new Error(`It holds the path ${path}.`);
    const start = contents.indexOf("\n", at) + 1;
    files.set(path, contents.subarray(start, start + Number(size)));
    if (MODES[mode]) modes.set(path, MODES[mode]);
    at = start + Number(size) + 1;
  }
  return FileTree.of(files, modes);
}

function taskOf(id: string, bytes: Uint8Array, folder: string): Task {
  const parsed = parseJson(bytes, Fix);
  if ("problem" in parsed) throw new Error(parsed.problem);
  const fix = parsed.value;
  const { repository, commit, request, test, setup } = fix;
  const clone = cloneOf(repository, commit, folder);
  const [fixed, files] = [treeAt(clone, commit), treeAt(clone, `${commit}^`)];
  const changed = fixed.changedSince(files);
  const tests = fix.tests ?? changed.filter(isTestFile);
  const stray = tests.find((path) => !changed.includes(path));
  if (stray) throw new Error(`The commit does not change ${stray}.`);
  const asFixed = (paths: string[]) => new Map(paths.map((path) => [path, fixed.bytes(path) ?? null]));
  return {
    id,
    text: request,
    repository: { test, setup },
    files,
    visibleTests: new Map(),
    hiddenTests: asFixed(tests),
    reference: asFixed(changed.filter((path) => !tests.includes(path))),
  };
}

/** Hidden files are none: macOS writes a ._NAME.json beside each. */
export const fixesIn = (folder: string) => readdirSync(folder).filter((name) => /^[^.].*\.json$/i.test(name));

export function readFixes(folder: string): Tasks {
  return new Map(
    fixesIn(folder).map((name) => {
      const [id, path] = [name.replace(/\.json$/i, ""), join(folder, name)];
      return [id, reading(path, () => taskOf(id, readFileSync(path), folder))];
    }),
  );
}
