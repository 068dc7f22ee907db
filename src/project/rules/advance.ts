import { holdsTests } from "../../verify/conventions.ts";
import { currentEvidence, type Head } from "../head.ts";
import { finalMessage, recap } from "../messages/summary.ts";
import type { Said } from "../schema.ts";
import { nextMove } from "../standing.ts";
import type { Step } from "../step.ts";
import { provesPass } from "../verdict.ts";
import type { Change } from "./change.ts";
import { requireIdle, retry } from "./turn.ts";

/** `next`. */
export function advance(change: Change): void {
  const { head } = change;
  requireIdle(head);
  const move = nextMove(head);
  if (move === "recap") {
    change.say(recap(change));
    change.offering = true;
    return;
  }
  change.moveOn();
  if (move === "retry") retry(change);
  else if (move === "plan") startPlanning(change);
  else if (move === "review") startReview(change);
  else if (move === "finish") finish(change);
  else if (head.phase === "planning") approvePlan(change);
  else change.agenda.push({ kind: "code" });
}

/** The first plan for existing work needs its tests run. An answer to a question does not. */
export function startPlanning(
  { head, agenda }: Change,
  { replies, mayBeQuestion }: { replies?: Said[]; mayBeQuestion?: boolean } = {},
): void {
  const lacks = (step: Step["kind"]) => !agenda.some(({ kind }) => kind === step);
  // A recipe whose preparation failed has no data yet, so no tokens are spent before that has worked.
  if (head.recipe !== "program" && head.brief === undefined && lacks("prepare")) agenda.push({ kind: "prepare" });
  const isUntested = head.version && !head.plan && !currentEvidence(head) && lacks("test");
  if (isUntested && mayBeQuestion) agenda.push({ kind: "look", replies });
  else agenda.push(...(isUntested ? [{ kind: "test" } as const] : []), { kind: "plan", replies });
}

export function approvePlan(change: Change): void {
  const { head } = change;
  head.approvedOn = head.version?.number;
  head.tests.wanted = needsTester(head);
  head.unseen.plan = head.version !== undefined;
  const { testsToChange = [], inlineToChange = [] } = head.plan ?? {};
  const hasOutdated = testsToChange.some((path) => !inlineToChange.includes(path));
  if (hasTesterTests(head) || hasOutdated) change.agenda.push({ kind: "amend", cause: "plan" });
  change.agenda.push({ kind: "code" });
}

export function startReview(change: Change): void {
  const { owed } = change.head.tests;
  if (owed) change.agenda.push({ kind: "amend", cause: "owed" });
  if (owed || !currentEvidence(change.head)) change.agenda.push({ kind: "test" });
  change.agenda.push({ kind: "review" });
}

export function finish(change: Change, notify: string[] = []): void {
  const { head } = change;
  head.phase = "done";
  change.moveOn();
  change.say({ ...finalMessage(change, notify.length > 0), notify });
  change.offering = true;
}

export function hasTesterTests(head: Head): boolean {
  return head.tests.files.some((file) => file.owner === "tester");
}

/** Tests from the manager that still have to be made to pass say what is wanted better than a model would. */
function needsTester(head: Head): boolean {
  if (hasTesterTests(head)) return false;
  const { files, command } = head.tests;
  const commandIsTheTest = command !== undefined && !command.includes("test");
  // A runner's configuration or a fixture is locked too, but tests nothing.
  const hasTests = command === undefined ? files.some((file) => holdsTests(file.path)) : files.length > 0;
  if (!hasTests && !commandIsTheTest) return true;
  return provesPass(currentEvidence(head));
}
