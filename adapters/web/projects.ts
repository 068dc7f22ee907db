import type { Core } from "../../src/engine/core.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { currentEvidence, type Head, runningStep } from "../../src/project/head.ts";
import type { PastVersion } from "../../src/project/history.ts";
import { testTally } from "../../src/project/messages/evidence.ts";
import { Persona, StoredThread } from "../../src/project/schema.ts";
import { hasPage } from "../../src/project/standing.ts";
import { STEPS } from "../../src/project/step.ts";
import { type TracedTurn, traceOf } from "../../src/project/trace.ts";
import { isAtBest } from "../../src/project/verdict.ts";
import { count, figure, paragraphs } from "../../src/text/markdown.ts";
import { pictureType } from "./downloads.ts";
import type { Overview, PageAction, ProjectRow, ProjectView, Spending, VersionView } from "./views.ts";

const LISTED_PROJECTS = 100;

/** The newest projects whose names hold each word of `search`, and any older ones that are at work. */
export async function overview({ projects }: Core, search: string): Promise<Overview> {
  const platforms = StoredThread.shape.platform.options;
  const busy = (await Promise.all(platforms.map((platform) => projects.records.list(keys.busy(platform))))).flat();
  const words = wordsOf(search);
  const found = (await projects.all()).filter(({ name }) =>
    words.every((word) => wordsOf(name).join("").includes(word)),
  );
  const listed = found.filter(({ id }, index) => index < LISTED_PROJECTS || busy.includes(id));
  return { projects: (await projects.heads(listed)).map(rowOf), more: found.length - listed.length };
}

function wordsOf(text: string): string[] {
  return text
    .normalize()
    .toLowerCase()
    .split(/[\s_-]+/);
}

export async function projectView({ projects, ledger, prices, previews }: Core, head: Head): Promise<ProjectView> {
  const [history, calls, spent] = await Promise.all([
    projects.contents(head.id).history(head.history),
    ledger.calls(head.id),
    ledger.spent(head.id),
  ]);
  const turns = traceOf(calls, history, prices);
  const plans = history.plans.map(({ at, revision, text }) => ({ kind: "plan" as const, at, revision, text }));
  return {
    ...rowOf(head),
    request: head.request,
    recipe: head.recipe,
    creator: head.creator.name,
    status: statusOf(head, spent),
    actions: actionsOf(head),
    hasPage: hasPage(head),
    hasPreview: previews.has(head.id),
    spending: Persona.options.map((persona) => spendingOf(persona, turns)),
    unpriced: [...new Set(turns.filter(({ cost }) => cost === undefined).map(({ model }) => model))],
    timeline: [...plans, ...history.versions.map(versionView)].sort((a, b) => a.at - b.at).reverse(),
  };
}

/** Any run can be stopped. Only a project of the page is also steered from here. */
export function actionsOf(head: Head): PageAction[] {
  if (runningStep(head)) return ["stop"];
  if (head.thread.platform !== "web" || head.phase === "done") return [];
  return head.turn?.state === "asking" ? ["allow", "deny"] : ["auto"];
}

function rowOf(head: Head): ProjectRow {
  const { id, name, thread, phase, verdict, version, turn, updatedAt } = head;
  const standing = { phase, verdict: verdict?.is, version: version?.number, state: turn?.state };
  return { id, name, platform: thread.platform, ...standing, isBest: isBest(head) || undefined, updatedAt };
}

function isBest(head: Head): boolean {
  return head.verdict?.is === "BLOCKED" && isAtBest(head);
}

function statusOf(head: Head, spent: number): string | undefined {
  const step = runningStep(head);
  const { turn, verdict, tokenCap } = head;
  if (step) return `${STEPS[step.kind].activity}…`;
  if (turn?.state === "asking") {
    return `The program needs ${turn.packages.join(", ")}. Models sometimes invent names, so install only what you recognise.`;
  }
  if (turn?.state === "stopped") return "Stopped. Nothing from the last step was kept.";
  // A reason is of its time, and the cap that it names may have been raised since.
  const budget =
    tokenCap !== undefined &&
    `The budget is now ${count(tokenCap, "token")}, with ${figure(Math.max(0, tokenCap - spent))} left.`;
  if (verdict?.is !== "BLOCKED") return turn?.state === "failed" ? paragraphs(turn.reason, budget) : undefined;
  const lead = isBest(head) ? "The best so far is" : "It stands at";
  return paragraphs(
    turn?.state === "failed" ? turn.reason : verdict.reason,
    budget,
    head.version
      ? `${lead} version ${head.version.number}: ${testTally(currentEvidence(head))}.`
      : "There is no version yet.",
  );
}

function spendingOf(persona: Persona, calls: TracedTurn[]): Spending {
  const own = calls.filter((call) => call.persona === persona);
  const costs = own.flatMap(({ cost }) => cost ?? []);
  return {
    persona,
    prompt: own.reduce((sum, call) => sum + call.promptTokens, 0),
    completion: own.reduce((sum, call) => sum + call.completionTokens, 0),
    cost: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : undefined,
  };
}

function versionView({ at, number, origin, summary, tally, evidence, review }: PastVersion): VersionView {
  return {
    kind: "version",
    at,
    number,
    origin: origin === "original" ? "upload" : origin,
    summary,
    tally,
    passed: evidence?.passed ?? [],
    failed: evidence?.failed.map(({ id, failure }) => ({ id, error: failure?.error })) ?? [],
    problem: evidence?.obstacle ?? evidence?.problem,
    outputs: evidence?.outputs.map(({ path, hash }) => ({ path, hash, isPicture: Boolean(pictureType(path)) })) ?? [],
    review: review && { verdict: review.verdict, text: review.text },
  };
}
