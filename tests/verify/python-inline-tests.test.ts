import { describe, expect, test } from "vitest";
import { testFileFor } from "../../src/verify/conventions.ts";
import { lostInlineTests } from "../../src/verify/python/inline-tests.ts";
import { bench, passes, statuses, treeOf } from "./harness.ts";

const { repository } = bench();
const EXAMPLE = ">>> fee()\n    3";
const till = (example = EXAMPLE, amount = 2, prose = "The fee.") =>
  `def fee():\n    """${prose}\n\n    ${example}\n    """\n    return ${amount}\n`;
const settings = (lines: string) => ({ "pytest.ini": `[pytest]\n${lines}\n` });
const MODULES = settings("addopts = --doctest-modules");
const PAGE = "Use it so:\n\n```python\n>>> fee()\n3\n```\n";

function lost(texts: Record<string, string>, changes: Record<string, string | null>, more = {}) {
  const baseline = treeOf(texts);
  const locked = new Set(baseline.paths.filter((path) => /test/.test(path)));
  const files = baseline.with(Object.entries(changes));
  return lostInlineTests({ files, baseline, locked, unlocked: [], tests: [], entry: "", lend: {}, env: {}, ...more });
}

describe("a doctest", () => {
  test("is the whole suite of a project with no test file, and must be met and not rewritten", async () => {
    const baseline = { ...MODULES, "till.py": till() };
    expect(statuses(await repository(baseline))).toEqual({ "till.py::till.fee": "failed" });
    expect(passes(await repository(baseline, { "till.py": till(EXAMPLE, 3) }))).toBe(true);
    const weakened = await repository(baseline, { "till.py": till(">>> fee()\n    2") });
    expect(weakened.problem).toContain("the doctest of `fee` in till.py");
  });

  test.each([
    ["skipped", till(">>> fee()  # doctest: +SKIP\n    3")],
    ["preceded by another example", till(`>>> fee = lambda: 3\n\n    ${EXAMPLE}`)],
    ["no longer a docstring", till().replace('"""', 'pass\n    """')],
    ["deleted with its file", null],
  ])("is lost when it is %s", async (_, text) => {
    expect(await lost({ ...MODULES, "till.py": till() }, { "till.py": text })).toContain("`fee` in till.py");
  });

  test.each([
    ["gets other prose and line ends", { "till.py": till(EXAMPLE, 3, "What it costs.").replaceAll("\n", "\r\n") }],
    ["gets a further example", { "till.py": till(`${EXAMPLE}\n    >>> fee() > 0\n    True`) }],
    ["moves to another file", { "till.py": "", "fees.py": till() }],
  ])("is kept when it %s", async (_, changes) => {
    expect(await lost({ ...MODULES, "till.py": till() }, changes)).toBeUndefined();
  });

  test.each([
    ["till.py", { "test_docs.py": "import doctest, till\nsuite = doctest.DocTestSuite(till)" }, {}, true],
    ["till.py", {}, { command: "python -m doctest till.py" }, true],
    ["src/till.py", settings("addopts = --doctest-modules\ntestpaths = src tests"), {}, true],
    ["README.md", settings('addopts = --doctest-glob="*.md"'), {}, true],
    ["README.md", { "test_docs.py": 'import doctest\ndoctest.testfile("README.md")' }, {}, true],
    ["README.md", MODULES, {}, false],
    ["till.py", settings("addopts = -q"), {}, false],
    ["src/till.py", settings("addopts = --doctest-modules\ntestpaths = tests"), {}, false],
    ["till.py", MODULES, { unlocked: ["till.py"] }, false],
  ])("in %s, with %j and %j, is guarded: %s", async (path, others, more, isGuarded) => {
    const text = path.endsWith(".py") ? till() : PAGE;
    const found = await lost({ ...others, [path]: text }, { [path]: text.replace("3", "2") }, more);
    expect(found !== undefined).toBe(isGuarded);
  });
});

test("where every module is collected, the program may change and its tests may not", async () => {
  const source = (amount: number, wanted: number) => `FEE = ${amount}\ndef test_fee():\n    assert FEE == ${wanted}\n`;
  const baseline = { ...settings("python_files = *.py"), "till.py": source(2, 3) };
  expect(passes(await repository(baseline, { "till.py": source(3, 3) }))).toBe(true);
  expect((await repository(baseline, { "till.py": source(2, 2) })).problem).toContain("the test `test_fee` in till.py");
});

test("a file that only python_files names runs as the baseline has it, under any command", async () => {
  const check = (wanted: number) => `from till import fee\ndef test_fee(): assert fee() == ${wanted}\n`;
  const baseline = { ...settings("python_files = check_*.py"), "till.py": till(), "check_till.py": check(3) };
  for (const command of [undefined, "python -c pass"]) {
    const result = await repository(baseline, { "check_till.py": check(2) }, { command });
    expect(statuses(result)["check_till.py::test_fee"]).toBe("failed");
  }
});

test("the pattern that unittest is given finds the tests, and names the Tester's file", async () => {
  const baseline = {
    "tox.ini": "[testenv]\ncommands = python -m unittest discover -p '*_check.py'\n",
    "till.py": till(),
    "fee_check.py": "import unittest\nclass Fee(unittest.TestCase):\n    def test_fee(self): self.fail()\n",
  };
  expect(statuses(await repository(baseline, { "fee_check.py": "" }))).toEqual({
    "fee_check.py::Fee::test_fee": "failed",
  });
  expect(testFileFor("till.py", treeOf(baseline))).toBe("test_till_check.py");
});
