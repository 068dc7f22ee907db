// Takeover times and throughput of a cluster: the built program, a real PostgreSQL, a loopback Discord and model.
import { setTimeout as sleep } from "node:timers/promises";
import { openCluster, until } from "../cluster/cluster.ts";
import { sql, startPostgres } from "../support/postgres.ts";
import { gate, PLAN } from "../support/team.ts";

const TAKEOVER_TARGET_S = 15;
const WORKER_COUNTS = [1, 2, 4];
const LOADS = [
  { modelMs: 2_000, turns: 128 },
  { modelMs: 0, turns: 128 },
];

const postgres = await startPostgres();
const seconds = (since: number) => (performance.now() - since) / 1_000;

/** Of three workers, two hold turns. One is killed and the other frozen, at the same moment. */
async function takeover(): Promise<void> {
  const cluster = await openCluster(postgres);
  try {
    await cluster.addFront();
    const { hold, open } = gate();
    const victims = [];
    for (const fate of ["SIGKILL", "SIGSTOP"] as const) {
      // It is full with two steps, so the next two go to the next worker.
      const worker = await cluster.addWorker({ planner: { text: PLAN, hold } }, { THREADSMITH_MODEL_CONCURRENCY: "1" });
      victims.push({ fate, worker, threads: [await cluster.newProject(), await cluster.newProject()] });
      const claimed = async () => (await cluster.records("p:%:head")).filter(({ turn }) => turn?.token).length;
      await until(async () => (await claimed()) === 2 * victims.length);
    }
    await cluster.addWorker();

    const since = performance.now();
    for (const { fate, worker } of victims) worker.child.kill(fate);
    open();
    const timed = victims.map(async ({ fate, threads }) => {
      await Promise.all(threads.map((thread) => cluster.gets(thread, "plan_v1.md")));
      const took = seconds(since);
      const verdict = took <= TAKEOVER_TARGET_S ? "met" : "MISSED";
      console.log(`${fate} to plans in the thread: ${took.toFixed(1)} s (target ${TAKEOVER_TARGET_S} s: ${verdict})`);
    });
    await Promise.all(timed);

    const frozen = victims[1].worker;
    frozen.child.kill("SIGCONT");
    await frozen.logs("Step ended");
    await frozen.kill("SIGTERM");
    await cluster.quiet();
    const plans = cluster.stage.threads().map((thread) => cluster.attached(thread).length);
    console.log(`Plans per thread after the frozen worker woke: ${plans.join(", ")}`);
  } finally {
    await cluster.close();
  }
}

/** The turns are queued first and the queue is then opened, so that neither start-up nor intake is timed. */
async function throughput(workers: number, { modelMs, turns }: (typeof LOADS)[number]): Promise<number> {
  const planner = () => sleep(modelMs, PLAN);
  const cluster = await openCluster(
    postgres,
    { planner },
    { THREADSMITH_MESSAGES_PER_MINUTE: "100000", THREADSMITH_PROJECTS_PER_PERSON: "100000" },
  );
  const count = async (query: string) => (await sql(cluster.url, query)).length;
  try {
    await cluster.addFront();
    await sql(cluster.url, "ALTER TABLE threadsmith_jobs ALTER leased_until SET DEFAULT 'infinity'");
    const started = Promise.all(Array.from({ length: workers }, () => cluster.addWorker()));
    for (let turn = 0; turn < turns; turn++) await cluster.stage.command("newproject", { request: `Task ${turn}` });
    await Promise.all([started, until(async () => (await count("SELECT 1 FROM threadsmith_jobs")) === turns)]);

    const since = performance.now();
    await sql(cluster.url, "ALTER TABLE threadsmith_jobs ALTER leased_until DROP DEFAULT");
    await sql(cluster.url, `UPDATE threadsmith_jobs SET leased_until = NULL; NOTIFY threadsmith_job, '{}'`);
    const { stage, attached } = cluster;
    await until(() => stage.threads().every((thread) => attached(thread).length > 0));
    return turns / seconds(since);
  } finally {
    await cluster.close();
  }
}

try {
  await takeover();
  for (const load of LOADS) {
    for (const workers of WORKER_COUNTS) {
      const rate = await throughput(workers, load);
      console.log(`Model ${load.modelMs} ms, ${load.turns} turns, workers ${workers}: ${rate.toFixed(1)} turns/s`);
    }
  }
} finally {
  await postgres.close();
}
