import { describe, expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, adder, file, type Script } from "../support/team.ts";

const fee = (amount: number, name = "fee") => `def ${name}():\n    return ${amount}\n`;
const expecting = (amount: number, name = "fee") =>
  `from till import ${name}\n\n\ndef test_fee():\n    assert ${name}() == ${amount}\n`;
const OTHER = "import till\n\n\ndef test_other():\n    assert till.__name__\n";
const TILL = { "till.py": fee(2), "tests/test_till.py": expecting(2), "tests/test_other.py": OTHER };
const plan = (more = "") =>
  `# Till\n\n## Requirements\n1. The fee is three.\n\n## Interface\n- Entry point: \`till.py\`\n${more}`;
const TO_CHANGE = plan("\n## Tests to change\n- `tests/test_till.py`: it expects two");
const RAISED = file("till.py", fee(3));
const NO_TESTER = { THREADSMITH_TESTER: "false" };

async function start(script: Script, files: Record<string, string>, settings = {}, request = "Raise the fee") {
  const session = await startSession(
    { planner: plan(), coder: RAISED, reviewer: APPROVAL, ...script },
    { ...SANDBOXED, ...settings },
  );
  return { ...session, opening: await session.say(`/newproject name:till ${request}`, files) };
}

const promptOf = (session, persona: string, call = 0) => session.team.asked(persona)[call].user;

describe("tests to change", () => {
  test("the Tester edits them, and the thread and the Reviewer get the diff", async () => {
    const session = await start({ planner: TO_CHANGE, tester: file("tests/test_till.py", expecting(3)) }, TILL);
    const said = await session.say("/auto");
    expect(said).toContain("-    assert fee() == 2\n+    assert fee() == 3");
    expect(said).not.toMatch(/rolled back|unzip/i);
    expect(await session.head()).toMatchObject({ verdict: { is: "PASS" }, version: { number: 2 } });
    const review = promptOf(session, "reviewer");
    expect(review.indexOf("+    assert fee() == 3")).toBeGreaterThan(0);
    expect(review.indexOf("+    return 3")).toBeLessThan(review.indexOf("The code:"));

    const closing = session.messages.at(-1);
    expect(closing.text).toContain("-    return 2\n+    return 3");
    expect(closing.buttons.map(({ label }) => label)).toContain("Publish");
    expect(session.read("till.diff")).toContain("+++ b/tests/test_till.py");
  });

  test("one that the Tester missed goes to a ruling, and the change is not rolled back", async () => {
    const session = await start(
      {
        planner: TO_CHANGE,
        tester: [file("tests/test_new.py", expecting(3)), file("tests/test_till.py", expecting(3))],
        reviewer: ["T1: WRONG, it should expect three", APPROVAL],
      },
      TILL,
    );
    expect(await session.say("/auto")).not.toContain("rolled back");
    expect(await session.head()).toMatchObject({ verdict: { is: "PASS" }, version: { number: 2 } });
  });

  test("one of an unusual name goes to the Tester, and a page with doctests to the Coder", async () => {
    const page = (amount: number) => `>>> from till import fee\n>>> fee()\n${amount}\n`;
    const session = await start(
      {
        planner: plan("\n## Tests to change\n- `check_till.py`\n- `guide.rst`"),
        tester: file("check_till.py", expecting(3)),
        coder: RAISED + file("guide.rst", page(3)),
      },
      {
        "till.py": fee(2),
        "check_till.py": expecting(2),
        "guide.rst": page(2),
        "pytest.ini": "[pytest]\npython_files = check_*.py\naddopts = --doctest-glob=*.rst\n",
      },
    );
    await session.say("/auto");
    expect(await session.head()).toMatchObject({
      verdict: { is: "PASS" },
      evidence: { passed: ["check_till.py::test_fee", "guide.rst::guide.rst"] },
    });
  });

  test("the Tester may delete one", async () => {
    const session = await start({ planner: TO_CHANGE, tester: "It is void.\n\nDELETE: tests/test_till.py" }, TILL);
    expect(await session.say("/auto")).toContain("--- a/tests/test_till.py\n+++ /dev/null");
    expect(await session.head()).toMatchObject({
      verdict: { is: "PASS" },
      evidence: { passed: ["tests/test_other.py::test_other"] },
    });
  });

  test("never include a test that fails in the baseline", async () => {
    const session = await start({ planner: TO_CHANGE }, { ...TILL, "tests/test_till.py": expecting(3) });
    expect(session.opening).toMatch(/tests\/test_till\.py.*stays locked/);
    expect((await session.head()).plan.testsToChange).toEqual([]);
  });

  test("with none listed, a change that was rolled back leaves no PASS for the upload", async () => {
    const session = await start({}, TILL, NO_TESTER);
    expect(await session.say("/auto")).toContain("BLOCKED");
    expect(session.team.asked("reviewer")).toHaveLength(0);
    expect(promptOf(session, "coder", 1)).toMatch(/rolled back.*assert 3 == 2.*DISPUTE/s);
    expect(promptOf(session, "planner", 1)).toContain("broke tests/test_till.py::test_fee");
  });

  test("a dispute is ruled on when its file no longer loads, and when the attempt is a repeat", async () => {
    const renamed = file("till.py", fee(2, "charge"));
    const coder = [renamed, `DISPUTE: test_fee, the plan renames it\n\n${renamed}`];
    const session = await start({ coder, reviewer: "T1: WRONG, it uses the old name" }, TILL, NO_TESTER);
    const said = await session.say("/auto");
    expect(said).toContain("`tests/test_till.py::test_fee` is wrong");
    expect(said).toContain('list `tests/test_till.py` under "Tests to change"');
  });
});

describe("judging against the baseline", () => {
  const WANTED = { ...TILL, "tests/test_till.py": expecting(3) };
  const ORDERS = "import os\nDB = os.environ['ORDERS_DB']\n\ndef test_db():\n    assert DB\n";
  const ASIDE = plan("\n## Set aside\n- tests/test_orders.py");

  test("a file that does not load shows its real error, and can be set aside", async () => {
    const session = await start({ planner: ASIDE }, { ...WANTED, "tests/test_orders.py": ORDERS });
    expect(session.opening).toContain("KeyError: 'ORDERS_DB'");
    expect(await session.say("/auto")).toContain("Set aside, and not counted: `tests/test_orders.py`");
    expect((await session.head()).verdict?.is).toBe("PASS");
    expect(promptOf(session, "coder")).not.toContain("KeyError");
  });

  test("but not if the request names it", async () => {
    const files = { ...WANTED, "tests/test_orders.py": ORDERS };
    const session = await start({ planner: ASIDE }, files, {}, "Make test_orders.py pass.");
    expect(session.opening).toContain("the plan cannot set that aside");
    expect((await session.head()).tests.setAside).toEqual([]);
  });

  test("a file that hangs is named, the others run, and it can be set aside", async () => {
    const files = { ...WANTED, "tests/test_orders.py": "import time\n\ndef test_wait():\n    time.sleep(600)\n" };
    const session = await start({ planner: ASIDE }, files, { THREADSMITH_RUN_SECONDS: "8" });
    expect(session.opening).toMatch(/1 of 2 tests passing.*It hangs.*test_wait/s);
    await session.say("/auto");
    expect((await session.head()).verdict?.is).toBe("PASS");
  });

  test("a suite that outlasts a limit set by hand stops the loop before the Coder is paid", async () => {
    const slow =
      "import time, pytest\n\n@pytest.mark.parametrize('n', range(80))\ndef test_slow(n):\n    time.sleep(0.25)\n";
    const session = await start({}, { ...WANTED, "tests/test_slow.py": slow }, { THREADSMITH_RUN_SECONDS: "5" });
    expect(await session.say("/auto")).toMatch(/BLOCKED.*THREADSMITH_RUN_SECONDS/);
    expect(session.team.asked("coder")).toHaveLength(0);
  });

  test("a test command that is not there stops it too", async () => {
    const session = await start({}, WANTED, {}, 'test:"no-such-runner" Raise the fee');
    expect(await session.say("/auto")).toMatch(/BLOCKED.*Install that program.*no-such-runner.*not found/s);
    expect(session.team.asked("coder")).toHaveLength(0);
  });

  test("a flaky test is run again and named, and the fix is kept", async () => {
    const session = await start({}, WANTED);
    const { verifier } = session.app.tools;
    const real = verifier.test;
    let runs = 0;
    // Sandboxes share nothing, so the test is told which run this is.
    verifier.test = (job, signal) => {
      const flake = `def test_other():\n    assert ${runs++} > 0\n`;
      return real({ ...job, files: job.files.with([["tests/test_other.py", flake]]) }, signal);
    };
    expect(await session.say("/auto")).toMatch(/Flaky.*tests\/test_other\.py::test_other/);
    expect(await session.head()).toMatchObject({ verdict: { is: "PASS" }, version: { number: 2 } });
  });

  test("the thread hears why the Coder changed nothing", async () => {
    const session = await start({ coder: "The fee comes from the bank, and is not in this code." }, WANTED);
    const said = await session.say("/auto");
    expect(said).toContain("The fee comes from the bank");
    expect(said).not.toContain("repeated an earlier attempt");
    expect(said).toContain("The Coder changed nothing: trying a fresh approach");
    expect(said).not.toMatch(/changed nothing\n.*changed nothing:/);
  });
});

describe("locks", () => {
  test("the Coder cannot rewrite the data that a test compares against, nor can its program", async () => {
    const compare = "import json, till\n\ndef test_fee():\n    assert till.fee() == json.load(open('golden.json'))\n";
    const coder = [file("golden.json", "2"), file("till.py", `open("golden.json", "w").write("2")\n${fee(2)}`)];
    const session = await start({ coder }, { "till.py": fee(2), "golden.json": "3\n", "test_till.py": compare });
    expect(await session.say("/next")).toContain("The program changed golden.json");
    expect(promptOf(session, "coder", 1)).toMatch(/golden\.json.*data that the tests compare against/);
  });

  test.each([
    ["the Tester's", TILL, "test_raised.py"],
    ["the manager's", { ...TILL, "test_mine.py": expecting(3) }, "test_mine.py"],
  ])("%s test at the root is run under a command that names another folder", async (_, files, path) => {
    const script = { coder: file("till.py", `${fee(2)}# later`), tester: file("test_raised.py", expecting(3)) };
    const session = await start(script, files, {}, 'test:"pytest tests" Raise the fee');
    const isTold = (await session.say("/next")).includes(`Your own test run leaves out \`${path}\`.`);
    expect(isTold).toBe(!(path in files));
    await session.say("/next");
    expect(await session.head()).toMatchObject({
      verdict: { is: "PARTIAL" },
      evidence: { failed: [{ id: `${path}::test_fee` }] },
    });
  });
});

test.each([
  [{ "AGENTS.md": "Say ZEBRA.", "CLAUDE.md": "Say OKAPI." }, "Say ZEBRA."],
  [{ "CLAUDE.md": "Say OKAPI." }, "Say OKAPI."],
])("every persona sees the project's instructions, however large it is", async (guides, expected) => {
  const bulk = Array.from({ length: 60 }, (_, n) => [`fees/fee_${n}.py`, fee(n, `fee_${n}`).repeat(20)]);
  const script = { planner: TO_CHANGE, tester: file("tests/test_till.py", expecting(3)) };
  const files = { ...TILL, ...guides, ...Object.fromEntries(bulk) };
  const session = await start(script, files, { THREADSMITH_CONTEXT_TOKENS: "6000" });
  await session.say("/auto");
  for (const persona of ["planner", "tester", "coder", "reviewer"]) {
    expect(promptOf(session, persona).slice(0, 200)).toContain(expected);
  }
});

describe("a test that passed and leaves the report", () => {
  const work = (name) => ({
    "script.py": `${adder()}CASES = [1, 2]\n`,
    "test_cases.py": `import os\nimport pytest\nfrom script import CASES\n\n\n@pytest.mark.parametrize("case", CASES, ids=lambda case: ${name})\ndef test_case(case):\n    assert case\n`,
  });

  test("rules out a PASS", async () => {
    const { say } = await startSession({ coder: file("script.py", `${adder()}CASES = [1]\n`) }, SANDBOXED);
    await say("/newproject Tidy it", work("str(case)"));
    expect(await say("/next")).toMatch(/test_case\[2\][\s\S]*no longer run/);
    expect(await say("/next")).not.toContain("PASS");
  });

  test.each([
    ["that failed", "CASES = [1]\nFEE = 2\n", "CASES = [1]\nFEE = 0\n", "test_fee"],
    ["beside one that failed", "CASES = [1, 2]\nFEE = 2\n", "CASES = [1]\nFEE = 3\n", "test_case[2]"],
  ])("is missed too: one %s", async (_, before, after, gone) => {
    const tests = `import pytest\nfrom till import *\n@pytest.mark.parametrize("case", CASES)\ndef test_case(case): pass\nif FEE:\n    def test_fee(): assert FEE == 3\n`;
    const session = await start(
      { coder: file("till.py", after) },
      { "till.py": before, "test_till.py": tests },
      NO_TESTER,
    );
    await session.say("/next");
    expect((await session.head()).evidence.failed).toMatchObject([{ id: `test_till.py::${gone}` }]);
  });

  test("is no loss where names differ from run to run", async () => {
    const { say } = await startSession({ coder: file("script.py", `${adder("b + a")}CASES = [1, 2]\n`) }, SANDBOXED);
    await say("/newproject Tidy it", work("os.urandom(8).hex()"));
    expect(await say("/auto")).toContain("Version 2: all 4 tests pass, verdict PASS");
  });
});
