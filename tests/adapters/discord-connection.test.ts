import { describe, expect, test } from "vitest";
import { checkDiscord } from "../../adapters/discord/doctor.ts";
import { COMMAND_NAMES } from "../../src/chat/commands.ts";
import { SetupError } from "../../src/errors.ts";
import { createBot, openStage, setUp } from "../support/discord/harness.ts";

describe("the connection", () => {
  test("starting registers the commands and prints the invite link", async () => {
    const { stage, platform, announced } = await setUp();
    await stage.connected();
    expect(stage.world.commands.map(({ name }) => name)).toEqual(COMMAND_NAMES);
    expect(announced.join()).toContain(
      `${stage.world.bot.id}&scope=bot+applications.commands&permissions=309774633984`,
    );
    expect(platform.connected()).toBe(true);
    await platform.stop();
    expect(platform.connected()).toBe(false);
  });

  test.each([
    { token: "wrong", options: {}, named: "Reset Token", spent: 0 },
    { options: { messageContent: false }, named: "Message Content Intent", spent: 0 },
    { options: { refuseIntents: true }, named: "Message Content Intent", spent: 1 },
    { options: { logins: 50 }, named: "start again in 720 minutes", spent: 0 },
  ])("a start that cannot work says $named", async ({ token, options, named, spent }) => {
    const stage = await openStage(options);
    const before = stage.world.logins;
    const { platform, host } = createBot(stage, token);
    const error = await platform.start(host).catch((caught) => caught);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain(named);
    expect(before - stage.world.logins).toBe(spent);
  });

  test("after many restarts, the logins that are left are spread over the day", async () => {
    const stage = await openStage({ logins: 150 });
    const { platform, host, announced } = createBot(stage);
    const starting = platform.start(host).catch((error) => error.name);
    await expect.poll(() => announced.join()).toContain("waits 432 s");
    await platform.stop();
    expect(await starting).toBe("AbortError");
    expect(stage.world.logins).toBe(150);
  });

  test("a dropped socket is resumed with nothing lost and no login spent", async () => {
    const { stage, host, inThread, next } = await setUp();
    stage.faults.dropSocket();
    await stage.say("meanwhile", inThread);
    expect((await next()).input.text).toBe("meanwhile");
    await expect.poll(() => host.reconnections).toBe(1);
    expect(stage.world.logins).toBe(999);
  });

  test("a lost session asks for a backfill, and stops short of the last logins", async () => {
    const { stage, host } = await setUp();
    stage.world.logins = 51;
    stage.endSession(4009);
    await expect.poll(() => host.failures.join()).toContain("daily Discord logins");
    expect(host.reconnections).toBe(1);
  });

  test("a revoked token is reported", async () => {
    const { stage, host, platform } = await setUp();
    stage.endSession(4004);
    await expect.poll(() => host.failures.join()).toContain("Discord refused DISCORD_TOKEN");
    expect(platform.connected()).toBe(false);
  });
});

describe("doctor", () => {
  const check = ({ env }, token = env.DISCORD_TOKEN) => checkDiscord({ token, apiUrl: env.DISCORD_API_URL });
  const failed = (findings) => findings.filter(({ ok }) => !ok).map((it) => `${it.subject}: ${it.detail} ${it.fix}`);

  test("passes a sound set-up without logging in", async () => {
    const stage = await openStage();
    const findings = await check(stage);
    expect(failed(findings)).toEqual([]);
    expect(findings.map(({ subject }) => subject)).toContain("Discord server Elsewhere");
    expect(stage.world.logins).toBe(1000);
  });

  test("names each fault with its mend", async () => {
    const options = { messageContent: false, interactionsEndpoint: "set", logins: 3, without: ["AttachFiles"] };
    expect(failed(await check(await openStage(options)))).toEqual([
      expect.stringContaining("switch on Bot > Message Content Intent"),
      expect.stringContaining("Interactions Endpoint URL"),
      expect.stringContaining("Only 3 of"),
      expect.stringMatching(/Workshop: The bot lacks Attach Files\..*oauth2/),
      expect.stringMatching(/Elsewhere: The bot lacks Attach Files\..*oauth2/),
    ]);
  });

  test("names a wrong token, and a bot that is in no server", async () => {
    const stage = await openStage();
    expect(failed(await check(stage, "wrong"))).toEqual([expect.stringContaining("Reset Token")]);
    stage.world.guilds.clear();
    expect(failed(await check(stage))).toEqual([expect.stringMatching(/in no server.*oauth2/)]);
  });
});
