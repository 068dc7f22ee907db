import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textView } from "../../adapters/terminal/text-view.ts";
import { block } from "../../src/text/markdown.ts";
import { jsonLines, launch, scratch, threadsmith } from "../support/process.ts";
import { APPROVAL, adder, gate, objection, PLAN, script, startTeam } from "../support/team.ts";

async function terminal(lines = {}) {
  const team = await startTeam(lines);
  const [dir, env] = [scratch(), { ...team.env, THREADSMITH_SANDBOX: "off" }];
  const chat = async (...typed) =>
    jsonLines((await threadsmith(["chat", "--json"], dir, env, typed.join("\r\n"))).stdout);
  return { team, dir, env, chat };
}

test("a piped conversation goes from a request to its zip, and its files outlive it", async () => {
  const { chat, dir, env } = await terminal({ coder: [script("a - b"), script()], reviewer: [objection(), APPROVAL] });
  const messages = await chat("/newproject name:adder Add two numbers", "sounds good", "/NEXT", "!next", "/1", "/next");
  const files = messages.flatMap(({ project, from, files }) => files.map(({ name }) => `${project} ${from} ${name}`));
  expect(files.slice(0, 6)).toEqual([
    "adder planner plan_v1.md",
    "adder coder script_v1.py",
    "adder reviewer comments_v1.txt",
    "adder coder script_v2.py",
    "adder reviewer comments_v2.txt",
    "adder bot adder_v2.zip",
  ]);
  const { path } = messages.flatMap(({ files }) => files).find(({ name }) => name === "script_v2.py");
  expect(readFileSync(path, "utf8")).toBe(adder());
  expect(JSON.parse((await threadsmith(["list", "--json"], dir, env)).stdout)).toMatchObject([
    { name: "adder", phase: "done", version: 2 },
  ]);
  const { turns } = JSON.parse((await threadsmith(["trace", "adder", "-n", "2", "--json"], dir, env)).stdout);
  expect(turns).toMatchObject([
    { persona: "coder" },
    { persona: "reviewer", promptTokens: expect.any(Number), ms: expect.any(Number) },
  ]);
});

test("after kill -9 in mid-turn, resume completes the turn", async () => {
  const { chat, team, dir, env } = await terminal({ coder: [{ text: script(), hold: gate().hold }, script()] });
  const first = launch(["chat", "--json"], dir, env);
  first.child.stdin.write("/newproject name:adder Add two numbers\n/next\n");
  await expect.poll(() => team.asked("coder")).toHaveLength(1);
  await first.kill();
  const messages = await chat("/resume adder", "/next");
  expect(messages.flatMap(({ files }) => files.map(({ name }) => name))).toEqual(
    expect.arrayContaining(["script_v1.py", "comments_v1.txt"]),
  );
  expect(team.asked("coder")).toHaveLength(2);
});

test("an attached file goes with the next line, and a missing one is named", async () => {
  const { chat, team, dir } = await terminal();
  writeFileSync(join(dir, "my notes.md"), "Use ZEBRA42.");
  const messages = await chat(
    "/attach nothing.txt",
    '/attach "my notes.md"',
    "Add two numbers",
    "/nxt",
    "/quit",
    "/next",
  );
  expect(messages[0].text).toContain("nothing.txt");
  expect(messages.at(-1).text).toContain("There is no command `nxt`");
  expect(team.requests.map(({ user }) => user.includes("ZEBRA42"))).toEqual([true]);
});

test("delete takes the project's folder with it", async () => {
  const { chat, dir } = await terminal();
  const messages = await chat("/newproject name:adder Add two numbers", "/delete", "/1", "/resume adder");
  expect(messages.at(-1).text).toContain("no project named");
  expect(existsSync(join(dir, "threadsmith-data/projects/adder"))).toBe(false);
});

test("streamed text is printed once, and cannot steer the terminal", async () => {
  const { dir, env } = await terminal({
    planner: { text: `${PLAN}\u001b[2J\n${block("example = add(1, 2)")}`, chunkSize: 4, chunkDelayMs: 25 },
  });
  const { stdout } = await threadsmith([], dir, env, "Add two numbers\n");
  expect(stdout.match(/add\(a, b\) returns the sum/g)).toHaveLength(1);
  expect(stdout.match(/^ +exa.*/gm)).toEqual(["  example = add(1, 2)"]);
  expect(stdout).toContain("/1 Next: write the code");
  expect(stdout).not.toContain("\u001b");
});

test.each([
  [80, ["/1 Next: review   /2 Auto   /3 Run   /4 Erase for good"]],
  [34, ["/1 Next: review   /2 Auto   /3 Run", "/4 Erase for good"]],
  [33, ["/1 Next: review   /2 Auto", "/3 Run   /4 Erase for good"]],
  [10, ["/1 Next: review", "/2 Auto", "/3 Run", "/4 Erase for good"]],
])("in %i columns, buttons wrap between buttons", (width, rows) => {
  const printed = [];
  const screen = { width: () => width, paint: (_, text) => text, print: (all) => printed.push(...all), status() {} };
  const buttons = ["Next: review", "Auto", "Run", "Erase for good"].map((label) => ({ id: label, label }));
  textView(screen)({ handle: "1", project: "adder", from: "bot", text: "Ready.", files: [], buttons, draft: false });
  expect(printed).toEqual(["", "Threadsmith", "Ready.", "", ...rows]);
});

test("a loop's new heading is printed after the result that led to it", () => {
  const printed = [];
  const view = textView({
    width: () => 80,
    paint: (_, text) => text,
    print: (all) => printed.push(...all),
    status() {},
  });
  for (const text of ["0 fixes\n- v1 written", "1 fix\n- v1 written\n- v1 fails"])
    view({ handle: "1", project: "adder", from: "bot", text, files: [], buttons: [], draft: true });
  expect(printed).toEqual(["", "Threadsmith", "0 fixes", "- v1 written", "- v1 fails", "1 fix"]);
});

test.each([
  [["chat"], {}, /OPENAI_API_KEY[\s\S]*OPENAI_BASE_URL[\s\S]*THREADSMITH_MODEL=local/],
  [["chat"], { OPENAI_BASE_URL: "http://127.0.0.1:9/v1" }, /Set THREADSMITH_MODEL/],
  [
    ["list"],
    { THREADSMITH_SANDBOX: "maybe", THREADSMITH_CANDIDATES: "x" },
    /CANDIDATES must be.*\n.*SANDBOX must be one of/,
  ],
  [["frobnicate"], {}, /unknown command/],
  [["run"], {}, /missing required argument/],
])("%j with %j exits 2 and says why", async (args, env, message) => {
  expect(await threadsmith(args, scratch(), env)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("the packed package holds what it needs to do the job", async () => {
  const { dir, env } = await terminal();
  const root = new URL("../..", import.meta.url).pathname;
  const [{ filename }] = JSON.parse(
    execFileSync("npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", dir], {
      cwd: root,
      encoding: "utf8",
      stdio: ["ignore", "pipe", "ignore"],
    }),
  );
  execFileSync("tar", ["-xzf", filename], { cwd: dir });
  execFileSync("ln", ["-s", join(root, "node_modules"), "package/node_modules"], { cwd: dir });
  const { bin } = JSON.parse(readFileSync(join(dir, "package/package.json"), "utf8"));
  const run = launch(
    ["run", "Add two numbers"],
    dir,
    { ...env, THREADSMITH_SANDBOX: "auto" },
    join(dir, "package", bin.threadsmith),
  );
  expect([await run.exited, run.output.stdout]).toEqual([0, expect.stringMatching(/^PASS/)]);
});
