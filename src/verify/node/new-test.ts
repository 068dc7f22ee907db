import { posix } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname, stemOf } from "../../files/paths.ts";
import { otherTests } from "./other-tests.ts";
import { readableManifest } from "./packages/manifest.ts";
import { isWithin, packageOf, TEST_FILE, TYPE_TEST } from "./packages/projects.ts";
import { type Home, scriptsOf } from "./scripts.ts";

interface Place {
  path: string;
  home: Home;
  /** The existing test that the new one should look like. */
  example?: string;
}

const DECLARES = /^[ \t]*(await )?(\w+\.)?(test|tape|it|describe|suite)[.(]/m;
const NOT_OF_THE_SUITE =
  /(^|\/)(examples?|(__)?fixtures?(__)?|e2e|bench\w*|helpers?|node_modules|_[^_/][^/]*)(\/|\.|$)/;
const IN_TEST_FOLDER = /(^|\/)(tests?|__tests__)\/([^/]+\/){0,4}[^/]+\.[cm]?[jt]sx?$/;
const UNUSUAL_END = /(\.\w{1,20}|[_-](spec|tests|check)|Spec|Tests?)?\.\w{1,3}$/;
const SAMPLES = 20;

/** A test's name with `*` for its topic: `*.test.js`, `test-*.js`, or `*.js` in a folder of tests. */
function shapeOf(path: string): string {
  // The name must mark a test for the locks too, and end as the owners' do: `test-*.unit.js`.
  if (!TEST_FILE.test(path) && !IN_TEST_FOLDER.test(path)) return `test-*${UNUSUAL_END.exec(basename(path))?.[0]}`;
  const [, start = "", end] = /^(test[_-])?.*?((?:[._-](?:test|spec))?\.\w+)$/.exec(basename(path)) ?? [];
  const isMarked = start !== "" || /test|spec/.test(end ?? "") || IN_TEST_FOLDER.test(path);
  return isMarked ? `${start}*${end}` : `test-*${end}`;
}

function commonest(values: string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** Beside the existing tests and named like them. Undefined where the baseline shows no way of its own. */
export function placeForTests(entry: string, baseline: FileTree): Place | undefined {
  const { homes } = scriptsOf(baseline);
  const homeOf = (path: string) => homes.find(({ folder }) => isWithin(folder, path)) as Home;
  const usual = baseline.paths.filter(
    (path) =>
      (TEST_FILE.test(path) || IN_TEST_FOLDER.test(path)) && !TYPE_TEST.test(path) && !NOT_OF_THE_SUITE.test(path),
  );
  const all = usual.length > 0 ? usual : otherTests(baseline).filter((path) => !NOT_OF_THE_SUITE.test(path));
  const near = all.filter((path) => packageOf(path, baseline) === packageOf(entry, baseline));
  const candidates = near.length > 0 ? near : all;
  // Where some files are marked as tests by name, the others in those folders are helpers.
  const marked = candidates.filter((path) => /[._-](test|spec)\.\w+$/.test(path));
  const tests = marked.length > 0 ? marked : candidates;
  const isBeside = tests.some((path) => dirname(path) === dirname(entry)) && dirname(entry) !== ".";
  const folder = isBeside ? dirname(entry) : commonest(tests.map(dirname));
  const neighbours = tests.filter((path) => dirname(path) === folder);
  const shape = commonest(neighbours.map(shapeOf));
  const topic = stemOf(entry).replace(/^_+/, "");
  const example = neighbours
    .filter((path) => shapeOf(path) === shape)
    .sort((a, b) => Number(basename(b).includes(topic)) - Number(basename(a).includes(topic)))
    .slice(0, SAMPLES)
    .find((path) => DECLARES.test(baseline.text(path) ?? ""));

  const home = homeOf(example ?? entry);
  if (!example && (home.runner === "node" || !home.script)) return undefined;
  const fresh = posix.join(home.folder, `test/*.test.${/\.[cm]?tsx?$/.test(entry) ? "ts" : "js"}`);
  const pattern = example ? posix.join(dirname(example), shapeOf(example)) : fresh;
  let path = pattern.replace("*", () => topic);
  for (let number = 2; baseline.has(path); number++) path = pattern.replace("*", () => `${topic}-${number}`);
  return { path, home, example };
}

export function styleGuide(entry: string, testFile: string, baseline: FileTree): string[] | undefined {
  const place = placeForTests(entry, baseline);
  if (!place) return undefined;
  const { home, example } = place;
  const runner = home.runner === "node" ? "node:test" : home.runner;
  const isModule = /\.tsx?$/.test(testFile) || readableManifest(baseline, home.folder)?.type === "module";
  const head = (example && baseline.text(example)?.match(/^(import\b[^;"']*["'].*|.*\brequire\(.*)$/gm)) || [];
  return [
    example
      ? `Write a new file, \`${testFile}\`, with the framework, module style and layout of \`${example}\`.`
      : `Write a new file, \`${testFile}\`, for ${runner}, with \`${isModule ? "import" : "require"}\`.`,
    ...(head.length > 0 ? [`That file's imports are:\n${head.slice(0, 8).join("\n").slice(0, 1200)}`] : []),
    ...(home.script
      ? [`Every step of the project's test script must accept your file:\n${home.script.slice(0, 600)}`]
      : []),
  ];
}
