import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/process.ts";
import { SANDBOXED, startSession } from "../support/session.ts";
import { built, CLICK, express, flask, nodeTests, page, plain, planFor, pythonTests, react, reply } from "./apps.ts";
import { browser } from "./browser.ts";

const UNIT = {
  "test_app.py": 'import app\n\ndef test_r1_counts():\n    assert app.app.test_client().post("/add").text == "1"\n',
};

describe("prevents a PASS", () => {
  test.each([
    [
      "a button that is dead from the start",
      flask(page(CLICK.replace("#add", "#gone"))),
      UNIT,
      "Console error: TypeError: Cannot set properties of null",
    ],
    [
      "an error on a click",
      flask(page(`${CLICK} addEventListener("click", () => nothing());`)),
      pythonTests(),
      "nothing is not defined",
    ],
    [
      "a missing asset",
      express(`${page()}<script src="/lost.js"></script>`),
      nodeTests(),
      "The page asks for /lost.js",
    ],
    [
      "a 5xx",
      { ...flask(), "app.py": flask()["app.py"].replace('return """', 'return 1 / 0, """') },
      UNIT,
      "GET / gave status 500",
    ],
    [
      "an app that never listens",
      { ...flask(), "app.py": `${flask()["app.py"]}\nif __name__ == "__main__":\n    pass\n` },
      UNIT,
      "never listened on a port",
    ],
    ["a type error in the build", react('"none"'), nodeTests(), "error TS2345"],
    [
      "a build that lacks a package",
      { ...react(), "vite.config.js": 'import gone from "gone";\nexport default gone;\n' },
      nodeTests(),
      "The build failed",
    ],
    [
      "a module in a page that is opened from the disk",
      plain('<script type="module" src="game.js"></script>'),
      nodeTests(),
      "cannot load a module",
    ],
  ])(
    "%s",
    async (_, files, tests, fault) => {
      const { said, say } = await built(files, tests);
      expect(said).toContain(fault);
      expect(await say("/next")).toContain("VERDICT: PARTIAL");
    },
    600_000,
  );

  test("data that the last run wrote, and the next version cannot open", async () => {
    const program = (columns, migration = "") => ({
      "script.py": `import sqlite3\ndb = sqlite3.connect("notes.db")\ndb.execute("create table if not exists notes (${columns})")\n${migration}print(db.execute("select ${columns} from notes").fetchall())\n`,
    });
    const migrating =
      'if "done" not in str(db.execute("pragma table_info(notes)").fetchall()):\n    db.execute("alter table notes add done")\n';
    const { say, team } = await built(program("text"), undefined, {
      later: [program("text, done"), program("text, done", migrating)],
    });
    await say("/run");
    expect(await say("Add a column")).toMatch(
      /fails on the data that version 1 wrote.*`notes.db`[\s\S]*no such column: done/,
    );
    expect(team.asked("coder")[1].user).toContain("notes.db");
    expect(await say("Mend that")).not.toContain("fails on the data");
  });

  test("a database that the next version opens, and could not write to", async () => {
    const program = (columns, migration = "") => ({
      "script.py": `import sqlite3\ndb = sqlite3.connect("notes.db")\ndb.execute("create table if not exists notes (${columns})")\n${migration}print(db.execute("select * from notes").fetchall())\n`,
    });
    const migrating =
      'if "done" not in str(db.execute("pragma table_info(notes)").fetchall()):\n    db.execute("alter table notes add done")\n';
    const { say } = await built(program("text"), undefined, {
      later: [program("text, done"), program("text, done", migrating)],
    });
    await say("/run");
    expect(await say("Add a column")).toContain("notes.db still lacks what a new one has: notes.done");
    expect(await say("Mend that")).not.toContain("fails on the data");
  });
});

test("a button that no test names is pointed out to the Reviewer and the thread", async () => {
  const { say, team } = await built(plain('<button>Clear all</button><script src="game.js"></script>'), nodeTests());
  expect(await say("/next")).toContain("- Buttons that no test names: `Clear all`\n");
  expect(team.asked("reviewer")[0].user).toContain("no test names: `Clear all`");
});

test("an existing app's own fault is not held against a change", async () => {
  const broken = { ...flask(), "app.py": flask()["app.py"].replace('return """', 'return 1 / 0, """'), ...UNIT };
  const { say } = await startSession(
    { planner: planFor("app.py"), coder: reply({ "more.py": "A = 1" }) },
    { ...SANDBOXED, THREADSMITH_TESTER: "false" },
  );
  await say("/newproject Add a constant", broken);
  expect(await say("/next")).toContain("✅ **Version 2**: the test passes.");
});

test("a static page also arrives as one file, which works from the disk by itself", async () => {
  const { said, say, bytes, messages } = await built(plain(), nodeTests());
  expect(said).toContain("In its folder, open `index.html` in a browser.");
  const alone = join(scratch(), "alone.html");
  writeFileSync(alone, bytes("counter_v1.html"));
  const opened = await (await browser()).newPage();
  await opened.goto(pathToFileURL(alone).href);
  await opened.click("#add");
  expect(
    await opened.evaluate(() => [
      document.querySelector("#count").textContent,
      getComputedStyle(document.body).backgroundColor,
    ]),
  ).toEqual(["1", "rgb(0, 128, 0)"]);
  await say("/next");
  expect(await say("/next")).toContain("Or just open `counter_v1.html`");
  expect(messages.at(-1).files.map(({ name }) => name)).toEqual([
    "counter_v1.zip",
    "page_v1.png",
    "phone_v1.png",
    "counter_v1.html",
    "comments_v1.txt",
  ]);
});
