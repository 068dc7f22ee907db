import { posix } from "node:path";
import type { FileTree } from "../../../files/file-tree.ts";
import { iniLines } from "./ini.ts";
import { fromPoetry } from "./poetry.ts";
import { type Pyproject, pyprojectIn, REQUIREMENTS } from "./projects.ts";
import { canonical, dependency, type Listed, readListed } from "./requirements.ts";

type Lists<T = string> = Record<string, T[]>;

/** What a build backend says of a package whose manifest is code. The extra "" holds what it always needs. */
export interface Metadata {
  name: string;
  version: string;
  requires: Lists;
}

const FOR_TESTS = ["test", "tests", "testing", "dev", "develop", "development", "default", "hatch-test"];

function pick<T>(lists: Lists<T>, names: string[]): T[] {
  return Object.entries(lists).flatMap(([name, list]) => (names.includes(canonical(name)) ? list : []));
}

/** Those with a usual name, or else the first that holds the test runner. */
function forTests(lists: Lists<unknown>): string[] {
  const names = Object.keys(lists).filter((name) => name !== "");
  const usual = names.map(canonical).filter((name) => FOR_TESTS.includes(name));
  const withRunner = names.filter((name) => lists[name]?.some((line) => /^pytest\b/.test(String(line))));
  return usual.length > 0 ? usual : withRunner.slice(0, 1).map(canonical);
}

function groupLines(groups: Pyproject["dependency-groups"], names: string[], seen: string[] = []): string[] {
  const fresh = names.map(canonical).filter((name) => !seen.includes(name));
  return pick(groups, fresh).flatMap((item) =>
    typeof item === "string" ? [item] : groupLines(groups, [item["include-group"]], [...seen, ...fresh]),
  );
}

/** What tox gives every environment. A line with a condition or a substitution is for some only. */
function toxSetting(files: FileTree, folder: string, key: string): string[] {
  return iniLines(files.text(posix.join(folder, "tox.ini")) ?? "", "testenv", key)
    .map((line) => line.replace(/\{tox_?(inidir|root)\}/g, "."))
    .filter((line) => !/[{:]/.test(line));
}

/** What the manifests in one folder ask for, with these extras, and if it is `tested`, with what its tests need. */
export function declaredIn(
  files: FileTree,
  folder: string,
  { extras: asked, tested, metadata }: { extras: string[]; tested: boolean; metadata?: Metadata },
): Listed {
  const path = posix.join(folder, "pyproject.toml");
  const { project, tool, "dependency-groups": groups } = pyprojectIn(files, folder);
  const { poetry, uv, pdm, hatch } = tool;
  const requires = metadata?.requires ?? { ...project?.["optional-dependencies"], "": project?.dependencies ?? [] };
  const tox = (key: string) => toxSetting(files, folder, key);
  const toxNames = (key: string) => tox(key).flatMap((line) => line.split(/[\s,]+/).map(canonical));
  const environments = Object.entries(hatch.envs).flatMap(([name, env]) => (FOR_TESTS.includes(name) ? [env] : []));
  const testExtras = [
    ...forTests({ ...poetry?.extras, ...requires }),
    ...toxNames("extras"),
    ...environments.flatMap(({ features }) => features.map(canonical)),
  ];
  const extras = ["", ...asked, ...(tested ? testExtras : [])];
  const source = metadata && !project ? posix.join(folder, "setup.py") : path;
  const read = (lines: string[]) => lines.map((line) => dependency(files, source, folder, line));
  // Beside a standard list, Poetry's table only says where a package comes from.
  const own = [
    ...fromPoetry(files, path, poetry?.dependencies ?? {}, pick(poetry?.extras ?? {}, extras)),
    ...read(pick(requires, extras)),
  ];
  if (!tested) return { dependencies: own, constraints: [] };

  const defaults = uv["default-groups"] === "all" ? Object.keys(groups) : uv["default-groups"];
  const poetryGroups = Object.entries(poetry?.group ?? {}).filter(
    ([name, { optional }]) => FOR_TESTS.includes(name) || !(optional || /^docs?$/.test(name)),
  );
  const tables = [poetry?.["dev-dependencies"] ?? {}, ...poetryGroups.map(([, group]) => group.dependencies)];
  const lists = files.paths
    .filter(
      (each) => each.endsWith(".txt") && REQUIREMENTS.test(each) && (REQUIREMENTS.exec(each)?.[1] ?? ".") === folder,
    )
    .map((each) => readListed(files, each, folder));
  lists.push(readListed(files, posix.join(folder, "tox.ini"), folder, tox("deps").join("\n")));
  const lines = [
    ...groupLines(groups, [...forTests(groups), ...defaults, ...toxNames("dependency_groups")]),
    ...uv["dev-dependencies"],
    ...pick(pdm["dev-dependencies"], FOR_TESTS),
    ...environments.flatMap((env) => [...env.dependencies, ...env["extra-dependencies"]]),
  ];
  return {
    dependencies: [
      ...own,
      ...read(lines),
      ...tables.flatMap((table) => fromPoetry(files, path, table)),
      ...lists.flatMap((list) => list.dependencies),
    ],
    constraints: lists.flatMap((list) => list.constraints),
  };
}
