import { describe, expect, it } from "vitest";
import { python } from "../../src/verify/python/language.ts";
import { bench, failureOf, passes, statuses, treeOf } from "./harness.ts";

const { repository } = bench();
const RIGHT = "def add(a, b):\n    return a + b\n";
const WRONG = "def add(a, b):\n    return a * b\n";
const SUM = "from calc import add\ndef test_sum(): assert add(2, 3) == 5\n";
const MARKED = `import pytest\n${SUM}@pytest.mark.stress\ndef test_stress(): assert False\n`;

describe("the baseline's settings", () => {
  const toml = (options) => `[tool.pytest.ini_options]\naddopts = "${options}"\n`;
  const ini = (section) => (options) => `[${section}]\naddopts = ${options}\n`;

  it.each([
    ["pyproject.toml", toml],
    ["setup.cfg", ini("tool:pytest")],
    ["tox.ini", ini("pytest")],
    ["pytest.ini", ini("pytest")],
  ])("in %s apply, and the Coder's change of them does not", async (path, settings) => {
    const baseline = { "calc.py": WRONG, "tests/test_calc.py": MARKED, [path]: settings("-m 'not stress'") };
    const result = await repository(baseline, { [path]: settings("-k nothing") });
    expect(statuses(result)).toEqual({ "tests/test_calc.py::test_sum": "failed" });
  });

  it("are not replaced by a manifest that the Coder adds beside the tests", async () => {
    const baseline = { "calc.py": WRONG, "tests/test_calc.py": MARKED, "pytest.ini": ini("pytest")("-m 'not stress'") };
    const result = await repository(
      baseline,
      { "tests/pyproject.toml": toml("-k stress") },
      { command: "pytest tests" },
    );
    expect(statuses(result)).toEqual({ "tests/test_calc.py::test_sum": "failed" });
  });

  it("may collect doctests and files of other names", async () => {
    const result = await repository({
      "pytest.ini": "[pytest]\naddopts = --doctest-modules\npython_files = check_*.py",
      "calc.py": 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a + b',
      "tests/check_calc.py": SUM,
    });
    expect(statuses(result)).toEqual({ "calc.py::calc.add": "passed", "tests/check_calc.py::test_sum": "passed" });
  });

  it("hold for each folder that has its own", async () => {
    const part = (name, options) => ({
      [`${name}/pyproject.toml`]: toml(options),
      [`${name}/calc.py`]: RIGHT,
      [`${name}/tests/test_calc.py`]: MARKED,
    });
    expect(statuses(await repository({ ...part("a", "-k sum"), ...part("b", "-k stress") }))).toEqual({
      "a/tests/test_calc.py::test_sum": "passed",
      "b/tests/test_calc.py::test_stress": "failed",
    });
  });

  it("keep two folders' modules of one name apart", async () => {
    const part = (name, source) => ({
      [`${name}/requirements.txt`]: "",
      [`${name}/calc.py`]: source,
      [`${name}/pytest.ini`]: "[pytest]",
      [`${name}/tests/test_calc.py`]: SUM,
    });
    expect(statuses(await repository({ ...part("a", RIGHT), ...part("b", WRONG) }))).toEqual({
      "a/tests/test_calc.py::test_sum": "passed",
      "b/tests/test_calc.py::test_sum": "failed",
    });
  });

  it.each([
    ["addopts = --no-such-option", "--no-such-option"],
    ["minversion = 99", "requires pytest-99"],
  ])("stop with the cause and a remedy where pytest rejects %s", async (line, cause) => {
    const result = await repository({ "calc.py": RIGHT, "test_calc.py": SUM, "pytest.ini": `[pytest]\n${line}` });
    expect(result).toMatchObject({ problem: expect.stringContaining(cause), remedy: expect.any(String) });
  });

  it("leave the code nothing to notice", async () => {
    const noticed = '{"NO_COLOR", "CI", "PYTHONPATH", "PYTEST_ADDOPTS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"}';
    const test = `import os\ndef test_it(): assert not ${noticed} & set(os.environ)`;
    expect(passes(await repository({ "calc.py": "", "test_it.py": test }))).toBe(true);
  });

  it("run unittest's own runner where the owners name it", async () => {
    const result = await repository({
      Makefile: "test:\n\tpython -m unittest discover -s tests\n",
      "calc.py": RIGHT,
      "tests/test_calc.py":
        "import sys, unittest\nclass T(unittest.TestCase):\n    def test_it(self): assert 'pytest' not in sys.modules",
    });
    expect(statuses(result)).toEqual({ "tests/test_calc.py::T::test_it": "passed" });
  });

  it.each([
    "uv run --frozen pytest -q",
    "uv run --with-editable . --no-extra gpu pytest",
    "poetry run python -m pytest",
  ])("apply under %s", async (command) => {
    const baseline = { "calc.py": RIGHT, "tests/test_calc.py": MARKED, "pyproject.toml": toml("-k sum") };
    expect(statuses(await repository(baseline, {}, { command }))).toEqual({ "tests/test_calc.py::test_sum": "passed" });
  });
});

describe("the baseline's conftest.py", () => {
  const project = (path, conftest) => ({ "calc.py": RIGHT, "tests/unit/test_calc.py": SUM, [path]: conftest });

  it("applies with its hooks, whatever the Coder makes of it", async () => {
    const hook = "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]";
    const baseline = { "calc.py": WRONG, "tests/test_calc.py": MARKED, "conftest.py": hook };
    const result = await repository(baseline, { "conftest.py": "def pytest_pyfunc_call(): return True" });
    expect(statuses(result)).toEqual({ "tests/test_calc.py::test_sum": "failed" });
  });

  it.each(["conftest.py", "tests/unit/conftest.py"])("shows the real error of %s", async (path) => {
    const result = await repository({ ...project(path, "from calc import subtract"), "pytest.ini": "[pytest]" });
    expect(failureOf(result)).toMatchObject({ file: path, error: expect.stringContaining("import name 'subtract'") });
    expect(result.remedy).toBeUndefined();
    expect(result.problem ?? "").not.toContain("ended early");
  });

  it("stops with a remedy when it lacks a variable, and runs once that is set", async () => {
    const baseline = project("tests/conftest.py", 'import os\nos.environ["ORDERS_DB"]');
    const named = expect.stringContaining("ORDERS_DB");
    expect(await repository(baseline)).toMatchObject({ problem: named, remedy: named });
    expect(passes(await repository(baseline, {}, { env: { ORDERS_DB: "x" } }))).toBe(true);
  });

  it("shows the error of a hook that fails", async () => {
    const result = await repository(project("conftest.py", "def pytest_configure(): raise OSError('no database')"));
    expect(result.problem).toContain("no database");
  });

  it("names a fixture that it lacks", async () => {
    const result = await repository({ "calc.py": "", "test_a.py": "def test_a(db): pass" });
    expect(failureOf(result)?.error).toContain("fixture 'db' not found");
  });

  it("is not blamed for one test file that lacks a variable", async () => {
    const result = await repository(
      project("tests/test_db.py", 'import os\nos.environ["ORDERS_DB"]\ndef test_a(): pass'),
    );
    expect(statuses(result)).toEqual({ "tests/test_db.py": "failed", "tests/unit/test_calc.py::test_sum": "passed" });
    expect(result.problem).toBeUndefined();
  });
});

describe.each([undefined, "python test.py"])("a plain program of checks, under the command %s", (command) => {
  it.each([
    "from calc import add\nassert add(2, 3) == 5",
    "import sys, calc\nif calc.add(2, 3) != 5:\n    sys.exit(1)\nprint('ok')",
    "import calc\ndef test_sum(b): assert calc.add(2, b) == 2 + b\nif __name__ == '__main__':\n    test_sum(3)",
  ])("is judged by how it ends: %#", async (source) => {
    const judged = async (calc) => statuses(await repository({ "calc.py": calc, "test.py": source }, {}, { command }));
    expect(await judged(RIGHT)).toEqual({ "python test.py": "passed" });
    expect(await judged(WRONG)).toEqual({ "python test.py": "failed" });
  });
});

it("a helper with a test's name is no plain program", async () => {
  const helper = "class Entity:\n    def read(self):\n        raise TypeError()\n";
  const result = await repository({ "calc.py": RIGHT, "tests/test_calc.py": SUM, "tests/test_entity.py": helper });
  expect(statuses(result)).toEqual({ "tests/test_calc.py::test_sum": "passed" });
});

it.each(["shop/test_calc.py", "shop/tests/test_calc.py"])(
  "%s imports its package's modules by their bare names, and runs inside it",
  async (path) => {
    const result = await repository({
      "shop/__init__.py": "",
      "shop/calc.py": `import rates\n${RIGHT}`,
      "shop/rates.py": "RATE = open('rate.txt').read()",
      "shop/rate.txt": "2",
      [path]: SUM,
    });
    expect(statuses(result)).toEqual({ [`${path}::test_sum`]: "passed" });
  },
);

describe("the Tester's file", () => {
  const settings = (lines) => ({ "pytest.ini": `[pytest]\n${lines}` });

  it.each([
    ["tests/test_calc_2.py", { ...settings("testpaths = tests"), "tests/test_calc.py": SUM }],
    ["tests/unit/calc_test.py", { "tests/unit/sum_test.py": SUM }],
    [
      "checks/check_calc_test.py",
      { ...settings("testpaths = checks\npython_files = check_*.py"), "checks/check_a.py": SUM },
    ],
    ["tests/test_calc.py", settings("testpaths = tests")],
  ])("is %s, which the owners' runner collects", async (path, files) => {
    const baseline = { "calc.py": RIGHT, ...files };
    expect(python.testFile("calc.py", treeOf(baseline))).toBe(path);
    const result = await repository({ ...baseline, [path]: SUM });
    expect(statuses(result)[`${path}::test_sum`]).toBe("passed");
    expect(result.log).not.toContain("left out");
  });

  it("goes to the entry's own package in a monorepo, and follows a neighbour", () => {
    const part = (name) => ({ [`${name}/pyproject.toml`]: "", [`${name}/tests/test_${name}.py`]: SUM });
    const baseline = treeOf({ ...part("a"), ...part("b"), "b/calc.py": RIGHT });
    const path = python.testFile("b/calc.py", baseline);
    expect(path).toBe("b/tests/test_calc.py");
    expect(python.testerGuide("b/calc.py", path, baseline).join()).toContain("Follow `b/tests/test_b.py`");
  });
});
