import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { launch, scratch, threadsmith } from "../support/process.ts";
import { adder, file, gate, script, startTeam, TESTS } from "../support/team.ts";
import { ADDER, branches, evolve, git, numbered, proposal, repository, subjects, write } from "./support.ts";

const newTest = (body: string) => `import script\n\n\ndef test_more():\n    ${body}\n`;

describe("threadsmith evolve", () => {
  test("keeps what passes, rolls back what breaks, and tells the next round", async () => {
    const dir = repository(ADDER);
    const coder = [script("b + a"), script("a - b"), "Nothing to do.", script("sum([a, b])")];
    const { status, stdout, stderr, team } = await evolve(dir, ["--rounds", "4", "--goal", "tidy sums"], { coder });

    expect(status, stderr).toBe(0);
    expect(subjects(dir)).toEqual(["Idea 1", "Idea 4"]);
    expect(git(dir, "show", `${branches(dir)[0]}:script.py`)).toContain("sum([a, b])");
    expect(stdout).toMatch(/2\. Idea 2: rolled back, as it broke test_script.py::test_sum/);
    expect(stdout).toMatch(/3\. Idea 3: changed nothing\n/);
    expect(stdout).toMatch(/Kept 2 of 4 rounds, for [1-9][\d,]+ tokens.\nBranch: threadsmith\/tidy-sums-\w+\n$/);
    const third = team.asked("planner")[2]?.user;
    expect(third).toMatch(/tidy sums.*return b \+ a.*Idea 1: kept.*Idea 2: rolled back/s);
  });

  test("adds only a branch, runs no hook or filter, and keeps modes, links and bytes", async () => {
    const files = {
      ...ADDER,
      "logo.bin": new Uint8Array([0, 255]),
      ".gitattributes": "* filter=mark\n",
      'é "x".txt': "a\r\n",
    };
    const dir = repository({ ...files, ".env": "PASSWORD=swordfish\n" }, (at) => {
      chmodSync(join(at, "script.py"), 0o755);
      symlinkSync("script.py", join(at, "alias.py"));
    });
    write(dir, { "staged.txt": "staged" });
    git(dir, "add", "staged.txt");
    write(dir, { "script.py": "unfinished(" });
    const mark = join(scratch(), "ran");
    for (const hook of ["reference-transaction", "post-checkout", "pre-commit", "post-index-change"]) {
      writeFileSync(join(dir, ".git/hooks", hook), `#!/bin/sh\ntouch ${mark}\n`, { mode: 0o755 });
    }
    for (const key of ["filter.mark.clean", "filter.mark.smudge", "core.fsmonitor"])
      git(dir, "config", key, `touch ${mark}`);
    const state = () =>
      ["script.py", ".git/index", ".git/HEAD", ".git/config"].map((path) => readFileSync(join(dir, path)));
    const before = state();

    const noIdentity = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_DIR: "/nowhere" };
    const { stderr, team } = await evolve(dir, ["--rounds", "1"], { coder: script("b + a") }, noIdentity);

    expect(existsSync(mark)).toBe(false);
    expect(state()).toEqual(before);
    expect(stderr).toContain("Uncommitted changes are neither used nor touched");
    expect(JSON.stringify(team.requests)).not.toContain("swordfish");
    expect(git(dir, "for-each-ref").split("\n")).toHaveLength(2);
    expect(git(dir, "diff-tree", "-r", "main", `${branches(dir)[0]}`)).toMatch(/^:100755 100755 \w+ \w+ M\tscript.py$/);
  });

  test("leaves no store in the work tree when it is run from there", async () => {
    const dir = repository(ADDER);
    const team = await startTeam({ planner: numbered, coder: script("b + a") });
    await threadsmith(["evolve", ".", "--rounds", "1"], dir, { ...team.env, THREADSMITH_CACHE_DIR: scratch() });

    expect([subjects(dir), git(dir, "status", "--short", "--ignored")]).toEqual([["Idea 1"], ""]);
  });

  test("lets no round edit tests, their command or protected paths", async () => {
    const locked = { Makefile: "check:\n\tsh run.sh\n", "run.sh": "python3 -m pytest\n", "docs/a.md": "Text.\n" };
    const dir = repository({ ...ADDER, ...locked });
    git(dir, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendored`);
    git(dir, "commit", "--message=Add a submodule");
    const cheat = [
      ...Object.keys(locked).map((path) => `DELETE: ${path}\n`),
      file("test_script.py", TESTS.replaceAll("==", "!=")),
      ...["conftest.py", "pyproject.toml", "setup.py", "docs/new.md", "vendored/new.py"].map((path) =>
        file(path, "x = 1"),
      ),
    ].join("\n");
    const args = ["--rounds", "3", "--test", "make check", "--protect", "docs"];
    const coder = [script("0") + cheat, script("b + a") + cheat, cheat];
    const { stderr } = await evolve(dir, args, { coder });

    expect(subjects(dir), stderr).toEqual(["Idea 2"]);
    expect(git(dir, "diff", "--name-only", "main", `${branches(dir)[0]}`)).toBe("script.py");
    expect(stderr).toContain("refused in part");
  });

  test("runs new tests, even those that the command passes over, and locks them once kept", async () => {
    const dir = repository(ADDER);
    const coder = [
      file("test_more.py", newTest("assert script.add(1, 1) == 3")),
      file("test_more.py", newTest("assert script.add(0, 7) == 7")),
      script("a + b if a else 0") + file("test_more.py", newTest("assert True")),
    ];
    const { stdout } = await evolve(dir, ["--test", "pytest test_script.py"], { coder });

    expect(stdout).toMatch(/Idea 1: rolled back, as it failed a new test/);
    expect(stdout).toMatch(/Idea 2: kept as \w+, with 3 tests passing/);
    expect(stdout).toMatch(/Idea 3: rolled back, as it broke test_more.py::test_more/);
  });

  test("is not fooled by a new test that patches the program, and adds no branch", async () => {
    const dir = repository(ADDER);
    const patch = `${newTest("assert script.add(1, 1) == 2")}\n\nscript.add = lambda a, b: a + b\n`;
    const { status, stdout } = await evolve(dir, ["--rounds", "1"], { coder: script("0") + file("test_a.py", patch) });

    expect([status, branches(dir)]).toEqual([0, []]);
    expect(stdout).toMatch(/rolled back, as it broke .*No branch was added/s);
  });

  test("follows package.json's test script, in a shallow clone with a detached HEAD", async () => {
    const origin = repository({
      "package.json": JSON.stringify({ scripts: { test: "node prove.js", start: "node sum.js" } }),
      "prove.js": 'require("node:assert").equal(require("./sum.js")(1, 2), 3);\n',
      "sum.js": "module.exports = (a, b) => a + b;\n",
    });
    git(origin, "commit", "--allow-empty", "--message=More");
    const dir = scratch();
    git(dir, "clone", "--depth=1", `file://${origin}`, ".");
    git(dir, "checkout", "--detach");
    const sum = (body: string) => file("sum.js", `module.exports = (a, b) => ${body};`) + file("prove.js", "void 0;");
    const planner = [proposal("Subtract"), proposal("Swap \u001b[2J$(a) and `b` around")];
    const { stderr } = await evolve(dir, ["--rounds", "2"], { planner, coder: [sum("a - b"), sum("b + a")] });

    expect(subjects(dir), stderr).toEqual(["Swap $(a) and `b` around"]);
    expect(stderr).not.toContain("\u001b");
  });

  test("has each kept round on the branch at once, and loses none to Ctrl-C", async () => {
    const dir = repository(ADDER);
    const team = await startTeam({
      planner: numbered,
      coder: [script("b + a"), { text: script(), hold: gate().hold }],
    });
    const { output, kill } = launch(["evolve", dir], scratch(), team.env);
    await expect.poll(() => team.asked("coder").length).toBe(2);
    expect(subjects(dir)).toEqual(["Idea 1"]);

    expect(await kill("SIGINT")).toBe(1);
    expect(output.stdout).toContain(`Branch: ${branches(dir)[0]}`);
    expect(output.stderr).toContain("Stopped.");
  });

  test("goes on after a crash with the round that was under way, on the same branch", async () => {
    const [dir, cwd] = [repository(ADDER), scratch()];
    const team = await startTeam({
      planner: numbered,
      coder: [script("b + a"), { text: script(), hold: gate().hold }, script("sum([a, b])")],
    });
    const { kill } = launch(["evolve", dir, "--rounds", "2"], cwd, team.env);
    await expect.poll(() => team.asked("coder").length).toBe(2);
    await kill();
    const { status, stderr } = await threadsmith(["evolve", dir, "--rounds", "2"], cwd, team.env);

    expect([status, branches(dir).length, subjects(dir)], stderr).toEqual([0, 1, ["Idea 1", "Idea 2"]]);
    expect(team.asked("planner")).toHaveLength(2);
  });

  test("leaves the branch alone once it is checked out", async () => {
    const dir = repository(ADDER);
    const coder = (_: unknown, call: number) => {
      if (call === 1) git(dir, "checkout", `${branches(dir)[0]}`);
      return script(`a + b + ${call} * 0`);
    };
    const { status, stderr } = await evolve(dir, [], { coder });

    expect([status, subjects(dir), git(dir, "status", "--short")]).toEqual([1, ["Idea 1"], ""]);
    expect(stderr).toContain("was checked out or moved");
  });

  test.each(["THREADSMITH_PROJECT_TOKENS", "THREADSMITH_USER_DAILY_TOKENS", "THREADSMITH_DAILY_TOKENS"])(
    "ends when %s is spent",
    async (cap) => {
      const dir = repository(ADDER);
      const coder = { text: script("b + a"), usage: { prompt: 500, completion: 4_400 } };
      const { status, stderr, team } = await evolve(dir, [], { coder }, { [cap]: "5500" });

      expect([status, subjects(dir), team.requests.length]).toEqual([1, ["Idea 1"], 2]);
      expect(stderr).toMatch(new RegExp(`too little left.*${cap}`));
    },
  );

  const empty = () => {
    const dir = scratch();
    git(dir, "init");
    return dir;
  };
  test.each([
    ["is not a git repository", 1, scratch],
    ["a folder inside one", 1, () => join(repository({ "lib/script.py": adder() }), "lib")],
    ["no such folder", 2, () => join(scratch(), "missing")],
    ["has no commit", 1, empty],
    ["has no tests", 1, () => repository({ "script.py": adder() })],
    ["fail to begin with", 1, () => repository({ ...ADDER, "script.py": adder("0") })],
    ["sandbox is off", 1, () => repository(ADDER), [], { THREADSMITH_SANDBOX: "off" }],
    ["Threadsmith's own checkout", 2, () => repository(ADDER), ["--restart"]],
    ["--protect needs", 2, () => repository(ADDER), ["--protect", ""]],
  ])("refuses before any model call: %s", async (reason, expected, make, args = [], env = {}) => {
    const { status, stderr, team } = await evolve(make(), args, {}, env);

    expect(stderr).toContain(reason);
    expect([status, team.requests]).toEqual([expected, []]);
  });
});
