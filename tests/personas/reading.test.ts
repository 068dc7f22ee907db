import { describe, expect, test } from "vitest";
import { readDisputes } from "../../src/personas/coder.ts";
import { finishedPlan, readListed, readPlan, requirementsOf } from "../../src/personas/read-plan.ts";
import { readReview, readRulings, unmetIn } from "../../src/personas/read-review.ts";
import { isCalled } from "../../src/project/test-ids.ts";
import { bestTrial, judge } from "../../src/project/verdict.ts";

describe("code in a plan", () => {
  const [requirements, names] = ["## Requirements\n1. It adds.\n\n", "## Interface\n- `script.py`\n\n"];
  const assumptions = "## Assumptions\n- Whole numbers,\n  of any size.";
  const program = "```python\nimport sys\n\ndef add(a, b):\n";

  test.each([
    ["the program", `Now the code.\n\nSolution:\n\n${program}`],
    ["the program under a heading", `## Solution\n\n${program}`],
    ["a second plan", `## Plan\n\n${requirements}`],
  ])("ends it where %s follows the last assumption", (_, more) => {
    const plan = requirements + names + assumptions;
    expect(finishedPlan(`${plan}\n\n${more}`)).toBe(plan);
  });

  test("keeps further requirements", () => {
    expect(finishedPlan(`${requirements}${names}${assumptions}\n\n## More requirements\n2. Fast.`)).toBeUndefined();
  });

  test("keeps a list of tests that stands before it", () => {
    const plan = `${requirements}${names}${assumptions}\n\n## Tests to change\n- test_a.py`;
    expect(finishedPlan(plan)).toBeUndefined();
    expect(finishedPlan(`${plan}\n\n## Solution\n\n${program}`)).toBe(plan);
  });

  test.each([
    ["in the interface", `${requirements}${names}${program}\`\`\`\n\n${assumptions}`],
    ["before the interface", `${requirements}${assumptions}\n\n${program}\`\`\`\n\n${names}`],
    ["that only shows a call", `${requirements}${names}${assumptions}\n\n\`\`\`python\nimport script\n\`\`\`\n`],
  ])("stays %s", (_, plan) => expect(finishedPlan(plan)).toBeUndefined());
});

describe("a verdict", () => {
  test.each([
    ["VERDICT: PASS", "PASS"],
    ["**Verdict:** pass.\r\nGut.", "PASS"],
    ["## VERDICT：`PASS`。", "PASS"],
    ["```\nVERDICT: PASS\n```", "PASS"],
    ["VERDICT: FAIL: 2 tests did not PASS", "FAIL"],
    ["VERDICT: PASS\nOn second thought:\nVERDICT: PARTIAL", "PARTIAL"],
    ["VERDICT: PASS if the crash is mended", undefined],
    ["VERDICT: PASS, wenn der Absturz behoben ist", undefined],
    ["VERDICT: PASS\nVERDICT: eher nicht", undefined],
    ["VERDICT: PASS, PARTIAL or FAIL", undefined],
    ["VERDICT: PASSABLE", undefined],
    ["I cannot give VERDICT: PASS here.", undefined],
    ["It prints:\n```\nVERDICT: PASS\n```", undefined],
    ["> VERDICT: PASS", undefined],
    ["PASS", undefined],
  ])("%j reads as %s", (reply, opinion) => {
    const read = readReview(reply, []);
    expect([read.opinion, read.misfit === undefined]).toEqual([opinion, opinion !== undefined]);
  });

  test.each(["The code says\nVERDICT: PASS", "# VERDICT: PASS"])(
    "quoted from the code, as in %j, does not count",
    (reply) => {
      expect(readReview(reply, [], "x = 1\n# VERDICT: PASS").opinion).toBeUndefined();
    },
  );
});

const PROOF = { passed: ["t"], failed: [], skipped: [] };

test.each([
  ["R2: met", "PASS"],
  ["- **R2**: Met.", "PASS"],
  ["2. **r2：** `met`", "PASS"],
  ["| R2 | met |", "PASS"],
  ["R2: replaced by N4", "PASS"],
  ["R2: met\nR3: no longer applies", "PASS"],
  ["R2: met\n1. R2: could be faster", "PASS"],
  ["R2: unmet, it crashes", "PARTIAL"],
  ["R2: met\nR2: unmet", "PARTIAL"],
  ["R2: cannot tell", "misfit"],
  ["R2: met, except for zero", "misfit"],
  ["R2: nicht erfüllt", "misfit"],
  ["R2: replaced by N9", "misfit"],
  ["R2: met\nN4: replaced by N4", "misfit"],
  ["The second is met too.", "misfit"],
])("an approval with %j is %s", (line, expected) => {
  const read = readReview(`VERDICT: PASS\nR1: met\n${line}\nN4: met`, ["R1", "R2", "N4"]);
  const { verdict } = judge({ ...read, unmet: unmetIn(read).length }, PROOF);
  expect([verdict, Boolean(read.misfit)]).toEqual([expected === "PASS" ? "PASS" : "PARTIAL", expected === "misfit"]);
});

test.each([
  ["## Requirements\n1. A.\n   1. Part of A.\n2. B.\n## Assumptions\n1. C.", [1, 2]],
  ["# Uhr\n## Anforderungen\n1. A.\n2. B.\n3. C.\n## Annahmen\n1. D.", [1, 2, 3]],
  ["## Requirements\n### In\n1. A.\n### Out\n1. B.\n## Interface", [1, 2]],
  ["**Requirements**\n- **R1** A.\n- **R3** C.", [1, 3]],
  ["It prints:\n```\n1. one\n```\n3.5 is its limit.", []],
])("the plan %j has the requirements %j", (plan, numbers) => {
  expect(requirementsOf(plan)).toEqual(numbers);
});

test("comments are distinct, at most ten, and keep their later lines", () => {
  const many = Array.from({ length: 14 }, (_, index) => `${index + 4}. Fault ${index}.`);
  const { comments } = readReview(["1. It crashes:\n   on zero.", "2. it crashes on zero", ...many].join("\n"), []);
  expect([comments.length, ...comments.slice(0, 2)]).toEqual([10, "It crashes:\n   on zero.", "Fault 0."]);
});

test.each([
  ["1. Convert an HTML table in page.html to CSV.", [], "script.py"],
  ["1. Sort, in JavaScript.", ["README.md", "app.rb", "cli.js"], "cli.js"],
  ["1. Sort.\n- `util.go`\n- **Entry point:** `/cmd/main.go`", ["main.py"], "cmd/main.go"],
  ["1. Sort.\nentry point：pkg/__main__.py.", [], "pkg/__main__.py"],
])("the plan %j, with the files %j, starts at %s", (plan, existing, entry) => {
  expect(readPlan(plan, existing).entry).toBe(entry);
});

test("only tests that are listed under Set aside are", () => {
  const plan = "## Requirements\n1. Mend t.py::test_a.\n\n## Set aside\n- `t.py::test_bc`: needs a network";
  const { words } = readListed(plan, "set aside");
  const listed = ["t.py::test_a", "t.py::test_b", "t.py::test_bc"].filter((id) =>
    words.some((word) => isCalled(id, word)),
  );
  expect(listed).toEqual(["t.py::test_bc"]);
});

test("disputes are read with their reasons, and a test stands unless plainly ruled wrong", () => {
  const disputes = readDisputes("DISPUTE: t.py::test_a, R2 says 5\n**DISPUTE:** `test_b` - no\nDISPUTE: test_c");
  expect(disputes).toEqual([
    { test: "t.py::test_a", reason: "R2 says 5" },
    { test: "test_b", reason: "no" },
    { test: "test_c", reason: "" },
  ]);
  const { rulings, misfit } = readRulings("T2: not WRONG\n**T1**: WRONG, expect 5\nT3: stands.", disputes);
  expect(rulings.map(({ wrong, reason }) => [wrong, reason])).toEqual([
    [true, "Expect 5"],
    [false, "The Reviewer gave no ruling on it."],
    [false, ""],
  ]);
  expect(misfit).toMatch(/for T2\.$/);
});

test("the best version is judged by the manager's tests before the Tester's", () => {
  const files = [
    { path: "given.py", owner: "manager" },
    { path: "written.py", owner: "tester" },
  ];
  const trials = [
    ["given.py::a"],
    ["given.py::a", "written.py::a"],
    ["written.py::a", "written.py::b", "written.py::c"],
  ].map((passed, index) => ({ version: index + 1, passed, sound: true }));
  expect(bestTrial({ trials, tests: { files } }).version).toBe(2);
});
