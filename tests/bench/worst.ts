// Sends the worst messages that the limits allow to a bot with a 512 MB heap, and times another thread's answers meanwhile.
import { setTimeout as sleep } from "node:timers/promises";
import { program } from "commander";
import { zipSync } from "fflate";
import { toBytes } from "../../src/files/files.ts";
import { LIMITS } from "../../src/files/limits.ts";
import { isDraft } from "../support/community.ts";
import { startDiscord } from "../support/discord/stage.ts";
import { serveTeam } from "../support/team.ts";
import { mb, ms, reportFact, reportTarget } from "./support/figures.ts";
import { folderWith, memoryOf, startProgram, THREADSMITH, UNCAPPED } from "./support/programs.ts";

type File = [path: string, text: string];

const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const fill = (piece: string, size: number) => piece.repeat(Math.floor(size / piece.length));
const zipped = (files: File[], name = "work.zip") => ({
  name,
  bytes: zipSync(Object.fromEntries(files.map(([path, text]) => [path, toBytes(text)])), { level: 1 }),
});
const ignored = (zips: number, each: number) =>
  times(zips, (zip) =>
    zipped([["a.py", ""], ...times(each - 1, (at): File => [`node_modules/${at}.js`, ""])], `${zip}.zip`),
  );
const largest = (piece: string, extension: string) => [
  zipped(times(32, (at): File => [`f${at}.${extension}`, `${at}\n${fill(piece, LIMITS.fileBytes - 9)}`])),
];

const MESSAGES: Record<string, () => { name: string; bytes: Uint8Array }[]> = {
  "five zips of 50,000 ignored entries": () => ignored(5, 50_000),
  "two such zips": () => ignored(2, 50_000),
  "20,000 files, 256 MiB": () => [
    zipped(
      times(
        LIMITS.projectFiles,
        (at): File => [`p${at % 100}/m${at}.py`, fill(`def f${at}(x):\n    return x\n\n`, 13_400)],
      ),
    ),
  ],
  "256 MiB of `eyJ-`": () => largest("eyJ-", "js"),
  "256 MiB of blank lines": () => largest("\n", "py"),
  "32 files of the most that is shown": () => [
    zipped(times(32, (at): File => [`f${at}.py`, times(99_000, (line) => `tidy_${line}=up(${at})\n`).join("")])),
  ],
  "1,000 files that are slow to parse": () => [
    zipped(times(1_000, (at): File => [`f${at}.js`, `tidy${at}\n${fill("({[a,=>(\n", 220_000)}`])),
  ],
  "8 MiB of passwords, as large as is shown": () => [
    zipped(
      times(
        4,
        (at): File => [
          `f${at}.py`,
          `PASSWORD = "tidy${"x".repeat(at)}"\n${fill(`${fill("password=tidy ", 300)}\n`, 2_000_000)}`,
        ],
      ),
    ),
  ],
};

const wanted = program.argument("[words]", "only the messages whose name holds these").parse().args[0] ?? "";
for (const [name, make] of Object.entries(MESSAGES).filter(([each]) => each.includes(wanted))) {
  const files = make();
  const [stage, team] = await Promise.all([startDiscord(), serveTeam()]);
  const env = {
    ...team.env,
    ...stage.env,
    ...UNCAPPED,
    THREADSMITH_SANDBOX: "off",
    NODE_OPTIONS: "--max-old-space-size=512",
  };
  const bot = startProgram([...THREADSMITH, "start"], folderWith(), env);
  const said = (thread: string) => stage.shown(thread).filter((message) => !isDraft(message));
  async function until(isDone: () => unknown): Promise<void> {
    while (!isDone()) {
      if (bot.child.exitCode !== null || bot.child.signalCode)
        throw new Error(`The bot died of ${name}.\n${bot.lastWords()}`);
      await sleep(5);
    }
  }
  await stage.connected();
  await stage.say("@bot Add two numbers", { user: stage.users.ben });
  await until(() => stage.threads().some((thread) => said(thread).some((message) => message.files.length > 0)));
  const [thread] = stage.threads();

  const started = performance.now();
  await stage.say("@bot Tidy this up", { files });
  const refusal = () => stage.answers().at(-1)?.text;
  const isPlanned = () =>
    said(stage.threads()[1] ?? thread).some(({ text }) => text.includes("Requirements")) && stage.threads()[1];
  let longest = 0;
  while (!refusal() && !isPlanned()) {
    const [before, asked] = [said(thread).length, performance.now()];
    await stage.say("!notes", { thread, user: stage.users.ben });
    await until(() => said(thread).length > before);
    longest = Math.max(longest, performance.now() - asked);
    await sleep(200);
  }
  reportTarget(`${name}: another thread waited at most ${ms(longest)}`, "1,000 ms", longest <= 1_000);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  reportFact(`${refusal() ?? "Taken and planned."} ${seconds} s, at most ${mb(memoryOf(bot, "peak"))} in all`);
  await bot.kill();
  await Promise.all([stage.close(), team.close()]);
}
