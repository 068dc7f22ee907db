import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import { dirname } from "../../files/paths.ts";
import type { Facilities, Layout, Prepared } from "../language.ts";
import { withBrowser } from "./browser.ts";
import { alsoCollected } from "./collected.ts";
import { collectsSources, lostInlineTests } from "./inline-tests.ts";
import type { Installed } from "./packages/packages.ts";
import { nameOf, projectFolders, pyprojectIn, TEST_FILE } from "./packages/projects.ts";
import { namedImportRoots, withOwnersSettings } from "./settings.ts";
import { DECLARES_TEST, RUN_SUITE, suiteOf } from "./suite.ts";

const CHECKS = /^[ \t]*(assert|raise|if __name__)\b|\bexit\(/m;
const OF_TESTS = /(^|\/)(tests?\/|conftest\.py$)/;

async function installedIn(folder: string | undefined): Promise<Installed> {
  if (!folder) return { isComplete: false, trusted: [], locals: [], builds: [] };
  return JSON.parse(await readFile(join(folder, ".threadsmith", "installed.json"), "utf8"));
}

/** Many ask `importlib.metadata` for their own version as they are imported, installed or not. */
function versionsOf(files: FileTree, folders: string[]): Record<string, string> {
  const versions = folders.flatMap((folder) => {
    const manifest = pyprojectIn(files, folder);
    const name = nameOf(manifest)?.replace(/\W/g, "_");
    return name ? [[name, manifest.project?.version ?? manifest.tool.poetry?.version ?? "0.0.0"]] : [];
  });
  return Object.fromEntries(versions);
}

/** The tests that import the modules of a top-level package by their bare names, each with that package's folder. */
function writtenFromInside(files: FileTree, paths: string[]): Record<string, string> {
  const inside = paths.flatMap((path) => {
    const [folder = ""] = path.split("/");
    if (!files.has(`${folder}/__init__.py`) || OF_TESTS.test(`${folder}/`)) return [];
    const isIn = (place: string, name: string) =>
      [`${name}.py`, `${name}/__init__.py`].some((module) => files.has(posix.join(place, module)));
    const imports = [...(files.text(path) ?? "").matchAll(/^[ \t]*(?:from +(\w+)|import ([\w., ]+))/gm)];
    const names = imports.flatMap(([, from, list = ""]) => from ?? list.match(/(?<![.\w])\w+/g) ?? []);
    return names.some((name) => isIn(folder, name) && !isIn(".", name)) ? [[path, folder]] : [];
  });
  return Object.fromEntries(inside);
}

/** A file of checks that no runner could take tests from is a program, and its exit status is its result. */
function isProgram(source: string): boolean {
  if (DECLARES_TEST.test(source)) return /^[ \t]*test\w*\([^)]/m.test(source) && !/\b(pytest|unittest)\b/.test(source);
  // A helper only defines things.
  const statements = source.split(/^(?=[^\s#)])/m).filter((each) => !/^((async )?def|class) /.test(each));
  const acts = statements.some((each) => CHECKS.test(each) || /^\w+\(/.test(each));
  return acts && CHECKS.test(source) && !/\bimport \*/.test(source);
}

/** Adds the plan that the harness reads. */
export async function preparePython(workspace: Layout, tools: Facilities, signal: AbortSignal): Promise<Prepared> {
  const { baseline, entry, locked, lend } = workspace;
  const changed = workspace.files.changedSince(baseline);
  const files = withOwnersSettings(workspace.files, baseline, changed);
  const installed = await installedIn(lend.PYTHON_PACKAGES);
  const { configured, commands, homeOf } = suiteOf(baseline);
  const collected = alsoCollected(baseline).filter((path) => locked.has(path) && files.has(path));
  const allTests = [...new Set([...workspace.tests, ...collected])].sort();
  const tests = allTests.filter((path) => path.endsWith(".py"));

  const folders = projectFolders(files);
  const built = installed.builds.filter(({ failure }) => !failure).map(({ folder }) => folder);
  const unbuilt = [...new Set([".", ...folders, ...installed.locals])].filter((folder) => !built.includes(folder));
  const conftests = [...locked].filter((path) => path.endsWith("/conftest.py"));
  const inside = built.includes(".") ? {} : writtenFromInside(files, [...tests, ...conftests]);
  const isLoose = built.length === 0 && !(configured.size > 0 && files.has(`${dirname(entry)}/__init__.py`));
  const importRoots = [
    ...unbuilt.flatMap((folder) => [folder, posix.join(folder, "src")]),
    ...(configured.has(".") ? [] : namedImportRoots(workspace.files)),
    ...Object.values(inside),
    ...(isLoose ? [dirname(entry)] : []),
  ];
  const manifests = built.flatMap((folder) =>
    ["pyproject.toml", "setup.py", "setup.cfg"].map((name) => posix.join(folder, name)),
  );
  const isSource = (path: string) => path.endsWith(".py") && !TEST_FILE.test(path) && !OF_TESTS.test(path);
  const plan = {
    ...installed,
    isRepository: built.length > 0 || baseline.paths.some((path) => isSource(path) && !locked.has(path)),
    hasOwnPlugin: manifests.some((path) => baseline.text(path)?.includes("pytest11")),
    unbuilt: versionsOf(files, unbuilt),
    importRoots: [...new Set(importRoots)],
    inside,
    changed,
    added: changed.filter((path) => !baseline.has(path)),
    freshTests: tests.filter((path) => !baseline.has(path)),
    configured: [...configured.keys()],
    commands,
    launchers: Object.entries(commands).map(([home, [, script = ""]]) => posix.join(home, script)),
    homeOf: Object.fromEntries(tests.map((path) => [path, homeOf(path)])),
    programs: tests.filter(
      (path) => baseline.has(path) && !configured.has(homeOf(path)) && isProgram(files.text(path) ?? ""),
    ),
  };
  const hasTests =
    tests.length > 0 ||
    baseline.paths.some((path) => OF_TESTS.test(path)) ||
    [...configured.values()].some(collectsSources);
  return {
    ...workspace,
    ...(await withBrowser(workspace, tools, signal)),
    tests: allTests,
    fault: await lostInlineTests(workspace),
    files: files.with([[".threadsmith-python.json", JSON.stringify(plan)]]),
    suite: Object.keys(commands).length > 0 && hasTests ? RUN_SUITE : undefined,
  };
}
