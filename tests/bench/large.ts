// What one edit of one file costs the bot in a large project, and in one of a tenth its size. An edit is the Coder's
// turn, the test run, the review and their messages. The model and the sandbox's processes are not counted.
import { readFileSync, writeFileSync } from "node:fs";
import { KeyvSqlite } from "@keyv/sqlite";
import { program } from "commander";
import { sqlitePath } from "../../storage/sqlite.ts";
import { startModelServer } from "../support/model-server.ts";
import { APPROVAL } from "../support/team.ts";
import { count, mb, median, ms, reportFact, reportTarget, timed } from "./support/figures.ts";
import { EDITED, generatedProject, tunedLine } from "./support/generated.ts";
import { folderWith, memoryOf, type Program, startProgram, THREADSMITH, UNCAPPED } from "./support/programs.ts";

const { files, edits, profile } = program
  .name("large")
  .option("--files <count>", "of the larger project, 13 KB each", count, 20_000)
  .option("--edits <count>", "edits to measure, after the first", count, 11)
  .option("--profile <dir>", "write CPU profiles there, which spoils the CPU times")
  .parse()
  .opts();

const PLAN = `# Offset\n\n## Requirements\n1. \`tuned_offset\` in \`${EDITED}\` returns the offset asked for.`;
const requestFor = (offset: number) => `Make tuned_offset in ${EDITED} return ${offset}.`;

let offset = 0;
const server = await startModelServer((asked) => {
  const { model } = asked;
  if (model === "planner") return `${PLAN}\n\nRevision ${offset}.`;
  if (model === "reviewer") return APPROVAL(asked);
  const block = `<<<<<<< SEARCH\n${tunedLine(offset - 1)}=======\n${tunedLine(offset)}>>>>>>> REPLACE`;
  return `I changed the offset.\n\n${EDITED}\n\`\`\`python\n${block}\n\`\`\`\n`;
});
const env = {
  ...UNCAPPED,
  OPENAI_BASE_URL: server.url,
  OPENAI_API_KEY: "key-for-the-loopback-model",
  THREADSMITH_MODEL: "coder",
  THREADSMITH_PLANNER_MODEL: "planner",
  THREADSMITH_REVIEWER_MODEL: "reviewer",
  THREADSMITH_TESTER: "off",
  THREADSMITH_CACHE_DIR: folderWith(),
};

/** `chat` takes a line only once all is quiet, so its answer to a bare `/attach` marks the end. */
async function say(chat: Program, lines: string, expected: RegExp): Promise<void> {
  const answer = await chat.ask(`${lines}\n/attach`, /Name a file, a folder/);
  if (!expected.test(answer)) throw new Error(`${lines} did not lead to ${expected}:\n${answer.slice(-3_000)}`);
}

/** Of all its threads, and none of its children. Linux counts in hundredths of a second. */
function cpuMs({ child }: Program): number {
  const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
  return (Number(user) + Number(system)) * 10;
}

async function storedKb(dataDir: string): Promise<number> {
  const database = new KeyvSqlite(`sqlite://${sqlitePath(dataDir)}`);
  const [{ bytes }] = await database.query("SELECT total(length(CAST(key || value AS BLOB))) AS bytes FROM keyv");
  await database.close();
  return bytes / 1000;
}

async function measure(size: number) {
  const [source, dataDir] = [folderWith(generatedProject(size)), folderWith()];
  const [node, main] = THREADSMITH;
  const flags = (name: string) =>
    profile ? ["--cpu-prof", `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${name}`] : [];
  const start = (purpose: string) =>
    startProgram([node, ...flags(`${purpose}-${size}.cpuprofile`), main, "chat", "--json"], dataDir, {
      ...env,
      THREADSMITH_DATA_DIR: dataDir,
    });

  offset = 0;
  const intake = start("intake");
  const opening = `/attach ${source}\n/newproject name:large ${requestFor(1)}`;
  const intakeMs = await timed(() => say(intake, opening, /plan_v1\.md/));
  reportFact(
    `${size} files: intake, first test run and plan take ${ms(intakeMs)}, ${ms(cpuMs(intake))} of CPU and ${mb(memoryOf(intake, "peak"))}`,
  );
  await intake.finish();

  const chat = start("edits");
  await say(chat, "/resume large", /large/);
  async function edit() {
    // Sets the peak back to what is resident now.
    writeFileSync(`/proc/${chat.child.pid}/clear_refs`, "5");
    const [cpu, stored] = [cpuMs(chat), await storedKb(dataDir)];
    const wall = await timed(async () => {
      await say(
        chat,
        ++offset === 1 ? "/next" : `coder: ${requestFor(offset)}`,
        new RegExp(`Version ${offset + 1}\\b`),
      );
      await say(chat, "/next", /PASS/);
    });
    return { wall, cpu: cpuMs(chat) - cpu, memory: memoryOf(chat, "peak"), stored: (await storedKb(dataDir)) - stored };
  }
  const first = await edit();
  reportFact(
    `${size} files: the first edit after a restart takes ${ms(first.wall)}, ${ms(first.cpu)} of CPU and ${mb(first.memory)}`,
  );
  const later: (typeof first)[] = [];
  while (later.length < edits) later.push(await edit());
  await chat.finish();
  const middle = (figure: keyof typeof first) => median(later.map((each) => each[figure]));
  reportFact(
    `${size} files: later edits take ${later.map(({ cpu }) => cpu).join(", ")} ms of CPU, and ${ms(middle("wall"))} in all`,
  );
  return { middle, peak: Math.max(...[first, ...later].map(({ memory }) => memory)) };
}

const small = await measure(Math.round(files / 10));
const large = await measure(files);
await server.close();

for (const [figure, name, format] of [
  ["cpu", "CPU time", ms],
  ["memory", "peak memory", mb],
  ["stored", "added to the store", (size: number) => `${size.toFixed(1)} KB`],
] as const) {
  const [less, more] = [small.middle(figure), large.middle(figure)];
  const found = `${name}, median of ${edits} edits: ${format(more)} against ${format(less)}, or ${(more / less).toFixed(2)} times`;
  reportTarget(found, "at most twice", more <= 2 * less);
}
reportTarget(`most memory in any edit: ${mb(large.peak)}`, "under 400 MB", large.peak < 400);
