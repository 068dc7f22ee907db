import { expect, test } from "vitest";
import { summarize } from "../../src/context/summary.ts";
import { Texts } from "../../src/context/texts.ts";
import { checkChange } from "../../src/evolve/restart.ts";
import { FileTree } from "../../src/files/file-tree.ts";
import { commandFiles } from "../../src/project/locks/command-files.ts";
import { belongsWithTests, Locks, protectedBy, UNATTENDED } from "../../src/project/locks/locks.ts";

const treeOf = (texts: Record<string, string>) => new FileTree().with(Object.entries(texts));

const TEXTS = new Map(
  Object.entries({
    Makefile: "run:\n\tpython3 app.py\ncheck:\n\t./bin/all\n",
    "bin/all": "#!/bin/sh\n. ./env.sh\npython3 app.py | diff - expected.txt\n",
    "bin/env.sh": "",
    "expected.txt": "",
    "app.py": "",
    "prove.py": "",
    "main.c": "",
    "test_main.c": "",
    "index.js": "",
    "prove.js": "",
    "package.json": JSON.stringify({
      scripts: { test: "npm run unit", unit: "node prove.js", start: "node index.js" },
    }),
  }),
);

test.each([
  ["make check", ["Makefile", "bin/all", "bin/env.sh", "expected.txt"]],
  ["npm test", ["prove.js"]],
  ["A=1 python3 -B ./prove.py app.py", ["prove.py"]],
  ["python3 -m prove", ["prove.py"]],
  ["cd bin && sh 'env.sh'", ["bin/env.sh"]],
  ["python3 prove.py 3 | diff - expected.txt", ["expected.txt"]],
  ["python3 app.py --selftest", []],
  ["cc main.c test_main.c && ./a.out", ["test_main.c"]],
])("the command %s is made of its scripts, and not of the program", (command, expected) => {
  expect(commandFiles([command], new FileTree().with(TEXTS)).sort()).toEqual(expected);
});

test.each([
  ["docs", "docs/a/b.md", true],
  ["./docs/", "docs/.hidden", true],
  ["*.md", "deep/down/a.md", true],
  ["src/*.py", "lib/src/a.py", false],
  ["docs", "docs.py", false],
])("--protect %s on %s: %s", (glob, path, expected) => {
  expect(protectedBy(glob)(path)).toBe(expected);
});

const LINKS = { "tests/test_app.py": "../shared/cases.py", lib: "shared" };
const PLAIN = { "app.py": "", "shared/cases.py": "" };
const TREE = new FileTree().with(
  Object.entries({ ...PLAIN, ...LINKS }),
  new Map(Object.keys(LINKS).map((path) => [path, "link"])),
);
const TASK = {
  files: new Texts(
    new Map(Object.keys(PLAIN).map((path) => [path, summarize("")])),
    () => "",
    new Map(Object.entries(LINKS)),
  ),
  locks: new Locks({ baseline: TREE, protect: [...UNATTENDED, "/vendored"] }),
};
const change = (path: string) => () => checkChange(path, TASK, [path]);

test.each([
  "../up.py",
  "/app.py",
  ".git/config",
  "APP.py",
  "lib",
  "lib/new.py",
  "vendored/new.py",
  "shared/cases.py",
  "tests/conftest.py",
  "GNUmakefile",
  ".ci/run",
  ".env",
])("%s cannot be written", (path) => {
  expect(change(path)).toThrow();
});

test.each(["app.py", "tests/test_new.py", "docs/new.md"])("%s can be written", (path) => {
  expect(change(path)).not.toThrow();
});

test.each([
  ["sh ci.sh", ["calc.py", "check.py", "ci.sh"], ["check.py", "ci.sh"]],
  ["python3 run.py", ["calc.py", "run.py"], ["run.py"]],
])("the files of the command %s are locked", (command, paths, expected) => {
  const texts = Object.fromEntries(paths.map((path) => [path, path === "ci.sh" ? "python3 check.py" : ""]));
  const locks = new Locks({ baseline: treeOf(texts), commands: [command] });
  expect(paths.filter((path) => locks.refusal("coder", path))).toEqual(expected);
  expect(paths.filter(belongsWithTests(paths, command))).toEqual(expected.slice(-1));
});

const SHOP = {
  "shop.py": 'RATES = open("rates.json")',
  "regenerate.py": 'open("golden.json", "w")',
  "test_shop.py":
    'open("golden.json"), open("rates.json"), open("../answers/a.txt"), Path("cases").glob("*"), "README.md", "src"',
  "tests/conftest.py": "",
  "pytest.ini": "",
  "uv.lock": "",
  ...Object.fromEntries(
    ["golden.json", "rates.json", "answers/a.txt", "answers/b.txt", "cases/1.csv", "README.md", "src/look.css"].map(
      (path) => [path, ""],
    ),
  ),
};

test("the data that tests compare against is locked, and the program's own is not", () => {
  const locks = new Locks({ baseline: treeOf(SHOP) });
  expect(Object.keys(SHOP).filter((path) => locks.refusal("coder", path)?.startsWith("data"))).toEqual([
    "golden.json",
    "answers/a.txt",
    "cases/1.csv",
  ]);
  const testers = new Map([["test_more.py", 'open("answers/b.txt")']]);
  expect(new Locks({ baseline: treeOf(SHOP), testers }).refusal("coder", "answers/b.txt")).toMatch(/^data/);
});

test("the Tester writes new tests, and of the rest only the tests, helpers and data that the plan lists", () => {
  const paths = [...Object.keys(SHOP), "tests/test_new.py", "conftest.py", "new.py"];
  const open = (testsToChange: string[]) =>
    paths.filter((path) => !new Locks({ baseline: treeOf(SHOP), testsToChange }).refusal("tester", path));
  expect(open([])).toEqual(["tests/test_new.py"]);
  expect(open(paths)).toEqual([
    "test_shop.py",
    "tests/conftest.py",
    "golden.json",
    "answers/a.txt",
    "cases/1.csv",
    "tests/test_new.py",
  ]);
});

test("a run gets nothing of a model's that would be loaded in place of a locked file", () => {
  const baseline = treeOf({ "check.py": "", "tests/data/a": "", "pytest.ini": "theirs" });
  const written = [
    "script.py",
    "check/__init__.py",
    "check.so",
    "__pycache__/check.pyc",
    "node_modules/a/index.js",
    "check.txt",
    "pytest.ini",
    "test_mine.py",
  ];
  const locks = new Locks({ baseline, commands: ["python3 check.py"] });
  const { files } = locks.enforce(
    baseline.with([...written.map((path) => [path, "mine"] as const), ["tests/data/a", null]]),
    "script.py",
  );
  expect(files.changedSince(baseline)).toEqual(["check.txt", "script.py"]);
});
