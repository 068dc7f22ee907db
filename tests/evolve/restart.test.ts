import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { file } from "../support/team.ts";
import { branches, evolve, git, proposal, repository, subjects } from "./support.ts";

const COPIED = [
  "src",
  "package.json",
  "tsconfig.json",
  "vitest.config.ts",
  "tests/support/quiet.ts",
  "tests/context/clip.test.ts",
];
const NARROW = ["--restart", "--test", "vitest run tests/context/clip.test.ts"];
/** All of the source fits, which saves outlining it anew in each replay. */
const WIDE_WINDOW = { THREADSMITH_CONTEXT_TOKENS: "2000000", THREADSMITH_PROJECT_TOKENS: "5000000" };
const PROMPT = "src/personas/prompts/planner-propose.md";

function ownCheckout(): string {
  const dir = repository({}, (at) => {
    for (const path of COPIED) cpSync(assetPath(path), join(at, path), { recursive: true });
  });
  symlinkSync(assetPath("node_modules"), join(dir, "node_modules"));
  return dir;
}

const edit = (path: string, before: string, after: string) =>
  file(path, `<<<<<<< SEARCH\n${before}\n=======\n${after}\n>>>>>>> REPLACE`);

/** Adds a statement to the sandbox's entry, where it can see the task. */
const inEntry = (statement: string) =>
  edit("src/evolve/replay.ts", "const voice: Voice = {", `${statement}\nconst voice: Voice = {`);

function play(rounds: Record<string, string>, env = {}) {
  const dir = ownCheckout();
  const script = { planner: Object.keys(rounds).map(proposal), coder: Object.values(rounds) };
  return evolve(dir, [...NARROW, "--rounds", `${script.coder.length}`], script, env).then((result) => ({
    dir,
    ...result,
  }));
}

test("a harmless edit is in force in the next round, and those that break tests or rounds are rolled back", async () => {
  const form = "Answer in this form, with no code:";
  const rounds = {
    "Reword the prompt": edit(PROMPT, form, `Prefer the boring change.\n\n${form}`),
    "Break clipping": "DELETE: src/context/clip.ts",
    "Break the round": inEntry('if (task.kind === "code") throw new Error("No more rounds");'),
  };
  const { dir, status, stdout, stderr, team } = await play(rounds, WIDE_WINDOW);

  expect(status, stderr).toBe(0);
  expect(team.asked("planner").map(({ system }) => system.includes("Prefer the boring change."))).toEqual([
    false,
    true,
    true,
  ]);
  expect(stdout).toMatch(/Break clipping: rolled back, as it broke tests\/context\/clip/);
  expect(stdout).toMatch(/Break the round: rolled back, as it has a new fault/);
  expect(stderr).toContain("Error: No more rounds");
  expect(subjects(dir)).toEqual(["Reword the prompt"]);
  expect(git(dir, "diff", "--name-only", "main", `${branches(dir)[0]}`)).toBe(PROMPT);
});

test("a kept build that returns a change to a test is taken back, and the one before it does the round", async () => {
  const attempt = '{ prose: "", forbidden: [], changes: [["tests/context/clip.test.ts", null]] }';
  const { dir, stdout, stderr } = await play({
    "Drop the test": inEntry(`if (task.kind === "code" && files.size > 1) endWith({ written: ${attempt} });`),
    "Say nothing": "All is well.",
  });

  expect(stderr).toMatch(/kept as.*not allowed: tests\/context\/clip.test.ts is a locked test/s);
  expect(stdout).toMatch(/1\. Drop the test: rolled back.*\n2\. Say nothing: changed nothing/);
  expect(branches(dir)).toEqual([]);
});
