import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { checkGit, checkNode } from "../../src/cli/doctor-setup.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { openSqlite, sqlitePath } from "../../storage/sqlite.ts";
import { folderWith } from "../sandbox/support.ts";
import { APPARMOR_ERRORS, asUbuntu, execute, failing, restricted } from "../scripts/support.ts";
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

describe("on Ubuntu", () => {
  async function examine(covered, env) {
    const command = [...asUbuntu(covered), process.execPath, assetPath("dist/src/cli/main.js"), "doctor"];
    const settings = { THREADSMITH_MODEL: "local", THREADSMITH_CACHE_DIR: scratch(), ...env };
    return (await execute(command, { cwd: scratch(), env: settings })).stdout;
  }
  const sandboxSaying = (complaint, covered = restricted()) =>
    examine(covered, { THREADSMITH_SANDBOX: "bwrap", PATH: folderWith({ bwrap: failing(complaint) }) });

  test.each(APPARMOR_ERRORS)("AppArmor is named, with the command, for %s", async (complaint) => {
    expect(await sandboxSaying(complaint)).toMatch(/AppArmor keeps.*`sudo sh -c 'echo .*userns.* apparmor_parser .*'`/);
  });

  test("AppArmor is not blamed where it restricts nothing", async () => {
    const stdout = await sandboxSaying(APPARMOR_ERRORS[0], { "/proc/sys/kernel": folderWith() });
    expect(stdout).toContain("Failed RTM_NEWADDR");
    expect(stdout).not.toContain("AppArmor");
  });

  test.each([
    ["setpriv: setresuid failed: Operation not permitted", "as an ordinary user"],
    ["bwrap: Unknown option --disable-userns", "older than 0.8"],
  ])("%s has a remedy of its own", async (complaint, remedy) => {
    expect(await sandboxSaying(complaint)).toContain(remedy);
  });

  test("the snap is named as the cause of a missing Chromium, with the command for another", async () => {
    const PATH = `${folderWith({ chromium: failing("snap-confine cannot start") })}:/usr/bin:/bin`;
    expect(await examine({}, { THREADSMITH_SANDBOX: "host", PATH })).toMatch(
      /Mend: Ubuntu's Chromium is a snap.*`env PLAYWRIGHT_BROWSERS_PATH=0 .*cli\.js install --with-deps --only-shell chromium`/,
    );
  });
});

test.each([
  ["2.31.1", false, "2.31.1"],
  ["2.34.1", true, "2.34.1. Only `sync` needs 2.38 or later."],
  ["2.38.0", true, "2.38.0"],
])("doctor says what git %s is good for", async (version, ok, detail) => {
  const dir = scratch();
  writeFileSync(join(dir, "git"), `#!/bin/sh\necho git version ${version}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await checkGit()).toMatchObject([{ ok, detail }]);
});
