import { posix } from "node:path";
import type { Core } from "../../src/engine/core.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { type Head, runningStep } from "../../src/project/head.ts";
import type { PastVersion } from "../../src/project/history.ts";
import { Persona, StoredThread } from "../../src/project/schema.ts";
import { hasPage } from "../../src/project/standing.ts";
import { STEPS } from "../../src/project/step.ts";
import type { Call } from "../../src/project/trace.ts";
import type { Overview, PageAction, ProjectRow, ProjectView, Spending, VersionView } from "./views.ts";

const LISTED_PROJECTS = 100;

/** The only files that a browser may display. SVG is not among them, since it can hold a script. */
const PICTURE_TYPES = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
]);

export function pictureType(path: string): string | undefined {
  return PICTURE_TYPES.get(posix.extname(path).toLowerCase());
}

/** The newest projects whose names hold `search`, and any older ones that are at work. */
export async function overview({ projects }: Core, search: string): Promise<Overview> {
  const platforms = StoredThread.shape.platform.options;
  const busy = (await Promise.all(platforms.map((platform) => projects.records.list(keys.busy(platform))))).flat();
  const found = (await projects.all()).filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const listed = found.filter(({ id }, index) => index < LISTED_PROJECTS || busy.includes(id));
  return { projects: (await projects.heads(listed)).map(rowOf), more: found.length - listed.length };
}

export async function projectView({ projects, ledger }: Core, head: Head): Promise<ProjectView> {
  const [history, calls] = await Promise.all([projects.contents(head.id).history(head.history), ledger.calls(head.id)]);
  const plans = history.plans.map(({ at, revision, text }) => ({ kind: "plan" as const, at, revision, text }));
  return {
    ...rowOf(head),
    request: head.request,
    recipe: head.recipe,
    creator: head.creator.name,
    status: statusOf(head),
    actions: actionsOf(head),
    hasPage: hasPage(head),
    spending: Persona.options.map((persona) => spendingOf(persona, calls)),
    timeline: [...plans, ...history.versions.map(versionView)].sort((a, b) => a.at - b.at).reverse(),
  };
}

/** Any run can be stopped. Only a project of the page, which has no thread, is also steered from here. */
export function actionsOf(head: Head): PageAction[] {
  if (runningStep(head)) return ["stop"];
  if (head.thread.platform !== "web" || head.phase === "done") return [];
  return head.turn?.state === "asking" ? ["allow", "deny"] : ["auto"];
}

function rowOf({ id, name, thread, phase, verdict, version, turn, updatedAt }: Head): ProjectRow {
  const { platform } = thread;
  return { id, name, platform, phase, verdict: verdict?.is, version: version?.number, state: turn?.state, updatedAt };
}

function statusOf(head: Head): string | undefined {
  const step = runningStep(head);
  const { turn, verdict } = head;
  if (step) return `${STEPS[step.kind].activity}…`;
  if (turn?.state === "asking") {
    return `The program needs ${turn.packages.join(", ")}. Models sometimes invent names, so install only what you recognise.`;
  }
  if (turn?.state === "stopped") return "Stopped. Nothing from the last step was kept.";
  if (turn?.state === "failed") return turn.reason;
  return verdict?.is === "BLOCKED" ? verdict.reason : undefined;
}

function spendingOf(persona: Persona, calls: Call[]): Spending {
  const own = calls.filter((call) => call.persona === persona);
  return {
    persona,
    prompt: own.reduce((sum, call) => sum + call.promptTokens, 0),
    completion: own.reduce((sum, call) => sum + call.completionTokens, 0),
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
