import type { FileTree } from "../../../files/file-tree.ts";
import type { Selection } from "./installer.ts";
import type { Requirement } from "./requirements.ts";

const TOOL =
  /^(black|isort|yapf|autopep8|ruff|flake8(-.*)?|pylint(-.*)?|mypy|pytype|pyright|bandit|pre-commit|tox|nox|twine|bump2?version|coveralls|codecov|sphinx.*|mkdocs.*)$/;

/** The owners' linters, and tools for docs and releases, that no source imports. The tests can do without them. */
export function idleTools({ requirements }: Selection, owners: Requirement[], files: FileTree): Requirement[] {
  const tools = requirements.filter(({ name, line }) => TOOL.test(name) && owners.some((each) => each.line === line));
  const imported = new Set<string>();
  for (const path of tools.length > 0 ? files.paths.filter((each) => /^(?!docs?\/).*\.py$/.test(each)) : []) {
    for (const [, name = ""] of (files.text(path) ?? "").matchAll(/^[ \t]*(?:from|import) (\w+)/gm)) imported.add(name);
  }
  return tools.filter(({ name }) => !imported.has(name.replaceAll("-", "_")));
}

/**
 * A monorepo's folders may ask for versions that exclude each other, and here they share one environment. For a package
 * that the resolver `blames`, the owners' commonest range is kept. What the Coder asks for never gives way.
 */
export function compromise(selection: Selection, owners: Requirement[], blames: string): Selection | undefined {
  const blamed = new Set(blames.match(/[\w-]+/g));
  const count = (line: string) => owners.filter((each) => each.line === line).length;
  const ranges = selection.requirements
    .filter(({ name, line, extras }) => blamed.has(name) && line !== name && extras.length === 0 && count(line) > 0)
    .sort((a, b) => count(b.line) - count(a.line));
  const losers = ranges.filter((each) => ranges.find(({ name }) => name === each.name)?.line !== each.line);
  if (losers.length === 0) return undefined;
  const kept = (list: Requirement[] = []) => list.filter(({ line }) => !losers.some((each) => each.line === line));
  return { ...selection, requirements: kept(selection.requirements), constraints: kept(selection.constraints) };
}
