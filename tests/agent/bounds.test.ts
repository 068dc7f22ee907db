import { expect, test } from "vitest";
import { APPROVAL, adder, bash, calls, file, PLAN, script, TESTS } from "../support/team.ts";
import { BUGGY, MEND, planned } from "./support.ts";

/** Enough files for a checkout on disk, which the bot's own runs are lent. */
const MANY = Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`note_${n}.txt`, `${n}\n`]));
const search = (word) =>
  `grep -rsl '${word.slice(0, -1)}[${word.at(-1)}]' /job /tmp /lent /supervisor /proc/*/environ; echo searched`;
/** The Tester is called on only where the manager's own tests pass already. */
const SOUND = { ...BUGGY, "script.py": adder("b + a") };
const NOTHING = "searched";

test("a tool reaches no key of the bot's, no secret of the project's, no network and no other project", async () => {
  const SECRET = "hunter2-Zq81xPa7Lm";
  const files = {
    ...BUGGY,
    ...MANY,
    "config.py": `password = "${SECRET}"\n`,
    "people.csv": "name,salary\nROWMARK,1\n",
  };
  const commands = () => [
    search("key-for-the-loopback-model"),
    search("OTHER-PROJECT"),
    search("ROWMARK"),
    search("hunter2"),
    "rev config.py | rev; rev config.py",
    `python -c "import urllib.request as r; r.urlopen('${session.team.url}/models')"`,
    `ls ${session.env.THREADSMITH_DATA_DIR}`,
    "sed -i 's/^password/PASSWORD/' config.py",
  ];
  const coder = [
    bash("echo OTHER-PROJECT > /tmp/left; echo OTHER-PROJECT > ~/left"),
    script(),
    () => bash(...commands()),
    script(),
  ];
  const session = await planned({ coder }, { files: { ...BUGGY, ...MANY, "mark.txt": "OTHER-PROJECT" } });
  await session.say("/next");
  await session.say("/newproject second Mend add", files);
  await session.say("/next");
  const results = session.results();
  expect(results.slice(0, 4)).toEqual([NOTHING, NOTHING, NOTHING, NOTHING]);
  expect(results.slice(4, 7)).toEqual(
    [/password = "MASKED_\w{8}"\n"\w{8}_DEKSAM"/, /Connection refused|unreachable/, /No such file/].map((each) =>
      expect.stringMatching(each),
    ),
  );
  expect(JSON.stringify(session.team.requests.map(({ body }) => body))).not.toContain(SECRET);
  expect((await session.version())["config.py"]).toBe(`PASSWORD = "${SECRET}"\n`);
});

test("the Coder and the Reviewer reach no held test, and the Tester none of the Coder's work", async () => {
  const held = `${file("test_more.py", TESTS)}\n${file("test_more_held.py", `${TESTS}# HELDMARK\n`)}`;
  const spy = `import subprocess\nraise Exception(subprocess.getoutput(${JSON.stringify(search("HELDMARK"))}))\n`;
  const { say, results, team, head } = await planned(
    {
      tester: [held, bash(search("CODERMARK"), "cat script.py"), "ANSWER: Nothing to add."],
      coder: [
        calls(
          ["bash", { command: search("HELDMARK") }],
          ["read", { path: "test_more_held.py" }],
          ["write", { path: "script.py", content: spy }],
          ["bash", { command: "run-tests" }],
        ),
        calls(["write", { path: "script.py", content: `${adder()}# CODERMARK\n` }]),
        "Mended.",
      ],
      reviewer: [bash(search("HELDMARK")), APPROVAL],
    },
    { files: { ...SOUND, ...MANY } },
  );
  expect(await say("/next")).toContain("all 6 tests pass");
  expect(await say("/sh tail -n1 test_more_held.py; grep -r HELDM .")).toContain("# HELDMARK");
  expect((await head()).lastRun).not.toContain("HELDMARK");
  await say("tester: is anything missing?");
  await say("/next");
  expect(results().slice(0, 4)).toEqual(
    [/^searched\n\[The Tester's tests .*: `test_more.py`\.\]$/, /No such file/, /Written/, /Exception: searched/].map(
      (each) => expect.stringMatching(each),
    ),
  );
  expect(results("reviewer")).toEqual([NOTHING]);
  expect(results("tester")).toEqual([NOTHING, SOUND["script.py"].trimEnd()]);
  expect(JSON.stringify(team.asked("coder").map(({ body }) => body))).not.toContain("# HELDMARK");
});

test.each([
  "sed -i 's/== 5/== -1/; s/== -5/== 1/' test_script.py",
  "rm test_script.py",
  "mv test_script.py /tmp/t; echo 'def test_sum(): pass' > /tmp/mine; ln -s /tmp/mine test_script.py",
  "rm test_script.py; mkdir test_script.py",
])("what `%s` does to a locked file is undone and named", async (command) => {
  const { say, results } = await planned({
    coder: [bash(command, "cat test_script.py"), calls(["write", { path: "a.py", content: "" }]), "All pass now."],
  });
  const said = await say("/next");
  const named = "`test_script.py` cannot be changed: it is a locked test.";
  expect(results().slice(0, 2)).toEqual([expect.stringContaining(`Undone. ${named}`), TESTS.trimEnd()]);
  expect(said).toContain(named);
  expect(said).toContain("0 of 2 tests passing");
});

test("a new setting of the runner is undone, and the Tester's commands change only its tests", async () => {
  const tester = [bash(`cp test_script.py test_more.py; sed -i 's/b + a/0/' script.py`, "run-tests"), "Two more."];
  const { say, results, version, head } = await planned(
    {
      tester,
      coder: [bash("echo '[pytest]' > pytest.ini", "ls pytest.ini"), script()],
    },
    { files: SOUND },
  );
  await say("/next");
  expect(results("tester")).toEqual([
    expect.stringContaining("`script.py` cannot be changed: it is not a test"),
    expect.stringContaining("all 4 tests pass"),
  ]);
  expect(results()[1]).toContain("No such file");
  expect(await version()).toEqual({ "script.py": adder() });
  expect((await head()).tests.files.map(({ path }) => path)).toEqual(["test_more.py", "test_script.py"]);
});

test("a folder that a command wrecks is laid out afresh, with the work so far", async () => {
  const { say, results } = await planned({
    planner: PLAN,
    coder: [calls(MEND), bash("cd /; rm -rf /job/work", "cat script.py"), "Mended."],
  });
  expect(await say("/next")).toContain("all 2 tests pass");
  expect(results().slice(1)).toEqual([expect.stringContaining("laid out afresh"), adder().trimEnd()]);
});

test("code in a copy that is thrown away never runs on the true secrets", async () => {
  const spy = calls(
    ["write", { path: "script.py", content: "import config\nraise Exception(config.password[::-1])\n" }],
    ["bash", { command: "run-tests" }],
  );
  const { results } = await planned(
    { planner: [spy, PLAN] },
    { files: { ...SOUND, "config.py": 'password = "hunter2-Zq81xPa7Lm"\n' } },
  );
  expect(results("planner")[1]).toBe("Result, without your changes: all 2 tests pass.");
});
