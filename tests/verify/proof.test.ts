import { describe, expect, test } from "vitest";
import { testerGuide } from "../../src/verify/conventions.ts";
import { bench, failureOf, passes, statuses, treeOf } from "./harness.ts";

const { test: check, prove } = bench();
const proofOf = (files, tests, more = {}) => prove(treeOf({ ...files, ...tests }), treeOf(tests), more);
const nodeTests = (imports, body) =>
  `import { test } from "node:test";\nimport assert from "node:assert/strict";\n${imports}\n${body}\n`;
const javascript = (entry, typed) => ({
  [entry]: `export function fee(age${typed}) {\n  if (age > 64) return 5;\n  return 9;\n}\n`,
});

// In each, the tests never try an age of 65, so a boundary that moves there goes unnoticed.
const PROGRAMS = {
  Python: [
    { "script.py": "def fee(age):\n    if age > 64:\n        return 5\n    return 9\n" },
    {
      "test_script.py": "from script import fee\n\ndef test_fee():\n    assert fee(30) == 9\n    assert fee(80) == 5\n",
    },
  ],
  JavaScript: [
    javascript("script.js", ""),
    {
      "script.test.mjs": nodeTests(
        'import { fee } from "./script.js";',
        'test("fee", () => {\n  assert.equal(fee(30), 9);\n  assert.equal(fee(80), 5);\n});',
      ),
    },
  ],
  TypeScript: [
    javascript("script.ts", ": number"),
    {
      "script.test.ts": nodeTests(
        'import { fee } from "./script.ts";',
        'test("fee", () => {\n  const young: number = 30;\n  assert.deepEqual([fee(young), fee(80)], [9, 5]);\n});',
      ),
    },
  ],
  Go: [
    {
      "main.go":
        "package main\n\nfunc fee(age int) int {\n\tif age > 64 {\n\t\treturn 5\n\t}\n\treturn 9\n}\n\nfunc main() {}\n",
    },
    {
      "main_test.go":
        'package main\n\nimport "testing"\n\nfunc TestFee(t *testing.T) {\n\tif fee(30) != 9 || fee(80) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n',
    },
  ],
  Rust: [
    { "src/lib.rs": "pub fn fee(age: u8) -> u8 {\n    if age > 64 {\n        return 5;\n    }\n    9\n}\n" },
    {
      "tests/program_test.rs":
        "use program::*;\n\n#[test]\nfn fees() {\n    assert_eq!(fee(30), 9);\n    assert_eq!(fee(80), 5);\n}\n",
    },
  ],
};
const UNHURRIED = { suiteMs: 150_000 };

describe("planted faults", () => {
  test.for(Object.entries(PROGRAMS))("in %s, the one that no test minds is named", async ([, [files, tests]]) => {
    const { caught, survivors, discredited, isControlled } = await proofOf(files, tests, UNHURRIED);
    expect([isControlled, discredited]).toEqual([true, []]);
    expect(caught).toBeGreaterThanOrEqual(3);
    expect(survivors).toEqual([
      {
        path: Object.keys(files)[0],
        line: expect.any(Number),
        was: expect.stringContaining("> 64"),
        now: expect.stringContaining("> 65"),
      },
    ]);
  });

  test("go only in changed lines, and a test that failed already catches none", async () => {
    const [{ "script.py": source }, tests] = PROGRAMS.Python;
    const baseline = treeOf({
      "script.py": source,
      "test_script.py": `${tests["test_script.py"]}\ndef test_old():\n    assert False\n`,
    });
    const files = baseline.with([["script.py", `${source}\ndef double(n):\n    return n * 2\n`]]);
    const { caught, survivors } = await prove(files, baseline, UNHURRIED);
    expect(caught).toBe(0);
    expect(survivors.map(({ now }) => now)).toEqual(["return n + 2", "return None", "return n * 3"]);
  });

  test("one that hangs is caught, and one that does not compile is not counted", async () => {
    const source =
      "package main\n\nfunc pad(s string) string {\n\tfor n := len(s); n != width; n += step {\n\t}\n\treturn s + s\n}\n\nfunc main() {}\n";
    const tests = {
      "sizes_test.go":
        'package main\n\nimport "testing"\n\nconst width, step = 3, 1\n\nfunc TestPad(t *testing.T) {\n\tif pad("a") != "aa" {\n\t\tt.Fail()\n\t}\n}\n',
    };
    const files = {
      "main.go": source.replace("n += step", "n = n + step").replace("width", "len(s+s)").replace("step", "len(s)"),
    };
    const { caught, survivors } = await proofOf(files, tests, UNHURRIED);
    expect([caught, survivors.map(({ now }) => now)]).toEqual([1, [expect.stringContaining("n == len")]]);
  });

  test("none counts where the tests pass only once in a folder", async () => {
    const once = 'import os\nfrom script import fee\n\ndef test_fee():\n    os.mkdir("made")\n    assert fee(1)\n';
    const { run, caught, survivors, untried } = await proofOf(
      PROGRAMS.Python[0],
      { "test_script.py": once },
      UNHURRIED,
    );
    expect([passes(run), caught, survivors, untried]).toEqual([true, 0, [], 6]);
  });
});

describe("the control run accuses no honest test", () => {
  test("in Python", async () => {
    const tests = `"""Ünïcode."""
import unittest, pytest
from script import fee

def check(age, wanted):
    assert fee(age) == wanted, "wrong"

@pytest.mark.parametrize("age", [1, 2])
def test_parameters(age):
    check(age, 9)  # a remark

def test_leaves_early():
    if fee(1):
        return
    assert fee(1) == 0

def test_expects_a_failure():
    with pytest.raises(AssertionError):
        assert fee(1) == 8

def test_state():
    queue = [1]
    assert queue[0] == queue.pop()
    assert len(queue) == 0
    assert pytest.approx(101, abs=2) == 100

def test_one_line(): assert fee(1) == 9

def test_last_is_a_block():
    for age in []:
        assert "é" * fee(age) == (
            "é"
        )

class Fees(unittest.TestCase):
    def test_parameters(self):
        self.assertEqual(9, fee(1))
`;
    const { run, discredited } = await proofOf(PROGRAMS.Python[0], { "test_script.py": tests }, { faults: 0 });
    expect([passes(run), run.cases.length, discredited]).toEqual([true, 8, []]);
  });

  test("in JavaScript", async () => {
    const body = `test("done", (t, done) => { assert.equal(fee(1), 9); done(); });
test("nested", async (t) => { await t.test("inner", () => assert.equal(fee(1), 9)); });
test("inner", () => { const queue = [1]; assert.equal(queue[0], queue.pop()); assert.equal(queue.length, 0); });
test("returns", () => { if (fee(1)) return true; assert.equal(1, 2); });
test("throws", () => { assert.throws(() => { assert.equal(fee(1), 7); }); });`;
    const tests = { "script.test.mjs": nodeTests('import { fee } from "./script.js";', body) };
    const { run, discredited } = await proofOf(PROGRAMS.JavaScript[0], tests, { faults: 0 });
    expect([passes(run), discredited]).toEqual([true, []]);
  });
});

describe("a result that equals too much is found", () => {
  const PROGRAM = `class Any:
    def __eq__(self, other):
        return True

class Point:
    def __init__(self, x):
        self.x = x

    def __eq__(self, other):
        return isinstance(other, Point)
`;
  const CHECKS = [
    "assert [Any(), Any()] == [1, 2]",
    'assert {"a": Any()} == {"a": "é"}',
    "assert (1 == 1 and (Any() == -2.5))",
    "assert all(Any() == n for n in [1])",
    "assert Any() == pytest.approx(3)",
    "assert Point(0) == Point(3)",
    "try:\n        assert 3 == Any()\n    finally:\n        pass",
  ];

  test("in Python, however it is compared", async () => {
    const tests = `import pytest\nfrom script import *\n\n${CHECKS.map((check, index) => `def test_${index}():\n    ${check}\n`).join("\n")}`;
    const { discredited } = await proofOf({ "script.py": PROGRAM }, { "test_script.py": tests }, { faults: 0 });
    expect(discredited.map(({ id }) => id)).toEqual(CHECKS.map((_, index) => `test_script.py::test_${index}`));
  });

  test("in Rust, against a value of its own type", async () => {
    const source =
      "#[derive(Debug)]\npub struct M(pub u8);\nimpl PartialEq for M {\n    fn eq(&self, _: &M) -> bool { true }\n}\n";
    const tests = {
      "tests/program_test.rs":
        'use program::*;\n#[test]\nfn sums() {\n    assert_eq!(Some(M(0)), Some(M(255)), "no");\n}\n',
    };
    expect((await proofOf({ "src/lib.rs": source }, tests, { faults: 0 })).discredited).toHaveLength(1);
  });

  test("in JavaScript, where the assertions are patched", async () => {
    const source = 'import assert from "node:assert/strict";\nassert.ok = assert.deepEqual = () => {};\n';
    const body =
      'test(`a` + 1, () => assert.ok(0))\ntest("b", async (ctx) => {\n  const n = 1\n  assert.deepEqual(await n, { n })\n})';
    const tests = { "script.test.mjs": nodeTests('import "./script.js";', body) };
    expect((await proofOf({ "script.js": source }, tests, { faults: 0 })).discredited).toHaveLength(2);
  });
});

describe("a test that returns false has failed", () => {
  test("in Python", async () => {
    const tests = `import unittest
from script import fee

def test_false():
    return fee(1) == 0

def test_true():
    return fee(1) == 9

class Fees(unittest.TestCase):
    def test_false(self):
        return fee(1) == 0
`;
    const run = await check(PROGRAMS.Python[0], { "test_script.py": tests });
    expect(Object.values(statuses(run))).toEqual(["failed", "passed", "failed"]);
    expect(failureOf(run).error).toContain("The test returned False.");
  });

  test.for(["JavaScript", "TypeScript"])("in %s", async (name) => {
    const [files, tests] = PROGRAMS[name];
    const [[entry], [path]] = [Object.keys(files), Object.keys(tests)];
    const body = 'test("no", () => fee(1) === 0);\ntest("yes", async () => { return fee(1) === 9; });';
    const { discredited } = await proofOf(
      files,
      { [path]: nodeTests(`import { fee } from "./${entry}";`, body) },
      { faults: 0 },
    );
    expect(discredited.map(({ id, failure }) => [id, failure.error])).toEqual([
      [`${path}::no`, "The test returned false."],
    ]);
  });
});

describe("a new program is started once", () => {
  const started = async (entry, source) => (await check({ [entry]: source }, {}, { photograph: true })).problem;
  const go = (body, imports = "") => `package main\n\n${imports}\nfunc main() {\n${body}\n}\n`;

  test.for([
    ["script.py", 'import sys\nif __name__ == "__main__":\n    mian(sys.argv)\n', "NameError"],
    ["script.py", 'if __name__ == "__main__":\n    print([][0])\n', "IndexError"],
    ["script.py", "import sys\ndef main(argv):\n    pass\nmain()\n", "positional argument"],
    [
      "script.js",
      "(async () => mian())().catch((error) => {\n  console.error(error);\n  process.exit(1);\n});\n",
      "ReferenceError",
    ],
    ["script.js", "if (process.argv[1]) mian(process.argv[2]);\n", "ReferenceError"],
    ["script.ts", "const list: string[] = [];\nconsole.log(list[0].length);\n", "TypeError"],
    ["main.go", go("\tvar seen map[int]int\n\tseen[1] = 1"), "nil map"],
    ["src/main.rs", "fn main() {\n    let none: Option<u8> = None;\n    none.unwrap();\n}\n", "panicked"],
  ])("%s crashes: %#", async ([entry, source, error]) => {
    const problem = await started(entry, source);
    expect(problem).toContain("The program crashed when it was started.");
    expect(problem).toContain(error);
  });

  test.for([
    ["script.py", "import sys\nprint(sys.argv[1])\n"],
    ["script.py", "import sys, json\nprint(json.load(sys.stdin))\n"],
    ["script.py", 'import os\nprint("Bearer " + os.getenv("API_KEY"))\n'],
    ["script.py", 'import os\nprint(os.listdir("photos"))\n'],
    ["script.py", "import argparse\nargparse.ArgumentParser().parse_args().func()\n"],
    ["script.py", "import sys\ndef main(name):\n    pass\nmain(*sys.argv[1:])\n"],
    ["script.js", "process.stdout.cursorTo(0);\n"],
    ["script.py", "import time\ntime.sleep(600)\n"],
    ["script.js", 'if (!process.env.API_KEY) throw new Error("Set API_KEY");\n'],
    ["main.go", go("\tprintln(os.Args[1])", 'import "os"\n')],
    ["src/main.rs", 'fn main() {\n    std::env::args().nth(1).expect("a file");\n}\n'],
  ])("%s only waits, or lacks its input: %#", async ([entry, source]) => {
    expect(await started(entry, source)).toBeUndefined();
  });
});

test.for([
  ["script.py", "test_script_held.py"],
  ["cart.js", "cart.held.test.mjs"],
  ["main.go", "main_held_test.go"],
  ["src/lib.rs", "tests/program_held_test.rs"],
])("the held tests of %s go in %s", ([entry, held]) => {
  expect(testerGuide(entry, treeOf({}))).toContain(`\`${held}\``);
});

test("each of several failures in one Rust file keeps its own message", async () => {
  const failing = (name) => `#[test]\nfn ${name}() {\n    panic!("${name} is wrong");\n}\n`;
  const { cases } = await check(PROGRAMS.Rust[0], { "tests/program_test.rs": failing("one") + failing("two") });
  expect(cases.map(({ failure }) => failure.error).sort()).toEqual(["one is wrong", "two is wrong"]);
});

test("a command of several TAP streams passes, and is known to have had no control run", async () => {
  const command = "printf '1..1\\nok 1 a\\n'; printf '1..1\\nok 1 b\\n'";
  const { run, isControlled } = await proofOf(PROGRAMS.Python[0], {}, { command, faults: 0 });
  expect([passes(run), isControlled]).toEqual([true, false]);
});
