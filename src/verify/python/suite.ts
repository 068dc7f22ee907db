import { posix } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname } from "../../files/paths.ts";
import { isAside, isWithin, TEST_FILE } from "./packages/projects.ts";
import { pytestSettings, wordsOf } from "./settings.ts";

/** How the owners run their tests, as far as the baseline tells. */
export interface Suite {
  /** The folders that have settings for pytest, with those settings. */
  configured: Map<string, string>;
  /** The command for each folder that has a known one. */
  commands: Record<string, string[]>;
  /** The folder in which a test file is run. */
  homeOf(path: string): string;
}

export const RUN_SUITE = 'python3 -I -S "$RUNNER/python/harness/run_suite.py"';
/** A test function, or a test method of a class that a runner takes. */
export const DECLARES_TEST =
  /^(async )?def test|^class (?=Test|\w+\(.*Test).*\r?\n(([ \t#].*)?\r?\n)*?[ \t]+(async )?def test/m;

const SETTINGS = ["setup.cfg", "tox.ini", "pyproject.toml", ".pytest.ini", "pytest.ini", ".pytest.toml", "pytest.toml"];
const MARKS_A_HOME = /(^|\/)(pyproject\.toml|setup\.py|manage\.py|requirements\.txt)$/;
const NAMES_COMMANDS =
  /^(tox\.ini|Makefile|justfile|noxfile\.py|pyproject\.toml|\.github\/workflows\/[^/]+|(?=.*requirements).*\.txt)$/;
const suites = new WeakMap<FileTree, Suite>();

function commandWithoutPytest(baseline: FileTree, home: string): string[] | undefined {
  const local = baseline.paths
    .filter((path) => isWithin(home, path))
    .map((path) => (home === "." ? path : path.slice(home.length + 1)));
  const read = (path: string) => baseline.text(posix.join(home, path)) ?? "";
  const said = local
    .filter((path) => NAMES_COMMANDS.test(path))
    .map(read)
    .join("\n");
  if (/\bpytest\b/.test(said) || local.some((path) => basename(path) === "conftest.py")) return undefined;
  if (/\bdjango\b/.test(read("manage.py"))) return ["python3", "manage.py", "test"];
  if (/\b(django|unittest)\b/.test(read("runtests.py"))) return ["python3", "runtests.py"];
  const args = /-m unittest\b((?:[ \t]+(?:[\w./*=-]+|"[\w./*]+"|'[\w./*]+')(?=\s|$))*)/.exec(said)?.[1];
  return args === undefined ? undefined : ["python3", "-m", "unittest", ...(args.match(/[^\s"']+/g) ?? [])];
}

/** What unittest and Django find with no setting. */
export function isDiscovered(path: string, baseline: FileTree): boolean {
  return /(^|\/)test[^/]*\.py$/.test(path) && /^class \w+\(.*Test/m.test(baseline.text(path) ?? "");
}

const patternsOf = (command: string[] = []) =>
  command.filter((_, at) => /^(-p|--pattern)$/.test(command[at - 1] ?? ""));

/** The names that the owners give their test files in this folder, if they have set any. */
export function namesOfTests({ configured, commands }: Suite, home: string): string[] {
  return [...wordsOf(configured.get(home) ?? "", "python_files"), ...patternsOf(commands[home])];
}

function findSuite(baseline: FileTree): Suite {
  const own = baseline.paths.filter((path) => SETTINGS.includes(basename(path)) || MARKS_A_HOME.test(path));
  const configured = new Map<string, string>();
  for (const path of own.sort((a, b) => SETTINGS.indexOf(basename(a)) - SETTINGS.indexOf(basename(b)))) {
    const settings = pytestSettings(baseline, path);
    if (settings !== undefined) configured.set(dirname(path), settings);
  }
  const deepestFirst = (folders: string[]) =>
    folders.filter((each) => !isAside(each)).sort((a, b) => b.length - a.length);
  const candidates = [
    ...deepestFirst([...configured.keys()]),
    ...deepestFirst(own.filter((path) => MARKS_A_HOME.test(path)).map(dirname)),
  ];
  const homeOf = (path: string) => candidates.find((folder) => isWithin(folder, path)) ?? ".";
  const homes = new Set(
    baseline.paths.filter((path) => TEST_FILE.test(path) || isDiscovered(path, baseline)).map(homeOf),
  );
  if (homes.size === 0 && (configured.has(".") || patternsOf(commandWithoutPytest(baseline, ".")).length > 0))
    homes.add(".");
  const commands = [...homes].flatMap((home) => {
    const command = configured.has(home) ? ["pytest"] : commandWithoutPytest(baseline, home);
    return command ? [[home, command]] : [];
  });
  return { configured, commands: Object.fromEntries(commands), homeOf };
}

export function suiteOf(baseline: FileTree): Suite {
  const suite = suites.get(baseline) ?? findSuite(baseline);
  suites.set(baseline, suite);
  return suite;
}
