import { describe, expect, test } from "vitest";
import { openSession, SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, adder, file, gate, objection, PLAN, review, script, TESTS } from "../support/team.ts";

const START = "/newproject name:adder Add two numbers";
const HALF_RIGHT = "abs(a + b)";
const variant = (expression, call) => script(`${expression}  # attempt ${call}`);

async function planned(lines = {}, settings = SANDBOXED) {
  const session = await startSession(lines, settings);
  await session.say(START, { "test_script.py": TESTS });
  return session;
}

describe("auto", () => {
  test("sends failing tests straight back, and ends with the files after a PASS", async () => {
    const { say, team, head, messages, read } = await planned({
      coder: [script("a - b"), script(HALF_RIGHT), script()],
    });
    const before = messages.length;
    await say("/auto");
    expect(team.requests.map(({ model }) => model)).toEqual(["planner", "coder", "coder", "coder", "reviewer"]);
    expect(team.asked("coder")[2].user).toMatch(/1 of 2 tests passing[\s\S]*add\(-2, -3\)/);
    expect(await head()).toMatchObject({ phase: "done", verdict: { is: "PASS" } });
    expect(messages.slice(before).map(({ text }) => text)).toEqual([
      expect.stringMatching(/2 of 3 fixes used[\s\S]*v3 reviewed: PASS/),
      expect.stringContaining("is **done**"),
    ]);
    expect(read("script_v3.py")).toBe(adder());
  });

  test("rolls back a fix that breaks a passing test, and tells the Coder why", async () => {
    const { say, team, head } = await planned({ coder: [script(HALF_RIGHT), script("-abs(a + b)"), script()] });
    expect(await say("/auto")).toMatch(/v2 broke test_script.py::test_sum, so it is rolled back\n- v3 is v1 again/);
    expect(team.asked("coder")[2].user).toMatch(
      /return abs\(a \+ b\)[\s\S]*Your last change broke test_script.py::test_sum/,
    );
    expect(await head()).toMatchObject({ verdict: { is: "PASS" }, version: { number: 4 } });
  });

  test("notices A, B, A, starts again from the manager's words alone, and only then has the Planner rethink", async () => {
    const { say, team, head } = await planned({
      planner: [PLAN, "Use the plus sign."],
      coder: [script("a - b"), script("a * b"), script("a - b"), script("a * b"), script()],
    });
    expect(await say("/auto")).toContain("repeated an earlier attempt");
    const [unplanned, rethought] = [3, 4].map((call) => team.asked("coder")[call].user);
    expect(unplanned).toMatch(/Add two numbers[\s\S]*def test_negative/);
    expect(unplanned).not.toMatch(/Requirements|plus sign/);
    expect(team.asked("planner")[1].user).toContain("def test_negative");
    expect(rethought).toMatch(/Requirements[\s\S]*Use the plus sign/);
    expect(unplanned + rethought).not.toMatch(/a [-*] b|Test report/);
    expect(await head()).toMatchObject({ verdict: { is: "PASS" }, version: { number: 3 }, plan: { revision: 1 } });
  });

  test.each([
    ["the Tester's tests rely on", {}, [], 3],
    ["the manager has changed", { "test_script.py": TESTS }, ["Mind large numbers"], 2],
  ])("never hides a plan that %s", async (_, files, replies, wrong) => {
    const { say, team } = await startSession(
      {
        planner: (_, call) => PLAN + "\n- One more.".repeat(call),
        reviewer: ({ user }) => (user.includes("in doubt") ? "T1: STANDS\nT2: STANDS" : APPROVAL),
        coder: (_, call) => script(call < wrong ? "a - b" : "a + b"),
      },
      SANDBOXED,
    );
    await say(START, files);
    for (const reply of replies) await say(reply);
    expect(await say("/auto")).toContain("trying a fresh approach");
    expect(team.asked("coder").map(({ user }) => user.includes("## Requirements"))).toEqual(
      Array(wrong + 1).fill(true),
    );
  });

  test("gives up after three approaches of four attempts, and delivers the best version", async () => {
    const { say, team, head, read } = await planned({
      coder: (_, call) => variant(call === 3 ? HALF_RIGHT : "0", call),
    });
    expect(await say("/auto")).toMatch(/BLOCKED.*used up[\s\S]*version 13: 1 of 2 tests passing/);
    expect([team.asked("coder").length, team.asked("reviewer").length]).toEqual([12, 0]);
    expect(read("script_v13.py")).toContain(HALF_RIGHT);
    expect(await head()).toMatchObject({ phase: "coding", verdict: { is: "BLOCKED" } });
  });

  test("has a Tester's test that fails twice running ruled on", async () => {
    const session = await startSession(
      {
        tester: [file("test_script.py", TESTS.replace("== -5", "== 5")), file("test_script.py", TESTS)],
        coder: (_, call) => variant("a + b", call),
        reviewer: ["T1: WRONG, it should be -5", APPROVAL],
      },
      SANDBOXED,
    );
    await session.say(START);
    expect(await session.say("/auto")).toMatch(/is wrong[\s\S]*I amended the tests[\s\S]*verdict PASS/);
    expect(session.team.asked("coder")).toHaveLength(2);
  });

  test("lets the first candidate to pass win, and cancels and counts the others", async () => {
    const { say, team, read, app, head } = await planned(
      {
        coder: ({ user }) =>
          user.includes("Coder 2 of")
            ? script()
            : user.includes("Coder 3 of")
              ? script("0")
              : { text: script("b + a"), hold: gate().hold },
      },
      { ...SANDBOXED, THREADSMITH_CANDIDATES: "3" },
    );
    await say("/auto");
    expect(read("script_v1.py")).toBe(adder());
    const calls = (await app.core.ledger.calls((await head()).id)).filter(({ persona }) => persona === "coder");
    expect(calls.map(({ ending }) => ending).sort()).toEqual(["aborted", "complete", "complete"]);
    expect(calls.every(({ promptTokens }) => promptTokens > 0)).toBe(true);
    expect(team.asked("reviewer")).toHaveLength(1);
  });

  test("goes on with the best candidate when none passes", async () => {
    const { say, team } = await planned(
      { coder: ({ user }, call) => (call >= 2 ? script() : script(user.includes("Coder 2 of") ? HALF_RIGHT : "0")) },
      { ...SANDBOXED, THREADSMITH_CANDIDATES: "2" },
    );
    await say("/auto");
    expect(team.asked("coder")[2].user).toContain(HALF_RIGHT);
  });

  test("stop ends the sandbox too", async () => {
    const { send, say, head } = await planned(
      { coder: file("script.py", "while True:\n    pass") },
      { ...SANDBOXED, THREADSMITH_RUN_SECONDS: "3000" },
    );
    await send("/auto");
    await expect.poll(async () => (await head()).turn.steps[0].kind).toBe("test");
    expect(await say("/stop")).toContain("Stopped.");
    expect((await head()).loop).toBeUndefined();
  });
});

describe("auto with no sandbox", () => {
  test("ends at UNVERIFIED, which is never called a pass", async () => {
    const { say, drafts } = await planned({ reviewer: (asked) => ({ text: APPROVAL(asked), chunkDelayMs: 40 }) }, {});
    const said = await say("/auto");
    expect(said).toContain("verdict UNVERIFIED");
    expect(said + drafts.map(({ text }) => text).join()).not.toContain("PASS");
  });

  test.each([
    ["a verdict that mentions PASS", { reviewer: "FAIL: 2 tests did not PASS" }],
    ["a verdict inside reasoning", { reviewer: "<think>VERDICT: PASS</think>Hmm." }],
    ["no verdict", { reviewer: "Looks fine to me, PASS." }],
    ["a Coder that changes nothing", { reviewer: objection(), coder: script() }],
    ["a Coder that only talks", { coder: "I would rather not." }],
    ["a Coder that is always cut off", { coder: { text: script().slice(0, -4), finish: "length" } }],
    ["a model that fails", { reviewer: { status: 401, error: "Bad key" } }],
  ])("%s ends BLOCKED", async (_, lines) => {
    const { say, team } = await planned({ coder: (_, call) => variant("a + b", call), ...lines }, {});
    expect(await say("/auto")).toContain("**BLOCKED.**");
    expect(team.asked("coder").length).toBeLessThanOrEqual(12);
  });

  const wordy = review("PASS", { R1: "The function adds.", R2: "met, as the tests show" }, "1. Nicely done.");

  test.each(["/next", "/auto"])(
    "a PASS that misses its form leaves the code alone, and %s asks again",
    async (move) => {
      const { say, team } = await planned({ reviewer: (_, call) => (call < 4 ? wordy : APPROVAL) }, {});
      expect(await say("/auto")).toMatch(/BLOCKED.*twice missed the form/);
      expect(await say("/next")).toContain("Next asks the Reviewer again");
      expect(await say(move)).toMatch(/verdict:? UNVERIFIED/i);
      expect(team.asked("coder")).toHaveLength(1);
    },
  );

  test("an objection that misses its form still reaches the Coder", async () => {
    const reviewer = (_, call) => (call < 2 ? "R2: unmet, the sign is lost" : APPROVAL);
    const { say, team } = await planned({ coder: (_, call) => variant("a + b", call), reviewer }, {});
    expect(await say("/auto")).toContain("verdict UNVERIFIED");
    expect(team.asked("coder")[1].user).toContain("the sign is lost");
  });

  test("a version from before the loop is its first attempt", async () => {
    const { say, head } = await planned({ coder: (_, call) => variant("a + b", call), reviewer: objection() }, {});
    for (const move of ["/next", "/next", "/auto"]) await say(move);
    expect((await head()).version.restores).toBe(1);
  });

  test.each([
    ["no later one is shown to be better", () => 2, 0],
    ["a later one has fewer comments", (call) => (call === 2 ? 1 : 2), 2],
  ])("gives way from its first attempt only on evidence: %s", async (_, commentsIn, kept) => {
    const reviewer = (_, call) =>
      review("PARTIAL", {}, ["1. Slow.", "2. Terse."].slice(0, commentsIn(call)).join("\n"));
    const { say, read } = await planned({ coder: (_, call) => variant("a + b", call), reviewer }, {});
    expect(await say("/auto")).toContain("The best so far is version 13");
    expect(read("script_v13.py")).toContain(`# attempt ${kept}\n`);
  });

  test("passes on only the gist of a review, takes a reply in mid-loop, and keeps its counters over a restart", async () => {
    const comments = ["Worst.", "Second.", "Third.", "A trifle."]
      .map((text, index) => `${index + 1}. ${text}`)
      .join("\n");
    const session = await planned(
      {
        coder: (_, call) => (call === 2 ? { text: script(), hold: gate().hold } : variant("a + b", call)),
        reviewer: `VERDICT: PARTIAL\nNo.\n\n${comments}`,
      },
      {},
    );
    const { team } = session;
    await session.send("/auto");
    await expect.poll(() => team.asked("coder")).toHaveLength(3);
    expect(team.asked("coder")[1].user).toMatch(/1\. Worst\.\n2\. Second\.\n3\. Third\.\n\nNow/);
    await session.send("Name the result total");
    await session.close();

    const again = await openSession(session.env);
    await expect.poll(async () => (await again.head()).verdict?.is).toBe("BLOCKED");
    expect(team.asked("coder")[4].user).toContain("The manager says:\n\nName the result total");
    // Twelve attempts, the one that the restart cut short, and the one for the reply.
    expect(team.asked("coder")).toHaveLength(14);
    // The first attempt knew nothing of the reply.
    expect((await again.head()).version).toMatchObject({ number: 14, restores: 4 });
    await again.close();
  });
});

describe("evolve", () => {
  test("keeps what holds, rolls back what breaks, and tells the next round", async () => {
    const { say, team, read } = await planned({
      planner: [PLAN, "PROPOSAL: Make it absolute\n1. Use abs.", "**PROPOSAL:** Use sum\n1. Call sum."],
      coder: [script(), script(HALF_RIGHT), script("sum((a, b))")],
    });
    await say("/next");
    expect(await say("/evolve 2 Be elegant")).toMatch(/Use sum: kept as v4[\s\S]*Kept 1 of 2 improvements/);
    expect(team.asked("planner")[2].user).toMatch(
      /Be elegant[\s\S]*Make it absolute: rolled back, as it broke test_script.py::test_negative/,
    );
    expect(team.asked("coder")[2].user).toMatch(/return a \+ b[\s\S]*Use sum\n1\. Call sum\./);
    expect(read("script_v4.py")).toBe(adder("sum((a, b))"));
  });

  test("needs tests that pass", async () => {
    const { say } = await planned({ coder: script("0") });
    await say("/next");
    expect(await say("/evolve")).toContain("needs tests that pass");
  });
});
