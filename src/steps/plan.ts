import type { Ground } from "../agent/mirror.ts";
import { type PersonaTurn, takeTurn } from "../agent/turn.ts";
import { BadReply, type Voice } from "../agent/voice.ts";
import type { TextFiles } from "../files/files.ts";
import { answerIn, type Read } from "../personas/form.ts";
import { foldBrief, lookBrief, planBrief, proposeBrief, rethinkBrief } from "../personas/planner.ts";
import type { Prompt } from "../personas/prompt.ts";
import {
  finishedPlan,
  isPlan,
  type Proposal,
  reachesAssumptions,
  readPlan,
  readProposal,
} from "../personas/read-plan.ts";
import type { Head } from "../project/head.ts";
import { listNotes, notesToFold } from "../project/notes.ts";
import type { Outcome } from "../project/outcome.ts";
import type { StepOf } from "../project/step.ts";
import { wordsOf } from "../project/step.ts";
import { broughtFiles, deliveredFiles, pathsOf } from "../project/tree.ts";
import { paragraphs, shorten } from "../text/markdown.ts";
import { baselineOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";
import { conventionsIn, withConventions } from "./conventions.ts";
import { programGround } from "./ground.ts";
import { picturesFor } from "./pictures.ts";
import { setAsideBy, testsToChangeBy } from "./plan-tests.ts";
import { readTexts } from "./reading.ts";
import { hasRunOn, inForm, readingTurn, speak } from "./speak.ts";

async function askPlanner(turn: PersonaTurn, prompt: Prompt): Promise<string> {
  const isEnough = (text: string) => finishedPlan(text) !== undefined;
  const reply = await speak(turn, prompt, { isEnough, isWhole: reachesAssumptions });
  const plan = finishedPlan(reply);
  if (plan) turn.voice.notice("The Planner ran on past the end of its plan, and was cut short.");
  return (plan ?? reply).trim();
}

/** Answers a question about existing work. Any other reply leads on to its tests and a plan. */
export async function look(context: StepContext, step: StepOf<"look">): Promise<Outcome> {
  const { head } = context;
  const brief = {
    ...lookBrief(head, await readTexts(context, deliveredFiles(head)), wordsOf(step, head)),
    pictures: await picturesFor(context, false),
  };
  const manner = {
    display: (text: string) => answerIn(text) ?? "",
    isEnough: (text: string) => isPlan(text, "## Requirements"),
  };
  const reply = await readingTurn(context, { persona: "planner", brief, looks: true, isBare: true }, (turn, prompt) =>
    speak(turn, prompt, manner),
  );
  const answer = answerIn(reply);
  return answer ? { kind: "answered", text: answer } : { kind: "changeWanted" };
}

export async function plan(context: StepContext, step: StepOf<"plan">): Promise<Outcome> {
  const { head } = context;
  const recipe = await context.recipe(head.recipe);
  const files = await readTexts(
    context,
    deliveredFiles(head).filter((file) => file.owner !== "tester"),
  );
  const brief = {
    ...planBrief(head, recipe.prompts.planner, files, wordsOf(step, head)),
    pictures: await picturesFor(context, false),
  };
  // A loop has nobody to ask, and the request itself is something to work to.
  const isNeeded = head.loop && !head.plan && !step.replies;
  const { reply } = await readingTurn(context, { persona: "planner", brief, looks: true }, (turn, prompt) =>
    inForm(turn, "plan", prompt, async (asked) => {
      const reply = await askPlanner(turn, asked);
      const mayAnswer = head.plan || step.replies || (!head.loop && answerIn(reply) !== undefined);
      return {
        reply,
        misfit: isPlan(reply, head.plan?.text) || mayAnswer ? undefined : "It has no numbered requirements.",
      };
    }),
  ).catch((error) => {
    if (!isNeeded || !hasRunOn(error)) throw error;
    context.notice("The Planner ran on to the limit of a reply, so your request itself is the plan.");
    return { reply: "" };
  });
  if (!isPlan(reply, head.plan?.text) && !isNeeded) return { kind: "answered", text: answerIn(reply) ?? reply };
  const request = `## Requirements\n1. ${shorten(head.request.replace(/\s+/g, " "), 500)}`;

  const written = readPlan(
    isPlan(reply, head.plan?.text) ? reply : paragraphs(request, reply),
    pathsOf(head.version?.files ?? []),
  );
  if (written.text === head.plan?.text) return { kind: "answered", text: "The plan stays as it is." };
  const toChange = await testsToChangeBy(written.text, context);
  return { kind: "planned", plan: { ...written, ...toChange }, setAside: setAsideBy(written.text, context) };
}

export async function fold(context: StepContext): Promise<Outcome> {
  const { head } = context;
  const notes = notesToFold(head.notes, context.contextTokens);
  const reply = await readingTurn(context, { persona: "planner", brief: foldBrief(head, notes) }, askPlanner);
  // A Planner that fails at it would otherwise be asked again in every turn.
  const wordForWord = paragraphs(head.plan?.text, "## From the manager's notes, oldest first", listNotes(notes));
  const text = isPlan(reply, head.plan?.text) && reply !== head.plan?.text ? reply : wordForWord;
  return { kind: "folded", text, notes: notes.map((note) => note.number) };
}

export async function rethink(context: StepContext, { why }: StepOf<"rethink">): Promise<Outcome> {
  const brief = rethinkBrief(context.head, why, await readTexts(context, broughtFiles(context.head)));
  return {
    kind: "rethought",
    approach: await readingTurn(context, { persona: "planner", brief, looks: true }, askPlanner),
  };
}

/** All that a proposal is written from. */
export interface ProposalTask {
  head: Head;
  files: TextFiles;
  conventions: string | undefined;
  ground?: Ground;
}

export async function writeProposal(
  voice: Voice,
  { head, files, conventions, ground }: ProposalTask,
): Promise<Proposal & Read> {
  return takeTurn(voice, { persona: "planner", ground }, async (turn) => {
    const prompt = await turn.fit(withConventions(proposeBrief(head, files), conventions));
    return inForm(turn, "proposal", prompt, async (asked) => readProposal(await speak(turn, asked)));
  });
}

export async function propose(context: StepContext, _: StepOf<"propose">, write = writeProposal): Promise<Outcome> {
  const { head } = context;
  const ground = await programGround(context, head.version?.files ?? []);
  const { misfit, title, steps } = await write(context, {
    head,
    files: ground.files,
    ground,
    conventions: conventionsIn(await baselineOf(context)),
  });
  if (misfit) throw new BadReply(`The Planner's proposal did not fit its form. ${misfit}`);
  return { kind: "proposed", title, steps };
}
