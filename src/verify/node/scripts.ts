import type { FileTree } from "../../files/file-tree.ts";
import { managerOf } from "./packages/choice.ts";
import { dependenciesOf, manifestPath, type PackageJson, readableManifest } from "./packages/manifest.ts";
import { isWithin, projectsOf, TEST_FILE } from "./packages/projects.ts";

export const FRAMEWORKS = ["vitest", "jest", "mocha", "ava", "tap", "tape", "uvu"] as const;
export type Framework = (typeof FRAMEWORKS)[number] | "node";

export interface RunnerCall {
  folder: string;
  command: string;
  /** The test that a build counts as. An install hook has none. */
  id?: string;
}

/** A package whose owners run its tests, and how one file would be run there. */
export interface Home {
  folder: string;
  runner: Framework;
  /** What the test script has Node.js load first. */
  flags: string[];
  loader?: "tsx" | "typescript";
  /** The test script, with all the scripts that it calls. */
  script: string;
}

/** How the owners build and test, as far as the baseline tells. */
export interface PackageScripts {
  builds: RunnerCall[];
  suite: RunnerCall[];
  /** The deepest first, and the root last. */
  homes: Home[];
}

interface Package {
  folder: string;
  manifest: PackageJson;
}

const HOOKS = ["preinstall", "install", "postinstall", "prepare"];
const CALLS_SCRIPTS = /\b(?:npm|pnpm|yarn|run|run-[sp]|npm-run-all2?|concurrently|turbo|lerna|nx)\b([^&|;]*)/g;
const PRELOAD = /(?<=\s)(-r|--(?:require|import|(?:experimental-)?loader))[ =]["']?([^\s"']+)/g;
const INTERFACE = /(?<=\s)(-u|--ui)[ =]([\w-]+)/g;
const found = new WeakMap<FileTree, PackageScripts>();

/** The script of this name, and those of the same package that it leads to. */
export function reachedFrom(name: string, scripts: Record<string, string> = {}): string[] {
  const names = new Set([name]);
  for (const each of names) {
    const words = [...(scripts[each] ?? "").matchAll(CALLS_SCRIPTS)].flatMap(([, rest = ""]) => rest.split(/[\s"']+/));
    const isCalled = (script: string) =>
      words.some((word) => {
        const [start = "", ...rest] = word.replace(/^(npm|pnpm|yarn):|^\/\^?/, "").split(/\.?\*|\/$/);
        return rest.length > 0 ? start !== "" && script.startsWith(start) : script === start;
      });
    for (const script of [`pre${each}`, `post${each}`, ...Object.keys(scripts).filter(isCalled)]) {
      if (Object.hasOwn(scripts, script)) names.add(script);
    }
  }
  return [...names].filter((each) => Object.hasOwn(scripts, each));
}

const leadsToBuild = (name: string | undefined, { manifest }: Package) =>
  reachedFrom(name ?? "", manifest.scripts).includes("build");

function testScriptOf({ scripts = {} }: PackageJson): string | undefined {
  return ["test", "test:unit", "test:ci"].find((name) => scripts[name] && !/no test specified/.test(scripts[name]));
}

function homeOf({ folder, manifest }: Package, root: PackageJson): Home {
  const { scripts = {} } = manifest;
  const script = reachedFrom(testScriptOf(manifest) ?? "test", scripts)
    .map((name) => scripts[name])
    .join("\n");
  const available = { ...dependenciesOf(root), ...dependenciesOf(manifest) };
  const isCalled = (name: string) => new RegExp(`(^|[\\s/_])${name}(\\.js)?(\\s|$)`).test(script);
  const runner = /\s--test(\s|$)/.test(script)
    ? "node"
    : (FRAMEWORKS.find(isCalled) ?? FRAMEWORKS.find((name) => name in available) ?? "node");
  const given = [...script.matchAll(PRELOAD), ...(runner === "mocha" ? script.matchAll(INTERFACE) : [])];
  const flags = given.flatMap(([, flag = "", value = ""]) => [flag, value]);
  return { folder, runner, flags, loader: (["tsx", "typescript"] as const).find((name) => name in available), script };
}

/** Each after those that it depends on. */
function inOrder(wanted: Package[], all: Package[], seen = new Set<Package>()): Package[] {
  return wanted.flatMap((each) => {
    if (seen.has(each)) return [];
    seen.add(each);
    const needed = all.filter(({ manifest: { name } }) => name !== undefined && name in dependenciesOf(each.manifest));
    return [...inOrder(needed, all, seen), each];
  });
}

function findScripts(baseline: FileTree): PackageScripts {
  const result: PackageScripts = { builds: [], suite: [], homes: [] };
  const top = readableManifest(baseline, ".") ?? {};
  const tests = baseline.paths.filter((path) => TEST_FILE.test(path));
  for (const { root, members } of projectsOf(baseline)) {
    const { kind } = managerOf(baseline, root);
    // yarn's own shell cannot be stepped through. Like it, npm is then to leave out the pre and post scripts.
    const run = (name: string) =>
      kind === "berry" ? `npm run --force --ignore-scripts ${name}` : `${kind} run ${name}`;
    const packages = members.map((folder) => ({ folder, manifest: readableManifest(baseline, folder) ?? {} }));
    const [first] = packages as [Package];
    const tested = packages.filter(({ manifest }) => testScriptOf(manifest));
    const hasTests = ({ folder }: Package) => tests.some((path) => isWithin(folder, path));
    const isCovered = root !== "." && testScriptOf(top);
    const callers = isCovered ? [] : tested.includes(first) ? [first] : tested.filter(hasTests);
    result.suite.push(
      ...callers.map(({ folder, manifest }) => ({ folder, command: run(testScriptOf(manifest) ?? "") })),
    );
    result.homes.push(...[...new Set([first, ...tested])].map((each) => homeOf(each, first.manifest)));

    const needed = inOrder(packages.filter(hasTests), packages);
    const builders = (first.manifest.scripts?.build ? [first] : needed).filter(
      (each) =>
        each.manifest.scripts?.build && !(callers.includes(each) && leadsToBuild(testScriptOf(each.manifest), each)),
    );
    for (const each of new Set([first, ...needed])) {
      const hooks = HOOKS.filter((name) => each.manifest.scripts?.[name] && !leadsToBuild(name, each));
      result.builds.push(...hooks.map((name) => ({ folder: each.folder, command: run(name) })));
    }
    result.builds.push(
      ...builders.map(({ folder }) => ({ folder, command: run("build"), id: `${manifestPath(folder)}::build` })),
    );
  }
  if (!result.homes.some(({ folder }) => folder === ".")) result.homes.push(homeOf({ folder: ".", manifest: {} }, {}));
  result.homes.sort((a, b) => Number(a.folder === ".") - Number(b.folder === ".") || b.folder.length - a.folder.length);
  return result;
}

export function scriptsOf(baseline: FileTree): PackageScripts {
  const scripts = found.get(baseline) ?? findScripts(baseline);
  found.set(baseline, scripts);
  return scripts;
}
