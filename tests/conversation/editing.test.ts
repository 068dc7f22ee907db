import { expect, test, vi } from "vitest";
import { estimateTokens } from "../../src/text/tokens.ts";
import { startSession } from "../support/session.ts";
import { file, gate, PLAN } from "../support/team.ts";

const define = (name, value) => `def ${name}(x):\n    total = x * ${value}\n    return total + len("${name}")\n`;
const module = (count) => Array.from({ length: count }, (_, index) => define(`step_${index}`, index)).join("\n\n");
const edit = (from, to) => file("script.py", `<<<<<<< SEARCH\n${from}\n=======\n${to}\n>>>>>>> REPLACE`);

/** A project whose version 1 is the manager's `script.py`, with the plan written. */
async function withProgram(source, coder, settings = {}) {
  const session = await startSession({ coder }, settings);
  await session.say("/newproject Have step_7 multiply by 70", { "script.py": source });
  return session;
}

test.each([
  ["a comment in place of the rest", `${define("step_7", 70)}\n\n# ... (others as before)`],
  ["only the changed function", define("step_7", 70)],
])("a reply with %s keeps the other functions", async (_, snippet) => {
  const { say, read } = await withProgram(module(9), file("script.py", snippet));
  expect(await say("/next")).toContain("+1 -1");
  expect(read("script_v2.py")).toBe(module(9).replace("x * 7", "x * 70"));
});

test("a failed edit goes back once with the reason, and then the whole file is asked for", async () => {
  const whole = module(60).replace("x * 7\n", "x * 70\n");
  const miss = edit("no such line", "x");
  const { say, read, team } = await withProgram(module(60), [miss, miss, file("script.py", whole)]);
  await say("/next");
  const asked = team.asked("coder");
  expect(asked.map(({ system }) => system.includes("SEARCH"))).toEqual([true, true, false]);
  expect(asked[1].user).toMatch(/was refused[^\n]*script\.py/);
  expect(read("script_v2.py")).toBe(whole);
});

test("a reply that can no longer apply is cut off, and three of them change nothing", async () => {
  const doomed = { text: edit("no such line", "x") + "More words. ".repeat(50), hold: gate().hold };
  const { say, head } = await withProgram(module(60), doomed);
  expect(await say("/next")).toMatch(/refused, and nothing was changed.*script\.py/);
  expect((await head()).version.number).toBe(1);
});

test("a model that keeps botching edits is asked for whole files from the start", async () => {
  const { say, team } = await withProgram(module(60), ({ system }, call) =>
    system.includes("SEARCH") ? edit("no such line", "x") : file("script.py", `${module(60)}\n# round ${call}`),
  );
  for (const line of ["/next", "Once more", "And once more"]) await say(line);
  expect(team.asked("coder").map(({ system }) => system.includes("SEARCH"))).toEqual([
    true,
    true,
    false,
    true,
    true,
    false,
    false,
  ]);
});

test("a file far larger than the window shows what matters, can be asked about, and can be edited", async () => {
  const source = module(2_000);
  const { say, read, team } = await withProgram(
    source,
    [
      "SHOW: script.py::step_1234",
      edit(
        'x * 7\n    return total + len("step_7")'.replace("x", "    total = x"),
        '    total = x * 70\n    return total + len("step_7")',
      ),
    ],
    { THREADSMITH_CONTEXT_TOKENS: "6000" },
  );
  await say("/next");
  const [first, second] = team.asked("coder");
  expect([first.user.includes(define("step_7", 7)), first.user.includes("x * 1234")]).toEqual([true, false]);
  expect(second.user).toContain(define("step_1234", 1234));
  expect(read("script_v2.py")).toBe(source.replace("x * 7\n", "x * 70\n"));

  await say("/next");
  expect(team.asked("reviewer")[0].user).toMatch(/^\+.*x \* 70$/m);
  for (const { system, user, maxTokens } of team.requests)
    expect(estimateTokens(system + user) + maxTokens).toBeLessThanOrEqual(6000);
});

test("the longest request and notes still fit the smallest window", async () => {
  const { say, team } = await startSession({}, { THREADSMITH_CONTEXT_TOKENS: "4096" });
  await say(`/newproject Add numbers. ${"漢字 ".repeat(10_000)}`);
  await say("/next");
  await say(`Mind this. ${"word ".repeat(6_000)}`);
  await say("/next");
  expect(new Set(team.requests.map(({ model }) => model))).toEqual(new Set(["planner", "coder", "reviewer"]));
  for (const { system, user, maxTokens } of team.requests) {
    expect(estimateTokens(system + user) + maxTokens).toBeLessThanOrEqual(4096);
    expect(maxTokens).toBeGreaterThan(950);
  }
});

test("a Coder that copies the path of its form's example writes the project's own file", async () => {
  const copying = ({ system }) => file(/^(\S+)\n\n```/m.exec(system)[1], "def add(a, b):\n    return a + b");
  const { say } = await startSession({ coder: copying, planner: PLAN.replace("script.py", "solution.py") });
  await say("/newproject Mend it", { "solution.py": "def add(a, b):\n    pass\n" });
  expect(await say("/next")).toContain("**Version 2** · `solution.py`");
});

test("where there is no Tester, feedback is followed by no step of its own, and its note counts as untested", async () => {
  const { app, say, head } = await withProgram(module(10), [edit("x * 7", "x * 70"), edit("x * 70", "x * 71")]);
  await say("/next");
  const measured = vi.spyOn(app.core, "measure");
  await say("Make it 71");
  expect(measured.mock.calls.flatMap(([{ step }]) => step ?? [])).toEqual(["code", "test"]);
  expect((await head()).notes).toMatchObject([{ text: "Make it 71", failingBefore: [] }]);
});
