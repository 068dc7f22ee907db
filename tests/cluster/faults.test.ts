import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { takeLock } from "../../storage/postgres/lock.ts";
import { textOf } from "../support/community.ts";
import { PASSWORD } from "../support/postgres.ts";
import { gate, PLAN } from "../support/team.ts";
import { until } from "./cluster.ts";
import { usePostgres } from "./fixture.ts";

const { postgres, startCluster } = await usePostgres();
/** Such a worker is full with two steps, so further ones go to the next. */
const ONE_CALL = { THREADSMITH_MODEL_CONCURRENCY: "1" };
const planBy = (author: string) => PLAN.replace("Adds two numbers.", `By ${author}.`);

test("of three workers one is killed and one frozen: the third commits each turn once, and waking changes nothing", async () => {
  const cluster = await startCluster();
  const { hold, open } = gate();
  const pairs = [];
  for (const name of ["killed", "frozen"]) {
    const worker = await cluster.addWorker({ planner: { text: planBy(name), hold } }, ONE_CALL);
    pairs.push({ worker, threads: [await cluster.newProject(), await cluster.newProject()] });
    await until(
      async () => (await cluster.records("p:%:head")).filter(({ turn }) => turn?.token).length === 2 * pairs.length,
    );
    await until(() => worker.team.requests.length);
  }
  const [killed, frozen] = pairs.map(({ worker }) => worker);
  const threads = pairs.flatMap((pair) => pair.threads);
  const heir = await cluster.addWorker({ planner: planBy("the heir") });
  frozen.child.kill("SIGSTOP");
  await killed.kill();
  // The frozen worker's whole reply is there for it to commit when it wakes.
  open();
  await cluster.quiet();
  const heads = await cluster.records("p:%:head");

  frozen.child.kill("SIGCONT");
  await until(() => frozen.output.stderr.split("Step ended").length > 2);
  await heir.kill("SIGTERM");
  await cluster.gets(await cluster.newProject("A later project"), "plan_v1.md");
  expect(await cluster.records("p:%:head")).toEqual(expect.arrayContaining(heads));
  expect(heir.team.requests).toHaveLength(4);
  for (const thread of threads) {
    const plans = cluster.stage.shown(thread).filter(({ files }) => files.length > 0);
    expect(plans.map((plan) => textOf(plan, "plan_v1.md"))).toEqual([expect.stringContaining("By the heir.")]);
  }
});

test("a worker that is asked to stop hands its step on", async () => {
  const cluster = await startCluster();
  const leaving = await cluster.addWorker({ planner: { text: PLAN, hold: gate().hold } });
  const thread = await cluster.newProject();
  await until(() => leaving.team.requests.length);
  await cluster.addWorker();
  expect(await leaving.kill("SIGTERM")).toBe(0);
  await cluster.quiet();
  expect(cluster.attached(thread)).toEqual(["plan_v1.md"]);
  expect(await cluster.records("day:%:all")).toMatchObject([{ calls: 2, holds: [] }]);
});

test("PostgreSQL crashes twice under load, and no turn, reply or token is lost", async () => {
  const { hold, open } = gate();
  const cluster = await startCluster({ planner: { text: PLAN, hold } });
  const { stage, front } = cluster;
  const workers = await Promise.all([cluster.addWorker(), cluster.addWorker(), cluster.addWorker()]);
  const calls = () => workers.flatMap(({ team }) => team.requests);
  const threads: string[] = [];
  while (threads.length < 12) threads.push(await cluster.newProject());
  await until(() => calls().length === threads.length);

  await postgres.restart(async () => {
    open();
    await Promise.all(calls().map(({ closed }) => closed));
    await stage.command("newproject", { request: "Asked for in the outage" });
    await front.logs("PostgreSQL is away");
  });
  threads.push(await until(() => stage.threads()[threads.length]));
  for (const thread of threads) await cluster.gets(thread, "plan_v1.md");

  const planned = calls().length;
  for (const thread of threads.slice(0, 6)) await stage.say("!auto", { thread });
  await until(() => calls().length > planned);
  await postgres.restart(async () => {
    for (const thread of threads.slice(6)) await stage.say("!auto", { thread });
  });
  await until(async () => (await cluster.records("p:%:head")).every(({ verdict }) => verdict?.is === "UNVERIFIED"));
  await cluster.quiet();

  const once = ["plan_v1.md", "script_v1.py", "comments_v1.txt"];
  for (const thread of threads) expect(cluster.attached(thread).filter((name) => once.includes(name))).toEqual(once);
  const booked = await cluster.records("p:%:call:%");
  const spent = booked.reduce((sum, call) => sum + call.promptTokens + call.completionTokens, 0);
  expect(booked).toHaveLength(calls().length);
  expect(await cluster.records("day:%:all")).toEqual([{ spent, calls: booked.length, holds: [] }]);
  expect(await cluster.records("usage:%")).toMatchObject([{ tokens: spent }]);
  expect(await (await cluster.spawn("start")).exited).toBe(2);
  for (const { output } of [front, ...workers]) expect(output.stderr).not.toContain(PASSWORD.split("/")[0]);
});

test("a start ends if another took its lock during an outage", async () => {
  const { front, url } = await startCluster();
  front.child.kill("SIGSTOP");
  await postgres.restart();
  const rival = new pg.Client(url);
  await rival.connect();
  onTestFinished(() => rival.end());
  await takeLock(rival);
  front.child.kill("SIGCONT");
  expect(await front.exited).toBe(2);
  expect(front.output.stderr).toContain("already serving this database");
});
