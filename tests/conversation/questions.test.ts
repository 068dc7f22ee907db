import { expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { adder, bash, TESTS } from "../support/team.ts";

const WORK = { "script.py": adder("a - b"), "test_script.py": TESTS };

test("a question is answered with no plan, package or test run", async () => {
  const look = [bash("grep -n return script.py"), "ANSWER: It subtracts, at `script.py:2`."];
  const { say, head, team, fileNames } = await startSession({ look }, SANDBOXED);
  const said = await say("/newproject What does add do?", {
    ...WORK,
    "requirements.txt": "no-such-package-anywhere==1\n",
  });
  expect(said).toContain("It subtracts, at `script.py:2`.");
  expect(team.asked("look")[0].user).toContain("2|     return a - b");
  expect(team.asked("look")[1].results).toEqual([expect.stringMatching(/^2: {4}return a - b\s*$/)]);
  expect(await head()).toMatchObject({ phase: "planning", trials: [], notes: [] });
  expect(fileNames()).toEqual([]);
});

test("the thread goes on from an answer to a change, whose words finish the request", async () => {
  const { say, head, team } = await startSession({ look: ["ANSWER: It subtracts.", "CHANGE"] }, SANDBOXED);
  await say("/newproject What does add do?", WORK);
  expect(await say("Then mend that")).toMatch(/0 of 2 tests passing.*Requirements/s);
  expect(team.asked("planner")[0].user).toMatch(
    /add do\?\s+Then mend that.*The Planner answered:\n> It subtracts.*Tests that fail already/s,
  );
  expect((await head()).notes).toEqual([]);
});

test.each(["/next", "/auto"])("after an answer, %s has the tests run before the plan", async (line) => {
  const { say } = await startSession({ look: ["ANSWER: It subtracts.", "CHANGE"] });
  expect(await say("/newproject What does add do?", WORK)).not.toContain("was not run");
  expect(await say(line)).toMatch(/(was not run|not tested).*Requirements|Requirements.*not tested/s);
});
