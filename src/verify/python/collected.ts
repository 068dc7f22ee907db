import picomatch from "picomatch";
import type { FileTree } from "../../files/file-tree.ts";
import { basename } from "../../files/paths.ts";
import { TEST_FILE } from "./packages/projects.ts";
import { DECLARES_TEST, isDiscovered, namesOfTests, suiteOf } from "./suite.ts";

const found = new WeakMap<FileTree, string[]>();

/** As pytest matches a pattern: against the file's name, or with a slash in it against the end of its path. */
export function matcherOf(patterns: string[]): (path: string) => boolean {
  const matchers = patterns.map((pattern) => {
    const matches = picomatch(pattern.includes("/") ? `**/${pattern}` : pattern, { dot: true });
    return (path: string) => matches(pattern.includes("/") ? path : basename(path));
  });
  return (path) => matchers.some((matches) => matches(path));
}

function findCollected(baseline: FileTree): string[] {
  const suite = suiteOf(baseline);
  const { configured, commands, homeOf } = suite;
  const homes = [...configured.keys(), ...Object.keys(commands)];
  const named = new Map(
    homes.map((home) => [home, matcherOf(namesOfTests(suite, home).filter((each) => each !== "*.py"))]),
  );
  return baseline.paths.filter((path) => {
    if (!path.endsWith(".py") || TEST_FILE.test(path)) return false;
    const isCandidate = named.get(homeOf(path))?.(path) || isDiscovered(path, baseline);
    return isCandidate && DECLARES_TEST.test(baseline.text(path) ?? "");
  });
}

/** The test files that the owners' runner collects under a name that is not a usual one, such as `check_fees.py`. */
export function alsoCollected(baseline: FileTree): string[] {
  const paths = found.get(baseline) ?? findCollected(baseline);
  found.set(baseline, paths);
  return paths;
}
