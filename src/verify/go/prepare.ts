import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { FileTree } from "../../files/file-tree.ts";
import { shellWord } from "../../files/paths.ts";
import { type Facilities, Flaw, type Layout, type Prepared } from "../language.ts";
import { precompiled } from "../packages/precompiled.ts";
import { keptChanges } from "../packages/skeleton.ts";
import { STANDARD_IMPORTS } from "./fetch.ts";
import { compiledLibrary } from "./library.ts";
import { allImports, goToolchain, isFrom, moduleOf, modulesOf } from "./modules.ts";

/** A shell command that runs `command` in each folder, and fails if it does in any. */
function inEach(folders: string[], command: string): string {
  const each = `sh "$RUNNER/go/harness/within.sh" "$module" ${command} || status=$?`;
  return `status=0; for module in ${folders.map(shellWord).join(" ")}; do ${each}; done; exit $status`;
}

/** The tests rest on the libraries there. */
function checkVendor({ files, baseline }: Layout): void {
  const isVendored = (path: string) => baseline.has(path.replace(/(?<=(^|\/)vendor\/).*/, "modules.txt"));
  const edited = files.changedSince(baseline).find((path) => /(^|\/)vendor\//.test(path) && isVendored(path));
  if (edited) throw new Flaw(`${edited} is a copy of another project's module. Leave the vendor folder as it was.`);
}

/** The folder to lend, with those packages of the fetched modules compiled that the project imports. */
async function compiledModules({ files, baseline, lend }: Layout, tools: Facilities, signal: AbortSignal) {
  const settings = files.paths.filter((path) => /(^|\/)go\.(mod|sum|work|work\.sum)$/.test(path));
  const [modules, imports] = [modulesOf(files), allImports(files, baseline)];
  const lists = modules.map((folder) => {
    const summed = new Set(files.text(posix.join(folder, "go.sum"))?.match(/^\S+/gm));
    const fetched = imports.filter((path) => [...summed].some((module) => isFrom(module, path)));
    return [posix.join(folder, "imports.txt"), fetched.join("\n")] as const;
  });
  const compilation = {
    files: new FileTree().withFrom(files, settings).with(lists),
    script: ["go/harness/compile-modules.sh", ...modules],
    lend,
    key: lists,
  };
  return precompiled(compilation, tools, signal);
}

export async function prepareGo(workspace: Layout, tools: Facilities, signal: AbortSignal): Promise<Prepared> {
  checkVendor(workspace);
  const { baseline, lend, entry } = workspace;
  const tests = workspace.tests.filter((path) => path.endsWith(".go"));
  let files = workspace.files.with(await keptChanges(lend.GO_MODULES));
  const isLoose = (path: string) => path.endsWith(".go") && moduleOf(path, files) === undefined;
  if (modulesOf(baseline).length === 0 && [entry, ...tests].some(isLoose)) {
    const version = /(?<=go)\d+\.\d+/.exec(await goToolchain(tools.sandbox, signal));
    files = files.with([["go.mod", `module program\n\ngo ${version}\n`]]);
  }
  const ofModules = lend.GO_MODULES ? await readFile(join(lend.GO_MODULES, STANDARD_IMPORTS), "utf8") : "";
  const library = await compiledLibrary([...allImports(files, baseline), ...ofModules.split("\n")], tools, signal);
  const lent = { GO_LIBRARY: library, ...(lend.GO_MODULES && { GO_MODULES: lend.GO_MODULES }) };
  const built = lend.GO_MODULES && (await compiledModules({ ...workspace, files, lend: lent }, tools, signal));

  // A go.mod that the Coder adds must not take tests out of the suite.
  const owned = modulesOf(baseline);
  const suiteTests = tests.filter((path) => owned.includes(moduleOf(path, baseline) ?? ""));
  const moved = suiteTests.filter((path) => moduleOf(path, files) !== moduleOf(path, baseline));
  const all = [...new Set([...modulesOf(files), ...moved.map((path) => moduleOf(path, files) ?? posix.dirname(path))])];
  const hasPackages = (folder: string) =>
    files.paths.some((path) => path.endsWith(".go") && moduleOf(path, files) === folder);
  const modules = all.filter(hasPackages);
  const hasSuite = suiteTests.length > 0;
  return {
    ...workspace,
    files,
    lend: { ...lend, ...lent, ...(built && { GO_BUILT: built }) },
    // The suite compiles every package itself, and goes on past a broken one.
    env: { ...workspace.env, GO_CHECK: hasSuite ? "" : inEach(modules, "go build -ldflags=-w -o /dev/null ./...") },
    suite: hasSuite ? inEach(modules, "go test ./...") : undefined,
  };
}
