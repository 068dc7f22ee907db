import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/errors.ts";
import { caughtUp, file, openStage, post, setUp, startBot } from "../support/discord/harness.ts";

const texts = (items) => items.map((item) => item.input?.text ?? item.text);

describe("messages", () => {
  test("in a channel, only those meant for the bot arrive", async () => {
    const { stage, next } = await setUp();
    for (const text of ["hello", "ask @bot", `<@${stage.users.ben}> hi`]) await stage.say(text);
    for (const text of [" @bot a clock", `<@&${stage.botRole}> a clock`, `<@!${stage.world.bot.id}>: a clock`]) {
      await stage.say(text);
      expect((await next()).input).toEqual({ kind: "text", text: "a clock", opensWith: "bot" });
    }
    await stage.say("!help");
    expect((await next()).input).toEqual({ kind: "text", text: "!help" });
  });

  test("in a thread, all that people write arrives, and nothing else", async () => {
    const { stage, platform, thread, inThread, next } = await setUp();
    await platform.send(thread, post("From a webhook"));
    await platform.send(thread, post("From the bot", { from: "bot" }));
    await stage.say("A new name", inThread, { type: 4 });
    stage.setRoles(stage.users.ben, ["42"]);
    await stage.say(`<@!${stage.users.cy}> look`, { ...inThread, user: stage.users.ben });
    expect(await next()).toMatchObject({
      place: thread,
      person: { id: stage.users.ben, name: "ben", roles: ["42"] },
      input: { text: `<@${stage.users.cy}> look`, opensWith: "person" },
    });
    await stage.say("", inThread, {
      message_reference: { type: 1, channel_id: stage.channels.other, message_id: thread.thread },
      message_snapshots: [{ message: { content: "Forwarded", attachments: [] } }],
    });
    expect(await next()).toMatchObject({ input: { text: "" }, quotes: [{ text: "Forwarded" }] });
  });

  test("a thread that the bot has not cached keeps its order, commands included", async () => {
    const { stage, host, thread } = await setUp();
    const unseen = stage.world.addChannel({ ...stage.world.channel(thread.thread), id: "123456789012345678" });
    host.onReceive = ({ input }) => sleep(input.text === "one" ? 50 : 0);
    await stage.say("one", { thread: unseen.id });
    await stage.command("next", {}, { thread: unseen.id });
    await stage.say("two", { thread: unseen.id });
    await expect.poll(() => host.received.map(({ input }) => input.text ?? input.name)).toEqual(["one", "next", "two"]);
  });

  test("history gives what was written while the bot was down, as it would have arrived", async () => {
    const { stage, platform, thread, inThread, next } = await setUp();
    stage.setRoles(stage.users.ada, ["42"]);
    await stage.say("before", inThread);
    await sleep(5);
    await stage.say("@bot live", inThread);
    const [, { id, at, person, place, input }] = [await next(), await next()];
    await platform.send(thread, post("Not a person's"));
    await platform.stop();
    const missed = Array.from({ length: 230 }, (_, index) => `reply ${index}`);
    for (const text of missed) await stage.say(text, inThread);
    stage.archiveThread(thread.thread);
    const history = await (await startBot(stage)).platform.history(thread, at);
    expect(texts(history)).toEqual(["live", ...missed]);
    expect(history[0]).toMatchObject({ id, at, person, place, input });
  });

  test("an answer is a reply that pings nobody, at any length", async () => {
    const { stage, next } = await setUp();
    await stage.say("!help");
    const incoming = await next();
    const answers = ["@everyone", "x".repeat(3000), "y".repeat(5000)];
    for (const text of answers) await incoming.answer({ text });
    expect(stage.answers()).toMatchObject([
      { text: answers[0], pinged: [] },
      { text: answers[1] },
      { files: [file("answer.md", answers[2])] },
    ]);
  });

  test("a place is private if anyone is kept out of it", async () => {
    const { stage, next } = await setUp();
    const { general, secret, other } = stage.channels;
    stage.deny(other, ["ViewChannel"], stage.users.cy);
    const cases = [
      [general, false],
      [stage.secondServer.channel, false],
      [secret, true],
      [other, true],
      [stage.startThread(general), false],
      [stage.startThread(secret), true],
      [stage.startThread(general, { hidden: true }), true],
    ];
    for (const [channel, hidden] of cases) {
      await stage.say("!help", { channel });
      await stage.command("help", {}, { channel });
      const expected = { private: hidden, workspace: stage.world.channel(channel).guild_id };
      expect([(await next()).place, (await next()).place]).toMatchObject([expected, expected]);
    }
  });
});

describe("attachments", () => {
  test("a long paste arrives as a file", async () => {
    const { stage, inThread, next } = await setUp();
    const paste = file("message.txt", "é".repeat(50_000));
    await stage.say("", { ...inThread, files: [paste] });
    const [attachment] = (await next()).attachments;
    expect(attachment).toMatchObject({ name: "message.txt", size: 100_000 });
    expect(Buffer.compare(await attachment.read(), paste.bytes)).toBe(0);
  });

  test("one that is too large, elsewhere or gone is refused by name", async () => {
    const { stage, inThread, next } = await setUp();
    const elsewhere = (await openStage()).world.attach(file("b.py")).url;
    const files = [
      { ...file("a.py"), size: 3 },
      { ...file("b.py"), url: elsewhere },
      { ...file("c.py"), url: `${stage.world.origin}/attachments/0/c.py` },
    ];
    await stage.say("", { ...inThread, files });
    const errors = await Promise.all((await next()).attachments.map((it) => it.read().catch((error) => error)));
    expect(errors.every((error) => error instanceof Refusal)).toBe(true);
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringMatching(/a\.py.*larger than its stated 3 bytes/),
      expect.stringMatching(/b\.py.*not on Discord's file servers/),
      expect.stringMatching(/c\.py.*404/),
    ]);
  });
});

describe("interactions", () => {
  test("options arrive as strings and files as attachments", async () => {
    const { stage, inThread, next } = await setUp();
    await stage.command("newproject", { request: "A clock", name: "clock" }, { files: [file("a.py")] });
    const { input, attachments } = await next();
    expect(input).toEqual({ kind: "command", name: "newproject", options: { request: "A clock", name: "clock" } });
    expect(await attachments[0].read()).toEqual(file("a.py").bytes);
    await stage.command("diff", { from: "0", to: "3" }, inThread);
    expect((await next()).input.options).toEqual({ from: "0", to: "3" });
    await stage.command("invite", { user: stage.users.ben }, inThread);
    expect((await next()).input.options).toEqual({ user: stage.users.ben });
  });

  test("all are acknowledged while the host is busy, and none is left thinking", async () => {
    const { stage, host, inThread } = await setUp();
    const busy = new Promise((resolve) => Object.assign(host, { release: resolve }));
    host.onReceive = () => busy;
    for (let count = 0; count < 100; count++) await stage.command("progress", {}, count % 2 ? inThread : {});
    await expect.poll(() => stage.ackMs.length).toBe(100);
    expect(stage.thinking()).toBe(100);
    host.release();
    await expect.poll(stage.thinking).toBe(0);
    expect(stage.answers()).toEqual([]);
  });

  test("answers are ephemeral, and their buttons work", async () => {
    const { stage, host, next } = await setUp();
    host.onReceive = ({ answer, input }) =>
      Promise.all([answer({ text: input.kind, buttons: [{ id: "yes", label: "Yes" }] }), answer({ text: "more" })]);
    await stage.command("resume");
    await next();
    await stage.press(stage.answers()[0], "Yes");
    expect((await next()).input).toEqual({ kind: "button", id: "yes" });
    expect(texts(stage.answers())).toEqual(["command", "more", "button", "more"]);
    expect(stage.world.messagesIn(stage.channels.general)).toEqual([]);
  });

  test("past its token's lifetime, an answer goes by direct message and a thread still opens", async () => {
    const { stage, next } = await setUp();
    await stage.command("newproject", { request: "A clock" }, { agoMs: 16 * 60_000 });
    const incoming = await next();
    const link = await incoming.openThread("Clock", "A clock");
    await incoming.answer({ text: "Opened", link });
    expect(texts(stage.answers())).toEqual([`Opened <#${link.thread}>`]);
  });

  test("one that Discord has already reported as failed is not acted on", async () => {
    const { stage, inThread, next } = await setUp();
    await stage.command("next", {}, { ...inThread, lapsed: true });
    await stage.command("progress", {}, inThread);
    expect((await next()).input.name).toBe("progress");
  });

  test("autocomplete offers what the host suggests, within Discord's limits", async () => {
    const { stage, host } = await setUp();
    const many = Array.from({ length: 40 }, (_, index) => `p${index}`);
    host.suggest = async (topic, typed, person) => [`${topic} ${typed} ${person.name}`, "x".repeat(101), ...many];
    expect(await stage.suggestions("resume", "name", "cl")).toEqual(["project cl ada", ...many.slice(0, 24)]);
    expect((await stage.suggestions("newproject", "recipe", ""))[0]).toBe("recipe  ada");
  });
});

describe("opening a thread", () => {
  async function open({ stage, next }, from) {
    await stage.command("newproject", { request: "A clock" }, from);
    return stage.world.channel((await (await next()).openThread("Clock", "@everyone A clock")).thread);
  }

  test("a command gets a thread on an opening message, and a link to it", async () => {
    const { stage, host, next } = await setUp();
    host.onReceive = (incoming) => incoming.openThread("😀".repeat(200), "@everyone A clock");
    await stage.command("newproject", { request: "A clock" });
    await next();
    const [id] = stage.threads();
    expect(stage.shown(stage.channels.general)).toMatchObject([{ id, text: "@everyone A clock", pinged: [] }]);
    await expect.poll(() => texts(stage.answers())).toEqual([`Continue in <#${id}>`]);
    await expect.poll(() => stage.world.channel(id).members).toEqual([stage.users.ada]);
  });

  test("a mention gets one thread on itself, however often it asks", async () => {
    const { stage, next } = await setUp();
    await stage.say("@bot A clock", { channel: stage.channels.secret });
    const { id, openThread } = await next();
    expect(await openThread("Clock", "A clock")).toEqual(await openThread("Clock", "A clock"));
    expect(await openThread("", "")).toMatchObject({ thread: id, channel: stage.channels.secret, private: true });
    expect(stage.threads()).toEqual([id]);
  });

  test("from a thread it opens beside it, and from a private one privately", async () => {
    const bot = await setUp();
    const { general } = bot.stage.channels;
    const hidden = bot.stage.startThread(general, { hidden: true });
    expect(await open(bot, { thread: hidden })).toMatchObject({ parent_id: general, type: 12 });
    expect(bot.stage.shown(general)).toEqual([]);
    expect(await open(bot, bot.inThread)).toMatchObject({ parent_id: general, type: 11 });
  });

  test("in a forum it makes a post with fitting tags, or takes the post that was written to it", async () => {
    const bot = await setUp();
    const { stage, next } = bot;
    const { forum, taggedForum } = stage.channels;
    const { staff, idea, bug } = stage.tags;
    const tagsFrom = async (channel, tags) =>
      (await open(bot, { thread: stage.startThread(channel, { tags }) })).applied_tags;
    expect(await tagsFrom(forum, [])).toEqual([]);
    expect(await tagsFrom(taggedForum, [staff, bug])).toEqual([bug]);
    expect(await tagsFrom(taggedForum, [staff])).toEqual([idea]);
    const own = stage.startThread(forum);
    await stage.say("@bot A clock", { thread: own }, { id: own });
    expect(await (await next()).openThread("Clock", "A clock")).toMatchObject({ channel: forum, thread: own });
  });

  test("a refusal names what is missing, and leaves nothing behind", async () => {
    const bot = await setUp();
    const { general, voice } = bot.stage.channels;
    bot.stage.deny(general, ["CreatePublicThreads", "SendMessagesInThreads"]);
    await caughtUp(bot);
    await expect(open(bot)).rejects.toThrow(
      `I lack Send Messages in Threads and Create Public Threads in <#${general}>`,
    );
    await expect(open(bot, { channel: voice })).rejects.toThrow("A voice channel has no threads");
    expect(bot.stage.shown(general)).toEqual([]);
  });
});
