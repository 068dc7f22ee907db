import { foldBrief, planBrief, proposeBrief, rethinkBrief } from "../personas/planner.ts";
import { type Brief, fitPrompt } from "../personas/prompt.ts";
import { isPlan, programStart, readPlan, readProposal } from "../personas/read-plan.ts";
import { listNotes, notesToFold } from "../project/notes.ts";
import { isFeedback } from "../project/speech.ts";
import type { Outcome, StepOf } from "../project/step.ts";
import { deliveredFiles, pathsOf } from "../project/tree.ts";
import { paragraphs } from "../text/markdown.ts";
import { baselineOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";
import { withConventions } from "./conventions.ts";
import { setAsideBy, testsToChangeBy } from "./plan-tests.ts";
import { readTexts } from "./reading.ts";
import { speak } from "./speak.ts";

async function askPlanner(context: StepContext, brief: Brief): Promise<string> {
  const isEnough = (text: string) => programStart(text) !== undefined;
  const prompt = await fitPrompt(withConventions(brief, await baselineOf(context)), context.promptTokens);
  const reply = await speak(context, "planner", prompt, { isEnough });
  const end = programStart(reply);
  if (end) context.notice("The Planner went on to write the program, and was cut short.");
  return reply.slice(0, end).trim();
}

export async function plan(context: StepContext, { said }: StepOf<"plan">): Promise<Outcome> {
  const { head } = context;
  const recipe = await context.recipe(head.recipe);
  const files = await readTexts(
    context,
    deliveredFiles(head).filter((file) => file.owner !== "tester"),
  );
  const reply = await askPlanner(context, planBrief(head, recipe.prompts.planner, files, said));
  if (head.plan && !isPlan(reply, !isFeedback(said ?? ""))) return { kind: "answered", text: reply };

  const written = readPlan(reply, head.request, pathsOf(head.version?.files ?? []));
  if (written.text === head.plan?.text) return { kind: "answered", text: "The plan stays as it is." };
  const toChange = await testsToChangeBy(written.text, context);
  return { kind: "planned", plan: { ...written, ...toChange }, setAside: setAsideBy(written.text, context) };
}

export async function fold(context: StepContext): Promise<Outcome> {
  const { head } = context;
  const notes = notesToFold(head.notes, context.contextTokens);
  const reply = await askPlanner(context, foldBrief(head, notes));
  // A Planner that fails at it would otherwise be asked again in every turn.
  const wordForWord = paragraphs(head.plan?.text, "## From the manager's notes, oldest first", listNotes(notes));
  const text = isPlan(reply, false) && reply !== head.plan?.text ? reply : wordForWord;
  return { kind: "folded", text, notes: notes.map((note) => note.number) };
}

export async function rethink(context: StepContext, { why }: StepOf<"rethink">): Promise<Outcome> {
  return { kind: "rethought", approach: await askPlanner(context, rethinkBrief(context.head, why)) };
}

export async function propose(context: StepContext): Promise<Outcome> {
  const { head } = context;
  const files = await readTexts(context, deliveredFiles(head));
  const aim = head.loop?.kind === "evolve" ? head.loop : { goal: "", past: [] };
  return { kind: "proposed", ...readProposal(await askPlanner(context, proposeBrief(head, files, aim))) };
}
