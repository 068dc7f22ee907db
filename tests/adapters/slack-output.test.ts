import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { render } from "../../adapters/slack/content.ts";
import { TEXT_LIMIT } from "../../adapters/slack/markdown.ts";
import { Refusal } from "../../src/errors.ts";
import { toBytes } from "../../src/files/files.ts";
import { pingedBy, readingOf, refusalOf } from "../support/slack/blocks.ts";
import { post, startBot } from "../support/slack/bot.ts";

const script = { name: "script_v1.py", bytes: toBytes("if a:\r\n\tpass\n") };
const inTurn =
  (...faults) =>
  () =>
    faults.shift();

async function startInThread(options?) {
  const bot = await startBot(options);
  const place = await bot.open();
  const send = (fields, replacing?) => bot.slack.send(place, post(fields), replacing);
  return { ...bot, place, send, shown: () => bot.stage.shown(place.thread) };
}

describe("opening a thread", () => {
  test("a mention is its own root, and inside a thread the new one opens beside it", async () => {
    const { stage, hear } = await startBot();
    const first = await (await hear(() => stage.say("@bot a clock"))).openThread("clock", "a clock");
    expect(stage.roots()).toEqual([]);
    const inside = await hear(() => stage.say("!newproject a timer", { thread: first.thread }));
    const second = await inside.openThread("<!channel>", "for <@UBEN>");
    expect(stage.roots()).toMatchObject([{ id: second.thread, text: "**<!channel>**\nfor <@UBEN>", pinged: [] }]);
  });

  test("the bot joins a public channel, and asks to be invited to a private one", async () => {
    const { stage, open } = await startBot();
    expect(stage.roots(stage.channels.unjoined)).toHaveLength(0);
    await open(stage.channels.unjoined);
    expect(stage.roots(stage.channels.unjoined)).toHaveLength(1);
    const error = await open(stage.channels.uninvited).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Refusal);
    expect(error.message).toContain("/invite @threadsmith");
  });

  test("without the scope to join, it asks to be invited", async () => {
    const { stage, open } = await startBot({ withoutScopes: ["channels:join"] });
    await expect(open(stage.channels.unjoined)).rejects.toThrow("/invite");
  });

  test("rate limits and lost replies still give one root", async () => {
    const { stage, open } = await startBot();
    stage.faults.onWrite = inTurn(...Array(6).fill("rateLimit"), "serverError", "lostReply");
    const { thread } = await open();
    expect(stage.threads()).toEqual([thread]);
  });

  test("a burst waits for Slack's pace, in order", async () => {
    const { stage, hear } = await startBot({ realRateLimits: true });
    const asked = [];
    for (let n = 0; n < 5; n++) asked.push(await hear(() => stage.slash("/newproject", "x")));
    const opened = await Promise.all(asked.map((incoming) => incoming.openThread("x", "x")));
    expect(stage.threads()).toEqual(opened.map(({ thread }) => thread));
  });
});

describe("Markdown", () => {
  test.each([
    "# Plan\n\n1. **Bold** and `a < b && c`\n> quoted <div> &amp; more",
    "```python\nif a < b and c > d:\n    print('&')\n```",
    "Output:\n```\n<!channel> &lt; <@UBEN>\n    @here\n```\nDone",
    "**Note** `<!DOCTYPE html>` and `&amp;` are fine",
    "<!channel> <!here|here> <@UBEN> <!subteam^S1> @everyone",
    "````md\n```sh\na < b\n```\n````",
  ])("%j reads as written and pings nobody", (text) => {
    const message = render({ text });
    expect([readingOf(message), pingedBy(message), refusalOf(message)]).toEqual([text, [], undefined]);
  });

  test("ordinary Markdown stays one block for Slack to format", () => {
    const text = "## Title\n\n| a | b |\n|---|---|\n\n```js\na < b\n```";
    expect(render({ text }).blocks).toEqual([{ type: "markdown", text }]);
  });

  test("any text within the limit is taken, and pings nobody", () => {
    const piece = fc.constantFrom(
      ..."`|```|~~~|\n|\n```\n|\\|<|<!here>|<@U1>|@|here|&|&lt;|](|!|**| |字|😀".split("|"),
    );
    fc.assert(
      fc.property(fc.array(piece, { minLength: 1, maxLength: 20 }), fc.boolean(), (pieces, fill) => {
        const text = pieces.join("").repeat(fill ? Math.floor(TEXT_LIMIT / pieces.join("").length) : 1);
        const message = render({ text });
        expect([refusalOf(message), pingedBy(message)]).toEqual([undefined, []]);
        expect(() => encodeURIComponent(message.text)).not.toThrow();
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe("posts", () => {
  test("carry the persona's name, buttons and only the pings asked for", async () => {
    const { stage, send, shown, hear, place } = await startInThread();
    const buttons = Array.from({ length: 30 }, (_, n) => ({ id: `b${n}`, label: `Step ${n}` }));
    await send({ from: "reviewer", text: "<@UBEN> <!channel>", notify: ["UADA"], buttons });
    expect(shown()).toMatchObject([{ from: "Reviewer", pinged: ["UADA"], buttons }]);
    const pressed = await hear(() => stage.press(shown()[0], "Step 29"));
    expect(pressed).toMatchObject({ input: { kind: "button", id: "b29" }, place });
  });

  test.each(["<", "字", "😀"])("an edit to a full message of %s is made in place", async (character) => {
    const { slack, send, shown } = await startInThread();
    const text = character.repeat(slack.limits.text / character.length);
    const handle = await send({ text: "draft", buttons: [{ id: "stop", label: "Stop" }] });
    expect(await send({ text }, handle)).toBe(handle);
    expect(shown()).toMatchObject([{ from: "Coder", text, edits: 1, buttons: [] }]);
  });

  test("what cannot be edited is posted anew, and the old message goes", async () => {
    const { stage, send, shown } = await startInThread();
    const handle = await send({ text: "draft" });
    stage.faults.onCall = (method) => (method === "chat.update" ? "edit_window_closed" : undefined);
    expect(await send({ text: "final" }, handle)).toBe(shown()[0].id);
    expect(shown()).toMatchObject([{ text: "final" }]);
  });

  test("files that replace a draft leave no draft behind", async () => {
    const { send, shown } = await startInThread();
    await send({ files: [script] }, await send({ text: "draft" }));
    expect(shown()).toMatchObject([{ files: [script] }]);
  });

  test("Markdown that Slack will not take goes out as plain text", async () => {
    const { stage, send, shown } = await startInThread();
    stage.faults.onCall = (_, args) => (args.blocks?.includes('"markdown"') ? "invalid_blocks" : undefined);
    await send({ text: "| a |" });
    expect(shown()).toMatchObject([{ text: "| a |" }]);
  });

  test.each([
    ["ratelimited", "busy"],
    ["internal_error", "unsure"],
    ["is_archived", "gone"],
    ["restricted_action_thread_locked", "gone"],
    ["metadata_too_large", "rejected"],
  ])("ok:false with %s is %s", async (code, fault) => {
    const { stage, send } = await startInThread();
    stage.faults.onCall = () => code;
    await expect(send({ text: "x" })).rejects.toMatchObject({ fault });
  });

  test("a 429 is reported with its wait, and pauses nothing else", async () => {
    const { stage, send, shown } = await startInThread();
    stage.faults.retryAfterSeconds = 3600;
    stage.faults.onWrite = inTurn("rateLimit");
    await expect(send({ text: "one" })).rejects.toMatchObject({ fault: "busy", retryAfterMs: 3_600_000 });
    await send({ text: "two" });
    expect(shown()).toMatchObject([{ text: "two" }]);
  });

  test.each([
    ["text", { text: "verdict" }],
    ["an upload", { files: [script] }],
    ["an empty file", { files: [{ name: "a.py", bytes: new Uint8Array() }] }],
  ])("%s is sent once, and found only if it arrived", async (_, fields) => {
    const { stage, slack, send, shown, place } = await startInThread();
    const since = Date.now();
    await send({ text: "a draft under the same key" });
    stage.faults.shareDelayMs = 100;
    stage.faults.onWrite = inTurn("serverError", "lostReply");
    await expect(send(fields)).rejects.toMatchObject({ fault: "unsure" });
    expect(await slack.find(place, post(fields), since)).toBeUndefined();
    await expect(send(fields)).rejects.toMatchObject({ fault: "unsure" });
    expect(await slack.find(place, post(fields), since)).toBeDefined();
    expect(shown()).toHaveLength(2);
  });

  test("a deleted thread is gone, and nothing stays behind in the channel", async () => {
    const { stage, slack, send, place } = await startInThread();
    stage.deleteThread(place.thread);
    await expect(slack.history(place, 0)).rejects.toMatchObject({ fault: "gone" });
    await expect(send({ text: "x" })).rejects.toMatchObject({ fault: "gone" });
    expect(stage.roots()).toEqual([]);
  });

  test("so is a thread whose root was deleted", async () => {
    const { stage, slack, send, place, hear } = await startInThread();
    stage.deleteRoot(place.thread);
    await hear(() => stage.say("!help"));
    await expect(send({ files: [script] })).rejects.toMatchObject({ fault: "gone" });
    await expect(slack.history(place, 0)).rejects.toMatchObject({ fault: "gone" });
  });
});

describe("uploads", () => {
  test("are exact, under the persona's name, and ahead of the next message even when shared late", async () => {
    const { stage, send, shown } = await startInThread();
    stage.faults.shareDelayMs = 100;
    await send({ files: [script, { name: "<!here>.py", bytes: new Uint8Array() }] });
    await send({ text: "next" });
    expect(shown()).toMatchObject([
      { from: "Coder", files: [script], text: "Empty, and so not attached: `<!here>.py`", pinged: [] },
      { text: "next" },
    ]);
  });

  test("a refused upload is rejected", async () => {
    const { stage, send } = await startInThread();
    stage.faults.refuseUploads = true;
    await expect(send({ files: [script] })).rejects.toMatchObject({ fault: "rejected" });
  });
});

test("a message that takes the place of another persona's draft appears under its own name", async () => {
  const { stage, slack, open } = await startBot();
  const place = await open();
  const draft = await slack.send(place, post({ from: "tester", text: "Checking", draft: true }));
  await slack.send(place, post({ from: "reviewer", text: "PASS" }), draft);
  expect(stage.shown(place.thread).map(({ from, text }) => [from, text])).toEqual([["Reviewer", "PASS"]]);
});
