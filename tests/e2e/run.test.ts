import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { commitFiles, git, startGitServer } from "../support/git-server.ts";
import { jsonLines, scratch, threadsmith } from "../support/process.ts";
import { startSession } from "../support/session.ts";
import { adder, file, objection, PLAN, script, startTeam, TESTS } from "../support/team.ts";

async function workbench(lines = {}, files = {}) {
  const [team, dir] = [await startTeam(lines), scratch()];
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(join(dir, path, ".."), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const cli = (args, env = {}, input = "") => threadsmith(args, dir, { ...team.env, ...env }, input);
  return { team, dir, cli, read: (path) => readFileSync(join(dir, path), "utf8") };
}

test("run takes a folder to a PASS, with progress on standard error and the result on standard output", async () => {
  const { cli, read } = await workbench(
    {
      tester: "The manager's tests are enough.",
      coder: [file("lib/maths.py", adder("a * b")), file("lib/maths.py", adder())],
    },
    {
      "work/lib/maths.py": adder("0"),
      "work/tests/test_maths.py": TESTS.replace("script", "lib.maths"),
      "work/.env": "A=1",
    },
  );
  const { status, stdout, stderr } = await cli([
    "run",
    "Mend add",
    "--name",
    "mend",
    "--file",
    "work",
    "--out",
    "out",
    "--json",
  ]);
  expect(jsonLines(stdout)).toEqual([
    {
      project: "mend",
      verdict: "PASS",
      version: 3,
      requirements: { met: 2, total: 2 },
      notes: { met: 0, total: 0 },
      tests: { passed: 2, failed: 0, held: 0 },
      plantedFaults: { planted: 0, caught: 0 },
      tested: [],
      untested: [],
      tokens: expect.any(Number),
    },
  ]);
  expect([status, read("out/lib/maths.py"), read("work/lib/maths.py")]).toEqual([0, adder(), adder("0")]);
  expect(stderr).toMatch(/Left out: \.env[\s\S]*v2: 0 of 2 tests passing/);
});

test("run --out keeps a file that it never read, and says where the version is", async () => {
  const { cli, read } = await workbench({}, { "out/script.py": "mine\n" });
  const { status, stdout, stderr } = await cli(["run", "Add two numbers", "--out", "out", "--json"]);
  const { verdict, elsewhere } = JSON.parse(stdout);
  expect([status, verdict, read("out/script.py")]).toEqual([1, "PASS", "mine\n"]);
  expect(stderr).toContain(`script.py was never read. Version 1 is in ${elsewhere}.`);
  expect(readFileSync(join(elsewhere, "script.py"), "utf8")).toBe(adder());
});

test.each([
  ["BLOCKED", { coder: script("0") }, {}],
  ["BLOCKED", { planner: { status: 401, error: "Bad key" } }, {}],
  ["UNVERIFIED", {}, { THREADSMITH_SANDBOX: "off" }],
])("run exits 1 for %s", async (verdict, lines, env) => {
  const { status, stdout } = await (await workbench(lines)).cli(["run", "Add two numbers", "--json"], env);
  expect([status, JSON.parse(stdout).verdict]).toEqual([1, verdict]);
});

test.each([
  ["is done", {}, {}],
  ["both fresh approaches are used up", { coder: { text: "ANSWER: I cannot." } }, {}],
  ["THREADSMITH_PROJECT_TOKENS", {}, { THREADSMITH_PROJECT_TOKENS: "100" }],
])("a run that ends with %j gives no hint that belongs to a chat", async (ending, lines, env) => {
  const { cli } = await workbench(lines);
  const { stderr } = await cli(["run", "Add two numbers"], { ...env, THREADSMITH_SANDBOX: "off" });
  expect(stderr).toContain(ending);
  expect(stderr).not.toMatch(/reply|\s[!/](auto|budget|next|run|1)\b/i);
});

test("run names no version where there is none, and has nobody unzip its plain files", async () => {
  const { cli } = await workbench({ planner: [{ status: 401, error: "Bad key" }, PLAN] });
  const run = () => cli(["run", "Add two numbers", "--out", "out"], { THREADSMITH_SANDBOX: "off" });
  expect((await run()).stdout).toBe("BLOCKED: add-two-numbers, no version was written, 0 tokens\n");
  expect((await run()).stderr).toMatch(/In its folder, run.*Version 1 is in \S+out\./s);
});

test("with the Tester and the Reviewer off, the manager's tests decide", async () => {
  const { cli, team } = await workbench({}, { "test_script.py": TESTS });
  const { status } = await cli(["run", "Add", "--file", "test_script.py"], {
    THREADSMITH_TESTER: "false",
    THREADSMITH_REVIEWER: "false",
  });
  expect([status, team.requests.map(({ model }) => model)]).toEqual([0, ["planner", "coder"]]);
});

test("export, import and export again give the same folder, and the repository is sound", async () => {
  const { cli, dir, read } = await workbench({
    coder: [script("b + a"), script()],
    reviewer: [objection(), "VERDICT: PASS"],
  });
  await cli(["run", "Add two numbers", "--name", "adder"]);
  await cli(["export", "adder", "first"]);
  expect(await cli(["export", "adder", "first"])).toMatchObject({ status: 1 });
  const elsewhere = { THREADSMITH_DATA_DIR: "elsewhere" };
  expect((await cli(["import", "first"], elsewhere)).stdout).toContain("2 versions");
  await cli(["export", "adder", "second"], elsewhere);
  const contents = (folder) => readdirSync(join(dir, folder)).map((name) => [name, read(`${folder}/${name}`)]);
  expect(contents("second")).toEqual(contents("first"));
  expect(read("first/script_v2.py")).toBe(adder());

  await cli(["export", "adder", "repo", "--git"], elsewhere);
  expect(git(join(dir, "repo"), "fsck", "--strict")).toBe("");
  expect(git(join(dir, "repo"), "rev-list", "--count", "HEAD")).toBe("2");
});

test("an IterativeCoding project is imported, and resume has the Coder take up its comments", async () => {
  const { cli, team } = await workbench(
    {},
    {
      "old/MasterPlan.txt": "Add numbers.",
      "old/script_v1.py": adder("0"),
      "old/script_v2.py": adder("1"),
      "old/comments_v2.log": "It always says 1.",
    },
  );
  await cli(["import", "old"]);
  const { stdout } = await cli(["chat", "--json"], {}, "/resume old\n");
  expect(team.asked("coder")[0].user).toMatch(/return 1[\s\S]*It always says 1/);
  expect(stdout).toContain("script_v3.py");
});

test("a project from a listed repository is published as a branch; one from an upload, as a patch", async () => {
  const server = await startGitServer();
  onTestFinished(server.close);
  const hosted = server.host("maths", { "script.py": adder("0"), "README.md": "Maths\n" });
  const list = join(scratch(), "repositories.json");
  writeFileSync(list, JSON.stringify([{ name: "maths", url: hosted.url, users: ["local"] }]));
  const { say, read } = await startSession({}, { THREADSMITH_REPOSITORIES: list });

  expect(await say("/newproject repo:other Mend add")).toContain("not listed");
  await say("/newproject name:mend repo:maths Mend add");
  await say("/next");
  const [branch] = /threadsmith\/[\w-]+/.exec(await say("/publish"));
  expect(git(hosted.dir, "diff", "--name-only", "main", branch)).toBe("script.py");
  expect(git(hosted.dir, "rev-parse", `${branch}~1`)).toBe(git(hosted.dir, "rev-parse", "main"));

  await say("/newproject name:local Mend add", { "script.py": adder("0") });
  await say("/next");
  await say("/publish");
  const clone = scratch();
  git(clone, "init");
  commitFiles(clone, { "script.py": adder("0") });
  writeFileSync(join(clone, ".git/work.patch"), read("local.patch"));
  git(clone, "am", ".git/work.patch");
  expect(readFileSync(join(clone, "script.py"), "utf8")).toBe(adder());
  expect(await say("/files git")).toContain("a commit for each version");
});

const reporter = (table, column, claim) => `import csv


def compute():
    with open("prepared/${table}", encoding="utf-8") as rows:
        return {"total": sum(float(row["${column}"]) for row in csv.DictReader(rows))}


if __name__ == "__main__":
    total = compute()["total"]
    print(f"total: {total}")
    open("report.md", "w").write(f"The total is {total:.2f}.${claim}")
`;
const totalTest = (check) =>
  file("test_script.py", `from script import compute\n\n\ndef test_total():\n    assert compute()["total"] ${check}`);

test("a report is made from a spreadsheet's CSV, whose rows reach no prompt, and an invented figure fails it", async () => {
  const rows = Array.from({ length: 200 }, (_, index) => `item-${index};${index},50`);
  const { cli, team, read } = await workbench(
    {
      coder: [" That is up 47.3%.", ""].map((claim) => file("script.py", reporter("sales.csv", "amount", claim))),
      tester: totalTest("== 20000"),
    },
    { "sales.csv": ["Sales in March", "", "item;amount", ...rows].join("\r\n") },
  );
  const { status } = await cli([
    "run",
    "What is the total?",
    "--recipe",
    "report",
    "--file",
    "sales.csv",
    "--out",
    "out",
  ]);
  expect([status, read("out/report.md")]).toEqual([0, "The total is 20000.00."]);
  expect(team.asked("coder")[1].user).toMatch(/No run produced these figures in report.md: 47.3/);
  expect(team.asked("reviewer")[0].user).toContain("The total is 20000.00.");
  expect(team.requests.filter(({ user }) => user.includes("item-150"))).toEqual([]);
});

test("a portfolio is flagged and charted before any model is called, and then reviewed", {
  timeout: 600_000,
}, async () => {
  const sample = assetPath("src/recipes/builtin/portfolio-review/sample");
  const { cli, team, dir } = await workbench({
    coder: file("script.py", reporter("holdings.csv", "value", "")),
    tester: totalTest("> 0"),
  });
  const prepared = await cli(["prepare", "portfolio-review", "--file", sample]);
  expect([prepared.status, team.requests]).toEqual([0, []]);
  expect(readdirSync(join(dir, "prepared/portfolio"))).toContain("trend.png");
  expect(await cli(["run", "Review it", "--recipe", "portfolio-review", "--file", sample])).toMatchObject({
    status: 0,
  });
  expect(team.asked("planner")[0].user).toContain(prepared.stdout.trim());
});

test("an operator's recipe is listed and used, and a broken one is named", async () => {
  const { cli, team } = await workbench(
    {},
    {
      "mine/haiku/recipe.toml": 'description = "Comments in verse"',
      "mine/haiku/coder.md": "Comment in haiku.",
      "mine/bad/recipe.toml": "=",
    },
  );
  const env = { THREADSMITH_RECIPES_DIR: "mine" };
  expect(await cli(["recipes"], env)).toMatchObject({
    stdout: expect.stringMatching(/haiku +Comments in verse/),
    stderr: expect.stringContaining("bad is broken"),
  });
  expect((await cli(["run", "Add", "--recipe", "nothing"], env)).stderr).toMatch(/no recipe `nothing`.*`haiku`/);
  await cli(["run", "Add", "--recipe", "haiku"], env);
  expect(team.asked("coder")[0].system).toContain("Comment in haiku.");
});
