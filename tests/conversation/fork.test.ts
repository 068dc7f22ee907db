import { expect, test } from "vitest";
import { baselineFiles, pathsOf } from "../../src/project/tree.ts";
import { SANDBOXED, startSession } from "../support/session.ts";
import { adder, script } from "../support/team.ts";

test("a fork has its version's plan, notes and tests, and outlives the first project, which stays as it was", async () => {
  const coder = [script(), script("b + a"), script("sum([a, b])"), script("0 + a + b")];
  const { say, head, team, app, read } = await startSession({ coder }, SANDBOXED);
  await say("/newproject name:sum Mend it", { "script.py": adder("a - b") });
  for (const line of ["/next", "Swap them", "Use sum"]) await say(line);
  const first = await head();
  expect(await say("/fork 9")).toContain("The latest is 4");
  expect(await say("/fork 3")).toMatch(
    /fork of `sum` at version 3, with its plan, its tests and 1 note.*all 2 tests pass/s,
  );
  expect(await app.core.projects.head(first.id)).toEqual(first);
  const fork = await head();
  expect([fork.name, fork.notes.map(({ text }) => text), pathsOf(fork.tests.files)]).toEqual([
    "sum-fork",
    ["Swap them"],
    ["test_script.py"],
  ]);
  expect(baselineFiles(fork)).toEqual(baselineFiles(first));

  await app.core.projects.erase(first.id);
  expect(await say("Start from zero")).toContain("**Version 4**");
  expect(team.asked("coder").at(-1).user).toMatch(/N1.*Swap them.*return b \+ a/s);
  expect(team.asked("coder").at(-1).user).not.toContain("Use sum");
  expect(await say("/diff 1 4")).toContain("-    return a - b\n+    return 0 + a + b");
  expect(read("plan_v1.md")).toContain("# Adder");
});

test("before there is code, a fork takes the plan", async () => {
  const { say, head } = await startSession();
  await say("/newproject Add two numbers");
  await say("/fork");
  expect(await head()).toMatchObject({ name: "add-two-numbers-fork", phase: "planning", plan: { revision: 1 } });
  expect(await say("/next")).toContain("**Version 1**");
});
