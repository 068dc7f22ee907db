import { expect, onTestFinished, test } from "vitest";
import { PLATFORMS } from "../support/community.ts";
import { sql } from "../support/postgres.ts";
import { gate, PLAN, script } from "../support/team.ts";
import { dashboardOf, WITH_TOKEN } from "../web/support.ts";
import { openCluster, until } from "./cluster.ts";
import { usePostgres } from "./fixture.ts";

const { postgres, startCluster } = await usePostgres();

test.each(PLATFORMS)("on %s, two workers take a project to its zip, in order and with drafts", async (_, start) => {
  const { hold, open } = gate();
  const cluster = await startCluster({ planner: { text: PLAN, hold } }, {}, start);
  const { stage } = cluster;
  await Promise.all([cluster.addWorker(), cluster.addWorker()]);
  const thread = await cluster.newProject();
  const draft = await until(() => stage.shown(thread).find(({ text }) => text.includes("Adds two numbers.")));
  expect(draft.text).not.toContain("Entry point");
  open();

  const files = ["plan_v1.md", "script_v1.py", "comments_v1.txt", "add-two-numbers_v1.zip"];
  for (const file of files) {
    await cluster.gets(thread, file);
    await cluster.quiet();
    await stage.say("!next", { thread });
  }
  expect(cluster.attached(thread).slice(0, 4)).toEqual(files);
  expect(cluster.front.team.requests).toEqual([]);
  expect(stage.violations).toEqual([]);
});

test("with no platform's token, start still hands the page's steps to the workers", async () => {
  const cluster = await openCluster(postgres);
  onTestFinished(cluster.close);
  const front = await cluster.spawn("start", {}, { ...WITH_TOKEN, DISCORD_TOKEN: "", THREADSMITH_DASHBOARD_PORT: "0" });
  const [{ start, sees }, worker] = await Promise.all([dashboardOf(front), cluster.addWorker()]);
  await sees((await start("Add two numbers")).id, /is \*\*done/);
  expect([front.team.requests.length, worker.team.asked("coder").length]).toEqual([0, 1]);
});

test("a worker runs the tests in its sandbox", async () => {
  const cluster = await startCluster({}, { THREADSMITH_SANDBOX: "auto" });
  await cluster.addWorker();
  const thread = await cluster.newProject();
  await cluster.gets(thread, "plan_v1.md");
  await cluster.stage.say("!auto", { thread });
  await cluster.gets(thread, "comments_v1.txt");
  expect(await cluster.records("p:%:head")).toMatchObject([{ verdict: { is: "PASS" } }]);
});

test("stop ends a worker's model call, and the turn can be tried again", async () => {
  const cluster = await startCluster({ coder: [{ text: script(), hold: gate().hold }, script()] });
  const { team } = await cluster.addWorker();
  const thread = await cluster.newProject();
  await cluster.gets(thread, "plan_v1.md");
  await cluster.stage.say("!next", { thread });
  const call = await until(() => team.asked("coder")[0]);
  await cluster.stage.say("!stop", { thread });
  await call.closed;
  await cluster.quiet();
  expect(cluster.attached(thread)).toEqual(["plan_v1.md"]);

  await cluster.stage.say("!next", { thread });
  await cluster.gets(thread, "script_v1.py");
});

test("work without a worker is reported, and a job that was lost or dropped is made up for", async () => {
  const cluster = await startCluster();
  const threads = [await cluster.newProject(), await cluster.newProject()];
  await cluster.front.logs("no worker takes it");
  const [lost, dropped] = await sql(cluster.url, "SELECT project FROM threadsmith_jobs");
  await sql(cluster.url, "DELETE FROM threadsmith_jobs WHERE project = $1", [lost.project]);
  const lapse = "UPDATE threadsmith_jobs SET lease = gen_random_uuid(), leased_until = now() WHERE project = $1";
  await sql(cluster.url, lapse, [dropped.project]);

  const { team } = await cluster.addWorker();
  await cluster.quiet();
  expect(threads.map(cluster.attached)).toEqual([["plan_v1.md"], ["plan_v1.md"]]);
  expect(team.requests).toHaveLength(2);
});

test("a new start leaves a running step with its worker, and a second start is refused", async () => {
  const { hold, open } = gate();
  const cluster = await startCluster({ planner: { text: PLAN, hold } });
  const workers = await Promise.all([cluster.addWorker(), cluster.addWorker()]);
  const calls = () => workers.flatMap(({ team }) => team.requests);
  const thread = await cluster.newProject();
  await until(() => calls().length);

  const second = await cluster.spawn("start");
  expect(await second.exited).toBe(2);
  expect(second.output.stderr).toContain("already serving this database");
  await cluster.front.kill();
  await cluster.addFront();
  open();
  await cluster.quiet();
  expect(cluster.attached(thread)).toEqual(["plan_v1.md"]);
  expect(calls()).toHaveLength(1);
});

test("the bot's daily budget holds across workers", async () => {
  const cap = 9_000;
  const cluster = await startCluster(
    { planner: { text: PLAN, chunkDelayMs: 5 } },
    { THREADSMITH_DAILY_TOKENS: `${cap}`, THREADSMITH_OUTPUT_TOKENS: "256", THREADSMITH_MODEL_CONCURRENCY: "2" },
  );
  for (let count = 0; count < 30; count++) await cluster.newProject();
  const workers = await Promise.all([cluster.addWorker(), cluster.addWorker(), cluster.addWorker()]);
  await cluster.quiet();

  const calls = await cluster.records("p:%:call:%");
  const spent = calls.reduce((sum, call) => sum + call.promptTokens + call.completionTokens, 0);
  expect(await cluster.records("day:%:all")).toEqual([{ spent, calls: calls.length, holds: [] }]);
  expect(spent).toBeLessThanOrEqual(cap);
  expect(workers.flatMap(({ team }) => team.requests)).toHaveLength(calls.length);
  const refused = cluster.stage.threads().filter((thread) => cluster.attached(thread).length === 0);
  expect(refused).toHaveLength(30 - calls.length);
  expect(cluster.stage.shown(refused[0]).at(-1)?.text).toContain("daily budget");
});
