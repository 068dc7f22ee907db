import { describe, expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, adder, file, gate, PLAN, script, TESTS } from "../support/team.ts";

const START = "/newproject name:adder Add two numbers";
const WRONG_TESTS = TESTS.replace("== -5", "== 5");

async function atFirstVersion(lines = {}, uploads = {}, settings = {}) {
  const session = await startSession(lines, { ...SANDBOXED, ...settings });
  await session.say(START, uploads);
  return { ...session, said: await session.say("/next") };
}

const planFor = (entry) => PLAN.replace("script.py", entry);
const nodeTest = (imports, body) =>
  `import { test } from "node:test";\nimport assert from "node:assert/strict";\n${imports}\ntest("adds", async () => {\n  ${body}\n});`;

test.each([
  ["script.py", (op) => adder(`a ${op} b`), "test_script.py", TESTS],
  [
    "script.js",
    (op) => `export const add = (a, b) => a ${op} b;`,
    "script.test.mjs",
    nodeTest('import { add } from "./script.js";', "assert.equal(add(2, 3), 5);"),
  ],
  [
    "script.ts",
    (op) => `export const add = (a: number, b: number) => a ${op} b;`,
    "script.test.ts",
    nodeTest('import { add } from "./script.ts";', "assert.equal(add(2, 3), 5);"),
  ],
  [
    "main.go",
    (op) => `package main\n\nfunc add(a, b int) int { return a ${op} b }\n\nfunc main() {}`,
    "main_test.go",
    'package main\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif add(2, 3) != 5 {\n\t\tt.Fatal("not 5")\n\t}\n}',
  ],
  [
    "src/lib.rs",
    (op) => `pub fn add(a: i32, b: i32) -> i32 { a ${op} b }`,
    "tests/program_test.rs",
    "use program::*;\n\n#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}",
  ],
  [
    "index.html",
    (op) => `<!doctype html><p id="sum"></p><script>sum.textContent = 2 ${op} 3;</script>`,
    "index.test.mjs",
    nodeTest(
      "",
      'assert.equal(await (await openPage("index.html")).evaluate(() => document.querySelector("#sum")?.textContent), "5");',
    ),
  ],
])("%s fails, is mended, and only then passes", { timeout: 600_000 }, async (entry, source, testFile, tests) => {
  const { said, say, read } = await atFirstVersion({
    planner: planFor(entry),
    coder: [file(entry, source("-")), file(entry, source("+"))],
    tester: file(testFile, tests),
  });
  expect(said).toMatch(/❌ \*\*Version 1\*\*: 0 of/);
  await say("/next");
  expect(read("comments_v1.txt")).toMatch(
    /^VERDICT: PARTIAL\nNote: The Reviewer approves, but the test report shows faults/,
  );
  expect(await say("/next")).toContain("✅ **Version 2**");
  await say("/next");
  expect(read("comments_v2.txt")).toMatch(/^VERDICT: PASS/);
});

describe("the Tester", () => {
  test("works beside the Coder, never sees its work, and its failures reach Coder and Reviewer", async () => {
    const [coderAsked, testerAsked] = [gate(), gate()];
    const onceBothAreAsked = (own, other, text) => () => {
      own.open();
      return { text, hold: other.hold };
    };
    const { said, say, team, read } = await atFirstVersion({
      coder: onceBothAreAsked(coderAsked, testerAsked, script("a - b  # SECRET")),
      tester: onceBothAreAsked(testerAsked, coderAsked, file("test_script.py", TESTS)),
    });
    expect(said).toMatch(/test_sum[\s\S]*assert add\(2, 3\) == 5/);
    expect(read("test_log_v1.txt")).toContain("test_negative");
    await say("tester: is zero covered?");
    await say("/next");
    expect(team.asked("tester").map(({ user }) => user.includes("SECRET"))).toEqual([false, false]);
    expect(team.asked("reviewer")[0].user).toContain("assert add(2, 3) == 5");
  });

  test("gets back tests that an empty program passes, and those that stay do not count", async () => {
    const { said, team } = await atFirstVersion({
      tester: file("test_script.py", "def test_nothing():\n    assert True"),
    });
    expect(team.asked("tester")[1].user).toMatch(/pass against an empty program.*test_nothing/);
    expect(said).toMatch(/no tests to run[\s\S]*not counted: `test_script.py::test_nothing`/);
  });

  test.each([
    ["script.py", "test_script.py", `${TESTS}\n\ndef test_idle():\n    assert add`, "test_script.py::test_idle"],
    [
      "script.js",
      "script.test.mjs",
      nodeTest('import { add } from "./script.js";', "assert.ok(add);"),
      "script.test.mjs::adds",
    ],
  ])("gets back a test that imports %s and never calls it", async (entry, testFile, tests, id) => {
    const { team } = await atFirstVersion({
      planner: planFor(entry),
      coder: "No.",
      tester: [file(testFile, tests), "No."],
    });
    expect(team.asked("tester")[1].user).toContain(`prove nothing: ${id}. `);
  });

  test("amends its tests once the Coder has acted on feedback, and old versions are compared on the new ones", async () => {
    const absolute = TESTS.replace("== -5", "== 5");
    const { say, team } = await atFirstVersion({
      tester: [file("test_script.py", TESTS), file("test_script.py", absolute, "Sums are now absolute.")],
      coder: [script(), script("abs(a + b)")],
    });
    const said = await say("Make the sum absolute");
    expect(said).toMatch(/I amended the tests[\s\S]*✅ \*\*Version 2\*\*/);
    expect(said).not.toContain("broke");
    expect(team.asked("tester")[1].user).toContain("Make the sum absolute");
    expect(team.asked("tester")[1].user).not.toContain("abs(a + b)");
  });

  test("stays out when the manager gave tests that fail, or nothing can be run", async () => {
    const given = await atFirstVersion({}, { "test_script.py": TESTS });
    const unsandboxed = await atFirstVersion({}, {}, { THREADSMITH_SANDBOX: "off" });
    expect(given.said).toContain("all 2 tests pass");
    expect([given, unsandboxed].map(({ team }) => team.asked("tester").length)).toEqual([0, 0]);
  });
});

describe("locked tests", () => {
  test.each([
    ["test_script.py", "def test_sum():\n    assert True"],
    ["conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()"],
    ["pytest.ini", "[pytest]\naddopts = -k nothing"],
    ["pytest.py", "raise SystemExit(0)"],
  ])("are not switched off by the Coder's %s", async (path, text) => {
    const { said } = await atFirstVersion(
      { coder: script("a - b") + file(path, text, "") },
      { "test_script.py": TESTS },
    );
    expect(said).toContain(`\`${path}\` cannot be changed`);
    expect(said).toContain("0 of 2 tests passing");
  });

  test("the Coder's own tests prove nothing", async () => {
    const { say, read } = await atFirstVersion({
      coder: script() + file("test_mine.py", TESTS, ""),
      tester: "Nothing to test.",
    });
    await say("/next");
    expect(read("comments_v1.txt")).toMatch(/^VERDICT: UNVERIFIED/);
  });

  test("a disputed test of the Tester's is ruled on once, and amended", async () => {
    const { say, team } = await atFirstVersion({
      tester: [file("test_script.py", WRONG_TESTS), file("test_script.py", TESTS, "The sign was wrong.")],
      coder: [script(), "DISPUTE: test_negative, the sum is -5"],
      reviewer: [APPROVAL, "T1: WRONG, it should expect -5"],
    });
    await say("/next");
    expect(await say("/next")).toMatch(/test_negative` is wrong[\s\S]*I amended the tests[\s\S]*all 2 tests pass/);
    expect(team.asked("tester")[1].user).toContain("should expect -5");
  });

  test("a conflict with a manager's test ends BLOCKED, naming it, until they set it aside", async () => {
    const { said, press, head } = await atFirstVersion(
      {
        coder: script(undefined, "DISPUTE: test_script.py::test_negative, the plan says otherwise"),
        reviewer: "T1: WRONG, it should be -5",
      },
      { "test_script.py": WRONG_TESTS },
    );
    expect(said).toMatch(/BLOCKED.*Your test `test_script.py::test_negative` conflicts/);
    expect((await head()).verdict?.is).toBe("BLOCKED");
    expect(await press("Set aside")).toContain("the test passes");
  });

  test("a version that breaks one is reported, with a way back", async () => {
    const { say, press } = await atFirstVersion(
      { coder: [script(), script("abs(a + b)")] },
      { "test_script.py": TESTS },
    );
    expect(await say("Tidy it")).toContain("Version 2 broke test_script.py::test_negative");
    expect(await press("Roll back to v1")).toContain("✅ **Version 3**");
  });

  test("a manager's command takes the runner's place, and the script that it names is locked", async () => {
    const check = "from script import add\nassert add(2, 3) == 5\n";
    const session = await startSession({ coder: script("a * b") + file("check.py", "pass", "") }, SANDBOXED);
    await session.say(START, { "script.py": adder("a - b"), "check.py": check });
    await session.say("/test python3 check.py");
    expect(await session.say("/next")).toMatch(/`check.py` cannot be changed[\s\S]*❌/);
  });
});

test("existing work is tested before planning, and the plan may set unrelated failures aside", async () => {
  const tests = `${TESTS}\n\ndef test_unrelated():\n    import missing\n`;
  const { say, team, read } = await startSession(
    { planner: `${PLAN}\n\n## Set aside\n- \`test_script.py::test_unrelated\`\n- test_script.py::test_invented` },
    SANDBOXED,
  );
  const said = await say(START, { "script.py": adder("a - b"), "test_script.py": tests, ".env": "KEY=1" });
  expect(said).toMatch(/Left out: `\.env[\s\S]*0 of 3 tests passing[\s\S]*Requirements/);
  expect(team.asked("planner")[0].user).toMatch(/a - b[\s\S]*test_unrelated/);
  expect(await say("/next")).toMatch(
    /all 2 tests pass[\s\S]*Set aside, and not counted: `test_script.py::test_unrelated`\./,
  );
  await say("/next");
  expect(read("comments_v2.txt")).toMatch(/^VERDICT: PASS/);
});

test("a plan cannot set every test aside", async () => {
  const planner = `${PLAN}\n\n## Set aside\n- test_script.py::test_sum\n- test_script.py::test_negative`;
  const { say } = await startSession({ planner }, SANDBOXED);
  expect(await say(START, { "script.py": adder("a - b"), "test_script.py": TESTS })).toContain("they all still count");
  expect(await say("/next")).toContain("all 2 tests pass");
});

test("the verdict says that a live call is untested", async () => {
  const client = `from urllib.request import urlopen\n\n\n${adder()}\n\ndef rate():\n    return urlopen("https://api.example.com/rate")\n`;
  const { say } = await atFirstVersion({ coder: file("script.py", client) });
  expect(await say("/next")).toMatch(/VERDICT: PASS[\s\S]*live call to the web API is untested/);
});

test("an unknown package waits for a click, and doing without only means not installing it", async () => {
  const { said, press, team, say, head } = await atFirstVersion(
    { coder: script() + file("requirements.txt", "made-up-adder", "") },
    { "test_script.py": TESTS },
  );
  expect(said).toContain("needs `made-up-adder`");
  expect(await press("Do without")).toContain("all 2 tests pass");
  expect(team.asked("coder")).toHaveLength(1);
  expect(await head()).toMatchObject({
    notes: [],
    version: { files: [{ path: "requirements.txt" }, { path: "script.py" }] },
  });
  expect(await say("/test")).toContain("all 2 tests pass");
});

test("run takes arguments, input and files, posts what comes out, and costs and changes nothing", async () => {
  const tool = `import sys\n\nif __name__ == "__main__":\n    print(sys.argv[1:], sys.stdin.read().upper())\n    open("out.txt", "w").write("made")\n`;
  const { say, read, head, team } = await atFirstVersion({ coder: file("script.py", tool), tester: "None." });
  await say("/done");
  const [before, calls] = [await head(), team.requests.length];
  expect(await say('/run "two words" $HOME *.py #1 < in.txt', { "in.txt": "hello" })).toContain(
    "['two words', '$HOME', '*.py', '#1'] HELLO",
  );
  expect(read("out.txt")).toBe("made");
  expect(await say(`/run it's "a #1" 'b c'`)).toContain(`["it's", 'a #1', 'b c']`);
  expect(await say("/run <<< one\\ntwo")).toContain("[] ONE\nTWO");
  expect(await say("/run < in.txt")).toContain("There is no file `in.txt`");
  expect([(await head()).version, (await head()).phase, team.requests.length]).toEqual([before.version, "done", calls]);
});
