import { setTimeout as sleep } from "node:timers/promises";
import type { Stage } from "../stage.ts";
import { APPROVAL, adder, file, objection, PLAN, type Script } from "../team.ts";

/** One project as its manager knows it. */
export interface Story {
  stage: Stage;
  name: string;
  thread?: string;
  /** How many messages were typed into the thread, each of them once. */
  typed: number;
  /** The numbers of notes that were asked for, each of which earns one refusal. */
  probes: number[];
  /** How many steps the bot gave up. */
  retries: number;
}

export interface Weather {
  random(): number;
  givenUp(): boolean;
}

const revisionIn = (prompt: string, word: string) =>
  Math.max(0, ...[...prompt.matchAll(new RegExp(`${word} (\\d+)`, "g"))].map(([, number]) => Number(number)));
const planText = (name: string, edition: number) => PLAN.replace("Adds", `For ${name}, edition ${edition}. Adds`);
const codeText = (revision: number) => `# revision ${revision}\n${adder()}`;
const slowly = (text: string) => ({ text, chunkDelayMs: 40 });

/** Each reply follows from its prompt, so a step that is redone gives the same, and a doubled one gives more. */
export const TEAM: Script = {
  planner: ({ user }) => slowly(planText(/job-\d+/.exec(user)?.[0] ?? "", revisionIn(user, "edition") + 1)),
  coder: ({ user }) => slowly(file("script.py", codeText(revisionIn(user, "# revision") + 1))),
  reviewer: (asked) => slowly((revisionIn(asked.user, "# revision") >= 3 ? APPROVAL : objection())(asked)),
};

export const SURRENDER = "so I gave it up";
export const EXPECTED = { plans: 2, versions: 3, notes: 2 };

/** What the thread must hold in the end, with a text that each file must contain. */
export const expectedFiles = (name: string) => ({
  "plan_v1.md": planText(name, 1),
  "plan_v2.md": planText(name, 2),
  "script_v1.py": codeText(1),
  "script_v2.py": codeText(2),
  "comments_v2.txt": "VERDICT: PARTIAL",
  "script_v3.py": codeText(3),
  "comments_v3.txt": "VERDICT: UNVERIFIED",
  [`${name}_v3.zip`]: "script.py",
});

const LINES: [say: string, until: RegExp][] = [
  ["Use metric units.", /plan_v2\.md/],
  ["!next", /Version 1 was not run/],
  ["Name the operands well.", /Version 2 was not run/],
  ["!next", /comments_v2\.txt/],
  ["!auto", /_v3\.zip/],
];

/** Takes a project from its request to its zip. Sends nothing twice, and never minds whether the bot is up. */
export async function manage(story: Story, weather: Weather): Promise<void> {
  const { stage, name } = story;
  const shows = (thread: string, wanted: RegExp) =>
    stage.shown(thread).some(({ text, files }) => wanted.test([text, ...files.map((it) => it.name)].join("\n")));
  async function until(condition: () => unknown) {
    while (!condition() && !weather.givenUp()) await sleep(50);
  }
  const known = new Set(stage.threads());
  const opened = () => stage.threads().find((id) => !known.has(id) && shows(id, new RegExp(`${name}\\.txt`)));

  const channels = [stage.channels.general, stage.channels.other, stage.channels.secret];
  const channel = channels[Math.floor(weather.random() * channels.length)];
  const files = [{ name: `${name}.txt`, bytes: "1 2\n" }];
  await stage.say(`@bot name:${name} Add numbers for ${name}`, { channel, files });
  await until(opened);
  const thread = opened();
  if (!thread) return;
  story.thread = thread;

  const type = (text: string) => {
    story.typed++;
    return stage.say(text, { thread });
  };
  // The bot gives up a step that is cut short too often, and says so. The manager then asks for it again.
  const surrenders = () => stage.shown(thread).filter(({ text }) => text.includes(SURRENDER)).length;
  async function awaitAnswer(wanted: RegExp, again: string) {
    for (;;) {
      await until(() => shows(thread, wanted) || surrenders() > story.retries);
      if (surrenders() <= story.retries) return;
      story.retries++;
      await type(again);
    }
  }
  await awaitAnswer(/plan_v1\.md/, "!next");
  for (const [line, wanted] of LINES) {
    if (weather.givenUp()) return;
    await type(line);
    if (weather.random() < 0.5) {
      story.probes.push(900 + story.probes.length);
      await type(`!notes drop ${story.probes.at(-1)}`);
    }
    await awaitAnswer(wanted, line === "!auto" ? line : "!next");
  }
  await until(() => story.probes.every((number) => shows(thread, new RegExp(`no note ${number}`))));
}
