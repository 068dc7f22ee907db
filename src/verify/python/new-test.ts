import { posix } from "node:path";
import picomatch from "picomatch";
import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname, stemOf } from "../../files/paths.ts";
import { alsoCollected } from "./collected.ts";
import { isAside, isWithin, TEST_FILE } from "./packages/projects.ts";
import { wordsOf } from "./settings.ts";
import { namesOfTests, suiteOf } from "./suite.ts";

/** A new file that the owners' runner collects, and the existing test that it should look like. */
export function placeForTests(entry: string, baseline: FileTree): { path: string; example?: string; runner: string } {
  const { configured, commands, homeOf } = suiteOf(baseline);
  const existing = [...baseline.paths.filter((path) => TEST_FILE.test(path)), ...alsoCollected(baseline)];
  const home =
    [entry, ...existing].map(homeOf).find((each) => existing.some((path) => homeOf(path) === each)) ?? homeOf(entry);
  const settings = configured.get(home) ?? "";
  const roots = wordsOf(settings, "testpaths").map((root) => posix.join(home, root).replace(/\/$/, ""));
  const patterns = namesOfTests(suiteOf(baseline), home);
  const isNamed = (path: string) =>
    patterns.length > 0 ? picomatch.isMatch(basename(path), patterns) : TEST_FILE.test(path);
  const isCollected = (path: string) =>
    isNamed(path) &&
    (roots.length === 0 || roots.some((root) => isWithin(root, path) || picomatch.isMatch(path, `${root}/**`)));
  const all = baseline.paths.filter((path) => path.endsWith(".py") && homeOf(path) === home && isCollected(path));
  const own = all.filter((path) => !isAside(dirname(path).replace(/(^|\/)test(s|ing)?(?=\/|$)/g, "")));
  const counts = new Map<string, number>();
  for (const path of own) counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1);
  const [busiest] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? [];
  const folder =
    busiest ?? roots.find((root) => !/[*.]./.test(basename(root))) ?? (baseline.paths.length > 0 ? home : ".");

  const stem = stemOf(entry).replace(/\W/g, "_");
  const topic = baseline.has(entry) ? stem.replace(/^_+|_{1,2}$/g, "") : stem;
  const neighbours = own.filter((path) => dirname(path) === folder);
  const example = neighbours.find((path) => basename(path).includes(topic)) ?? neighbours[0];
  const usual = example?.endsWith("_test.py") ? ["*_test.py", "test_*.py"] : ["test_*.py", "*_test.py"];
  // The name must mark a test for the locks too: `check_*.py` gives `check_*_test.py`.
  const both = patterns.flatMap((pattern) => [pattern.replace("*", "*_test"), pattern.replace("*", "test_*")]);
  const shape = [...usual, ...both].find((each) => isNamed(each) && TEST_FILE.test(each)) ?? "test_*.py";
  const taken = new Set(existing.map((path) => basename(path)));
  let name = shape.replace("*", topic);
  for (let number = 2; taken.has(name); number++) name = shape.replace("*", `${topic}_${number}`);
  const command = commands[home]?.join(" ") ?? "pytest";
  return { path: posix.join(folder, name), example, runner: command };
}
