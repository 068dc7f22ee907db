import fc from "fast-check";
import { expect, test } from "vitest";
import { openSession, SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, file, gate, objection, PLAN, script, TESTS } from "../support/team.ts";

const START = "/newproject name:adder Add two numbers";
const costly = (text, cached = 0) => ({ text, usage: { prompt: 900, completion: 1_600, cached } });

test("a project's cap holds over resume and a restart, warns at 80%, and can be raised", async () => {
  const session = await startSession(
    { planner: costly(PLAN), coder: costly(script()) },
    { THREADSMITH_PROJECT_TOKENS: "5500" },
  );
  await session.say(START);
  expect(await session.say("/next")).toContain("over 80% spent: 5,000 of 5,500");
  expect(await session.say("/next")).toMatch(/budget of 5,500 tokens had too little left.*`!budget TOKENS`/s);
  await session.close();

  const again = await openSession(session.env);
  await again.say("/resume adder");
  expect(session.team.requests).toHaveLength(2);
  expect(await again.say("/budget 10")).toContain("can only be raised");
  expect(await again.say("/budget 20k")).toContain("5,000 of 20,000 tokens used");
  expect(await again.say("/next")).toContain("VERDICT");
  await again.close();
});

test.each([
  ["THREADSMITH_USER_DAILY_TOKENS", "Your daily budget"],
  ["THREADSMITH_DAILY_TOKENS", "The bot's daily budget"],
])("%s holds across projects, whatever their own cap", async (setting, name) => {
  const { say, team } = await startSession({ planner: costly(PLAN) }, { [setting]: "5200" });
  await say(START);
  await say("/newproject Another");
  await say("/budget 9m");
  expect(await say("/next")).toContain(`${name} of 5,200 tokens`);
  expect(team.requests).toHaveLength(2);
});

test("the output cap shrinks to what is left, and a reply cut off by that blames the budget", async () => {
  const { say, team } = await startSession(
    { planner: `${PLAN}\n${Array.from({ length: 900 }, (_, n) => n * 7919).join(" ")}` },
    { THREADSMITH_PROJECT_TOKENS: "1200" },
  );
  expect(await say(START)).toContain("budget of 1,200 tokens");
  expect(team.requests[0].maxTokens).toBeLessThan(700);
});

test("a trace has each turn's tokens, result and cost, and estimates a call that was stopped", async () => {
  const { say, send, team, read } = await startSession(
    { planner: costly(PLAN, 400), coder: [costly(script()), { text: script("0"), hold: gate().hold }] },
    { THREADSMITH_PRICES: "planner=2/10/0.5" },
  );
  for (const line of [START, "/next", "/next"]) await say(line);
  await send("coder: break it");
  await expect.poll(() => team.asked("coder")).toHaveLength(2);
  await say("/stop");
  await expect.poll(() => say("/trace")).toMatch(/coder +~[\d,]+ .* aborted/);
  expect(JSON.parse(read("adder_trace.json")).turns).toMatchObject([
    {
      persona: "planner",
      model: "planner",
      promptTokens: 900,
      cachedTokens: 400,
      completionTokens: 1_600,
      cost: 0.0172,
    },
    { persona: "coder", version: 1 },
    { persona: "reviewer", verdict: "UNVERIFIED" },
    { persona: "coder", estimated: true },
  ]);
});

test("through random replies, stops and restarts, with parallel Coders, auto ends within its cap", async () => {
  const reply = fc.constantFrom("fine", "cut", "object", "down");
  const mishap = fc.record({ afterCalls: fc.integer({ min: 2, max: 12 }), kind: fc.constantFrom("stop", "restart") });
  const scenario = fc.record({
    cap: fc.integer({ min: 3_000, max: 30_000 }),
    replies: fc.array(reply, { minLength: 5 }),
    mishap,
  });
  await fc.assert(
    fc.asyncProperty(scenario, async ({ cap, replies, mishap }) => {
      const play = (good, bad) => (_, call) => {
        const kinds = {
          fine: good(call),
          object: bad(call),
          cut: { text: good(call), finish: "length" },
          down: { status: 401, error: "No" },
        };
        return kinds[replies[call % replies.length]];
      };
      const code = (call) => script(`a + b + ${call} * 0`);
      const first = await startSession(
        {
          coder: play(code, code),
          reviewer: play(
            (call) => (call > 2 ? APPROVAL : objection()),
            () => objection("No.", "FAIL"),
          ),
        },
        { THREADSMITH_PROJECT_TOKENS: String(cap), THREADSMITH_CANDIDATES: "3", THREADSMITH_OUTPUT_TOKENS: "500" },
      );
      await first.say(START);
      await first.send("/auto");
      await expect
        .poll(async () => first.team.requests.length >= mishap.afterCalls || !(await first.head()).loop)
        .toBe(true);
      if (mishap.kind === "stop") await first.say("/stop");
      await first.close();

      const second = await openSession(first.env);
      await second.quiet();
      const { id, loop, verdict } = await second.head();
      const calls = await second.app.core.ledger.calls(id);
      const spent = await second.app.core.ledger.spent(id);
      await second.close();
      expect([loop, verdict === "PASS"]).toEqual([undefined, false]);
      expect(calls.length).toBeGreaterThanOrEqual(first.team.requests.length);
      expect(spent).toBe(calls.reduce((sum, call) => sum + call.promptTokens + call.completionTokens, 0));
      expect(spent).toBeLessThanOrEqual(cap);
    }),
    { seed: 5, numRuns: 15 },
  );
});

test("cached tokens are settled at a tenth", async () => {
  const { say } = await startSession({
    planner: { text: PLAN, usage: { prompt: 1_000, cached: 900, completion: 50 } },
  });
  await say("/newproject name:adder Add two numbers");
  expect(await say("/budget")).toMatch(/^240 of/);
});

test("a Tester that could not write its tests is asked again before the review", async () => {
  const tester = [{ status: 400, error: "Not now" }, file("test_script.py", TESTS)];
  const { say } = await startSession({ tester }, SANDBOXED);
  await say("/newproject Add two numbers");
  expect(await say("/next")).toContain("The Tester could not write its tests");
  expect(await say("/auto")).toContain("all 2 tests pass, verdict PASS");
});

test("a slip in a command that has an argument reaches no model, and a path or an exclamation does", async () => {
  const { say, team } = await startSession();
  await say("/newproject Add two numbers");
  for (const line of ["!budgte 2m", "!budgett 2m", "!budet 2m"])
    expect(await say(line)).toContain("Did you mean `!budget`?");
  expect(team.requests).toHaveLength(1);
  await say("!important keep it short");
  expect(team.requests).toHaveLength(2);
});
