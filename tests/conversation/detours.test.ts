import { describe, expect, test, vi } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, adder, file, gate, PLAN, review, script, TESTS } from "../support/team.ts";

const START = "/newproject name:adder Add two numbers";
const OUTAGE = { status: 400, error: "Not now" };

async function approved(lines) {
  const session = await startSession(lines);
  for (const line of [START, "/next", "/next"]) await session.say(line);
  return session;
}

describe("a failed turn", () => {
  test.each(["/run", "/test"])("is still there to retry after %s", async (errand) => {
    const { say, team, messages } = await approved({ planner: [PLAN, OUTAGE, "Only whole numbers."] });
    await say("planner: which numbers does it take?");
    await say(errand);
    expect(messages.at(-1).buttons[0].label).toBe("Next: try again");
    expect(team.asked("planner")).toHaveLength(2);
    expect(await say("/next")).toContain("Only whole numbers.");
  });

  test("has its question answered by auto", async () => {
    const { say } = await approved({ reviewer: [APPROVAL, OUTAGE, "Because it adds."] });
    await say("reviewer: why did you approve it?");
    expect(await say("/auto")).toContain("Because it adds.");
  });
});

describe("a reply after an approval", () => {
  test.each([
    ["coder: Danke!", { coder: [script(), "ANSWER: Gern geschehen."] }],
    ["coder: round the result", { coder: [script(), script()] }],
    ["planner: round the result", { planner: [PLAN, "That needs no change to the plan."] }],
    ["Works for me", {}],
  ])("that changes nothing is no note, and leaves the approval: %s", async (reply, lines) => {
    const { say, head, messages } = await approved(lines);
    await say(reply);
    expect([(await head()).notes, messages.at(-1).buttons[0].label]).toEqual([[], "Next: finish"]);
  });

  test("that changes the comments reaches the Coder, or is owned up to", async () => {
    const { say, messages } = await approved({ reviewer: [APPROVAL, review("PASS", {}, "1. Round it.")] });
    await say("reviewer: round the result");
    expect(messages.at(-1).buttons[0].label).toBe("Next: fix it");
    expect(await say("/done")).toContain("The Coder has not seen 1 request");
  });

  test("that a stop left unanswered is named at the end", async () => {
    const { say, send, team } = await approved({ coder: [script(), { text: script(), hold: gate().hold }] });
    await send("coder: round the result");
    await expect.poll(() => team.asked("coder")).toHaveLength(2);
    await say("/stop");
    expect(await say("/done")).toContain("Left unanswered: `round the result`");
  });
});

test("a mistyped command is no note, and costs nothing", async () => {
  const { say, head, team } = await startSession();
  await say(START);
  expect(await say("Next")).toContain("`!next` is the command");
  expect(await say("!nxt")).toContain("There is no command `nxt`");
  expect([(await head()).notes, team.requests.length]).toEqual([[], 1]);
});

test("next reviews a version that was blocked only by the Reviewer's outage", async () => {
  const { say } = await startSession({ reviewer: [OUTAGE, APPROVAL] });
  await say(START);
  expect(await say("/auto")).toContain("BLOCKED");
  expect(await say("/next")).toContain("VERDICT: UNVERIFIED");
});

test("Ctrl-C stops the turn, also after another message was shown", async () => {
  const { send, terminal, drafts, messages, quiet, head } = await startSession({
    planner: { text: PLAN, hold: gate().hold },
  });
  await send(START);
  await vi.waitFor(() => expect(drafts.at(-1)?.text).toContain("Adder"), 20_000);
  await send("/progress");
  await vi.waitFor(() => expect(messages.at(-1)?.text).toContain("planning"), 20_000);
  expect(terminal.interrupt()).toBe(true);
  await vi.waitFor(async () => expect((await head()).turn?.state).toBe("stopped"), 20_000);
  await quiet();
  expect(terminal.interrupt()).toBe(false);
});

describe("a test that was set aside counts again", () => {
  const EXTRA = "test_script.py::test_extra";
  const withExtra = (body) => `${TESTS}\n\ndef test_extra():\n    ${body}\n`;
  const FAILING = withExtra("assert add(1, 1) == 3");

  test("once the plan no longer lists it", async () => {
    const { say } = await startSession({ planner: [`${PLAN}\n\n## Set aside\n- ${EXTRA}`, PLAN] }, SANDBOXED);
    await say(START, { "script.py": adder("a - b"), "test_script.py": FAILING });
    await say("Mend that one too");
    expect(await say("/next")).toContain("2 of 3 tests passing");
  });

  test("once the Tester has made it prove something", async () => {
    const [idle, real] = [withExtra("assert True"), FAILING].map((tests) => file("test_script.py", tests));
    const { say } = await startSession({ tester: [idle, idle, real] }, SANDBOXED);
    await say(START);
    expect(await say("/auto")).toMatch(/\*\*done\*\*[\s\S]*Set aside, and not counted: `test_script.py::test_extra`/);
    expect(await say("tester: make the last test real")).toContain("2 of 3 tests passing");
  });

  test("once it is no longer skipped", async () => {
    const tests = withExtra('import pytest; assert pytest.importorskip("sub").sub(3, 1) == 2');
    const coder = script() + file("sub.py", "def sub(a, b):\n    return 0", "");
    const { say } = await startSession({ coder }, SANDBOXED);
    await say(START, { "script.py": adder("a - b"), "test_script.py": tests });
    expect(await say("/next")).toContain("2 of 3 tests passing");
  });
});

test("the Tester writes for a project that has a runner's configuration and no tests", async () => {
  const { say } = await startSession({}, SANDBOXED);
  await say(START, { "pytest.ini": "[pytest]\n" });
  expect(await say("/next")).toContain("all 2 tests pass");
});

test("auto rolls back a breaking fix before it acts on a reply", async () => {
  const { hold, open } = gate();
  const coder = [script("abs(a + b)"), { text: script("-abs(a + b)"), hold }, script()];
  const { say, send, quiet, team, messages } = await startSession({ coder }, SANDBOXED);
  await say(START, { "test_script.py": TESTS });
  await send("/auto");
  await vi.waitFor(() => expect(team.asked("coder")).toHaveLength(2), 20_000);
  await send("Keep it short");
  await vi.waitFor(() => expect(messages.at(-1).text).toContain("Noted"), 20_000);
  open();
  await quiet();
  expect(team.asked("coder")[2].user).toMatch(/return abs\(a \+ b\)[\s\S]*was rolled back[\s\S]*Keep it short/);
});

describe("evolve", () => {
  async function passing(lines) {
    const session = await startSession({ planner: [PLAN, "PROPOSAL: Tidy\n1. Tidy it."], ...lines }, SANDBOXED);
    await session.say(START, { "test_script.py": TESTS });
    await session.say("/next");
    return session;
  }

  test("rolls back a round that breaks a test, though the Coder disputes it", async () => {
    const { say, read } = await passing({
      coder: [script(), script("abs(a + b)", "DISPUTE: test_negative, it is wrong")],
      reviewer: "T1: WRONG. It is.",
    });
    expect(await say("/evolve 1")).toContain("rolled back, as it broke");
    await say("/resume adder");
    expect(read("script_v3.py")).toBe(adder());
  });

  test("does not undo a reply's change along with a broken round", async () => {
    const { hold, open } = gate();
    const { send, quiet, team, head, messages } = await passing({
      coder: [script(), { text: script("abs(a + b)"), hold }, script("b + a")],
    });
    await send("/evolve 1");
    await vi.waitFor(() => expect(team.asked("coder")).toHaveLength(2), 20_000);
    await send("Put b first");
    await vi.waitFor(() => expect(messages.at(-1).text).toContain("Noted"), 20_000);
    open();
    await quiet();
    expect(team.asked("coder")[2].user).not.toMatch(/abs\(|Make this improvement/);
    expect((await head()).version).toMatchObject({ number: 4, summary: "Put b first" });
  });
});
