// Many Coders work with tools at once, in the real sandbox: in one process on SQLite, and then on a cluster.
import { setTimeout as sleep } from "node:timers/promises";
import { program } from "commander";
import { openCluster } from "../cluster/cluster.ts";
import { snowflake } from "../support/discord/world.ts";
import { startPostgres } from "../support/postgres.ts";
import { adder, bash, calls } from "../support/team.ts";
import { count, mb, median, ms, reportFact, reportTarget, timed } from "./support/figures.ts";
import { memoryOf, UNCAPPED } from "./support/programs.ts";

const PATIENCE_MS = 600_000;
const options = program
  .name("crowd")
  .option("--turns <count>", "how many run at once", count, 50)
  .option("--model-ms <count>", "how long each model call takes", count, 1_000)
  .option("--workers <count>", "in the cluster", count, 2)
  .parse()
  .opts();

// Each Coder writes its project's mark, so a folder that was shared or mixed up shows in the delivered file.
const stepsFor = (mark: string) => [
  calls(["write", { path: "script.py", content: adder("a - b") }]),
  bash("python3 -c 'import script; print(script.add(2, 3))'"),
  calls(["edit", { path: "script.py", old: "a - b", new: "a + b" }]),
  bash(`echo '# ${mark}' >> script.py`),
  calls(["read", { path: "script.py" }]),
  bash("python3 -c 'import script; print(script.add(2, 3))'"),
  "It adds.",
];
const coder = ({ user, results }) => sleep(options.modelMs, stepsFor(/mark\d+/.exec(user)?.[0] ?? "")[results.length]);

async function measure(name: string, workers: number): Promise<void> {
  const cluster = await openCluster(
    postgres,
    { coder },
    {
      ...UNCAPPED,
      THREADSMITH_SANDBOX: "auto",
      THREADSMITH_MODEL_CONCURRENCY: String(options.turns),
      ...(workers === 0 && { THREADSMITH_DATABASE_URL: "" }),
    },
  );
  const { stage } = cluster;
  async function shows(thread: string, wanted: string, after = 0): Promise<boolean> {
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(50)) {
      if (stage.shown(thread).some(({ text }, at) => at >= after && text.includes(wanted))) return true;
    }
    return false;
  }
  async function planned(request: string) {
    const [user, before] = [snowflake(), stage.threads().length];
    await stage.command("newproject", { request }, { user });
    while (stage.threads().length === before) await sleep(20);
    const thread = stage.threads()[before];
    await cluster.gets(thread, "plan_v1.md");
    return { user, thread };
  }
  try {
    const processes = await Promise.all([
      cluster.addFront(),
      ...Array.from({ length: workers }, () => cluster.addWorker()),
    ]);
    const bystander = await planned("Add two numbers");
    const people = [];
    for (let n = 0; n < options.turns; n++) people.push(await planned(`Add two numbers, mark${n}`));

    let isOver = false;
    const turns = Promise.all(
      people.map(async (from, n) => {
        let passes = false;
        const took = await timed(async () => {
          await stage.command("next", {}, from);
          passes = await shows(from.thread, "all 2 tests pass");
        });
        await cluster.gets(from.thread, "script_v1.py");
        const sent = stage
          .shown(from.thread)
          .flatMap(({ files }) => files.filter((file) => file.name === "script_v1.py"));
        return {
          took,
          isRight: passes && sent.map(({ bytes }) => Buffer.from(bytes)).join() === `${adder()}# mark${n}\n`,
        };
      }),
    ).finally(() => {
      isOver = true;
    });
    const waits = [];
    for (; !isOver; await sleep(1_000)) {
      const after = stage.shown(bystander.thread).length;
      waits.push(await timed(() => stage.say("!status", bystander).then(() => shows(bystander.thread, "", after))));
    }
    const ended = await turns;
    const [times, right] = [ended.map(({ took }) => took / 1_000), ended.filter(({ isRight }) => isRight).length];
    reportTarget(
      `${name}: ${right} of ${options.turns} deliver their own file once, tested`,
      "all",
      right === options.turns,
    );
    reportFact(`a turn: median ${median(times).toFixed(1)} s, slowest ${Math.max(...times).toFixed(1)} s`);
    reportTarget(
      `another thread's wait: median ${ms(median(waits))}, longest ${ms(Math.max(...waits))}`,
      "1 s",
      Math.max(...waits) <= 1_000,
    );
    const peaks = processes.map((started) => memoryOf(started, "peak"));
    reportTarget(`peak memory: ${peaks.map(mb).join(", ")}`, "under 500 MB each", Math.max(...peaks) < 500);
  } finally {
    await cluster.close();
  }
}

const postgres = await startPostgres();
try {
  await measure("One process", 0);
  await measure(`${options.workers} workers`, options.workers);
} finally {
  await postgres.close();
}
