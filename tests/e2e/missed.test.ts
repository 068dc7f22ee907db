import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { describe, expect, test } from "vitest";
import { sqlitePath } from "../../storage/sqlite.ts";
import { PLATFORMS, startCommunity } from "../support/community.ts";
import { startDiscord } from "../support/discord/stage.ts";
import { startSlack } from "../support/slack/stage.ts";
import { PLAN } from "../support/team.ts";

const DAY_MS = 24 * 3_600_000;

/** A community that can wait for the bot's search, and reach into its store while it is down. */
async function gather(start, settings = {}) {
  const planner = (_, call) => PLAN.replace("Adds", `Edition ${call} adds`);
  const community = await startCommunity(start, { planner }, settings);
  const { stage, bot, dir, restart, sees } = community;
  const caughtUp = (times = 1) =>
    expect.poll(() => bot().output.stderr.split('"Caught up"').length).toBeGreaterThan(times);
  async function sql(statement: string, ...values: string[]) {
    const store = new KeyvSqlite(`sqlite://${sqlitePath(join(dir, "threadsmith-data"))}`);
    return store.query(statement, ...values).finally(() => store.close());
  }
  await caughtUp();
  return {
    ...community,
    caughtUp,
    sql,
    /** Restarts the bot, and waits until it has dealt with all that it missed. */
    async comeBack(meanwhile?: () => unknown) {
      await restart(meanwhile);
      await caughtUp();
    },
    projects: async () => (await sql("SELECT key FROM keyv WHERE key LIKE 'project:%'")).length,
    async plans(count: number) {
      await expect.poll(stage.threads).toHaveLength(count);
      for (const thread of stage.threads()) await sees(thread, "plan_v1.md");
    },
    /** A thread among people. */
    chat: async (channel: string) => stage.startThread?.(channel) ?? stage.say("Lunch?", { channel }),
  };
}

describe.each(PLATFORMS)("on %s", (_, start) => {
  test("mentions from while the bot was down or cut off are answered once, wherever they were written", async () => {
    const { stage, team, comeBack, caughtUp, plans, projects, chat } = await gather(start);
    const { general, other, secret } = stage.channels;
    const thread = await chat(general);
    await comeBack(async () => {
      await stage.say("@bot Add apples", { channel: other, files: [{ name: "apples.txt", bytes: "1 2" }] });
      await stage.say("@bot Add pears", { channel: secret });
      await stage.say("@bot Add plums", { thread });
      await stage.say("Not for the bot", { channel: other });
      await stage.say("Nor is this", { thread });
    });
    await plans(3);
    expect(team.requests.find(({ user }) => user.includes("Add apples")).user).toContain("apples.txt");

    stage.faults.onEvent = () => ({ copies: 0, delayMs: 0 });
    await stage.say("@bot Add figs");
    stage.faults.onEvent = undefined;
    stage.faults.dropSocket();
    await caughtUp(2);
    await plans(4);
    await comeBack();
    expect([await projects(), stage.threads().length, stage.answers(), stage.violations]).toEqual([4, 4, [], []]);
  });

  test("what was refused, answered, or said to a project that is erased is not answered again", async () => {
    const only = (stage) => ({ THREADSMITH_ALLOWED_CHANNELS: stage.channels.general });
    const { stage, comeBack, sees, told, sql, projects, newProject } = await gather(start, only);
    await stage.say("@bot Add apples", { channel: stage.channels.other });
    await told(/cannot be started in this channel/);
    await stage.say("!usage");
    await told(/Only admins/);
    const thread = await newProject();
    await stage.say("@bot make it blue", { thread });
    await sees(thread, "plan_v2.md");
    await stage.say("!delete", { thread });
    const question = () => stage.shown(thread).find(({ buttons }) => buttons.some(({ label }) => /Erase/.test(label)));
    await expect.poll(question).toBeDefined();
    await stage.press(question(), "Erase for good");
    await sees(thread, /project is erased/);

    // Discord would hide a repeat for a few minutes, by its nonce.
    for (const { kept } of stage.world.messages.values()) if (kept) kept.nonce = undefined;
    const before = stage.answers().length;
    await comeBack(() => stage.say("@bot Add pears", { channel: stage.channels.other }));
    await comeBack();
    expect(stage.answers().slice(before)).toMatchObject([{ text: expect.stringContaining("in this channel") }]);
    expect([await projects(), stage.threads()]).toEqual([0, [thread]]);

    await comeBack(() =>
      sql("UPDATE keyv SET value = json_set(value, '$.value.data.at', 1) WHERE key LIKE 'receipt:%'"),
    );
    expect(await sql("SELECT key FROM keyv WHERE key LIKE 'receipt:%'")).toEqual([]);
  });

  test.each([
    ["no mark, as after an upgrade", "DELETE FROM keyv WHERE key LIKE 'heard:%'"],
    ["a damaged mark", "UPDATE keyv SET value = 'odd' WHERE key LIKE 'heard:%'"],
  ])("with %s, missed replies are answered and old mentions are not", async (_, statement) => {
    const { stage, comeBack, sees, sql, projects, newProject } = await gather(start);
    const thread = await newProject();
    await comeBack(async () => {
      await stage.say("@bot Add apples");
      await stage.say("Round to two places", { thread });
      await sql(statement);
    });
    await sees(thread, "plan_v2.md");
    await comeBack();
    expect([await projects(), stage.threads()]).toEqual([1, [thread]]);
  });

  test("a first start answers nothing that was written before it", async () => {
    async function startWithPast() {
      const stage = await start();
      await stage.say("@bot Add apples");
      await stage.say("!help");
      return stage;
    }
    const { stage, comeBack, projects } = await gather(startWithPast);
    await comeBack();
    expect([await projects(), stage.answers()]).toEqual([0, []]);
  });

  test("a refusal that an outage swallowed is given when that ends", async () => {
    const only = (stage) => ({ THREADSMITH_ALLOWED_USERS: stage.users.ben });
    const { stage, bot, told, caughtUp } = await gather(start, only);
    stage.faults.onWrite = () => "serverError";
    stage.faults.onCall = (method) => (method === "chat.postEphemeral" ? "service_unavailable" : undefined);
    await stage.say("@bot Add apples");
    await expect
      .poll(() => bot().output.stderr.match(/not answer a message|not delivered/g)?.length)
      .toBeGreaterThan(1);
    Object.assign(stage.faults, { onWrite: undefined, onCall: undefined });
    await told(/not among those/);
    await caughtUp(2);
    expect(stage.answers()).toHaveLength(1);
  });

  test("a founding that died after opening its thread uses that thread", async () => {
    const { stage, bot, comeBack, plans, projects, chat } = await gather(start);
    const thread = await chat(stage.channels.general);
    stage.faults.onWrite = () => void bot().child.kill("SIGKILL");
    await stage.say("!newproject Add apples", { thread });
    await bot().exited;
    stage.faults.onWrite = undefined;
    expect(await projects()).toBe(0);
    for (const { kept } of stage.world.messages.values()) if (kept) kept.nonce = undefined;
    await comeBack();
    await plans(1);
    expect(stage.roots?.() ?? stage.shown(stage.channels.general)).toHaveLength(1);
  });

  test("among 10,000 projects, a reply to the oldest is answered, and only its thread is read", async () => {
    const { stage, comeBack, sees, sql, newProject } = await gather(start);
    const thread = await newProject();
    const [{ key }] = await sql("SELECT key FROM keyv WHERE key LIKE 'thread:%'");
    const { general } = stage.channels;
    const isSlack = stage.calls !== undefined;
    const reads = () =>
      isSlack
        ? stage.calls.filter((method) => /conversations\.(replies|history)/.test(method)).length
        : stage.requests.length;
    let before = 0;
    await comeBack(async () => {
      const others = Array.from({ length: 10_000 }, (_, index) => stage.oldThread(general, DAY_MS + index * 1000));
      const prefix = key.slice(0, -thread.length);
      await sql("INSERT INTO keyv SELECT ? || value, '' FROM json_each(?)", prefix, JSON.stringify(others));
      await stage.say("Round to two places", { thread });
      before = reads();
    });
    expect(reads() - before).toBeLessThan(40);
    await sees(thread, "plan_v2.md");
  });
});

test("on Slack, replies to a mention that was missed reach its project", async () => {
  const { stage, team, comeBack, projects, settled } = await gather(startSlack);
  let thread = "";
  await comeBack(async () => {
    thread = await stage.say("@bot Add apples");
    await stage.say("@bot and count in DOZENS", { thread });
  });
  await settled(thread);
  await expect.poll(() => team.requests.at(-1)?.user).toContain("DOZENS");
  expect(await projects()).toBe(1);
});

test("on Slack, channels with projects are searched even without the scopes to list channels", async () => {
  const withoutScopes = ["channels:read", "groups:read"];
  const { stage, comeBack, sees, plans, newProject } = await gather(() => startSlack({ withoutScopes }));
  const thread = await newProject();
  await comeBack(async () => {
    await stage.say("Round to two places", { thread });
    await stage.say("@bot Add apples");
  });
  await sees(thread, "plan_v2.md");
  await plans(2);
});

test("on Discord, a channel that cannot be read for now holds up nothing, and is not forgotten at a restart", async () => {
  const { stage, restart, comeBack, plans, newProject } = await gather(startDiscord);
  const { other, secret } = stage.channels;
  stage.faults.onRequest = ({ route, ids }) =>
    route === "GET /channels/:id/messages" && ids[0] === other ? "serverError" : undefined;
  await restart(async () => {
    await stage.say("@bot Add pears", { channel: secret });
    await stage.say("@bot Add apples", { channel: other });
  });
  await plans(1);
  await newProject();
  await comeBack(() => Object.assign(stage.faults, { onRequest: undefined }));
  await plans(3);
});
