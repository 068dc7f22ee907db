import { spawn } from "node:child_process";
import { once } from "node:events";
import { quote } from "shell-quote";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { PLATFORMS, startCommunity } from "../support/community.ts";
import { launch, scratch, threadsmith } from "../support/process.ts";
import { startSlack } from "../support/slack/stage.ts";
import { gate, PLAN, startTeam } from "../support/team.ts";
import { clientOf, dashboardOf, WITH_TOKEN } from "./support.ts";

test.each(PLATFORMS)("with no model set, it shows and stops what another process runs on %s", async (_, start) => {
  const { stage, team, dir, sees } = await startCommunity(start, { planner: { text: PLAN, hold: gate().hold } });
  const viewer = launch(["dashboard"], dir, WITH_TOKEN);
  const { get, api, order, atRest, say } = await dashboardOf(viewer);
  await stage.command("newproject", { request: "Add two numbers" });
  await expect.poll(() => team.asked("planner").length).toBe(1);

  const [{ id, state }] = (await get("projects")).projects;
  expect(state).toBe("running");
  await api(`projects/${id}/stop`, { method: "POST" });
  await team.asked("planner")[0].closed;
  await sees(stage.threads()[0], /Stopped/);
  expect(await atRest(id)).toMatchObject({ state: "stopped", actions: [] });
  expect(await (await say(id, "Go on")).text()).toMatch(/thread is elsewhere/);
  expect(await (await order("Add")).text()).toMatch(/No model is set/);
  expect(await viewer.kill("SIGTERM")).toBe(0);
});

test("beside the bot it reports the platform's health, and its token stays out of the log", async () => {
  const [stage, team] = await Promise.all([startSlack(), startTeam()]);
  let closed: Promise<void> | undefined;
  onTestFinished(() => closed ?? stage.close());
  const env = { ...team.env, ...stage.env, THREADSMITH_SANDBOX: "off", THREADSMITH_DASHBOARD_PORT: "0" };
  const bot = launch(["start"], scratch(), { ...env, ...WITH_TOKEN, THREADSMITH_LOG_LEVEL: "debug" });
  const { origin, token, start, atRest } = await dashboardOf(bot);
  const health = () => fetch(`${origin}/healthz`).then(async (answer) => [answer.status, await answer.text()]);
  await expect.poll(health).toEqual([200, "ok\n"]);

  const { phase, status, request } = await atRest((await start(`Add two numbers, ${token}`)).id);
  expect([phase, status, request]).toEqual(["done", undefined, "Add two numbers, [masked]"]);
  closed = stage.close();
  await expect.poll(health).toEqual([503, "slack is not connected\n"]);
  expect(await (await fetch(`${origin}/metrics`)).text()).toContain('threadsmith_up{part="slack"} 0');
  expect(bot.output.stderr).toContain('"msg":"Step ended"');
  expect(bot.output.stdout + bot.output.stderr).not.toContain(token);
});

test("a token of its own making is not printed to a pipe, which is told how to get one", async () => {
  const { output } = launch(["dashboard"], scratch());
  await expect.poll(() => output.stderr).toContain("\n");
  expect(output.stdout + output.stderr).toMatch(
    /^Dashboard: http:\/\/127\.0\.0\.1:\d+\/ \(Its token .* Set THREADSMITH_DASHBOARD_TOKEN, or run .* in one\.\)\n$/,
  );
});

test.skipIf(process.platform !== "linux")("a terminal gets an address that lets its reader in", async () => {
  const command = `exec ${quote([process.execPath, assetPath("dist/src/cli/main.js"), "dashboard"])}`;
  // util-linux's `script` gives it a real terminal.
  const terminal = spawn("script", ["-qec", command, "/dev/null"], {
    cwd: scratch(),
    env: { PATH: process.env.PATH, HOME: scratch() },
  });
  const closed = once(terminal, "close");
  onTestFinished(async () => {
    terminal.stdin.write("\x03");
    await closed;
  });
  let screen = "";
  terminal.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  const printed = /Dashboard: (\S+)\/#token=(\S+)\s/;
  await expect.poll(() => screen).toMatch(printed);
  const [, origin, token] = printed.exec(screen);
  expect((await clientOf({ origin, token }).api("projects")).status).toBe(200);
});

test("a project of the page and its thread go on after a kill, and a port that is taken is named", async () => {
  const team = await startTeam({ planner: [{ text: PLAN, hold: gate().hold }, PLAN] });
  const [dir, env] = [scratch(), { ...team.env, ...WITH_TOKEN, THREADSMITH_SANDBOX: "off" }];
  const first = launch(["dashboard"], dir, env);
  const { start, origin, say } = await dashboardOf(first);
  const { id } = await start("Add two numbers");
  const clash = await threadsmith(["dashboard"], dir, { THREADSMITH_DASHBOARD_PORT: new URL(origin).port });
  expect(clash).toMatchObject({ status: 2, stderr: expect.stringMatching(/cannot listen on port/) });

  await expect.poll(() => team.asked("planner").length).toBe(1);
  await say(id, "!aside Before the kill");
  await first.kill();
  const second = await dashboardOf(launch(["dashboard"], dir, env));
  expect(await second.atRest(id)).toMatchObject({ phase: "done" });
  const posts = await second.sees(id, /is \*\*done/);
  expect(posts.map(({ from }) => from)).toEqual(["operator", "planner", "bot", "bot"]);
  const viewer = await dashboardOf(launch(["dashboard"], dir, WITH_TOKEN));
  expect(await viewer.sees(id, /./)).toEqual(posts);
  expect(await (await viewer.say(id, "Go on")).text()).toMatch(/No model is set/);
});
