import type { FileTree } from "../files/file-tree.ts";
import { type Files, toBytes } from "../files/files.ts";
import { basename, stemOf } from "../files/paths.ts";
import { LANGUAGES, languageOf } from "./languages.ts";

const TEST_HELPER = /(^|\/)((tests?|__tests__|__mocks__|__snapshots__|testdata)\/|conftest\.py$)/;
const TEST_DATA = /(^|\/)(fixtures|testdata|node_modules)\//;
const NEVER_AN_ENTRY = /(^|\/)(setup\.py|[^/]*\.(config|d)\.\w+)$|(^|\/)(node_modules|vendor|\.[^/]+)\//;

/** Whether a runner takes tests from this file, as opposed to a helper or a fixture. */
export function holdsTests(path: string): boolean {
  return !TEST_DATA.test(path) && (languageOf(path)?.tests.test(path) ?? false);
}

/** Tests and their helpers. */
export function isTestFile(path: string): boolean {
  return TEST_HELPER.test(path) || holdsTests(path);
}

/** Files whose only job is to configure or replace a test runner. */
export function isRunnerConfig(path: string): boolean {
  return LANGUAGES.some((language) => language.runnerConfig?.test(path));
}

export function isManifest(path: string): boolean {
  return LANGUAGES.some((language) => language.manifest?.test(path));
}

export function isLockFile(path: string): boolean {
  return LANGUAGES.some((language) => language.lockFile?.test(path));
}

/** The file that starts a program: the one `named` if it is there, else the likeliest, else `named` still. */
export function findEntry(paths: readonly string[], named?: string): string | undefined {
  if (named !== undefined && paths.includes(named)) return named;
  const manifests = paths.filter((path) => !path.includes("/") && isManifest(path));
  // A stray script or page is not what a package in another language starts at.
  const isForeign = (path: string) =>
    manifests.length > 0 && !manifests.some((each) => languageOf(path)?.manifest?.test(each));
  const sources = paths
    .filter((path) => languageOf(path) && !isTestFile(path) && !isRunnerConfig(path) && !NEVER_AN_ENTRY.test(path))
    .map((path) => ({ path, rank: unlikeliness(path) + (isForeign(path) ? 1e7 : 0) }))
    .sort((a, b) => a.rank - b.rank || (a.path < b.path ? -1 : 1))
    .map(({ path }) => path);
  return sources.find((path) => named !== undefined && basename(path) === basename(named)) ?? sources[0] ?? named;
}

/** Orders by a usual name first, then by depth, language and the name's own rank. */
function unlikeliness(path: string): number {
  const language = languageOf(path);
  if (!language) return Number.POSITIVE_INFINITY;
  const rank = language.entryNames.indexOf(stemOf(path));
  const depth = path.replace(/^src\//, "").split("/").length;
  const inTemplates = /(^|\/)(templates|static|docs|examples)\//.test(path);
  return (inTemplates ? 1e6 : 0) + (rank < 0 ? 1e5 : rank) + depth * 1000 + LANGUAGES.indexOf(language) * 100;
}

export function testerGuide(entry: string, baseline: FileTree): string | undefined {
  const language = languageOf(entry);
  if (!language) return undefined;
  const testFile = language.testFile(entry, baseline);
  const held = `Your held tests go in a second file like it, \`${heldBeside(testFile)}\`.`;
  return [...language.testerGuide(entry, testFile, baseline), held].join("\n");
}

/** Whether a Tester's file of this name is kept from the Coder. */
export function isHeld(path: string): boolean {
  return /(^|[._-])held[._-]/i.test(basename(path));
}

/** A name that the same runner collects: `test_a_held.py`, `a.held.test.js`, `a_held_test.go`. */
function heldBeside(testFile: string): string {
  return testFile.replace(/(([._-])(test|spec))?\.\w+$/, (end, _, joint = "_") => `${joint}held${end}`);
}

export function testFileFor(entry: string, baseline: FileTree): string | undefined {
  return languageOf(entry)?.testFile(entry, baseline);
}

export function coderGuide(entry: string): string | undefined {
  return languageOf(entry)?.coderGuide(entry).join("\n");
}

/** A program of these files that does nothing. Tests that pass against it prove nothing. */
export function emptyProgram(paths: string[], tests = ""): Files {
  const entry = findEntry(paths) ?? "";
  // An empty manifest is a broken one, and the runners do without.
  const sources = paths.filter((path) => languageOf(path) || path.endsWith(".css"));
  return new Map(sources.map((path) => [path, toBytes(languageOf(path)?.emptySource?.(path, entry, tests) ?? "")]));
}

export function isByProduct(path: string): boolean {
  return LANGUAGES.some((language) => language.byProducts?.test(path));
}
