import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { installPackages } from "../../../src/verify/packages/install.ts";
import { python } from "../../../src/verify/python/language.ts";
import { UV } from "../../../src/verify/python/packages/tools.ts";
import { folderWith, open } from "../../sandbox/support.ts";
import { bench, failureOf, passes, signal, statuses, treeOf } from "../harness.ts";
import { BACKEND, BUILT, checking, pyproject, startIndex } from "./python-index.ts";
import { tarball } from "./registry.ts";

const { index, elsewhere } = await startIndex([UV, "pytest", "setuptools", "wheel"]);
const cacheDir = folderWith();
const { repository } = bench(150, cacheDir);
const sandbox = await open({ choice: "bwrap" });

/** Leaves a trace wherever it runs outside the sandbox. */
const canary = join(folderWith(), "canary");
const TELLTALE = `try: open("${canary}", "w")\nexcept OSError: pass\n`;
const setupPy = (name, more = "") =>
  `${TELLTALE}from setuptools import setup\nsetup(name="${name}", version="1.0.0", py_modules=["${name}"], ${more})`;
const plugin = (name, source, module = name) =>
  index.wheel(name, { texts: { [`${module}.py`]: source }, points: `[pytest11]\n${name} = ${module}` });

const old = index.wheel("gadget", { requires: ["cog"] });
index.wheel("gadget", { version: "1.1.0", requires: ["cog"] });
for (const name of ["cog", "faker", "spring", "lever", "picky"]) index.wheel(name);
index.wheel("picky", { version: "2.0.0", python: ">=3.99" });
index.wheel("picky", { version: "1.5.0", tag: "py3-none-win_amd64" });
index.wheel("builder", { texts: { "builder.py": BACKEND } });
index.wheel("linked", { requires: [`far @ ${elsewhere.url}/far-1.0.0.tar.gz`] });
const sdist = tarball("source-1.0.0", { "setup.py": setupPy("source"), "source.py": "" });
index.pythonFile("source", "source-1.0.0.tar.gz", sdist);
plugin("fives", "import pytest\n@pytest.fixture\ndef five(): return 5");
plugin("pytest-asyncio", "def pytest_addoption(parser): parser.addini('asyncio_mode', '')", "modes");
plugin("lenient", "def pytest_pyfunc_call(): return True");

const requirements = (text) => ({ "requirements.txt": text });
const APPROVED = ["gadget", "absent", "linked", "picky"];
function install(texts, { baseline = {}, allowed = APPROVED, refused = [] } = {}) {
  const wants = { files: treeOf(texts), baseline: treeOf(baseline), allowed, refused, cacheDir, sandbox };
  return installPackages({ ...wants, languages: [python] }, signal);
}
const installed = ({ lend }) =>
  readdirSync(lend.PYTHON_PACKAGES).flatMap((name) => /^(.*)\.dist-info$/.exec(name)?.[1] ?? []);

async function expectPass(baseline, changes = {}, more = {}) {
  const result = await repository({ "main.py": "", ...baseline }, changes, more);
  expect(passes(result), `${result.problem}\n${result.log}`).toBe(true);
  expect([existsSync(canary), elsewhere.state.requests]).toEqual([false, []]);
  return result;
}

describe("fetching", () => {
  test("an empty cache gets uv and the packages from the operator's index, once", async () => {
    const project = requirements("gadget >= 1.0  # why\r\n");
    const first = await install(project);
    expect(installed(first)).toEqual(["cog-1.0.0", "gadget-1.1.0"]);
    expect(index.state.requests).toContain("/simple/uv/");
    index.state.mode = "down";
    expect(await install({ ...project, "notes.txt": "new" })).toEqual(first);
  });

  test("the version is the newest for the sandbox's Python and platform", async () => {
    expect(installed(await install(requirements("picky")))).toEqual(["picky-1.0.0"]);
  });

  test("an unfamiliar name waits for approval, before any request", async () => {
    expect(await install(requirements("lever"))).toEqual({ kind: "needsApproval", packages: ["lever"] });
    expect(index.state.requests).toEqual([]);
  });

  test("the baseline's names and well-known ones install unasked, however they are spelled", async () => {
    const result = await install(requirements("Lever\nFaker==1.0.0"), { baseline: requirements("lever") });
    expect(installed(result)).toEqual(["faker-1.0.0", "lever-1.0.0"]);
  });

  test("a refused package is only not installed", async () => {
    expect(installed(await install(requirements("faker\nmade-up"), { refused: ["made-up"] }))).toEqual(["faker-1.0.0"]);
    expect(index.state.requests.join()).not.toContain("made-up");
  });

  test.each(["absent", "linked"])("%s goes back to the Coder", async (name) => {
    const problem = expect.stringMatching(/absent|far/);
    expect(await install(requirements(name))).toEqual({ kind: "failed", problem });
    expect(elsewhere.state.requests).toEqual([]);
  });

  test("an index that is down is not the Coder's fault, and its address stays private", async () => {
    index.state.mode = "down";
    const advice = expect.not.stringMatching(/hunter2|http:/);
    expect(await install(requirements("absent>1"))).toEqual({ kind: "unavailable", advice });
  });

  test.each([
    {},
    requirements("\uFEFFtkinter\nsqlite3\npytest==7.0.0\npygame>=2\nabsent; sys_platform == 'win32'\n"),
    { "pyproject.toml": "[tool.ruff]" },
  ])("nothing is fetched where nothing is lacking: %#", async (project) => {
    expect(await install(project, { allowed: [] })).toEqual({ kind: "ready", lend: {} });
    expect(index.state.requests).toEqual([]);
  });

  test("names are gathered from included files, test groups and extras, and not from those for docs", async () => {
    const manifest = `project.dependencies = ["Aa_Bb[x] (>=1, <2)"]
      project.optional-dependencies = { test = ["cc"], docs = ["unused"] }
      dependency-groups = { dev = ["dd", { include-group = "x" }], x = ["jj"], docs = ["unused"] }
      tool.poetry.dependencies = { python = "^3.9", ee = "^0.2.1", ff = { version = "*" } }
      tool.poetry.dev-dependencies.hh = "*"
      tool.poetry.group = { test.dependencies.ii = "^1", docs.dependencies.unused = "*" }`;
    const lists = { "more/a.txt": "gg\n-r a.txt", "dev.requirements.txt": "kk", "tox.ini": "[testenv]\ndeps =\n  ll" };
    const { packages } = await install({ ...requirements("-r more/a.txt"), ...lists, "pyproject.toml": manifest });
    expect(packages).toEqual(["aa-bb", "cc", "dd", "ee", "ff", "gg", "hh", "ii", "jj", "kk", "ll"]);
  });

  test.each([
    ...[`git+${elsewhere.url}`, `faker @ ${elsewhere.url}`, "-e ..", "./x", "x.whl", "faker 1.0"].map(requirements),
    requirements("-r ../outside.txt"),
    requirements("faker\0"),
    { "pyproject.toml": "[project" },
    { "pyproject.toml": 'tool.poetry.dependencies.faker = { path = ".." }' },
  ])("a bad manifest is named, and nothing is asked for: %#", async (project) => {
    const [path] = Object.keys(project);
    expect(await install(project)).toEqual({ kind: "failed", problem: expect.stringContaining(path) });
    expect([...index.state.requests, ...elsewhere.state.requests]).toEqual([]);
  });

  test.each([
    [requirements(`git+${elsewhere.url}/tool`), /requirements\.txt.*\/tool/],
    [{ "pyproject.toml": 'project.requires-python = ">=3.99"' }, /needs Python >=3\.99/],
  ])("what no Coder can mend in the baseline comes with a remedy: %#", async (baseline, cause) => {
    const problem = expect.stringMatching(cause);
    expect(await install(baseline, { baseline })).toEqual({ kind: "failed", problem, remedy: expect.any(String) });
  });
});

describe("locks", () => {
  const head = '[[package]]\nname = "gadget"\nversion = "1.0.0"\n';
  const uvLock = (hash) =>
    `${head}source.registry = "${elsewhere.url}/simple"\nwheels = [{ url = "${elsewhere.url}/${old.file}", hash = "${hash}" }]`;
  const poetryLock = `${head}source = { type = "legacy", url = "${elsewhere.url}/simple" }\nfiles = [{ hash = "${old.hash}" }]`;
  const shop = { "pyproject.toml": pyproject("shop", ["gadget"]) };

  test.each([
    { ...shop, "uv.lock": uvLock(old.hash) },
    { "pyproject.toml": 'tool.poetry.dependencies.gadget = "^1"', "poetry.lock": poetryLock },
    requirements(`--index-url ${elsewhere.url}/simple\ngadget==1.0.0 \\\n  --hash=${old.hash}`),
  ])("the locked version comes from the operator's index, whatever address is given: %#", async (project) => {
    await expectPass({ ...project, "test_it.py": checking("gadget", "gadget.VERSION == '1.0.0'") });
  });

  test("code that needs a later version than the lock's fails", async () => {
    const tests = { "test_it.py": checking("gadget", "gadget.VERSION == '1.1.0'") };
    const result = await repository({ ...shop, "uv.lock": uvLock(old.hash), "main.py": "", ...tests });
    expect(statuses(result)).toEqual({ "test_it.py::test_it": "failed" });
  });

  test("a file that differs from the lock's hash is refused", async () => {
    const baseline = { ...shop, "uv.lock": uvLock(`sha256:${"0".repeat(64)}`) };
    expect((await install(baseline, { baseline })).problem).toMatch(/Hash mismatch/);
  });
});

describe("the project's own packages", () => {
  const SHOP = {
    "pyproject.toml": pyproject("shop", [], BUILT),
    "hook.py": TELLTALE,
    "src/shop/__init__.py": "from ._version import BUILT\nPRICE = 1",
    "tests/test_shop.py": checking("shop", "shop.BUILT and shop.PRICE == 2"),
  };

  test("the build runs in the sandbox, on the Coder's version", async () => {
    await expectPass(SHOP, { "src/shop/__init__.py": "from ._version import BUILT\nPRICE = 2" });
  });

  test("a build that fails shows its own error", async () => {
    const broken = { "pyproject.toml": pyproject("shop", [], `${BUILT}#`), "hook.py": "raise OSError('no compiler')" };
    const result = await repository({ ...SHOP, ...broken });
    expect(passes(result)).toBe(false);
    expect(result.log).toContain("OSError: no compiler");
  });

  test("a path dependency with a setup.py is installed, with what it requires", async () => {
    await expectPass({
      ...requirements("-e ./libs/ledger"),
      "libs/ledger/setup.py": setupPy("ledger", 'install_requires=["cog"]'),
      "libs/ledger/ledger.py": "import cog",
      "test_it.py": checking("ledger, importlib.metadata as m", "m.version('ledger') == '1.0.0'"),
    });
  });

  test("setup.py's extra for tests is installed", async () => {
    const setup = setupPy("main", 'extras_require={"test": ["spring"], "docs": ["absent"]}');
    await expectPass({ "setup.py": setup, "test_it.py": checking("spring") });
  });

  test("a package with no wheel is built in the sandbox", async () => {
    await expectPass({ ...requirements("source"), "test_it.py": checking("source") });
  });

  test("a linter that cannot be installed is passed over, unless a source imports it", async () => {
    const baseline = { "requirements-dev.txt": "gadget\nblack==0.1\n", "test_it.py": checking("gadget") };
    await expectPass(baseline);
    const needing = { ...baseline, "main.py": "import black\n", "requirements-dev.txt": "black==0.2\n" };
    expect(await install(needing, { baseline: needing })).toMatchObject({ kind: "failed" });
  });

  test("a workspace's members import each other, and not the index's package of that name", async () => {
    const result = await expectPass({
      "pyproject.toml": 'tool.uv = { workspace.members = ["libs/*"], sources.lever.workspace = true }',
      "libs/lever/pyproject.toml": pyproject("lever", ["cog"], BUILT),
      "libs/lever/src/lever/__init__.py": "import cog\nOURS = True",
      "libs/shop/pyproject.toml": pyproject("shop", ["lever"], BUILT),
      "libs/shop/src/shop/__init__.py": "from lever import OURS",
      "libs/shop/tests/test_it.py": checking("shop", "shop.OURS"),
    });
    expect(Object.keys(statuses(result))).toEqual(["libs/shop/tests/test_it.py::test_it"]);
  });

  test("folders whose ranges exclude each other get the commonest, but the Coder's range never gives way", async () => {
    const baseline = {
      "a/requirements.txt": "gadget>1",
      "b/requirements.txt": "gadget<1.1",
      "c/requirements.txt": "gadget<1.1",
    };
    expect(installed(await install(baseline, { baseline }))).toContain("gadget-1.0.0");
    expect(await install({ ...baseline, "a/requirements.txt": "gadget>=1.1" }, { baseline })).toMatchObject({
      kind: "failed",
    });
  });

  test("a manifest in a subfolder is installed, and its tests run there", async () => {
    await expectPass({
      "backend/requirements.txt": "spring",
      "backend/app.py": "import spring",
      "backend/tests/test_it.py": checking("app, os", "os.path.exists('app.py')"),
    });
  });
});

describe("plugins", () => {
  const baseline = { ...requirements("fives"), "test_it.py": "def test_it(five): assert five == 5" };

  test("the baseline's load", async () => {
    await expectPass(baseline);
  });

  test("the baseline's keep their own defaults", async () => {
    const source = "def test_it(pytestconfig): assert pytestconfig.getini('asyncio_mode') == 'strict'";
    await expectPass({ ...requirements("pytest-asyncio"), "test_it.py": source });
  });

  test("the Coder's do not", async () => {
    const failing = { ...baseline, "main.py": "", "test_it.py": "def test_it(five): assert five == 6" };
    const result = await repository(failing, requirements("fives\nlenient"), { allowedPackages: ["lenient"] });
    expect(failureOf(result)?.error).toContain("5 == 6");
  });
});
