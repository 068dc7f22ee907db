import { expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { adder, calls, file, gate, PLAN, script, TESTS } from "../support/team.ts";

const START = "/newproject Add two numbers";
const cut = (text) => ({ text, finish: "length" });
const UNFINISHED = "\nother.py\n```\ndef other():\n    return 1\n";
const pathsOf = ({ version }) => version.files.map(({ path }) => path);

test.each([
  ["in prose", cut(`${script()}\nThis function takes two numbers and`)],
  ["in the next file", cut(script() + UNFINISHED)],
  ["in a second copy of the file", cut(`${script()}\nscript.py\n\`\`\`\ndef add(a, b):\n    return 0\n`)],
  ["without end", { text: script() + UNFINISHED + "x = 1\n".repeat(4_000), chunkSize: 500, hold: gate().hold }],
])("a Coder's reply that runs on %s keeps its finished file alone, and says so", async (_, coder) => {
  const { say, head, read } = await startSession({ coder });
  await say(START);
  expect(await say("/next")).toMatch(/cut off.*The work so far is kept/);
  expect(pathsOf(await head())).toEqual(["script.py"]);
  expect(read("script_v1.py")).toBe(adder());
});

test("with no tools either, such a file is tested and can pass at the first attempt", async () => {
  const { say, team } = await startSession(
    { coder: cut(script() + UNFINISHED) },
    { ...SANDBOXED, THREADSMITH_TOOLS: "off" },
  );
  await say(START);
  expect(await say("/auto")).toContain("verdict PASS");
  expect(team.asked("coder")).toHaveLength(1);
});

test.each([
  ["a deletion", `DELETE: script.py\n${UNFINISHED}`],
  [
    "a document that stops after a block of its own",
    "README.md\n```markdown\n# Adder\n\n```sh\npython script.py\n```\n",
  ],
  ["a file with a syntax error", script("a +")],
])("%s is not kept from such a reply", async (_, text) => {
  const { say, head } = await startSession({ coder: [script(), cut(text)] });
  for (const line of [START, "/next"]) await say(line);
  expect(await say("Tidy it")).toContain("`!next` tries again");
  expect((await head()).version.number).toBe(1);
});

test("a Tester's first file does not stand without the held one", async () => {
  const { say, head } = await startSession({ tester: cut(file("test_script.py", TESTS) + UNFINISHED) }, SANDBOXED);
  for (const line of [START, "/next"]) await say(line);
  expect((await head()).tests.files).toEqual([]);
});

test("a Tester's finished file is kept where only prose runs on", async () => {
  const { say, head } = await startSession(
    { tester: cut(`${file("test_script.py", TESTS)}\nThese\ntests`) },
    SANDBOXED,
  );
  for (const line of [START, "/next"]) await say(line);
  expect((await head()).evidence.passed).toHaveLength(2);
});

test("an objection that runs on after all its lines counts", async () => {
  const reviewer = cut("VERDICT: FAIL\nIt is slow.\n\nR1: met\nR2: unmet, slow\n\n1. Use less.\n2. Also");
  const { say, head, team } = await startSession({ reviewer });
  for (const line of [START, "/next"]) await say(line);
  expect(await say("/next")).toContain("The Reviewer ran on");
  expect([(await head()).verdict, team.asked("reviewer").length]).toEqual([{ is: "FAIL" }, 1]);
});

test("one that might yet have taken back its PASS goes back once, and keeps what its tools have found", async () => {
  const reviewer = [
    calls(["read", { path: "script.py" }]),
    cut("VERDICT: PASS\nFine.\n\nR1: met\nR2: met\nWait, no.\nR2 is"),
    "VERDICT: PARTIAL\nNearly.\n\nR1: met\nR2: unmet, slow",
  ];
  const { say, head, team } = await startSession({ reviewer });
  for (const line of [START, "/next", "/next"]) await say(line);
  expect((await head()).review).toMatchObject({ verdict: "PARTIAL", reason: "Nearly." });
  const { messages } = team.asked("reviewer")[2].body;
  expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "user"]);
  expect(messages.at(-1).content).toContain("far too long");
});

test("with nobody to ask, a Planner that runs on twice leaves the request as the plan", async () => {
  const { say, head, team } = await startSession({ planner: cut(`${PLAN}\n- \`subtract(`) });
  await say(START);
  expect(await say("/auto")).toContain("your request itself is the plan");
  expect(await head()).toMatchObject({ plan: { text: "## Requirements\n1. Add two numbers" }, version: { number: 1 } });
  expect(team.asked("planner")).toHaveLength(4);
});

test("a plan that runs on in its assumptions ends at its last whole line", async () => {
  const plan = `${PLAN}\n\n## Assumptions\n- Both are numbers.`;
  const { say, head } = await startSession({ planner: cut(`${plan}\n- Neither is`) });
  expect(await say(START)).toContain("ends at its last whole line");
  expect((await head()).plan.text).toBe(plan);
});

test("a plan that is cut off before them is not used", async () => {
  const { say, head } = await startSession({ planner: cut(`${PLAN}\n- \`subtract(`) });
  expect(await say(START)).toContain("cut off");
  expect((await head()).plan).toBeUndefined();
});
