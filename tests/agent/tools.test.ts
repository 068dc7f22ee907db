import { expect, test } from "vitest";
import { SANDBOXED, startSession } from "../support/session.ts";
import { APPROVAL, adder, bash, calls, file, gate, PLAN, script, TESTS } from "../support/team.ts";
import { BUGGY, MEND, planned } from "./support.ts";

test("the Coder reproduces, mends and tests in one folder, and the bot's own run is the evidence", async () => {
  const { say, results, version, team, drafts } = await planned({
    coder: [
      bash("echo kept > /tmp/note; python -m pytest -q"),
      calls(["read", { path: "script.py", offset: 2, limit: 1 }], MEND),
      bash("cat /tmp/note; python -c 'import script; print(script.add(2, 3))'", "run-tests"),
      "The sign was wrong.",
    ],
  });
  const said = await say("/next");
  expect(results()).toEqual([
    expect.stringMatching(/2 failed[\s\S]*\[Exit status 1\.\]/),
    "[Lines 2 to 2 of 2.]\n    return a - b",
    "Written.",
    "kept\n5",
    "Result: all 2 tests pass.",
  ]);
  expect(await version()).toEqual({ "script.py": adder() });
  expect(said).toMatch(/The sign was wrong[\s\S]*Version 2\*\*: all 2 tests pass/);
  expect(drafts.map(({ text }) => text).join()).toMatch(/running `echo kept.*`: `2 failed/);
  const sent = team.asked("coder").map(({ body }) => body.messages);
  for (const [index, messages] of sent.slice(1).entries())
    expect(messages.slice(0, sent[index].length)).toEqual(sent[index]);
});

test("a small project goes in whole and takes one call, and nothing of a turn reaches the next", async () => {
  const { say, team } = await planned({ coder: [script(), bash("echo FIRST-TURN"), "ANSWER: Yes.", script("b + a")] });
  await say("/next");
  expect(team.asked("coder").map(({ user }) => user.includes(BUGGY["script.py"]))).toEqual([true]);
  await say("Is it right?");
  await say("Swap them");
  expect(JSON.stringify(team.asked("coder").at(-1).body)).not.toContain("FIRST-TURN");
});

test("a large project starts lean, with the block to mend and a map", async () => {
  const filler = (n) =>
    Array.from({ length: 60 }, (_, at) => `def part_${n}_${at}(value):\n    return value * ${at}\n`).join("\n\n");
  const files = {
    ...BUGGY,
    ...Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`module_${n}.py`, filler(n)])),
  };
  const sizes = [];
  for (const THREADSMITH_TOOLS of ["auto", "off"]) {
    const { say, team } = await planned({}, { files, env: { THREADSMITH_TOOLS } });
    await say("/next");
    const [{ user, body }] = team.asked("coder");
    expect([user.includes("return a - b"), user.includes("module_29.py"), !!body.tools]).toEqual([
      true,
      true,
      THREADSMITH_TOOLS === "auto",
    ]);
    sizes.push(user.length);
  }
  expect(sizes[0]).toBeLessThan(sizes[1] / 3);
});

test("whatever is wrong with a call comes back as its result", async () => {
  const edit = (old, fresh, path = "script.py") => ["edit", { path, old, new: fresh }];
  const cases = [
    [["grep", { pattern: "x" }], /no tool `grep`/],
    [["bash", '{"command": "l'], /no JSON object/],
    [["read", { file: "script.py" }], /Mend the arguments[\s\S]*path/],
    [["read", { path: "missing.py" }], /No such file/],
    [["read", { path: "../etc/passwd" }], /climbs out/],
    [edit("a * b", "a + b"), /is not in the file/],
    [edit("a", "c"), /more than once/],
    [edit("a - b", "a +"), /new syntax error at line 2/],
    [edit("== 5", "== -1", "test_script.py"), /it is a locked test/],
    [["write", { path: "script.py", content: "# ... rest of the code ...\n" }], /left out/],
    [["write", { path: "Script.py", content: "" }], /only in case/],
    [["write", { path: "k.py", content: "key = 'MASKED_0123abcd'\n" }], /stands for no secret/],
    [["bash", { command: "run-tests | tail -1; run-tests" }], /must be the whole command/],
    [["bash", { command: "sleep 60" }], /still running after 5 s/],
    [["bash", { command: "echo 'def (' > broken.py" }], /broken.py: The result has a new syntax error/],
  ];
  const coder = [calls(...cases.map(([call]) => call)), bash("rm broken.py"), calls(MEND), "Mended."];
  const { say, results, version } = await planned({ coder }, { env: { THREADSMITH_RUN_SECONDS: "5" } });
  await say("/next");
  expect(results().slice(0, -2)).toEqual(cases.map(([, said]) => expect.stringMatching(said)));
  expect(await version()).toEqual({ "script.py": adder() });
});

test("long output keeps its head and tail, and the whole can be read", async () => {
  const coder = [bash("seq 50000"), calls(["read", { path: "~/output-1.txt", offset: 25_000, limit: 2 }]), script()];
  const { say, results } = await planned({ coder });
  await say("/next");
  expect(results()[0]).toMatch(/^1\n2\n[\s\S]{4000,11000}\n50000\n\[All of the output is in ~\/output-1\.txt\.\]$/);
  expect(results()[1]).toBe("[Lines 25000 to 25001 of 50000.]\n25000\n25001");
});

test("the version is what commands changed, less what is ignored or only came of running", async () => {
  const files = {
    ...BUGGY,
    ".gitignore": "*.log\n",
    "old.py": "A = 1\n",
    "gone.py": "",
    "dos.py": "X = 1\r\nY = 2\r\n",
    "whole.py": "\uFEFFX = 1\r\n",
  };
  const coder = [
    bash(
      "sed -i 's/a - b/a + b/' script.py; mkdir lib; mv old.py lib/; rm gone.py; echo 'B = 2' > new.py; echo x > run.log",
      "python -c \"open('sta' + 'te.json', 'w').write('{}')\"; python -m compileall -q .; python -m pytest -q; ln -s script.py link.py",
    ),
    calls(
      ["edit", { path: "dos.py", old: "X = 1\nY = 2", new: "X = 1\nZ = 3" }],
      ["write", { path: "whole.py", content: "X = 1\nZ = 3\n" }],
      ["write", { path: "/tmp/try.py", content: "print(7)" }],
      ["write", { path: "a.log", content: "" }],
    ),
    bash("python /tmp/try.py; ls state.json"),
    "Done.",
  ];
  const { say, results, version } = await planned({ coder }, { files });
  await say("/next");
  expect(await version()).toEqual({
    ".gitignore": "*.log\n",
    "script.py": adder(),
    "lib/old.py": "A = 1\n",
    "new.py": "B = 2\n",
    "dos.py": "X = 1\r\nZ = 3\r\n",
    "whole.py": "\uFEFFX = 1\r\nZ = 3\r\n",
  });
  expect(results()[1]).toMatch(/No part of the version.*: `state\.json`\.\]/);
  expect(results().at(-1)).toBe("7\nstate.json");
});

test("the Coder's first command waits for the Tester, who works beside it", async () => {
  const { hold, open } = gate();
  const coder = [
    calls(["write", { path: "script.py", content: adder() }]),
    bash("ls; python -m pytest -q"),
    "Written.",
  ];
  const { say, send, quiet, team } = await startSession(
    { coder, tester: { text: file("test_script.py", TESTS), hold } },
    SANDBOXED,
  );
  await say("/newproject adder Add two numbers");
  await send("/next");
  await expect.poll(() => team.asked("coder").length).toBe(2);
  open();
  expect(await quiet()).toContain("all 2 tests pass");
  expect(team.asked("coder")[2].results[1]).toMatch(/2 passed[\s\S]*tests are here now, and locked: `test_script.py`/);
});

test.each([
  [
    "TypeScript",
    "main.ts",
    "export const add = (a: number, b: number): number => a + b;\nconsole.log(add(2, 3));\n",
    "node main.ts",
  ],
  ["Go", "main.go", 'package main\n\nimport "fmt"\n\nfunc main() { fmt.Println(2 + 3) }\n', "go run ."],
  ["Rust", "src/main.rs", 'fn main() {\n    println!("{}", 2 + 3);\n}\n', "cargo run -q"],
])(
  "a new program in %s runs as it is written, and its version holds nothing else",
  async (_, path, content, command) => {
    const coder = [bash("ls"), calls(["write", { path, content }]), bash(command, `cat ${path}`), "Written."];
    const { say, team, head } = await startSession(
      { planner: PLAN.replace("script.py", path), coder },
      { ...SANDBOXED, THREADSMITH_TESTER: "false" },
    );
    await say("/newproject adder Add two numbers");
    await say("/next");
    expect(team.asked("coder").at(-1).results.slice(-2)).toEqual([expect.stringMatching(/^5$/m), content.trimEnd()]);
    expect((await head()).version.files.map((each) => each.path)).toEqual([path]);
  },
);

test("the Planner and the Reviewer look and run in copies that are thrown away", async () => {
  const meddle = bash("echo 'X = 1' >> script.py; grep -n return script.py");
  const { say, results, version } = await planned({
    planner: [PLAN, meddle, ({ results }) => `ANSWER: See script.py, line ${results[0][0]}.`],
    coder: [bash("cat script.py"), script()],
    reviewer: [meddle, APPROVAL],
  });
  expect(await say("Where is the sum made?")).toContain("See script.py, line 2.");
  await say("/next");
  expect(await say("/next")).toContain("PASS");
  expect([results()[0], results("reviewer")[0].split("\n")[0]]).toEqual([
    adder("a - b").trimEnd(),
    "2:    return a + b",
  ]);
  expect(await version()).toEqual({ "script.py": adder() });
});

test("a well-known package is fetched in mid-turn, and another waits for a manager without a call being paid twice", async () => {
  const requires = (content) => calls(["write", { path: "requirements.txt", content }]);
  const coder = [
    bash("python -c 'import tabulate'"),
    requires("tabulate\n"),
    bash("python -c 'import tabulate; print(\"one\")'"),
    requires("tabulate\niniconfig\ncowsay\n"),
    bash("python -c 'import cowsay; print(\"two\")'"),
    script(),
  ];
  const { say, press, results, team } = await planned({ coder });
  expect(await say("/next")).toContain("`cowsay`");
  expect(team.asked("coder")).toHaveLength(5);
  expect(await press("Install")).toContain("all 2 tests pass");
  expect(team.asked("coder")).toHaveLength(6);
  expect(results()).toEqual([
    expect.stringContaining("ModuleNotFoundError"),
    "Written.",
    expect.stringMatching(/^one/),
    "Written.",
    "two",
  ]);
});

test("a picture is read for a model that takes them", async () => {
  const draw = bash(`python -c "import pygame; pygame.image.save(pygame.Surface((9, 9)), '/tmp/a.png')"`);
  const { say, team } = await planned(
    { coder: [draw, calls(["read", { path: "/tmp/a.png" }]), script()] },
    { env: { THREADSMITH_IMAGES: "true" } },
  );
  await say("/next");
  expect(team.asked("coder").map(({ images }) => images)).toEqual([0, 0, 1]);
});

test("with no sandbox, files can still be read and edited", async () => {
  const { say, team, version } = await planned(
    { coder: [calls(MEND), "Mended."] },
    { env: { THREADSMITH_SANDBOX: "off" } },
  );
  await say("/next");
  expect(team.asked("coder")[0].body.tools.map((tool) => tool.function.name)).toEqual(["read", "edit", "write"]);
  expect(await version()).toEqual({ "script.py": adder() });
});
