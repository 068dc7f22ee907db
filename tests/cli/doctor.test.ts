import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkNode } from "../../src/cli/doctor-setup.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { openSqlite, sqlitePath } from "../../storage/sqlite.ts";
import { startDiscord } from "../support/discord/stage.ts";
import { startGitServer } from "../support/git-server.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratch, threadsmith } from "../support/process.ts";
import { startSession } from "../support/session.ts";
import { startSlack } from "../support/slack/stage.ts";

const QUIET = { THREADSMITH_MODEL: "local", THREADSMITH_SANDBOX: "off" };
const doctor = (env: Record<string, string>, cwd = scratch()) => threadsmith(["doctor"], cwd, env);
const failures = (stdout: string) => [...stdout.matchAll(/^FAIL +([^:]+):/gm)].map(([, subject]) => subject);

async function modelEnv(window = 200_000) {
  const server = await startModelServer(() => "", { models: [{ id: "small", max_model_len: window }] });
  onTestFinished(server.close);
  return { OPENAI_BASE_URL: server.url, THREADSMITH_MODEL: "small" };
}

test("a sound set-up is checked from end to end, and nothing is created or shown that should not be", async () => {
  const [discord, slack, model, dir] = await Promise.all([startDiscord(), startSlack(), modelEnv(), scratch()]);
  onTestFinished(discord.close);
  onTestFinished(slack.close);
  const { status, stdout } = await doctor({ ...discord.env, ...slack.env, ...model }, dir);
  expect(failures(stdout)).toEqual([]);
  for (const subject of ["Node", "Discord token", "Slack app token", "Model small", "Sandbox", "Python", "Store"]) {
    expect(stdout).toMatch(new RegExp(`^ok +${subject}:`, "m"));
  }
  expect(stdout).not.toContain(discord.env.DISCORD_TOKEN);
  expect([status, readdirSync(dir)]).toEqual([0, []]);
});

test.each([
  [{ THREADSMITH_SANDBOX: "jail", THREADSMITH_CANDIDATES: "many" }, /CANDIDATES must be[\s\S]*SANDBOX must be/],
  [{ SLACK_BOT_TOKEN: "xoxb-alone" }, /Slack needs both/],
  [{ OPENAI_BASE_URL: "localhost" }, /OPENAI_BASE_URL must be an address/],
])("wrong settings are findings: %o", async (env, finding) => {
  expect(await doctor(env)).toEqual({ status: 2, stdout: expect.stringMatching(finding), stderr: "" });
});

test("no model is a finding, a misspelt setting a note, and the built-in model is not downloaded", async () => {
  const bare = await doctor({ THREADSMITH_SANDBOX: "off", THREADSMITH_MODLE: "local" });
  expect([bare.status, failures(bare.stdout)]).toEqual([1, ["Model"]]);
  expect(bare.stdout).toMatch(/note +THREADSMITH_MODLE: There is no such setting/);

  const cache = scratch();
  expect((await doctor({ ...QUIET, THREADSMITH_CACHE_DIR: cache })).status).toBe(0);
  expect(readdirSync(cache)).toEqual([]);
});

test("each fault is named with its fix, and none hides another", async () => {
  const [discord, git, model, dir] = await Promise.all([startDiscord(), startGitServer(), modelEnv(4096), scratch()]);
  onTestFinished(discord.close);
  onTestFinished(git.close);
  const { url } = git.host("app", { "a.py": "" });
  const repositories = [
    { name: "app", url, users: ["*"] },
    { name: "old", url, branch: "gone" },
  ];
  writeFileSync(join(dir, "repositories.json"), JSON.stringify(repositories));
  mkdirSync(join(dir, "recipes", "hollow"), { recursive: true });
  const paths = { THREADSMITH_REPOSITORIES: "repositories.json", THREADSMITH_RECIPES_DIR: "recipes" };
  const faults = {
    ...paths,
    THREADSMITH_CONTEXT_TOKENS: "8192",
    DISCORD_TOKEN: "a-wrong-token",
    THREADSMITH_DATA_DIR: "repositories.json",
  };
  const { status, stdout } = await doctor({ ...QUIET, ...discord.env, ...model, ...faults }, dir);
  expect(failures(stdout)).toEqual(["Discord token", "Model small", "Recipe hollow", "Repository old", "Disk"]);
  expect(stdout.match(/^FAIL.*\n +Mend: /gm)).toHaveLength(5);
  expect(stdout).toMatch(/^ok +Repository app/m);
  expect(status).toBe(1);
});

test("a damaged project, a newer format and a damaged file are told apart", async () => {
  const session = await startSession();
  await session.say("/newproject name:adder Add two numbers");
  const { id } = await session.head();
  await session.close();
  const dataDir = session.env.THREADSMITH_DATA_DIR;
  const examine = async () => (await doctor({ ...QUIET, THREADSMITH_DATA_DIR: dataDir })).stdout;
  const store = await openSqlite(dataDir);
  expect(await examine()).toMatch(/ok +Store: .*holds 1 project\./);
  for (const { key } of [keys.head(id), keys.inbox(id), keys.account(id)]) {
    const sound = await store.get(key);
    await store.set(key, "?");
    expect(failures(await examine())).toEqual(["Project adder"]);
    await store.set(key, sound);
  }
  await store.set("format", { format: 99 });
  expect(await examine()).toMatch(/FAIL +Store: This store has format 99/);
  await store.close();
  writeFileSync(sqlitePath(dataDir), "not a database ".repeat(500));
  expect(await examine()).toMatch(/FAIL +Store: .* is damaged.*\n +Mend: Restore a backup/);
});

test("Node's version is compared by number", () => {
  expect(["20.9.0", "20.20.0", "100.0.0"].map((version) => checkNode(version).ok)).toEqual([false, true, true]);
});
