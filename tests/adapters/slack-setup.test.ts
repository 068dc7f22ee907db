import { readFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { checkSlack } from "../../adapters/slack/doctor.ts";
import { MANIFEST } from "../../adapters/slack/manifest.ts";
import { createSlack } from "../../adapters/slack/platform.ts";
import { Refusal, SetupError } from "../../src/errors.ts";
import { accessTo, post, silentLog, startBot } from "../support/slack/bot.ts";
import { startSlack } from "../support/slack/stage.ts";

test("the manifest in the docs is the one that the command table gives", async () => {
  const published = await readFile(new URL("../../docs/slack-manifest.json", import.meta.url), "utf8");
  expect(JSON.parse(published)).toEqual(MANIFEST);
});

describe("the connection", () => {
  test.each([
    ["botToken", "SLACK_BOT_TOKEN"],
    ["appToken", "SLACK_APP_TOKEN"],
  ])("a wrong %s is named, by start and by doctor, and never shown", async (token, setting) => {
    const { stage, host } = await startBot();
    const access = { ...accessTo(stage), [token]: "wrong-secret" };
    const slack = createSlack({ ...access, log: silentLog, announce() {} });
    const error = await slack.start(host).catch((thrown) => thrown);
    await slack.stop();
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain(setting);
    const findings = await checkSlack(access);
    expect(findings.filter(({ ok }) => !ok)).toMatchObject([{ fix: expect.stringContaining(setting) }]);
    expect(error.message + JSON.stringify(findings)).not.toContain("wrong-secret");
  });

  test("an outage at start is no wrong setting, which would keep a service from restarting", async () => {
    const { stage, host } = await startBot();
    stage.faults.onCall = () => "service_unavailable";
    const slack = createSlack({ ...accessTo(stage), log: silentLog, announce() {} });
    const error = await slack.start(host).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Refusal);
    expect(error).not.toBeInstanceOf(SetupError);
  });

  test("comes back after a drop and an outage", async () => {
    const { stage, slack, seen, hear } = await startBot();
    const outage = ["internal_error", "service_unavailable"];
    stage.faults.onCall = () => outage.shift();
    stage.faults.dropSocket();
    await expect.poll(() => seen.reconnections).toBe(1);
    await stage.connected();
    expect((await hear(() => stage.say("!help"))).input).toMatchObject({ text: "!help" });
    expect([slack.connected(), seen.failures]).toEqual([true, []]);
  });

  test.each(["warning", "refresh_requested"])(
    "a routine %s opens the new socket first, and is no outage",
    async (reason) => {
      const { stage, slack, seen, hear } = await startBot();
      const askAgain = stage.refreshSocket(reason);
      // This one travels on the old socket.
      expect((await hear(() => stage.command("help"))).input).toMatchObject({ line: "help" });
      await expect.poll(() => stage.calls.filter((call) => call === "apps.connections.open")).toHaveLength(2);
      await expect.poll(() => stage.sockets()).toBe(2);
      askAgain();
      await expect.poll(() => stage.sockets()).toBe(1);
      expect((await hear(() => stage.say("!help"))).input).toMatchObject({ text: "!help" });
      expect([slack.connected(), seen.reconnections]).toEqual([true, 0]);
    },
  );

  test("in a shared channel, an event that names the other side's workspace is the bot's own", async () => {
    const { stage, hear } = await startBot({ isOrgWide: false });
    const from = { channel: stage.channels.foreign };
    for (const act of [() => stage.say("!help", from), () => stage.command("help", {}, from)])
      expect((await hear(act)).place.workspace).toBe(stage.workspace);
  });

  test("a revoked token is reported as the end", async () => {
    const { stage, slack, seen, open } = await startBot();
    const place = await open();
    stage.faults.onCall = () => "token_revoked";
    await expect(slack.send(place, post({ text: "kept" }))).rejects.toMatchObject({ fault: "busy" });
    stage.faults.dropSocket();
    await expect.poll(() => seen.failures).toHaveLength(2);
    expect(seen.failures.join()).toMatch(/SLACK_BOT_TOKEN.*SLACK_APP_TOKEN/);
    expect(slack.connected()).toBe(false);
  });

  test("the next bot finds what the last one posted and missed", async () => {
    const { stage, slack, host, open } = await startBot();
    const place = await open();
    const handle = await slack.send(place, post({ text: "before" }));
    const upload = (size) => post({ files: [{ name: "a.py", bytes: new Uint8Array(size) }] });
    const uploaded = await slack.send(place, upload(3));
    await slack.stop();
    await stage.say("meanwhile", { thread: place.thread });
    const next = createSlack({ ...accessTo(stage), log: silentLog, announce() {} });
    await Promise.all([next.start(host), stage.connected()]);
    expect(await next.find(place, post({ text: "before" }), 0)).toBe(handle);
    expect(await next.find(place, upload(3), 0)).toBe(uploaded);
    expect(await next.find(place, upload(4), 0)).toBeUndefined();
    expect(await next.history(place, 0)).toMatchObject([{ input: { text: "meanwhile" } }]);
    await next.stop();
  });
});

describe("doctor", () => {
  test("passes a sound app", async () => {
    const { stage } = await startBot();
    expect((await checkSlack(accessTo(stage))).map(({ ok }) => ok)).toEqual([true, true, true]);
  });

  test("names each missing scope", async () => {
    const { stage } = await startBot({ withoutScopes: ["groups:history", "files:write"] });
    const mends = (await checkSlack(accessTo(stage))).flatMap(({ fix }) => fix ?? []);
    expect(mends).toEqual([expect.stringContaining("groups:history"), expect.stringContaining("files:write")]);
  });

  test("does not blame the tokens when Slack is out of reach", async () => {
    const stage = await startSlack();
    await stage.close();
    const fix = expect.stringContaining("connection");
    expect(await checkSlack(accessTo(stage))).toMatchObject([{ fix }, { fix }]);
  });
});
