import { describe, expect, onTestFinished, test } from "vitest";
import { estimateTokens } from "../../src/text/tokens.ts";
import { openSession, startSession } from "../support/session.ts";
import { adder, bash, calls, file, gate, script } from "../support/team.ts";
import { MEND, planned } from "./support.ts";

const run = (command) => `\`\`\`run\n${command}\n\`\`\``;
const counting = (_, call) => (call === 0 ? calls(MEND) : bash(`echo ${call}`));

describe("calls as text", () => {
  test("a server that rejects tools gets the text form from then on", async () => {
    const lines = [
      run("grep -n return script.py"),
      `${script()}\n${run("rm -f nothing.py; python -m pytest -q")}`,
      "Mended.",
    ];
    const coder = ({ body }) =>
      body.tools ? { status: 500, error: "tools param requires --jinja flag" } : (lines.shift() ?? "ANSWER: Yes.");
    const { say, team } = await planned({ coder });
    expect(await say("/next")).toMatch(/Mended\.[\s\S]*all 2 tests pass/);
    expect(team.asked("coder").at(-1).user).toMatch(
      /2: {4}return a - b[\s\S]*Now part of your change: `script.py`[\s\S]*2 passed/,
    );
    expect(
      team
        .asked("coder")
        .at(-1)
        .body.messages.map(({ role }) => role)
        .join(),
    ).toBe("system,user,assistant,user,assistant,user");
    await say("Is it right?");
    expect(team.asked("coder").filter(({ body }) => body.tools)).toHaveLength(1);
  });

  test("with `native`, the rejection names the setting", async () => {
    const { say } = await planned(
      { coder: { status: 400, error: "m does not support tools" } },
      { env: { THREADSMITH_TOOLS: "native" } },
    );
    expect(await say("/next")).toContain("Set THREADSMITH_TOOLS to auto or text");
  });

  const json = JSON.stringify({ name: MEND[0], arguments: MEND[1] });
  test.each([
    json,
    `I will mend it.\n\`\`\`json\n${json}\n\`\`\``,
    `<tool_call>\n${json}\n</tool_call>`,
    `<|tool_call|>[${json}]`,
    "*** Begin Patch\n*** Update File: script.py\n@@\n def add(a, b):\n-    return a - b\n+    return a + b\n*** End Patch",
  ])("%j is understood", async (reply) => {
    const { say, version } = await planned({ coder: [reply, "Mended."] }, { env: { THREADSMITH_SANDBOX: "off" } });
    expect(await say("/next")).not.toMatch(/tool_call|"arguments"|Begin Patch/);
    expect(await version()).toEqual({ "script.py": adder() });
  });

  const XML = `<write_to_file><path>script.py</path><content>\n${adder()}</content></write_to_file>`;
  test.each([
    ["auto", XML],
    ["off", XML],
    ["off", json],
    ["auto", "<function=bash>\n<parameter=command>ls</parameter>\n</function>"],
    ["auto", '<tool_call>{"name": "bash", "arguments": {"command": "l'],
  ])("under %s, %j goes back, and is never posted", async (THREADSMITH_TOOLS, reply) => {
    const { say, team } = await planned(
      { coder: [reply, script(), reply] },
      { env: { THREADSMITH_SANDBOX: "off", THREADSMITH_TOOLS } },
    );
    expect(await say("/next")).toContain("Version 2");
    expect(team.asked("coder")[1].user).toContain("nothing was done");
    expect(await say("Why?")).toMatch(/^The Coder kept repeating the same call/);
  });
});

describe("a turn that runs out keeps its work, which is tested", () => {
  test("out of calls, after a warning", async () => {
    const { say, team } = await planned({ coder: counting }, { env: { THREADSMITH_TURN_CALLS: "5" } });
    expect(await say("/next")).toMatch(/used all its 5 calls[\s\S]*work so far is kept[\s\S]*all 2 tests pass/);
    const lasts = team.asked("coder").map(({ body }) => [body.messages.at(-1).role, body.tool_choice]);
    expect(lasts).toEqual([
      ["user", undefined],
      ["tool", undefined],
      ["user", undefined],
      ["user", undefined],
      ["user", "none"],
    ]);
    expect(team.asked("coder")[2].user).toContain("You have 3 replies left");
  });

  test("out of tokens, within the cap", async () => {
    const { say, team, head, app } = await planned(
      { coder: counting },
      { env: { THREADSMITH_PROJECT_TOKENS: "16000" } },
    );
    expect(await say("/next")).toMatch(/ran out of tokens[\s\S]*all 2 tests pass/);
    expect(team.asked("coder").at(-1).user).toContain("This is your last reply");
    expect(await app.core.ledger.spent((await head()).id)).toBeLessThan(16_000);
  });

  test("repeating a call", async () => {
    const { say, team } = await planned({ coder: [calls(MEND), bash("ls")] });
    expect(await say("/next")).toMatch(/kept repeating the same call[\s\S]*all 2 tests pass/);
    expect(team.asked("coder")).toHaveLength(5);
  });

  test("ANSWER: drops the work only if the model says it twice", async () => {
    const { say, head } = await planned({
      coder: [calls(MEND), "ANSWER: Done.", "Done.", calls(["write", { path: "a.py", content: "" }]), "ANSWER: No."],
    });
    expect(await say("/next")).toContain("all 2 tests pass");
    expect(await say("Could it be shorter?")).toBe("No.");
    expect((await head()).version.number).toBe(2);
  });
});

test("the window is the server's, and near it old results are blanked in batches", async () => {
  const coder = (_, call) => (call < 30 ? bash(`seq ${call} 600`) : script());
  const server = { models: ["planner", "coder", "tester", "reviewer"].map((id) => ({ id, max_model_len: 12_000 })) };
  const { say, team } = await planned({ coder }, { server });
  expect(await say("/next")).toContain("all 2 tests pass");
  const asked = team.asked("coder");
  for (const { body, maxTokens } of asked) {
    expect(estimateTokens(body.messages.map(({ content }) => content).join("")) + maxTokens).toBeLessThanOrEqual(
      12_000,
    );
  }
  const rewrites = asked.slice(1).filter(({ results }, at) => results.slice(0, -1).join() !== asked[at].results.join());
  expect(rewrites.length).toBeGreaterThan(0);
  expect(rewrites.length).toBeLessThan(10);
  expect(asked.at(-1).results.at(-1)).toMatch(/^29\n/);
});

describe("a long turn", () => {
  async function heldInMidTurn(rest, env) {
    const { hold, open } = gate();
    const session = await planned({ coder: [calls(MEND), { ...bash("echo looked"), hold }, ...rest] }, { env });
    await session.send("/next");
    await expect.poll(() => session.team.asked("coder").length).toBe(2);
    return { ...session, open };
  }

  test("hears a manager at its next call. A wish becomes a note, and a question does not", async () => {
    const rest = [
      { ...calls(["write", { path: "units.py", content: "UNIT = 'm'\n" }]), text: "ASIDE 2: Nearly." },
      "Mended, in metres.",
    ];
    const { send, open, quiet, team, head } = await heldInMidTurn(rest);
    await send("Use metres");
    await send("Are you done?");
    await expect.poll(async () => (await head()).waiting.length).toBe(2);
    open();
    expect(await quiet()).toContain("The Coder, while at work: Nearly.");
    expect(team.asked("coder")[2].body.messages.at(-1).content).toMatch(/Use metres[\s\S]*Are you done\?/);
    expect(team.asked("coder")).toHaveLength(4);
    expect(await head()).toMatchObject({ waiting: [], notes: [{ text: "Use metres" }] });
  });

  test("is stopped in the middle of a command", async () => {
    const { say, send, drafts, head } = await planned(
      { coder: [calls(MEND), bash("sleep 1000")] },
      { env: { THREADSMITH_RUN_SECONDS: "1000" } },
    );
    await send("/next");
    await expect.poll(() => drafts.at(-1)?.text).toContain("running `sleep 1000`");
    await say("/stop");
    expect(await say("/sh echo free")).toContain("free");
    expect((await head()).version.number).toBe(1);
  });

  test("goes on after a restart from its last finished call, and `trace` has all of it", async () => {
    const session = await heldInMidTurn([bash("cat script.py"), "Mended."]);
    await session.close();
    const again = await openSession(session.env);
    onTestFinished(again.close);
    await again.say(`/resume ${(await again.head()).name}`);
    await expect.poll(async () => (await again.head()).evidence.passed).toHaveLength(2);
    const asked = session.team.asked("coder");
    expect(asked.map(({ results }) => results)).toEqual([
      [],
      ["Written."],
      ["Written."],
      ["Written.", adder().trimEnd()],
    ]);
    await again.say("/trace");
    expect(again.read(`${(await again.head()).name}_transcript.md`)).toMatch(
      /## The Planner[\s\S]*## The Coder[\s\S]*edit \{"path[\s\S]*Written\.[\s\S]*cat script.py[\s\S]*Mended\./,
    );
  });

  test("goes on with `next` after the server has failed, and keeps any changes as a version", async () => {
    const unpaid = { status: 402, error: "No credit" };
    const { say, team } = await planned({ coder: [bash("ls"), unpaid, calls(MEND), unpaid] });
    expect(await say("/next")).toContain("out of credit");
    expect(await say("/next")).toMatch(/Version 2[\s\S]*out of credit.*work so far is kept[\s\S]*all 2 tests pass/);
    expect(team.asked("coder").map(({ results }) => results.length)).toEqual([0, 1, 1, 2]);
  });

  test("that changes nothing leaves a wish for a turn of its own", async () => {
    const { send, open, quiet, head } = await heldInMidTurn(["ANSWER: Where?", "ANSWER: Where?", script()]);
    await send("Use metres");
    await expect.poll(async () => (await head()).waiting.length).toBe(1);
    open();
    await quiet();
    expect((await head()).notes).toMatchObject([{ text: "Use metres" }]);
  });
});

describe("the last reply", () => {
  const INSERT = ["edit", { path: "script.py", old: "    return", new: "    b = -b\n    return" }];
  const diff = (lines) =>
    `Mended:\n\`\`\`diff\n--- a/script.py\n+++ b/script.py\n@@\n def add(a, b):\n${lines}\n\`\`\``;
  const example = file("example.json", JSON.stringify({ name: "read", arguments: { path: "a" } }), "");
  const OFF = { THREADSMITH_SANDBOX: "off" };

  test.each([
    ["quotes an insertion", [calls(INSERT), diff("+    b = -b")], "def add(a, b):\n    b = -b\n    return a - b\n"],
    ["quotes a replacement", [calls(MEND), diff("-    return a - b\n+    return a + b")], adder()],
    ["adds an edit of its own", [calls(MEND), diff("+    b = +b")], "def add(a, b):\n    b = +b\n    return a + b\n"],
    ["answers after a refusal", [calls(MEND), diff("-    lost"), "ANSWER: It is done.", "Done."], adder()],
    ["holds a file that looks like a call", [script() + example], adder()],
    [
      "follows a call beside an answer",
      [`ANSWER: Wait.\n<tool_call>${JSON.stringify({ name: MEND[0], arguments: MEND[1] })}</tool_call>`, "Done."],
      adder(),
    ],
  ])("%s", async (_, coder, wanted) => {
    const { say, version } = await planned({ coder }, { env: OFF });
    await say("/next");
    expect((await version())["script.py"]).toBe(wanted);
  });

  test("keeps its files beside a `run` block, and a shell's block is sent back", async () => {
    const coder = ["Let me look.\n```bash\nls\n```", `${script()}\n${run("run-tests")}`];
    const { say, team } = await planned({ coder }, { env: { THREADSMITH_TOOLS: "text", THREADSMITH_TURN_CALLS: "2" } });
    expect(await say("/next")).toContain("all 2 tests pass");
    expect(team.asked("coder")[1].user).toContain("tagged `run`, and give files");
  });

  test("is not forced by a call whose result changes, and code beside a call is said to be left out", async () => {
    const again = bash("echo >> /tmp/lines; wc -l < /tmp/lines");
    const { say, team, results } = await planned({
      coder: [{ ...again, text: script() }, again, again, again, script()],
    });
    await say("/next");
    expect([results()[0], team.asked("coder").at(-1).body.tool_choice]).toEqual([
      expect.stringContaining("is not applied"),
      undefined,
    ]);
  });
});

describe("embeddings", () => {
  const filler = (n) =>
    Array.from(
      { length: 40 },
      (_, at) => `def part_${n}_${at}(value):\n    return value * ${at} + ${"1 + ".repeat(30)}1\n`,
    ).join("\n\n");
  const files = {
    ...Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`m${n}.py`, n < 10 ? filler(n).repeat(4) : ""])),
    "zz.py": "def automobile():\n    return 'WHEELS'\n",
  };
  const meaning = (texts) => texts.map((text) => (/car|automobile/.test(text) ? [1, 0] : [0, 1]));

  async function ask(embed, env = { THREADSMITH_EMBEDDING_MODEL: "embedder" }) {
    const session = await startSession(
      { planner: "ANSWER: Hm." },
      { THREADSMITH_CONTEXT_TOKENS: "8192", ...env },
      { embed },
    );
    await session.say("/newproject a The car does not start, see part_3_3", files);
    return { ...session, prompt: session.team.asked("planner")[0].user };
  }

  test("bring in a block that shares no word, are metered, and are made once for each content", async () => {
    const embedded = [];
    const { prompt, say, app, head } = await ask((texts) => embedded.push(...texts) && meaning(texts));
    expect(prompt).toContain("WHEELS");
    const before = embedded.length;
    await say("And the car?");
    expect(embedded.slice(before)).toEqual([expect.stringContaining("And the car?")]);
    const calls = await app.core.ledger.calls((await head()).id);
    expect(
      calls.filter(({ model }) => model === "embedder").reduce((sum, call) => sum + call.promptTokens, 0),
    ).toBeGreaterThan(10_000);
  });

  test("leave half the budget to the personas", async () => {
    const { prompt } = await ask(meaning, {
      THREADSMITH_EMBEDDING_MODEL: "embedder",
      THREADSMITH_PROJECT_TOKENS: "40000",
    });
    expect(prompt).toContain("part_3_3");
  });

  test("that fail leave the prompt as it is with none", async () => {
    const [failing, none] = [await ask(() => ({ status: 500, error: "down" })), await ask(undefined, {})];
    expect(failing.prompt).toBe(none.prompt);
    expect(none.prompt).not.toContain("WHEELS");
  });
});
