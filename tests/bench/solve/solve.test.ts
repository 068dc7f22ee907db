import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../../src/assets.ts";
import { startModelServer } from "../../support/model-server.ts";
import { jsonLines, scratch } from "../../support/process.ts";
import { APPROVAL, file, gate, PLAN } from "../../support/team.ts";
import { readPolyglot } from "./polyglot.ts";

const SECRET = "-4217";
const problem = (name, body, [shown, hidden]) => ({
  task_id: name,
  entry_point: name,
  prompt: `def ${name}(x):\n    """The ${name} of x."""\n`,
  canonical_solution: `    return ${body}\n`,
  test: `def check(candidate):\n    assert candidate(3) == ${shown}\n    assert candidate(${SECRET}) == ${hidden}\n`,
});
const PROBLEMS = [problem("double", "2 * x", [6, -8434]), problem("magnitude", "abs(x)", [3, 4217])];

/** Its `magnitude` passes the visible test alone. */
function play({ system, user }) {
  const code = user.includes("magnitude") ? "def magnitude(x):\n    return x" : "def double(x):\n    return x + x";
  const persona = /Planner|Coder|Reviewer/.exec(system)?.[0];
  const text = { Planner: PLAN.replace("script.py", "solution.py"), Reviewer: APPROVAL({ user }) }[persona];
  return { text: text ?? file("solution.py", code), usage: { prompt: 90, completion: 10 } };
}

async function startHarness(respond) {
  const server = await startModelServer(respond);
  onTestFinished(server.close);
  const [tasks, results] = ["tasks.jsonl", "results.jsonl"].map((name) => join(scratch(), name));
  writeFileSync(tasks, PROBLEMS.map((line) => JSON.stringify(line)).join("\n"));
  writeFileSync(results, "");
  const fixed = ["--tasks", tasks, "--results", results, "--base-url", server.url, "--model", "scripted"];
  const command = ["--import", "tsx", assetPath("tests/bench/solve.ts"), ...fixed];
  const env = { ...process.env, OPENAI_API_KEY: "" };
  return {
    server,
    solve: (...args) => promisify(execFile)(process.execPath, [...command, ...args], { env }),
    results: () => jsonLines(readFileSync(results, "utf8")),
  };
}

test("scores by hidden tests, counts tokens and false PASSes, and resumes", async () => {
  const { server, solve, results } = await startHarness(play);
  await solve("--arms", "bare");
  const { stdout } = await solve("--arms", "threadsmith", "bare");

  const outcomes = results().map(({ task, arm, solved, claimsPass, tokens }) => [
    task,
    arm,
    solved,
    claimsPass,
    tokens,
  ]);
  expect(outcomes.sort()).toEqual([
    ["double", "bare", true, false, 100],
    ["double", "threadsmith", true, true, 300],
    ["magnitude", "bare", false, false, 100],
    ["magnitude", "threadsmith", false, true, 300],
  ]);
  expect(stdout).toMatch(/threadsmith.*'1 of 2'.*'1 of 2'.*600/);
  expect(stdout).toMatch(/MISSED threadsmith less bare: 0\.0 points/);
  expect(server.requests.map(({ model }) => model)).toEqual(Array(8).fill("scripted"));
  const prompts = server.requests.map(({ system, user }) => system + user);
  expect(prompts.join()).not.toContain(SECRET);
  expect(prompts.filter((prompt) => prompt.includes("candidate(3)")).length).toBeGreaterThanOrEqual(4);
});

test("makes attempts side by side, and keeps what was said in each", async () => {
  const bothAsked = gate();
  let asked = 0;
  const { solve } = await startHarness((request) => {
    if (++asked === 2) bothAsked.open();
    return { ...play(request), hold: bothAsked.hold };
  });
  const transcripts = join(scratch(), "transcripts.jsonl");
  await solve("--arms", "bare", "--jobs", "2", "--transcripts", transcripts);

  const { transcript } = jsonLines(readFileSync(transcripts, "utf8")).find(({ task }) => task === "double");
  expect(transcript).toMatchObject([{ reply: file("solution.py", "def double(x):\n    return x + x") }]);
  expect(transcript[0].messages[0].content).toContain("The double of x.");
});

test("ends an attempt at the time limit, and still counts what it spent", async () => {
  const { solve, results } = await startHarness((asked) => ({ ...play(asked), hold: asked.closed }));
  await solve("--arms", "bare", "--count", "1", "--seconds", "3");
  expect(results()).toMatchObject([{ solved: false, timedOut: true }]);
  expect(results()[0].tokens).toBeGreaterThan(0);
});

test("does not hold a server's fault against an arm", async () => {
  const { solve, results } = await startHarness(() => ({ status: 401, error: "Wrong key" }));
  await expect(solve("--arms", "bare")).rejects.toThrow("it answered 401");
  expect(results()).toEqual([]);
});

test.each([
  ["python", "a.py", "a_test.py", (n) => `    def test_${n}(self):\n        assert f(${n})\n\n`],
  ["javascript", "a.js", "a.spec.js", (n) => `  xtest('${n}', () => {\n    expect(f(${n}));\n  });\n\n`],
  ["rust", "src/lib.rs", "tests/a.rs", (n) => `#[test]\n#[ignore]\nfn t${n}() {\n    assert!(f(${n}));\n}\n\n`],
])("shows a third of a %s exercise's tests, and switches all on", (language, entry, tests, write) => {
  const checkout = scratch();
  const files = {
    ".meta/config.json": JSON.stringify({ files: { solution: [entry], test: [tests], example: [".meta/example"] } }),
    ".meta/example": "the answer",
    ".docs/instructions.md": "Write f.",
    [entry]: "a stub",
    [tests]: [0, 1, 2, 3, 4, 5].map(write).join(""),
  };
  for (const [name, text] of Object.entries(files)) {
    const path = join(checkout, language, "exercises/practice/a", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const [task] = readPolyglot(checkout, 33);
  expect(task.visibleTests.get(tests).match(/f\(\d\)/g)).toEqual(["f(0)", "f(3)"]);
  expect(task.hiddenTests.get(tests).match(/f\(\d\)/g)).toHaveLength(6);
  expect(task.hiddenTests.get(tests)).not.toMatch(/xtest|ignore/);
  expect([task.text, ...task.files.values()].join()).not.toContain("the answer");
});
