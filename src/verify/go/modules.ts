import { posix } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { askOnce, folderWith } from "../packages/skeleton.ts";

/** What Go's own `./...` passes over. */
const UNSEEN = /(^|\/)(testdata|vendor|node_modules|[_.][^/]+)\//;
const SAMPLES = /(^|\/)(examples?|samples?|fixtures|third_party)\//;
/** Such a module usually only pins linters, which are large. */
const TOOLS = /(^|\/)(tools|hack)\//;
const baselineImports = new WeakMap<FileTree, string[]>();

/** As `go1.24.4 1`, where the last says whether cgo works. */
export const goToolchain = (sandbox: Sandbox, signal: AbortSignal) =>
  askOnce(sandbox, ["go", "env", "GOVERSION", "CGO_ENABLED"], signal);

export const moduleOf = (path: string, files: FileTree) => folderWith("go.mod", path, files);

/** The folders of the project's own modules. */
export function modulesOf(files: FileTree): string[] {
  const all = files.paths.filter((path) => posix.basename(path) === "go.mod" && !UNSEEN.test(path));
  const hasTests = (folder: string) =>
    files.paths.some((path) => path.startsWith(`${folder}/`) && path.endsWith("_test.go"));
  const own = all.filter((path) => !SAMPLES.test(path) && (!TOOLS.test(path) || hasTests(posix.dirname(path))));
  return (own.length > 0 ? own : all).map(posix.dirname);
}

function importsIn(files: FileTree, paths: readonly string[]): string[] {
  const sources = paths.filter((path) => path.endsWith(".go") && !UNSEEN.test(path));
  const names = sources.flatMap((path) => {
    const statements = (files.text(path) ?? "").replace(/\/\/.*/g, "").match(/^import\s*(\([^)]*\)|.*)/gm) ?? [];
    return statements.flatMap((statement) => statement.match(/(?<=")\w[\w.~/-]*(?=")/g) ?? []);
  });
  return [...new Set(names)].sort();
}

/** The baseline's sources are read only once. */
export function allImports(files: FileTree, baseline: FileTree): string[] {
  const before = baselineImports.get(baseline) ?? importsIn(baseline, baseline.paths);
  baselineImports.set(baseline, before);
  return [...new Set([...before, ...importsIn(files, files.changedSince(baseline))])].sort();
}

export const isFrom = (module: string, imported: string) => `${imported}/`.startsWith(`${module}/`);
