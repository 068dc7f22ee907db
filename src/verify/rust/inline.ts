import { posix } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import { Flaw, type Layout } from "../language.ts";
import { graft } from "./graft.ts";
import { holdsTests, type Item, isTestCode, parseRust } from "./items.ts";
import { lostTests } from "./lost.ts";

const { basename, dirname, join } = posix;
/** True of every source that holds a test or an example, and of few others. */
const MAY_HOLD_TESTS = /^[ \t]*(#\[(\w+::)*test\b|\/\/[/!][ \t]*```|#!?\[doc\s*=\s*include_str)/m;
const HAS_TESTS =
  /^[ \t]*(#\[(\w+::)*test\b|\/\/[/!][ \t]*```(rust|no_run|should_panic|compile_fail)?[ \t\r]*\n.*[;{]\r?$)/m;
const NOT_ITS_OWN = /(^|\/)(vendor|target|examples|benches|fuzz|fixtures|testdata)\//;
const surveyed = new WeakMap<FileTree, boolean>();

export function hasInlineTests(baseline: FileTree): boolean {
  const holds = (path: string) =>
    path.endsWith(".rs") && !NOT_ITS_OWN.test(path) && HAS_TESTS.test(baseline.text(path) ?? "");
  const found = surveyed.get(baseline) ?? baseline.paths.some(holds);
  surveyed.set(baseline, found);
  return found;
}

/** The files of the module that `mod name;` declares in `parent`, and of those below it. */
function filesBehind(module: Item, scope: string[], parent: string, files: FileTree): string[] {
  const named = module.attributes.map(({ text }) => /^#\[path\s*=\s*"(.*)"/.exec(text)?.[1]).find(Boolean);
  if (named) return [join(dirname(parent), ...scope, named)].filter((path) => files.has(path));
  const below = (folder: string) => {
    const stem = join(folder, ...scope, module.name);
    return files.paths.filter((path) => path === `${stem}.rs` || (path.startsWith(`${stem}/`) && path.endsWith(".rs")));
  };
  // The modules of a crate's root or of a mod.rs lie beside it.
  const inOwnFolder = below(parent.replace(/\.rs$/, ""));
  return inOwnFolder.length > 0 ? inOwnFolder : below(dirname(parent));
}

/** Whether the baseline declares this file, or a module above it, for tests only. */
async function isTestModule(path: string, baseline: FileTree): Promise<boolean> {
  const folders = path.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/"));
  const above = folders.flatMap((folder) => [
    `${folder}.rs`,
    ...["mod", "lib", "main"].map((name) => join(folder, `${name}.rs`)),
  ]);
  const namesake = path.replace(/[_.]tests?\.rs$/, ".rs");
  for (const parent of [...above, namesake].filter((each) => each !== path && baseline.has(each))) {
    const declares = (item: Item, scope: string[], isForTests: boolean): boolean =>
      item.items.some((each) => {
        if (each.kind !== "mod_item") return false;
        if (each.body) return declares(each, [...scope, each.name], isForTests || isTestCode(each));
        return (isForTests || isTestCode(each)) && filesBehind(each, scope, parent, baseline).includes(path);
      });
    if (declares(await parseRust(baseline.text(parent) ?? ""), [], false)) return true;
  }
  return false;
}

/** A page that a crate takes in as documentation, and so runs the examples of. */
function isIncluded(path: string, baseline: FileTree): boolean {
  return baseline.paths
    .filter((each) => basename(each) === "lib.rs" || each === path.replace(/md$/, "rs"))
    .some((source) =>
      [...(baseline.text(source) ?? "").matchAll(/\bdoc\s*=\s*include_str!\(\s*"([^"]*)"/g)].some(
        ([, named = ""]) => join(dirname(source), named) === path,
      ),
    );
}

async function sourceUnderTest(path: string, { files, baseline, unlocked }: Layout): Promise<string | undefined> {
  const [text, old] = [files.text(path), baseline.text(path)];
  const before = old === undefined ? undefined : await parseRust(old);
  if (before && (isTestCode(before) || (await isTestModule(path, baseline)))) return old;
  if (text === undefined) {
    if (!before || !holdsTests(before)) return undefined;
    throw new Flaw(`${path} holds tests, so it has to stay, unless the plan lists it under "Tests to change".`);
  }
  const leadsToTests = (module: Item, scope: string[]) =>
    filesBehind(module, scope, path, baseline).some(
      (each) => !unlocked.includes(each) && MAY_HOLD_TESTS.test(baseline.text(each) ?? ""),
    );
  return graft(await parseRust(text), before, leadsToTests);
}

/** The version's code with the baseline's inline tests and doc examples and no others, and which of them it lacked. */
export async function withBaselineTests(workspace: Layout): Promise<{ files: FileTree; lost?: string }> {
  const { files, baseline, locked, unlocked } = workspace;
  const edits = files
    .changedSince(baseline)
    .filter((path) => /\.(rs|md)$/.test(path) && !locked.has(path) && !unlocked.includes(path))
    .map((path) => ({ path, before: baseline.text(path), now: files.text(path) }))
    .filter(({ path }) => path.endsWith(".rs") || isIncluded(path, baseline));
  const texts = new Map<string, string>();
  for (const { path, before } of edits) {
    const text = path.endsWith(".rs") ? await sourceUnderTest(path, workspace) : before;
    if (text !== undefined) texts.set(path, text);
  }
  return { files: files.with(texts), lost: await lostTests(edits) };
}
