// How many tasks one model solves through Threadsmith, through other tools and by itself, scored by tests that none saw.
// OPENAI_API_KEY holds the server's key, if it needs one. `--help` lists the options.
import { program } from "commander";
import PQueue from "p-queue";
import { messageOf } from "../../src/errors.ts";
import { installArms } from "./solve/arms.ts";
import { readFixes } from "./solve/fixes.ts";
import { readOptions } from "./solve/options.ts";
import { readPolyglot } from "./solve/polyglot.ts";
import { readProblems } from "./solve/problems.ts";
import { checkReplay } from "./solve/replay-check.ts";
import { shuffled, stratify } from "./solve/sample.ts";
import { type Row, type Sample, summarize, tabulate } from "./solve/summary.ts";
import type { Tasks } from "./solve/task.ts";
import { openTrials, setupOf } from "./solve/trials.ts";
import { reportFact } from "./support/figures.ts";

type Trials = ReturnType<typeof openTrials>;

const options = readOptions();
const queue = new PQueue({ concurrency: options.jobs });

function readTasks(): Tasks {
  if (options.kind === "problems") return readProblems(options.tasks, options.visible);
  if (options.kind === "fixes") return readFixes(options.tasks);
  const { tasks, leftOut } = readPolyglot(options.tasks, options.visible);
  if (leftOut.length > 0) reportFact(`Left out, since the sandbox has no runner for them: ${leftOut.join(", ")}.`);
  return tasks;
}

/** The first tasks of the shuffle that can be scored here. */
async function choose(tasks: Tasks, trials: Trials): Promise<string[]> {
  const { only, split, screen, count = screen ?? tasks.size } = options;
  const waiting = shuffled(
    [...tasks.keys()].filter((id) => id.includes(only)),
    split,
  );
  if (waiting.length === 0)
    throw new Error(
      `No task of the split "${split}" was found in ${options.tasks}. Check --tasks, --only and --split.`,
    );
  const chosen: string[] = [];
  while (chosen.length < count && waiting.length > 0) {
    const batch = waiting.splice(0, count - chosen.length);
    const sound = await queue.addAll(batch.map((id) => () => trials.canScore(id, tasks.get(id))));
    chosen.push(...batch.filter((_, index) => sound[index]));
  }
  const taken = options.kind === "fixes" ? ` ${options.tasks} was taken for a folder of fixes (docs/solve.md).` : "";
  if (chosen.length === 0) throw new Error(`None of the tasks can be scored here.${taken}`);
  return chosen;
}

async function draw(ids: string[], tasks: Tasks, trials: Trials) {
  if (!options.screen) return [{ name: "all", screened: ids.length, rows: ids }];
  const screened = await queue.addAll(ids.map((id) => () => trials.screen(tasks.get(id)())));
  const solved = new Set(screened.filter((result) => result.solved).map(({ task }) => task));
  const strata = stratify(ids, (id) => solved.has(id), options.each);
  for (const { name, screened, rows } of strata)
    reportFact(`The bare model ${name} ${screened} of ${ids.length}. Measuring ${rows.length}: ${rows.join(", ")}`);
  return strata;
}

async function measure(id: string, tasks: Tasks, trials: Trials): Promise<Row> {
  const results = await queue.addAll(options.arms.map((arm) => () => trials.measure(tasks.get(id)(), arm)));
  return Object.fromEntries(results.map((result) => [result.arm, result]));
}

function conclude(sample: Sample, { reused, made }: Trials["attempts"]): void {
  if (reused > 0) reportFact(`${reused} of ${reused + made} attempts were reused from ${options.results}.`);
  if (options.replay) {
    tabulate(sample, options.arms);
    const results = sample.flatMap(({ rows }) => rows.flatMap(Object.values));
    console.log(checkReplay(results, options.replay));
  } else summarize(sample, options.arms);
}

try {
  const [tasks, trials] = [readTasks(), openTrials(options)];
  installArms(options.arms);
  const ids = await choose(tasks, trials);
  reportFact(`${ids.length} of ${tasks.size} tasks, from the split "${options.split}"; ${setupOf(options)}`);
  if (options.kind !== "fixes" && options.visible > 0 && options.arms.includes("no-tester"))
    reportFact("The Tester rests where failing tests are given, so measure it with --visible 0.");
  const sample: Sample = await Promise.all(
    (await draw(ids, tasks, trials)).map(async (stratum) => ({
      ...stratum,
      rows: await Promise.all(stratum.rows.map((id) => measure(id, tasks, trials))),
    })),
  );
  conclude(sample, trials.attempts);
} catch (error) {
  program.error(messageOf(error));
}
