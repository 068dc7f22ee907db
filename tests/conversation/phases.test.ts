import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { unpack } from "../../src/transfer/upload.ts";
import { openSession, startSession } from "../support/session.ts";
import { APPROVAL, adder, file, gate, objection, PLAN, review, script } from "../support/team.ts";

const START = "/newproject name:adder Add two numbers";
const unzipped = async (session, name) => [...(await unpack([{ name, bytes: session.bytes(name) }])).files.keys()];

async function atFirstVersion(lines = {}, settings = {}) {
  const session = await startSession(lines, settings);
  await session.say(START);
  await session.say("/next");
  return session;
}

describe("before there is a version", () => {
  test.each([
    "/diff",
    "/files",
    "/rollback",
    "/run",
    "/done",
    "/evolve",
    "/publish",
    "coder: go",
    "reviewer: well?",
    "tester: hi",
  ])("%s is refused, with the way forward", async (line) => {
    const { say, team } = await startSession();
    await say(START);
    expect(await say(line)).toContain("`!next`");
    expect(team.requests).toHaveLength(1);
  });

  test("a question gets an answer, and no new plan or note", async () => {
    const { say, head, fileNames } = await startSession({
      planner: [PLAN, "ANSWER: Two reasons:\n1. It is simple.\n2. It is there."],
    });
    await say(START);
    expect(await say("Why Python?")).toContain("Two reasons");
    expect([fileNames(), (await head()).notes]).toEqual([["plan_v1.md"], []]);
  });

  test("a first reply with no numbered list goes back once, and is then an answer, except in auto", async () => {
    const { say, read, team, fileNames } = await startSession({ planner: "I would write a function." });
    expect(await say(START)).toContain("I would write a function.");
    expect([fileNames(), team.requests.length]).toEqual([[], 2]);
    await say("/auto");
    expect(read("plan_v1.md")).toBe("## Requirements\n1. Add two numbers\n\nI would write a function.\n");
  });

  test("a second project with the same request gets a name of its own", async () => {
    const { say, head } = await startSession();
    await say("Make an analog clock");
    await say("/newproject Make an analog clock");
    expect((await head()).name).toBe("analog-clock-2");
  });
});

describe("versions", () => {
  test("a project of several files gets each changed file, and a zip with the true names", async () => {
    const both = file("main.py", "import lib.maths\n") + file("lib/maths.py", adder(), "");
    const session = await atFirstVersion({ coder: [both, file("lib/maths.py", adder("b + a"))] });
    expect(session.messages.map(({ text }) => text).join()).toContain("run `python3 main.py`");
    expect(await session.say("Swap them")).not.toContain("python3");
    expect(session.fileNames()).toEqual([
      "plan_v1.md",
      "maths_v1.py",
      "main_v1.py",
      "adder_v1.zip",
      "maths_v2.py",
      "adder_v2.zip",
    ]);
    expect(await unzipped(session, "adder_v2.zip")).toEqual(["lib/maths.py", "main.py"]);
    const { folder } = session.messages.flatMap(({ files }) => files).at(-1);
    expect(readFileSync(join(folder, "lib/maths.py"), "utf8")).toBe(adder("b + a"));
  });

  test("diff compares them, rollback makes an old one new, and files gets any", async () => {
    const session = await atFirstVersion({ coder: [script("a + b"), script("b + a")] });
    const { say, read, head } = session;
    await say("Swap them");
    expect(await say("/diff")).toMatch(/- {4}return a \+ b\n\+ {4}return b \+ a/);
    await say("/next");
    expect(await say("/rollback 1")).toContain("Version 1 is current again");
    expect(read("script_v3.py")).toBe(adder("a + b"));
    expect(await head()).toMatchObject({ phase: "coding" });
    expect((await head()).verdict).toBeUndefined();
    expect(await say("/diff v1 v3")).toContain("are the same");
    expect(await say("/diff 1 9")).toContain("from 1 to 3");
    await say("/files 2");
    expect(await unzipped(session, "adder_v2.zip")).toEqual(["script.py"]);
  });

  test("an edited upload becomes the next version of its file", async () => {
    const { say, team, head } = await atFirstVersion();
    expect(await say("", { "script_v1 (1).py": adder("sum([a, b])") })).toContain(
      "**Version 2** is your upload: `script.py`",
    );
    expect(team.asked("coder")).toHaveLength(1);
    await say("/next");
    expect(team.asked("reviewer")[0].user).toContain("sum([a, b])");
    expect((await head()).version.files.map(({ path }) => path)).toEqual(["script.py"]);
  });

  test.each([
    ["cut off", { text: "script.py\n```\ndef add(a, b):\n    pass\n", finish: "length" }],
    ["endless", { text: `script.py\n\`\`\`\n${"x = 1\n".repeat(4_000)}`, chunkSize: 500, hold: gate().hold }],
    ["endless prose", { text: "I will now create the file.\n".repeat(60), chunkSize: 100, hold: gate().hold }],
    ["empty", { text: "", finish: "length" }],
    ["filtered", { text: script("0"), finish: "content_filter" }],
    ["from a model that does not exist", { status: 404, error: { message: "No such model", code: "model_not_found" } }],
  ])("a reply that is %s makes no version, and the turn can be retried", async (_, reply) => {
    const { say, head, read } = await atFirstVersion({ coder: [script(), reply, script("b + a")] });
    expect(await say("Swap them")).toContain("`!next` tries again");
    expect((await head()).version.number).toBe(1);
    await say("/next");
    expect(read("script_v2.py")).toBe(adder("b + a"));
  });
});

describe("replies", () => {
  test("feedback holds as a note, across a restart; thanks and questions do not", async () => {
    const session = await atFirstVersion({
      coder: [script(), script("b + a"), "Because.", "ANSWER: You are welcome."],
    });
    await session.say("Use metric units");
    await session.say("Why a function?");
    await session.say("Thanks!");
    await session.close();
    const again = await openSession(session.env);
    await again.say("/resume adder");
    await again.say("go on");
    expect(session.team.asked("coder").at(-1).user).toContain(
      "older notes:\n\n- N1 (you, on version 1): Use metric units\n\n",
    );
    expect(await again.say("/notes drop 1")).toBe("Dropped note 1.");
    expect(await again.say("/notes")).toContain("There are no notes");
    await again.close();
  });

  test("a question that the Coder acts on is kept as a note", async () => {
    const { say, head } = await atFirstVersion({ coder: [script(), script("b + a")] });
    await say("Isn't b meant to come first?");
    expect((await head()).notes).toMatchObject([{ text: "Isn't b meant to come first?" }]);
  });

  test("old notes are folded into the plan, and the newest stay", async () => {
    const { say, head, team } = await atFirstVersion({
      planner: [PLAN, `${PLAN}\n3. Wishes 1 to 11 hold.`],
      coder: (_, call) => script(`a + b + ${call} * 0`),
    });
    for (let wish = 1; wish <= 21; wish++) await say(`Grant wish ${wish}.`);
    expect(team.asked("planner")[1].user).toMatch(/wish 1\.[\s\S]*wish 11\.\n\nNow/);
    await say("Grant one more.");
    expect(team.asked("coder").at(-1).user).toMatch(/Wishes 1 to 11 hold[\s\S]*older notes:\n\n- N12 .*wish 12\./);
    expect((await head()).phase).toBe("coding");
  });

  test("notes that the Planner fails to fold go into the plan word for word", async () => {
    const { say, team } = await atFirstVersion({
      planner: [PLAN, "No."],
      coder: (_, call) => script(`a + b + ${call} * 0`),
    });
    for (let wish = 1; wish <= 23; wish++) await say(`Grant wish ${wish}.`);
    expect(team.asked("planner")).toHaveLength(2);
    expect(
      team
        .asked("coder")
        .at(-1)
        .user.match(/Grant wish/g),
    ).toHaveLength(23);
  });

  test("those that come during a turn are acknowledged, and answered together", async () => {
    const { hold, open } = gate();
    const { say, send, quiet, team, messages } = await startSession({
      coder: [{ text: script(), hold }, script("b + a")],
    });
    await say(START);
    await send("/next");
    for (const line of ["Make it red", "Make it fast", "/next", "/progress"]) await send(line);
    await expect
      .poll(() => messages.slice(1).map(({ text }) => text))
      .toEqual([
        expect.stringContaining("Noted"),
        expect.stringContaining("Noted"),
        expect.stringContaining("`!stop`"),
        expect.stringContaining("The Coder is writing"),
      ]);
    open();
    await quiet();
    expect(team.asked("coder")).toHaveLength(2);
    expect(team.asked("coder")[1].user).toContain("Make it red\n\nMake it fast");
  });

  test("an aside reaches no model", async () => {
    const { say, team } = await atFirstVersion();
    expect([await say("!aside lunch?"), team.requests.length]).toEqual(["", 2]);
  });

  test("a change of plan after approval goes back to planning, and a question does not", async () => {
    const { say, head } = await atFirstVersion({ planner: [PLAN, "It is simplest.", `${PLAN}\n3. It subtracts too.`] });
    await say("Planner: why one file?");
    expect((await head()).phase).toBe("coding");
    await say("planner: subtract too");
    expect(await head()).toMatchObject({ phase: "planning", plan: { revision: 2 } });
  });

  test("a reply to an approval revises the comments, and the Coder sees it before the end", async () => {
    const { say, head, team, read } = await atFirstVersion({
      coder: [script(undefined, "TRUST ME"), script("b + a")],
      reviewer: [APPROVAL, review("PASS", {}, "1. Add a docstring.")],
    });
    await say("/next");
    expect(team.asked("reviewer")[0].user).not.toContain("TRUST ME");
    await say("It needs a docstring");
    expect(read("comments_v1.txt")).toMatch(/^VERDICT: UNVERIFIED/);
    await say("/next");
    expect(team.asked("coder")[1].user).toContain("It needs a docstring");
    expect((await head()).phase).toBe("coding");
  });

  test("a finished project only recaps, until feedback reopens it", async () => {
    const { say, head, team } = await atFirstVersion({
      coder: [script(), "ANSWER: Gladly.", script("b + a")],
      reviewer: objection(),
    });
    await say("/next");
    expect(await say("/done")).toContain("verdict PARTIAL");
    for (const line of ["/next", "/resume adder", "thanks a lot"]) await say(line);
    expect([(await head()).phase, team.requests.length]).toEqual(["done", 4]);
    await say("Swap them");
    expect(await head()).toMatchObject({ phase: "coding", version: { number: 2 } });
  });

  test("the Coder is not told of an approval that asks for nothing", async () => {
    const { say, team } = await atFirstVersion();
    await say("/next");
    await say("coder: swap them");
    expect(team.asked("coder")[1].user).not.toContain("Reviewer's comments");
  });
});

describe("stop", () => {
  test("ends the model call, keeps nothing, and is not undone by a restart", async () => {
    const session = await startSession({ coder: [{ text: script(), hold: gate().hold }, script()] });
    const { say, send, team } = session;
    await say(START);
    await send("/next");
    await expect.poll(() => team.asked("coder")).toHaveLength(1);
    expect(await say("/stop")).toContain("Stopped");
    await team.asked("coder")[0].closed;
    await session.close();

    const again = await openSession(session.env);
    await again.quiet();
    expect(team.asked("coder")).toHaveLength(1);
    await again.say("/resume adder");
    expect(again.read("script_v1.py")).toBe(adder());
    expect(await again.say("/stop")).toBe("Nothing is running.");
    await again.close();
  });
});

test("a slow project holds up no other, and neither sees the other's words", async () => {
  const { say, send, team, fileNames } = await startSession({
    planner: ({ user }) => (user.includes("ZEBRA42") ? { text: PLAN, hold: gate().hold } : PLAN),
  });
  await send("/newproject Count to ZEBRA42");
  await send(START);
  await expect.poll(fileNames).toEqual(["plan_v1.md"]);
  await send("/resume count-zebra42");
  await say("/stop");
  expect(team.requests.map(({ user }) => user.includes("ZEBRA42")).sort()).toEqual([false, true]);
});

test("a Reviewer that repeats itself is cut short", async () => {
  const rant = Array.from({ length: 400 }, (_, index) => `${index + 2}. The function could be given a docstring.`).join(
    "\n",
  );
  const { say, read, app, head } = await atFirstVersion({
    reviewer: (asked) => ({ text: `${objection()(asked)}\n${rant}`, chunkSize: 40, chunkDelayMs: 1 }),
  });
  await say("/next");
  expect(read("comments_v1.txt").match(/^\d+\./gm)).toHaveLength(2);
  expect((await app.core.ledger.calls((await head()).id)).at(-1).ending).toBe("stopped");
});

test("the Coder's prompt in iteration 50 holds nothing old, and is hardly larger than in iteration 2", async () => {
  const mark = (call) => String(call + 1).padStart(3, "0");
  const { say, team, head } = await atFirstVersion({
    coder: (_, call) => script(`a + b  # code${mark(call)}`),
    reviewer: (_, call) => (call < 50 ? objection(`comment${mark(call)}`) : APPROVAL),
  });
  const early = JSON.stringify(await head()).length;
  for (let turn = 0; turn < 98; turn++) await say("/next");
  const [second, fiftieth] = [1, 49].map((call) => team.asked("coder")[call]).map(({ system, user }) => system + user);
  expect(fiftieth.match(/(code|comment)\d+/g)).toEqual(["code049", "comment049"]);
  expect(fiftieth.length).toBeLessThanOrEqual(second.length * 1.1);
  expect(JSON.stringify(await head()).length).toBeLessThan(early + 1_000);
});

test("a review that does not fit goes back once with its form, and is then PARTIAL, saying why", async () => {
  const unsure = review("PASS", { R2: "cannot tell" });
  const { say, team } = await atFirstVersion({ reviewer: [unsure, APPROVAL, unsure] });
  expect(await say("/next")).toContain("VERDICT: UNVERIFIED");
  expect(await say("reviewer: look again")).toMatch(/VERDICT: PARTIAL[\s\S]*did not fit its form. Its line for R2/);
  expect(team.asked("reviewer")).toHaveLength(4);
});

test("thanks change nothing, though the Planner answers with a list and the Reviewer with its review in other words", async () => {
  const again = (asked) => APPROVAL(asked).replace("It does what the plan asks.", "Gern geschehen.");
  const { say, head } = await startSession({
    planner: [PLAN, "Gern!\n1. Drücke Next.\n2. Warte."],
    reviewer: [APPROVAL, again],
  });
  for (const line of ["/newproject name:adder Add two numbers", "Danke!", "/next", "/next"]) await say(line);
  expect(await say("reviewer: Danke!")).toContain("Next finishes the project");
  expect(await head()).toMatchObject({ notes: [], plan: { revision: 1 } });
});
