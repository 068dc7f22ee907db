// What a PASS rests on, as the thread sees it.
import { describe, expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, adder, file, objection, PLAN, review, script } from "../support/team.ts";

const START = "/newproject name:adder Add two numbers";
const PLANTING = { THREADSMITH_PLANTED_FAULTS: "12" };
const tests = (cases, path = "test_script.py") =>
  file(
    path,
    `import script\n\n${Object.entries(cases)
      .map(([name, check]) => `def test_${name}():\n    assert ${check}\n`)
      .join("\n")}`,
  );
const SUM = { r1_sum: "script.add(2, 3) == 5" };
const HELD = tests({ r1_other: "script.add(70, 7) == 77" }, "test_script_held.py");

async function atFirstVersion(lines, settings = {}, uploads = {}) {
  const session = await startSession({ tester: tests(SUM), ...lines }, { ...SANDBOXED, ...settings });
  await session.say(START, uploads);
  return { ...session, said: await session.say("/next") };
}

test("the verdict is a few lines, and spells out only what is unmet or untested", async () => {
  const { say, read } = await atFirstVersion(
    { tester: tests(SUM) + HELD, reviewer: objection("Say what it is for.") },
    PLANTING,
  );
  expect(await say("/next")).toBe(`**VERDICT: PARTIAL** for version 1
Nearly there.

- 1 of 2 requirements met
- All 2 tests pass (1 held back from the Coder)
- The tests caught 2 of 2 planted faults
- Not tested, only read by the Reviewer: requirement 2

❌ R2: unmet

1. Say what it is for.

_Next has the Coder fix these. Reply to add or drop a comment._`);
  expect(read("comments_v1.txt")).toContain("R1: met");
});

test("held tests are kept from the Coder until one fails, and are delivered", async () => {
  const { say, team, head } = await atFirstVersion({
    tester: [tests(SUM) + HELD, "ANSWER: They hold."],
    coder: [script(), script("5"), script("b + a")],
  });
  await say("make it shorter");
  await say("mend it");
  expect(team.asked("coder").map(({ user }) => user.includes("add(70, 7)"))).toEqual([false, false, true]);
  expect(team.asked("coder")[1].user).toContain("add(2, 3)");
  expect((await head()).tests.files.map(({ path }) => path)).toEqual(["test_script.py", "test_script_held.py"]);
});

test("a test that an empty program passes earns nothing, but its failure prevents a PASS", async () => {
  const quiet = '__import__("subprocess").getoutput("python3 -c \'import script\'") == ""';
  const { say, said, head } = await atFirstVersion({
    tester: tests({ ...SUM, quiet }),
    coder: [file("script.py", `print("hello")\n${adder()}`), script()],
  });
  expect(said).toMatch(/❌ \*\*Version 1\*\*: 1 of 2 tests passing[\s\S]*test_quiet/);
  expect(await say("/next")).toContain("VERDICT: PARTIAL");
  await say("/next");
  expect((await head()).evidence.passed).toEqual(["test_script.py::test_r1_sum"]);
});

test("a program that passes its tests and dies when it is started has a fault", async () => {
  const { say, said } = await atFirstVersion({
    coder: file("script.py", `${adder()}\nif __name__ == "__main__":\n    mian()`),
  });
  expect(said).toMatch(/crashed when it was started[\s\S]*NameError/);
  expect(await say("/next")).toContain("VERDICT: PARTIAL");
});

test("so has one that dies only when it is started as its directions say", async () => {
  const main = `import os, sys\n\n${adder()}\nif len(sys.argv) == 2 and os.environ.get("API_KEY"):\n    urlencode()`;
  const { said } = await atFirstVersion({
    planner: `${PLAN}\n- Example arguments: \`"New York"\``,
    coder: file("script.py", main),
  });
  expect(said).toMatch(/crashed when it was started.\nIts arguments were: 'New York'[\s\S]*NameError/);
});

test("the directions install what the sandbox has of its own", async () => {
  const { said } = await atFirstVersion(
    { coder: file("script.py", `import json\nimport numpy\n\n${adder()}`) },
    {
      THREADSMITH_SANDBOX: "off",
    },
  );
  expect(said).toContain(".venv/bin/pip install numpy\n.venv/bin/python script.py");
});

test("`run` repeats no key, and says why a call to a server failed", async () => {
  const main = `import socket, sys\n\n${adder()}\nif sys.argv[1:] == ["go"]:\n    socket.create_connection(("127.0.0.1", 9))`;
  const { say } = await atFirstVersion({ coder: file("script.py", main) });
  expect(await say("/run API_KEY=abc123 SIZE=2 go")).toMatch(/with `API_KEY=… SIZE=2 go`[\s\S]*has no network/);
});

describe("existing work", () => {
  const upload = {
    "script.py": adder(),
    "test_old.py": "import script\n\ndef test_old():\n    assert script.add(1, 1) == 2\n",
  };

  test("that is handed back unchanged is UNVERIFIED", async () => {
    const { say } = await startSession({ tester: tests(SUM), coder: "ANSWER: It does that already." }, SANDBOXED);
    await say(START, upload);
    expect(await say("/auto")).toMatch(/verdict UNVERIFIED[\s\S]*the code is as you gave it, unchanged/);
  });

  test.for([
    ["a + b", true],
    ["a * b - 1 + (a == 1) * 2 + (a == 2) * 9", false],
  ])("is told when no test fails without its change: %s", async ([before, isTold]) => {
    const { say } = await startSession({ tester: tests(SUM), coder: script("b + a") }, SANDBOXED);
    await say(START, { ...upload, "script.py": adder(before) });
    const said = await say("/auto");
    expect(said).toContain("verdict PASS");
    expect(said.includes("No test fails without this change")).toBe(isTold);
  });
});

test("a secret on a line where a fault survives is neither stored nor shown", async () => {
  const source = `def connect():\n    password = "vK7-hunter-9Qz-tr0ub4dor"; return 1\n`;
  const { say, head, team } = await startSession(
    {
      tester: tests(SUM),
      coder: ({ user }) =>
        file("script.py", `def connect():\n    password = "${/MASKED_\w+/.exec(user)}"; return 2\n\n${adder()}`),
    },
    { ...SANDBOXED, ...PLANTING },
  );
  await say(START, { "script.py": source });
  await say("/auto");
  const { survivors } = (await head()).evidence.proof;
  expect(survivors[0].was).toContain("MASKED_");
  expect(JSON.stringify([survivors, team.requests.map(({ user }) => user)])).not.toContain("hunter");
});

describe("weak tests", () => {
  const WEAK = tests({ r1_runs: "[script.add(2, 3)]" });
  const lines = { coder: script("a + b + 0 * a") };

  test("that catch no planted fault leave it UNVERIFIED, and auto gives the Reviewer's reason", async () => {
    const { say, team } = await startSession({ ...lines, tester: WEAK }, { ...SANDBOXED, ...PLANTING });
    await say(START);
    const said = await say("/auto");
    expect(said).toMatch(
      /verdict UNVERIFIED[\s\S]*caught 0 of \d planted faults[\s\S]*The Reviewer: It does what the plan asks/,
    );
    expect(team.asked("reviewer")[0].user).toContain("with: return a - b + 0 * a");
  });

  test("go back to the Tester once, which learns the requirement and nothing of the code", async () => {
    const { say, team } = await atFirstVersion(
      {
        ...lines,
        tester: [WEAK, tests({ r1_runs: "[script.add(2, 3)]", ...SUM })],
        reviewer: review("PASS", {}, "TEST: R1, as a + b + 0 is not checked"),
      },
      PLANTING,
    );
    expect(await say("/next")).toMatch(/VERDICT: UNVERIFIED[\s\S]*The Tester goes back to `R1`[\s\S]*VERDICT: PASS/);
    expect(team.asked("tester").map(({ user }) => [user.includes("tests for R1"), user.includes("b + 0")])).toEqual([
      [false, false],
      [true, false],
    ]);
  });
});

describe("a feature that is asked for in a reply", () => {
  const withDouble = (prose) => file("script.py", `${adder()}\ndef double(n):\n    return n * 2\n`, prose);
  const DOUBLES = tests({ ...SUM, n1_double: "script.double(4) == 8" });

  test.for([
    ["Done.\nINTERFACE: `double(n)` gives twice n", "- `double(n)` gives twice n"],
    ["Done.", "- `double(n)` in `script.py`"],
  ])("gets a name, a test and a line in the review: %j", async ([prose, name]) => {
    const { say, team, head } = await atFirstVersion({
      coder: [script(), withDouble(prose)],
      tester: [tests(SUM), DOUBLES],
    });
    expect(await say("I want doubling too")).toContain(`Added to the plan's interface:\n${name}`);
    expect((await head()).plan.text).toBe(`${PLAN}\n${name}`);
    expect(team.asked("tester")[1].user).toContain(name);
    expect(await say("/next")).toMatch(
      /2 of 2 requirements and 1 of 1 note met\n.*\n- Not tested, only read by the Reviewer: requirement 2\n/,
    );
  });

  test("that a rollback undoes gives no held test away", async () => {
    const held = tests(
      { r1_other: "script.add(70, 7) == 77", n1_other: "script.double(9) == 18" },
      "test_script_held.py",
    );
    const { say, head } = await atFirstVersion({ coder: [script(), withDouble()], tester: [tests(SUM) + HELD, held] });
    await say("I want doubling too");
    expect(await say("/rollback 1")).toContain("❌ **Version 3**");
    expect((await head()).tests.revealed).toBeUndefined();
  });

  test("is offered for dropping by a rollback, and takes its name and its test along", async () => {
    const { say, press, head, team } = await atFirstVersion({
      coder: [script(), withDouble()],
      tester: [tests(SUM), DOUBLES, tests(SUM)],
    });
    await say("I want doubling too");
    expect(await say("/rollback 1")).toContain("**1** I want doubling too");
    expect(await press("Drop note 1")).toMatch(/Dropped note 1[\s\S]*✅ \*\*Version 3/);
    expect(await head()).toMatchObject({ notes: [], plan: { text: PLAN } });
    expect(team.asked("tester")).toHaveLength(3);
    expect(await press("Drop note 1")).toContain("gone already");
  });
});

describe("a reported bug", () => {
  const lines = { coder: [script("abs(a + b)"), script()] };
  const IDLE = tests({ ...SUM, n1_negative: "script.add(-1, 3) == 2" });

  test("gets a test that fails on the version before", async () => {
    const { say, team } = await atFirstVersion({
      ...lines,
      tester: [tests(SUM), IDLE, tests({ ...SUM, n1_negative: "script.add(-3, 1) == -2" })],
    });
    await say("negative sums lose their sign");
    expect(team.asked("tester")[2].user).toContain("passes your tests too");
    expect(await say("/next")).toContain("only read by the Reviewer: requirement 2\n");
  });

  test("or is named as untested", async () => {
    const { say } = await atFirstVersion({ ...lines, tester: [tests(SUM), IDLE] });
    await say("negative sums lose their sign");
    expect(await say("/next")).toContain("only read by the Reviewer: requirement 2 and note 1\n");
  });
});

test("a Coder that rightly changes nothing keeps its code, and the Reviewer reads it again", async () => {
  const { say, team } = await startSession({ reviewer: [objection(), APPROVAL] }, SANDBOXED);
  await say(START);
  expect(await say("/auto")).toContain("Version 1: all 2 tests pass, verdict PASS");
  expect([team.asked("planner").length, team.asked("coder").length]).toEqual([1, 2]);
  expect(team.asked("reviewer")[1].user).toContain("found no need");
});
