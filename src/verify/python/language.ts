import type { Language } from "../language.ts";
import { alsoCollected } from "./collected.ts";
import { placeForTests } from "./new-test.ts";
import { TEST_FILE } from "./packages/projects.ts";
import { directions, moduleOf, server } from "./start.ts";
import { DECLARES_TEST, RUN_SUITE } from "./suite.ts";

const importing = (names: string) => new RegExp(`^[ \\t]*(from +|import ([\\w. ]+,)* *)(${names})\\b`, "m");
const WINDOW = importing("tkinter|customtkinter|ttkbootstrap|turtle|pygame|pyglet|PyQt[56]|PySide[26]");
const CHART = importing("matplotlib|pylab|seaborn");
const APP = importing(
  "flask|fastapi|starlette|django|streamlit|uvicorn|aiohttp\\.web|bottle|dash|tornado|http\\.server|wsgiref|socketserver",
);

const APP_TESTS = [
  "If the plan is a web app or a web API, test it as it really runs. The fixture `app_url` starts it afresh with no data, and gives its address, for `urllib.request`.",
  'The fixture `page` does the same, and gives a Playwright page: `page.goto("/")`, then `page.click`, `page.fill`, and `expect` from `playwright.sync_api`, with only the ids and texts that the plan names. Click every control of the plan in some test. Define neither fixture.',
].join(" ");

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
  prepare: async (...args) => (await import("./prepare.ts")).preparePython(...args),
  server,
  variables: /\b(?:environ(?:\.get\(|\[)|getenv\()["'](\w+)/g,
  shows(sources) {
    if (sources.some((source) => WINDOW.test(source))) return "window";
    if (sources.some((source) => APP.test(source) || /\.listen\(|\bweb\.run_app\(/.test(source))) return "app";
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
  directions,
  testFile: (entry, baseline) => placeForTests(entry, baseline).path,
  exampleTests: async (...args) => (await import("./examples.ts")).exampleTests(...args),
  testerGuide(entry, testFile, baseline) {
    const { example, runner } = placeForTests(entry, baseline);
    const offline = "There is no network and nobody types";
    const window = "A window opens on a virtual display. Never call its main loop; test the logic behind it.";
    if (example && baseline.has(entry)) {
      return [
        `Write a new file, \`${testFile}\`, which the project runs with \`${runner}\`.`,
        `Follow \`${example}\` in its framework, imports, fixtures and style, and use only packages that the project has.`,
        `${offline}.`,
      ];
    }
    return [
      `Write a pytest file, \`${testFile}\`${testFile.includes("/") ? "" : ", at the project's root"}.`,
      `Import the program with \`import ${moduleOf(entry)}\`, or start it with \`subprocess.run([sys.executable, "${entry}", ...])\`.`,
      `${offline}: use monkeypatch, sample responses and tmp_path. Use no pytest plugin: call async code with asyncio.run.`,
      window,
      APP_TESTS,
    ];
  },
  coderGuide: (entry) => [
    `The program starts at \`${entry}\`. Name any package beyond the standard library where the project lists its own, or else in \`requirements.txt\`.`,
    'Tests import your files, so keep start-up, input() and main loops behind `if __name__ == "__main__":`.',
    "A web app listens on `$PORT`, or else its usual port, and loads nothing from a CDN. It is opened in a browser, where any error in the console fails it.",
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
