import { expect, test } from "vitest";
import { archiveOf } from "../../src/engine/archive.ts";
import { SANDBOXED, startSession } from "../support/session.ts";
import { adder, file, PLAN, script, TESTS } from "../support/team.ts";

const START = "/newproject Add two numbers, so that `add(2, 3) == 5`";
const testsOf = (sum) =>
  file("test_script.py", `from script import add\n\n\ndef test_r1_sum():\n    assert add(2, 3) == ${sum}\n`);

test("a team that agrees on code which contradicts the request's example gets no PASS", async () => {
  const tester = testsOf(6).replace("test_r1_sum", "test_r1_r2_sum");
  const { say, head } = await startSession({ coder: script("a * b"), tester }, SANDBOXED);
  await say(START);
  const said = await say("/next");
  expect(said).toContain("The examples in your request are locked as tests");
  expect(said).toContain("test_example_1");
  expect(await say("/next")).toContain("2 of 2 requirements met\n");
  expect((await head()).verdict).toEqual({ is: "PARTIAL" });
});

test("a right first attempt is delivered, though the Coder then gives way to a wrong test", async () => {
  const coder = [script(), script("a * b")];
  const { say, head, app } = await startSession({ coder, tester: testsOf(6) }, SANDBOXED);
  await say(START);
  expect(await say("/auto")).toContain("BLOCKED");
  const { id, version } = await head();
  expect(Buffer.from(await app.core.projects.contents(id).bytes(version.files[0].hash)).toString()).toBe(adder());
});

test("a test that can be passed only by breaking the example is ruled on", async () => {
  const reviewer = ["T1: WRONG, the manager says 5", "VERDICT: PASS\nIt adds.\n\nR1: met\nR2: met"];
  const lines = { coder: [script(), script("a * b")], tester: [testsOf(6), testsOf(5)], reviewer };
  const { say, team } = await startSession(lines, SANDBOXED);
  await say(START);
  expect(await say("/auto")).toMatch(/is wrong.*verdict PASS/s);
  expect(team.asked("coder")).toHaveLength(2);
});

test("a later note outranks the example, and the Tester may then correct it", async () => {
  const corrected = testsOf(6) + testsOf(6).replace("test_script.py", "test_request.py");
  const lines = { coder: [script(), script("a * b")], tester: [testsOf(5), corrected] };
  const { say, head } = await startSession(lines, SANDBOXED);
  for (const line of [START, "/next", "Multiply them instead"]) await say(line);
  expect((await head()).evidence).toMatchObject({ version: 2, failed: [], passed: { length: 2 } });
});

test.each([
  ["after a change of plan", { planner: [PLAN, `${PLAN}\n- With type hints.`] }, ["Add type hints", "/next"]],
  [
    "after the Tester's first turn has failed",
    { tester: [{ text: "", finish: "length" }, testsOf(6)] },
    ["/next", "Add a docstring"],
  ],
])("the examples hold %s", async (_, lines, said) => {
  const coder = [script("a * b"), script("b * a")];
  const { say, head } = await startSession({ coder, tester: testsOf(6), ...lines }, SANDBOXED);
  for (const line of [START, ...said]) await say(line);
  expect((await head()).evidence.failed.map(({ id }) => id)).toEqual(["test_request.py::test_example_1"]);
});

test("the manager can have the Tester correct an example, and so can an export's next owner", async () => {
  const tester = [testsOf(6), testsOf(6).replace("test_script.py", "test_request.py")];
  const { app, say, head } = await startSession({ coder: script("a * b"), tester }, SANDBOXED);
  for (const line of [START, "/next"]) await say(line);
  expect((await archiveOf(app.core.projects, await head())).versions[0].owners.get("test_request.py")).toBe("tester");
  await say("tester: my example was wrong, it is 6");
  expect((await head()).evidence).toMatchObject({ failed: [], passed: { length: 2 } });
});

test("tests that a correction renames are not ruled on again and again after a rollback", async () => {
  const tester = (_, call) => testsOf(6).replace("r1_sum", `r1_sum_${call}`);
  const lines = { coder: [script(), script("a * b")], tester, reviewer: "T1: WRONG, it is 5" };
  const { say, team } = await startSession(lines, SANDBOXED);
  await say(START);
  expect(await say("/auto")).toContain("BLOCKED");
  expect(team.asked("reviewer")).toHaveLength(1);
});

test.each([
  ["of a function that the plan only mentions", ["/newproject Add two numbers, unlike `max(2, 3) == 3`"]],
  ["in prose", ["/newproject Add two numbers, so that add(2, 3) == 5"]],
  ["about existing work, where it may show the bug", [START, { "script.py": adder("a - b") }]],
])("an example %s is not locked", async (_, start) => {
  const { say, head } = await startSession({ planner: `${PLAN}, which is not max(a, b)` }, SANDBOXED);
  await say(...start);
  await say("/next");
  expect((await head()).tests.files.map(({ path }) => path)).toEqual(["test_script.py"]);
});

test("a wrong test is ruled on when the Coder stands by its code without a word of dispute", async () => {
  const reviewer = ["T1: WRONG, it should expect 5", "VERDICT: PASS\nIt adds.\n\nR1: met\nR2: met"];
  const { say } = await startSession({ tester: [testsOf(6), file("test_script.py", TESTS)], reviewer }, SANDBOXED);
  await say("/newproject Add two numbers");
  expect(await say("/auto")).toMatch(/is wrong.*verdict PASS/s);
});
