import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Projects } from "../../../src/engine/store/projects.ts";
import { Records } from "../../../src/engine/store/records.ts";
import { openSqlite } from "../../../storage/sqlite.ts";
import { startDiscord } from "../discord/stage.ts";
import { spawnThreadsmith } from "../process.ts";
import { startSlack } from "../slack/stage.ts";
import { serveTeam } from "../team.ts";
import { audit } from "./audit.ts";
import { manage, type Story, TEAM } from "./manager.ts";

const MANAGERS_PER_PLATFORM = 3;
const MOST_WRITES = 20;
const QUIET_MS = 5_000;
/** After the last kill, this long without a write means that the bot has no more to say. */
const PATIENCE_MS = 120_000;
const WRITE_FAULTS = ["rateLimit", "rateLimit", "serverError", "lostReply"] as const;
const SETTINGS = {
  THREADSMITH_SANDBOX: "off",
  THREADSMITH_MESSAGES_PER_MINUTE: "100000",
  THREADSMITH_PROJECTS_PER_PERSON: "100000",
  THREADSMITH_USER_DAILY_TOKENS: "1000000000",
  THREADSMITH_DAILY_TOKENS: "1000000000",
};

interface Options {
  kills: number;
  seed: number;
  dir: string;
  /** False ends the killing early. */
  onKill?(killed: number): boolean;
}

function seeded(seed: number): () => number {
  const draws = fc.sample(fc.noBias(fc.nat(9_999)), { seed, numRuns: 20_000 });
  let next = 0;
  return () => draws[next++ % draws.length] / 10_000;
}

/** Each bot is a new process, which loads its code while the one before it works. */
function createRelay(dir: string, env: Record<string, string>) {
  function load() {
    const bot = spawnThreadsmith(["start"], dir, env, join(import.meta.dirname, "standby.mjs"));
    return { bot, loaded: Promise.race([once(bot.child.stdout, "data"), bot.exited]) };
  }
  let spare = load();
  return {
    async next() {
      const { bot, loaded } = spare;
      await loaded;
      bot.child.stdin.write("start\n");
      spare = load();
      return bot;
    },
    close: () => spare.bot.kill(),
  };
}

/** Kills one bot that serves both platforms, again and again, while managers work through bad traffic. */
export async function runChaos({ kills, seed, dir, onKill = () => true }: Options) {
  const [random, fate] = [seeded(seed), seeded(seed + 1)];
  // Once half of a day's real logins are spent, the bot rightly waits minutes before each.
  const discord = startDiscord({ logins: 1_000 + kills });
  const [team, ...stages] = await Promise.all([serveTeam(TEAM), discord, startSlack()]);
  const env = Object.assign({}, team.env, SETTINGS, ...stages.map((stage) => stage.env));
  const writes = new EventEmitter();
  for (const { faults } of stages) {
    faults.onEvent = () => ({ copies: random() < 0.3 ? 2 : 1, delayMs: random() < 0.3 ? random() * 800 : 0 });
    faults.onWrite = () => {
      writes.emit("write");
      return random() < 0.2 ? WRITE_FAULTS[Math.floor(random() * WRITE_FAULTS.length)] : undefined;
    };
  }

  const bots = createRelay(dir, env);
  let bot = await bots.next();
  let killed = 0;
  let killing = true;
  let giveUpAt = Number.POSITIVE_INFINITY;
  const stories: Story[] = [];
  const weather = { random, givenUp: () => Date.now() > giveUpAt };

  async function work(stage) {
    while (killing) {
      const story = { stage, name: `job-${stories.length}`, typed: 0, probes: [], retries: 0 };
      stories.push(story);
      await manage(story, weather);
    }
  }

  /** Strikes while the bot starts, while it works, or just as a platform takes a message from it. */
  async function strike() {
    const moment = fate();
    if (moment > 0.1) await Promise.race([Promise.all(stages.map((stage) => stage.connected())), bot.exited]);
    // Counting writes gives the bot as much to do on a slow machine as on a quick one.
    for (let left = moment > 0.1 ? fate() * MOST_WRITES : 0; left > 0; left--) {
      const written = await once(writes, "write", { signal: AbortSignal.timeout(QUIET_MS) }).catch(() => undefined);
      if (!written) break;
    }
    if (moment < 0.6) await sleep(fate() * 500);
    if (bot.child.exitCode !== null) throw new Error(`The bot ended by itself:\n${bot.output.stderr}`);
    await bot.kill();
    bot = await bots.next();
  }

  try {
    // What is written before a bot's first start is not its business.
    await Promise.race([Promise.all(stages.map((stage) => stage.connected())), bot.exited]);
    const managers = stages.flatMap((stage) => Array.from({ length: MANAGERS_PER_PLATFORM }, () => work(stage)));
    while (killing) {
      await strike();
      killing = onKill(++killed) && killed < kills;
    }
    const waitOn = () => {
      giveUpAt = Date.now() + PATIENCE_MS;
    };
    writes.on("write", waitOn).emit("write");
    await Promise.all(managers);
    await bot.kill("SIGTERM");
    const used = new Set(stories.map(({ thread }) => thread));
    const strayThreads = stages.flatMap((stage) => stage.threads()).filter((thread) => !used.has(thread)).length;
    return {
      kills: killed,
      ...(await total(stories, dir)),
      strayThreads,
      violations: stages.flatMap((stage) => stage.violations),
    };
  } finally {
    [killing, giveUpAt] = [false, 0];
    writes.removeAllListeners();
    await Promise.all([bot.kill(), bots.close()]);
    await Promise.all([team, ...stages].map((server) => server.close()));
  }
}

async function total(stories: Story[], dir: string): Promise<Record<string, number>> {
  const store = await openSqlite(join(dir, "threadsmith-data"));
  const audits = await Promise.all(stories.map((story) => audit(story, new Projects(new Records(store)))));
  await store.close();
  const sum = (figure: string) => audits.reduce((all, each) => all + each[figure], 0);
  return Object.fromEntries(Object.keys(audits[0]).map((figure) => [figure, sum(figure)]));
}
