import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../../support/model-server.ts";
import { jsonLines, scratch } from "../../support/process.ts";
import { APPROVAL, file, gate, PLAN } from "../../support/team.ts";
import { harness } from "./harness.ts";
import { readPolyglot } from "./polyglot.ts";
import { checkReplay } from "./replay-check.ts";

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

async function startHarness(respond, problems = PROBLEMS) {
  const server = await startModelServer(respond);
  onTestFinished(server.close);
  const tasks = join(scratch(), "tasks.jsonl");
  writeFileSync(tasks, problems.map((line) => JSON.stringify(line)).join("\n"));
  return { server, ...harness("--tasks", tasks, "--split", "all", "--base-url", server.url, "--model", "scripted") };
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
  expect(stdout).toContain("2 of 4 attempts were reused");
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

test("stops Threadsmith at its tokens, with no limit on time, and scores what it has by then", async () => {
  const usage = (asked) => ({ prompt: asked.system.includes("You are the Coder") ? 19_800 : 90, completion: 10 });
  const { server, solve, results } = await startHarness((asked) => ({ ...play(asked), usage: usage(asked) }));
  await solve("--arms", "threadsmith", "--only", "double", "--tokens", "20000");
  expect(results()).toMatchObject([{ solved: true, claimsPass: false, outOfTokens: true, tokens: 19_910 }]);
  expect(JSON.parse(results()[0].setup)).not.toHaveProperty("seconds");
  expect(server.requests).toHaveLength(2);
});

test("screens, measures afresh and weights, and goes on from a break at any stage", async () => {
  const problems = ["double", "double_b", "double_c", "magnitude"].map((name) => ({
    ...PROBLEMS[Number(name === "magnitude")],
    task_id: name,
  }));
  const unsound = { ...PROBLEMS[0], task_id: "unsound", canonical_solution: "    return 6\n" };
  let calls = 0;
  const respond = (asked) => ([3, 7].includes(++calls) ? { status: 401, error: "Wrong key" } : play(asked));
  const { solve, results, file: written } = await startHarness(respond, [...problems, unsound]);
  const options = ["--arms", "bare", "--screen", "5", "--each", "1", "--tokens"];
  await expect(solve(...options, "5000")).rejects.toThrow("answered 401");
  appendFileSync(written, '{"stage":"scr');
  // Another budget leaves the screening standing.
  await expect(solve(...options, "6000")).rejects.toThrow("answered 401");
  const { stdout } = await solve(...options, "6000");

  expect(calls).toBe(4 + 2 + 2);
  expect(results().map(({ stage }) => stage)).toEqual([...Array(4).fill("screen"), "measure", "measure"]);
  expect(stdout).toContain("unsound is left out: its own solution fails here");
  expect(stdout).toContain("The bare model failed 1 of 4. Measuring 1: magnitude");
  expect(stdout).toMatch(/bare.*'0 of 1'.*'1 of 1'.*'75\.0 /);
});

test("takes the bare model's solution, and not its longer examples", async () => {
  const examples = file("examples.py", "print(double(1))\n".repeat(9));
  const { solve, results } = await startHarness((asked) => play(asked).text + examples);
  await solve("--arms", "bare", "--only", "double");
  expect(results()).toMatchObject([{ solved: true }]);
});

test.each(["bare", "threadsmith"])("stops with the server's words when no call of %s is answered", async (arm) => {
  const error = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
  const { solve, results } = await startHarness(() => ({ status: 400, error }));
  const stderr = expect.stringContaining(`answered 400: ${error}\nA reasoning model needs --reasoning`);
  await expect(solve("--arms", arm, "--only", "double")).rejects.toMatchObject({ code: 1, stderr });
  expect(results()).toEqual([]);
});

test("a replay that goes amiss fails, and is made again", async () => {
  // The scripted reply cannot hold this solution, whose fence ends the block early.
  const fenced = { ...PROBLEMS[0], canonical_solution: '    """\n```\n"""\n    return 2 * x\n' };
  const tasks = join(scratch(), "tasks.jsonl");
  writeFileSync(tasks, `\uFEFF${JSON.stringify(fenced)}\r\n`);
  const { solve, results } = harness("--tasks", tasks, "--split", "all", "--arms", "bare", "--replay");
  const stderr = expect.stringContaining("The set-up does not work:\n  double, bare: the known solution is unsolved");
  await expect(solve("right")).rejects.toMatchObject({ code: 1, stderr });
  await expect(solve("right")).rejects.toMatchObject({ code: 1, stderr });
  expect(results()).toHaveLength(2);
});

test("a wrong replay allows a false PASS to other tools alone", () => {
  const check = (result) => checkReplay([{ task: "a", solved: false, claimsPass: true, ...result }], "wrong");
  expect(check({ arm: "aider" })).toContain("The set-up works");
  expect(() => check({ arm: "threadsmith" })).toThrow("a, threadsmith: the wrong solution got a PASS");
  expect(() => check({ arm: "aider", solved: true })).toThrow("a, aider: the wrong solution is solved");
});

test.each([
  ["release/a.jsonl.gz", "results.jsonl", /Cannot read .*a\.jsonl\.gz: /],
  ["release", "results.jsonl", /taken for a folder of fixes.* Name one of its files: .*a\.jsonl\.gz/],
  ["python", "results.jsonl", /taken for a folder of fixes.* Name the whole checkout/],
  [".", "missing/results.jsonl", /missing\/results\.jsonl: its folder does not exist/],
])("says what is wrong with --tasks %s --results %s", async (tasks, results, message) => {
  const dir = scratch();
  for (const folder of ["release", "python/exercises/practice"]) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, "release/a.jsonl.gz"), "No archive");
  const { solve } = harness("--replay", "right", "--arms", "bare");
  await expect(solve("--tasks", join(dir, tasks), "--results", join(dir, results))).rejects.toThrow(message);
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
    // As git checks it out on Windows.
    writeFileSync(path, language === "rust" ? text.replaceAll("\n", "\r\n") : text);
  }
  mkdirSync(join(checkout, "java/exercises/practice/b"), { recursive: true });
  const { tasks, leftOut } = readPolyglot(checkout, 33);
  expect([[...tasks.keys()], leftOut]).toEqual([[`${language}/a`], ["java (1)"]]);
  const task = tasks.get(`${language}/a`)();
  expect(task.visibleTests.get(tests).match(/f\(\d\)/g)).toEqual(["f(0)", "f(3)"]);
  expect(task.hiddenTests.get(tests).match(/f\(\d\)/g)).toHaveLength(6);
  expect(task.hiddenTests.get(tests)).not.toMatch(/xtest|ignore/);
  expect([task.text, ...task.files.paths.map((path) => task.files.text(path))].join()).not.toContain("the answer");
});
