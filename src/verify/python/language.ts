import { dirname, shellWord, withoutExtension } from "../../files/paths.ts";
import type { Language } from "../language.ts";
import { alsoCollected } from "./collected.ts";
import { placeForTests } from "./new-test.ts";
import { TEST_FILE } from "./packages/projects.ts";
import { DECLARES_TEST, RUN_SUITE } from "./suite.ts";

const importing = (names: string) => new RegExp(`^[ \\t]*(from +|import ([\\w. ]+,)* *)(${names})\\b`, "m");
const WINDOW = importing("tkinter|customtkinter|ttkbootstrap|turtle|pygame|pyglet|PyQt[56]|PySide[26]");
const CHART = importing("matplotlib|pylab|seaborn");

const moduleOf = (entry: string) =>
  withoutExtension(entry)
    .replace(/^src\/|\/__(init|main)__$/g, "")
    .replaceAll("/", ".");

export const python: Language = {
  name: "Python",
  extensions: [".py"],
  entryNames: ["script", "main", "__main__", "app", "cli", "run", "game"],
  tests: TEST_FILE,
  otherTests: alsoCollected,
  declaresTest: DECLARES_TEST,
  runnerConfig:
    /(^|\/)((conftest|pytest|sitecustomize|usercustomize|noxfile)\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.coveragerc|runtests\.py)$|^(src\/)?((_?pytest|conftest|sitecustomize|usercustomize)\/|pluggy(\/|\.py$)|unittest(\/|\.py$))/,
  manifest:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(?=[^/]*requirements)[^/]*\.txt|requirements\/[^/]+\.txt|constraints\.txt)$/,
  lockFile: /(^|\/)(uv|poetry|pdm)\.lock$/,
  packages: async () => (await import("./packages/packages.ts")).pythonPackages,
  toolchain: {
    probe: "python3 -I -c 'import pytest'",
    install: "Python 3 and pytest (python3-pytest)",
    debian: ["python3", "python3-pytest", "python3-tk", "python3-pygame"],
  },
  scripts: {
    setup: '. "$RUNNER/python/harness/setup.sh"',
    check: 'python3 -I -S "$RUNNER/python/harness/check.py"',
    test: `${RUN_SUITE} "$@"`,
    start: 'sh "$RUNNER/python/harness/start.sh" "$@"',
  },
  prepare: async (workspace) => (await import("./prepare.ts")).preparePython(workspace),
  shows(sources) {
    if (sources.some((source) => WINDOW.test(source))) return "window";
    return sources.some((source) => CHART.test(source)) ? "chart" : undefined;
  },
  crashes: {
    any: /^Traceback \(most recent call last\)/m,
    certain: /^(Name|UnboundLocal|Import|ModuleNotFound|Recursion|Attribute|Type)Error\b/m,
    lacking:
      /^(OS|FileNotFound|Permission|EOF)Error\b|^(Attribute|Type)Error: .{0,200}(None|Namespace|empty)|\(\*\w.{0,200}\n.{0,200}\n?TypeError/m,
    takesInput:
      /\b(argv|argparse|stdin|fileinput|environ|getenv|getpass|socket|urllib|requests|httpx?|subprocess|curses|termios|sqlite3)\b|\b(input|open|Path|read_\w+)\(/,
  },
  rig: async () => (await import("./rig.ts")).rig,
  runHint(entry, paths) {
    const install = paths.includes("requirements.txt") ? "pip install -r requirements.txt && " : "";
    const inPackage = dirname(entry) !== "." && paths.includes(`${dirname(entry)}/__init__.py`);
    if (!inPackage) return `${install}python3 ${shellWord(entry)}`;

    return `${install}${entry.startsWith("src/") ? "PYTHONPATH=src " : ""}python3 -m ${shellWord(moduleOf(entry))}`;
  },
  testFile: (entry, baseline) => placeForTests(entry, baseline).path,
  testerGuide(entry, testFile, baseline) {
    const { example, runner } = placeForTests(entry, baseline);
    const offline = "There is no network and nobody types";
    const window = "A window opens on a virtual display. Never call its main loop; test the logic behind it.";
    if (example && baseline.has(entry)) {
      return [
        `Write a new file, \`${testFile}\`, which the project runs with \`${runner}\`.`,
        `Follow \`${example}\` in its framework, imports, fixtures and style, and use only packages that the project has.`,
        `${offline}. ${window}`,
      ];
    }
    return [
      `Write a pytest file, \`${testFile}\`${testFile.includes("/") ? "" : ", at the project's root"}.`,
      `Import the program with \`import ${moduleOf(entry)}\`, or start it with \`subprocess.run([sys.executable, "${entry}", ...])\`.`,
      `${offline}: use monkeypatch, sample responses and tmp_path. Use no pytest plugin: call async code with asyncio.run.`,
      window,
    ];
  },
  coderGuide: (entry) => [
    `The program starts at \`${entry}\`. Name any package beyond the standard library where the project lists its own, or else in \`requirements.txt\`.`,
    'Tests import your files, so keep start-up, input() and main loops behind `if __name__ == "__main__":`.',
  ],
  emptySource: () =>
    [
      "def __getattr__(name):",
      "    def unwritten(*args, **kwargs):",
      "        raise Exception(name)",
      '    if name.startswith("__"):',
      "        raise AttributeError(name)",
      "    return unwritten\n",
    ].join("\n"),
};
