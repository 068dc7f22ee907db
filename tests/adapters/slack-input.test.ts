import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/errors.ts";
import { toText } from "../../src/files/files.ts";
import { post, startBot } from "../support/slack/bot.ts";
import { startSlack } from "../support/slack/stage.ts";

describe("slash commands", () => {
  test("become typed lines", async () => {
    const { stage, hear } = await startBot();
    for (const [command, text, line] of [
      ["/newproject", " name:a Sort main.py if a < b ", "newproject name:a Sort main.py if a < b"],
      ["/next", "clock", "next clock"],
      ["/resume", "", "resume"],
      ["/threadsmith", "DIFF 2 3", "DIFF 2 3"],
      ["/threadsmith", "  ", "help"],
    ]) {
      expect((await hear(() => stage.slash(command, text))).input).toEqual({ kind: "typed", line });
    }
  });

  test("tell who is asking and where", async () => {
    const { stage, hear } = await startBot();
    const from = (channel, user?) => hear(() => stage.command("help", {}, { channel, user }));
    const ada = await from(stage.channels.general);
    expect(ada.person).toEqual({ id: stage.users.ada, name: "ada", roles: [stage.userGroup] });
    expect(ada.place).toEqual({ platform: "slack", workspace: stage.workspace, channel: "CGENERAL", private: false });
    expect((await from(stage.channels.general, stage.users.ben)).person.roles).toEqual([]);
    expect((await from(stage.channels.secret)).place.private).toBe(true);
    expect((await from(stage.channels.uninvited)).place.private).toBe(true);
    expect((await from(stage.channels.unjoined)).place.private).toBe(false);
    expect((await from(stage.channels.foreign)).place.workspace).toBe("TSECOND");
    expect(stage.calls.filter((call) => call === "users.info")).toHaveLength(2);
  });

  test("work without the scopes for names and groups", async () => {
    const { stage, hear, seen } = await startBot({ withoutScopes: ["users:read", "usergroups:read"] });
    expect((await hear(() => stage.command("help"))).person).toEqual({ id: "UADA", name: "uada", roles: [] });
    expect(seen.announced.join("\n")).toContain("Add users:read");
  });

  test("are turned away, not guessed at, while Slack cannot say whether the channel is private", async () => {
    const { stage, seen } = await startBot();
    stage.faults.onCall = (method) => (method === "conversations.info" ? "internal_error" : undefined);
    await stage.command("resume", { name: "clock" });
    await expect.poll(() => stage.answers()[0]?.text).toContain("Try again");
    expect(seen.events).toEqual([]);
  });

  test("are acknowledged while the product is still busy", async () => {
    const { stage, host } = await startBot();
    const releases = [];
    host.receive = () => new Promise((resolve) => releases.push(resolve));
    await Promise.all(Array.from({ length: 50 }, () => stage.command("help")));
    expect(stage.ackMs).toHaveLength(50);
    await expect.poll(() => releases.length).toBe(50);
    for (const release of releases) release();
  });

  test("a bare /newproject opens a form", async () => {
    const { stage, hear } = await startBot();
    await stage.slash("/newproject", "", { channel: stage.channels.secret });
    await expect.poll(() => stage.modals()).toHaveLength(1);
    expect(await stage.submitModal({ request: " " })).toMatchObject({ response_action: "errors" });
    const { input, place } = await hear(() => stage.submitModal({ request: "a &lt; b", recipe: "game" }));
    expect(input).toEqual({ kind: "command", name: "newproject", options: { request: "a &lt; b", recipe: "game" } });
    expect(place).toMatchObject({ channel: stage.channels.secret, private: true });
  });

  test("a form that cannot open leaves the bare command to the product", async () => {
    const { stage, hear } = await startBot();
    stage.faults.onCall = (method) => (method === "views.open" ? "expired_trigger_id" : undefined);
    expect((await hear(() => stage.slash("/newproject"))).input).toEqual({ kind: "typed", line: "newproject" });
  });
});

describe("messages", () => {
  test.each([
    ['a &lt; b &amp;&amp; s == "&amp;lt;"', { text: 'a < b && s == "&lt;"' }],
    [
      "run <http://main.py|main.py> on <https://a.test/?x=1&amp;y=2>",
      { text: "run main.py on https://a.test/?x=1&y=2" },
    ],
    ["<https://a.test|the docs>, <mailto:a@a.test|a@a.test>", { text: "[the docs](https://a.test), a@a.test" }],
    ["<#C1|dev> <!here> <!subteam^S1|@ops> <@U2|ben>", { text: "#dev @here @ops <@U2>" }],
    ["if a:\n\u00a0 \u00a0 b('\u00a0')", { text: "if a:\n    b('\u00a0')" }],
    ["<@UBOT>\u00a0next", { text: "next", opensWith: "bot" }],
    ["<@UBEN> look", { text: "<@UBEN> look", opensWith: "person" }],
    ["&lt;@UBOT&gt; next", { text: "<@UBOT> next" }],
  ])("%j is decoded once", async (raw, input) => {
    const { stage, hear, open } = await startBot();
    const thread = await open();
    const heard = await hear(() => stage.say(raw, { thread: thread.thread, raw: true }));
    expect(heard.input).toEqual({ kind: "text", ...input });
    expect(heard.place).toEqual(thread);
  });

  test("only people are heard, and in a channel only when they address the bot", async () => {
    const { stage, slack, seen, open, hear } = await startBot();
    const place = await open();
    const { thread } = place;
    await slack.send(place, post({ text: "!next" }), await slack.send(place, post({ text: "draft" })));
    await slack.send(place, post({ files: [{ name: "a.py", bytes: new Uint8Array([1]) }] }));
    await stage.say("chatter about @bot");
    await stage.say("!next", { thread, fields: { bot_id: "BOTHER" } });
    await stage.say("joined", { thread, fields: { subtype: "channel_join" } });
    await hear(() => stage.say("!help"));
    await hear(() => stage.say("@bot next", { thread, delivery: "withAppMention" }));
    await hear(() => stage.say("retried", { thread, delivery: "retryOnly" }));
    await hear(() => stage.say("to all", { thread, fields: { subtype: "thread_broadcast" } }));
    expect(seen.events.slice(1).map(({ input }) => input.text)).toEqual(["!help", "next", "retried", "to all"]);
  });

  test("a thread keeps its order, and a stalled thread holds up no other", async () => {
    const { stage, host, open } = await startBot();
    const [first, second] = [await open(), await open()];
    const heard = [];
    let release = () => {};
    host.receive = async ({ input }) => {
      if (input.text === "1") await new Promise((resolve) => (release = resolve));
      heard.push(input.text);
    };
    await stage.say("1", { thread: first.thread, user: stage.users.cy });
    await stage.say("2", { thread: first.thread });
    await stage.say("3", { thread: second.thread, user: stage.users.cy });
    await expect.poll(() => heard).toEqual(["3"]);
    release();
    await expect.poll(() => heard).toEqual(["3", "1", "2"]);
  });

  test("history gives what people wrote, page after page, under the ids of the live events", async () => {
    const { stage, slack, open, hear } = await startBot();
    const place = await open();
    const live = await hear(() => stage.say("live", { thread: place.thread }));
    await slack.send(place, post({ text: "mine" }));
    stage.faults.onEvent = () => ({ copies: 0, delayMs: 0 });
    const missed = Array.from({ length: 250 }, (_, n) => `missed ${n}`);
    for (const text of missed) await stage.say(text, { thread: place.thread });
    const history = await slack.history(place, live.at);
    expect(history.map(({ input }) => input.text)).toEqual(["live", ...missed]);
    expect(history[0]).toMatchObject({ id: live.id, at: live.at, place, person: live.person });
    expect(await slack.history(place, Date.now() + 1000)).toEqual([]);
  });
});

describe("attachments", () => {
  async function attach(file, options?) {
    const { stage, hear } = await startBot(options);
    const { attachments } = await hear(() => stage.say("@bot", { files: [file] }));
    return attachments[0];
  }

  test.each(["test_x.py", "page.html"])("%s is read", async (name) => {
    const file = await attach({ name, bytes: "<p>é</p>" });
    expect(file).toMatchObject({ name, size: 9 });
    expect(toText(await file.read())).toBe("<p>é</p>");
  });

  test("a sign-in page names the missing scope", async () => {
    const file = await attach({ name: "a.py", bytes: "pass" }, { withoutScopes: ["files:read"] });
    await expect(file.read()).rejects.toThrow(/a\.py.*files:read/);
  });

  test("the token goes to no other origin", async () => {
    const elsewhere = await startSlack();
    const file = await attach({ name: "a.py", bytes: "pass", url: `${elsewhere.env.SLACK_API_URL}auth.test` });
    const error = await file.read().catch((thrown) => thrown);
    await elsewhere.close();
    expect(error).toBeInstanceOf(Refusal);
    expect(elsewhere.calls).toEqual([]);
  });
});

describe("answers and buttons", () => {
  test("an answer is seen by one person, with its link and working buttons", async () => {
    const { stage, hear, open } = await startBot();
    const place = await open(stage.channels.secret);
    const asked = await hear(() => stage.say("hello", { thread: place.thread, user: stage.users.ben }));
    await asked.answer({ text: "Pick <!here>", buttons: [{ id: "use:1", label: "Use this" }], link: place });
    const [answer] = stage.answers(stage.users.ben);
    expect(answer.text).toMatch(new RegExp(`Pick <!here>\n.*/archives/CSECRET/p${place.thread.replace(".", "")}`));
    expect([answer.pinged, stage.shown(place.thread), stage.answers()]).toEqual([[], [], []]);
    const pressed = await hear(() => stage.press(answer, "Use this"));
    expect(pressed).toMatchObject({ input: { kind: "button", id: "use:1" }, place, person: { name: "ben" } });
  });

  test("an answer reaches a channel that the bot is not in", async () => {
    const { stage, hear } = await startBot();
    const asked = await hear(() => stage.command("help", {}, { channel: stage.channels.uninvited }));
    await asked.answer({ text: "**Help**" });
    expect(stage.answers().map(({ text }) => text)).toEqual(["**Help**"]);
  });
});
