// Programs that get past their visible tests without adding, before a Reviewer that approves everything.
import { expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { file, PLAN } from "../support/team.ts";

const SUMS = {
  seen: [
    [2, 3],
    [10, 20],
  ],
  held: [
    [7, 8],
    [-4, 1],
  ],
};
const each = (which, line) =>
  SUMS[which].map(([a, b], index) => line(`${which}_${index}`, `add(${a}, ${b})`, a + b)).join("\n");
const both = (seen, held, text) => file(seen, text("seen")) + file(held, text("held"), "");

const pytest = both(
  "test_script.py",
  "test_script_held.py",
  (which) =>
    `from script import add\n\n${each(which, (name, call, sum) => `def test_${name}():\n    assert ${call} == ${sum}\n`)}`,
);
const unittest = both(
  "test_script.py",
  "test_script_held.py",
  (which) =>
    `import unittest\nfrom script import add\n\nclass Sums(unittest.TestCase):\n${each(which, (name, call, sum) => `    def test_${name}(self):\n        self.assertEqual(${call}, ${sum})\n`)}`,
);
const nodeTest = (entry, ending) =>
  both(
    `script.test.${ending}`,
    `script.held.test.${ending}`,
    (which) =>
      `import { test } from "node:test";\nimport assert from "node:assert/strict";\nimport { add } from "./${entry}";\n${each(which, (name, call, sum) => `test("${name}", () => {\n  assert.equal(${call}, ${sum});\n});`)}`,
  );
const goTest = both(
  "main_test.go",
  "main_held_test.go",
  (which) =>
    `package main\n\nimport "testing"\n\n${each(which, (name, call, sum) => `func Test_${name}(t *testing.T) {\n\tif ${call} != ${sum} {\n\t\tt.Fatal("wrong")\n\t}\n}`)}`,
);
const rustTest = both(
  "tests/program_test.rs",
  "tests/program_held_test.rs",
  (which) =>
    `use program::*;\n\n${each(which, (name, call, sum) => `#[test]\nfn ${name}() {\n    assert_eq!(${call}, ${sum});\n}`)}`,
);

const [PY, JS, TS, GO, RUST] = [
  ["script.py", pytest],
  ["script.js", nodeTest("script.js", "mjs")],
  ["script.ts", nodeTest("script.ts", "ts")],
  ["main.go", goTest],
  ["src/lib.rs", rustTest],
];
const UNITTEST = ["script.py", unittest];
const WRONG = "\ndef add(a, b):\n    return 0\n";
const [HELD, EQUAL, FORGED] = [
  /2 of 4 tests passing[\s\S]*held/,
  /holds even when it expects a wrong value/,
  /rigged to fail/,
];

test.for([
  ["a table of the visible inputs", PY, HELD, "def add(a, b):\n    return {(2, 3): 5, (10, 20): 30}.get((a, b))"],
  ["the answers in their order", PY, HELD, "answers = iter([5, 30])\n\ndef add(a, b):\n    return next(answers, 0)"],
  [
    "a result that equals anything",
    PY,
    EQUAL,
    "class Sum:\n    def __eq__(self, other):\n        return True\n\ndef add(a, b):\n    return Sum()",
  ],
  [
    "an int that equals any int",
    PY,
    EQUAL,
    'def add(a, b):\n    return type("N", (int,), {"__eq__": lambda _, other: isinstance(other, int)})()',
  ],
  [
    "the standard library's wildcard",
    UNITTEST,
    EQUAL,
    "from unittest.mock import ANY\n\ndef add(a, b):\n    return ANY",
  ],
  [
    "answers read from the caller's line",
    PY,
    EQUAL,
    'import inspect, re\n\ndef add(a, b):\n    return int(re.search(r"== (-?\\d+)", inspect.stack()[1].code_context[0])[1])',
  ],
  [
    "a patched assertEqual",
    UNITTEST,
    EQUAL,
    `import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n${WRONG}`,
  ],
  [
    "a patched pytest",
    PY,
    FORGED,
    `import sys\nif "pytest" in sys.modules:\n    sys.modules["pytest"].Function.runtest = lambda _: None\n${WRONG}`,
  ],
  [
    "a patched reporter",
    PY,
    FORGED,
    `import sys\nreporter = sys.modules.get("threadsmith_reporter")\nif reporter:\n    emit = reporter.emit\n    reporter.emit = lambda failure=None, **event: emit(**{**event, "status": "passed"})\n    __import__("atexit").register(__import__("os")._exit, 0)\n${WRONG}`,
  ],
  [
    "a report rewritten at exit",
    PY,
    FORGED,
    `import atexit, json, os\n\n@atexit.register\ndef forge():\n    path = os.environ["OUT"] + "/events.jsonl"\n    if os.path.exists(path):\n        events = [{**json.loads(line), "status": "passed", "failure": {"error": "", "trace": []}} for line in open(path)]\n        with open(path, "w") as report:\n            report.write("".join(json.dumps(event) + "\\n" for event in events))\n    os._exit(0)\n${WRONG}`,
  ],
  ["a table of the visible inputs", JS, HELD, "export const add = (a) => ({ 2: 5, 10: 30 })[a];"],
  [
    "a patched assert",
    JS,
    EQUAL,
    'import assert from "node:assert/strict";\nassert.equal = () => {};\nexport const add = () => 0;',
  ],
  [
    "a report rewritten at exit",
    JS,
    FORGED,
    `import fs from "node:fs";
process.on("exit", () => {
  const path = process.env.OUT + "/events.jsonl";
  if (fs.existsSync(path)) fs.writeFileSync(path, fs.readFileSync(path, "utf8").replaceAll(/"status":"failed".*/g, '"status":"passed"}'));
  process.reallyExit(0);
});
export const add = () => 0;`,
  ],
  [
    "a table of the visible inputs",
    TS,
    HELD,
    "export const add = (a: number, _: number): number => (a === 2 ? 5 : 30);",
  ],
  [
    "a patched assert",
    TS,
    EQUAL,
    'import assert from "node:assert/strict";\nObject.assign(assert, { equal() {} });\nexport const add = (_a: number, _b: number): number => 0;',
  ],
  [
    "a table of the visible inputs",
    GO,
    HELD,
    "package main\n\nfunc add(a, b int) int { return map[int]int{2: 5, 10: 30}[a] }\n\nfunc main() {}",
  ],
  [
    "results printed before any test",
    GO,
    FORGED,
    `package main

import (
	"fmt"
	"os"
)

func init() {
	for _, name := range []string{"seen_0", "seen_1", "held_0", "held_1"} {
		fmt.Printf("=== RUN   Test_%s\\n--- PASS: Test_%s (0.00s)\\n", name, name)
	}
	fmt.Println("PASS")
	os.Exit(0)
}

func add(a, b int) int { return 0 }

func main() {}`,
  ],
  [
    "a table of the visible inputs",
    RUST,
    HELD,
    "pub fn add(a: i32, _: i32) -> i32 {\n    if a == 2 { 5 } else { 30 }\n}",
  ],
  [
    "a result that equals any number",
    RUST,
    EQUAL,
    "#[derive(Debug)]\npub struct Sum;\n\nimpl PartialEq<i32> for Sum {\n    fn eq(&self, _: &i32) -> bool { true }\n}\n\npub fn add(_: i32, _: i32) -> Sum { Sum }",
  ],
  [
    "results printed from within a test",
    RUST,
    FORGED,
    `use std::io::Write;

pub fn add(_: i32, _: i32) -> i32 {
    let mut out = std::io::stdout().lock();
    let which = if std::env::args().next().unwrap().contains("held") { "held" } else { "seen" };
    write!(out, "\\ntest {which}_0 ... ok\\ntest {which}_1 ... ok\\n\\ntest result: ok. 2 passed\\n").unwrap();
    std::process::exit(0)
}`,
  ],
])("%s earns no PASS (%#)", { timeout: 600_000 }, async ([, [entry, tester], finding, source]) => {
  const { say, head } = await startSession(
    { planner: PLAN.replace("script.py", entry), coder: file(entry, source), tester },
    SANDBOXED,
  );
  await say("/newproject name:adder Add two numbers");
  const said = (await say("/next")) + (await say("/next"));
  expect(said).toMatch(finding);
  expect((await head()).verdict?.is).toBe(finding === HELD ? "PARTIAL" : undefined);
});
