import { lines } from "../../text/markdown.ts";
import { type Auto, currentEvidence, currentReview, type Head } from "../head.ts";
import { faultsOf } from "../messages/evidence.ts";
import { blockedMessage } from "../messages/summary.ts";
import type { Verdict } from "../schema.ts";
import { AUTO_LIMITS, owesCode } from "../standing.ts";
import type { Step } from "../step.ts";
import { bestTrial, isApproval, regression, showsFaults } from "../verdict.ts";
import { approvePlan, finish, startCoder, startReview } from "./advance.ts";
import type { Change } from "./change.ts";
import { endLoop, requireIdle, setHaltedTurnAside } from "./turn.ts";

const SETBACK_CHARS = 2_000;

export function startAuto(change: Change): void {
  const { head } = change;
  requireIdle(head);
  const unplanned = head.phase === "planning" ? head.turn?.steps : undefined;
  if (unplanned) head.turn = undefined;
  else setHaltedTurnAside(head);
  head.loop = {
    kind: "auto",
    slot: ++head.counts.steps,
    log: [],
    fixes: 0,
    approaches: 0,
    attempts: head.version ? [head.version.fingerprint] : [],
  };
  head.trials = head.trials.filter((trial) => trial.version === head.version?.number);
  if (head.verdict === "BLOCKED") head.verdict = undefined;
  // The operator may have seen to it since.
  if (currentEvidence(head)?.remedy) change.agenda.push({ kind: "test" });
  if (unplanned) change.agenda.push(...unplanned);
  change.moveOn();
}

/** Undoes the attempt just tested if it broke something, or delivers the best one if the loop has given up. */
export function settleAttempt(change: Change, loop: Auto): void {
  const broke = currentEvidence(change.head) && brokenBy(change.head, loop);
  if (loop.blocked !== undefined) deliverBlocked(change, loop.blocked);
  else if (broke) rollBack(change, loop, broke);
}

/** Names the loop's next steps from where the project stands. Every way back to the Coder uses up a retry. */
export function continueAuto(change: Change, loop: Auto): void {
  const { head } = change;
  const evidence = currentEvidence(head);
  const verdict = knownVerdict(head);

  if (head.phase === "planning" && !head.plan) change.agenda.push({ kind: "plan" });
  else if (head.phase === "planning") approvePlan(change);
  else if (loop.stuck) startAfresh(change, loop, "The Coder repeated an earlier attempt");
  else if (loop.idle) startAfresh(change, loop, "The Coder changed nothing");
  else if (owesCode(head)) startCoder(change);
  else if (!evidence) change.agenda.push({ kind: "test" });
  else if (showsFaults(evidence)) fix(change, loop, "The tests still fail");
  else if (verdict === undefined && loop.setback) fix(change, loop, "The Coder's changes still break the tests");
  else if (verdict === undefined) startReview(change);
  else if (verdict === "FAIL") startAfresh(change, loop, "The Reviewer finds the approach wrong");
  else if (!isApproval(verdict)) fix(change, loop, "The Reviewer still finds faults");
  else {
    endLoop(change, `Ended with ${verdict}.`);
    finish(change, [head.actor.id]);
  }
}

/** Code that was rolled back to needs no second review to be found wanting. */
function knownVerdict(head: Head): Verdict | undefined {
  // The Coder met feedback with words alone, and the approval is older than that feedback.
  if (head.phase === "coding" && isApproval(head.verdict)) return undefined;
  const earlier = currentReview(head)?.verdict;
  return head.verdict ?? (head.version?.origin === "rollback" && !isApproval(earlier) ? earlier : undefined);
}

function brokenBy(head: Head, loop: Auto): { what: string; since: number } | undefined {
  const [before, after] = head.trials.slice(-2);
  if (!before || !after || head.version?.origin !== "coder" || after.version === loop.exempt) return undefined;
  const what = regression(before, after, head.plan?.testsToChange);
  return what === undefined ? undefined : { what, since: before.version };
}

function rollBack(change: Change, loop: Auto, { what, since }: { what: string; since: number }): void {
  loop.setback = describeSetback(change.head, what);
  change.log(`v${change.head.version?.number} ${what}, so it is rolled back`);
  change.agenda.push(...restore(since));
}

/** Written now, because the evidence is about to be replaced by that of the restored version. */
function describeSetback({ evidence }: Head, what: string): string {
  return lines(
    `Your last change ${what}, and was rolled back.`,
    evidence && faultsOf(evidence, SETBACK_CHARS),
    "If the plan makes such a test wrong, send the change again with a DISPUTE line for it.",
  );
}

export function restore(version: number): Step[] {
  return [{ kind: "restore", version }, { kind: "test" }];
}

export function fix(change: Change, loop: Auto, why: string): void {
  if (loop.fixes >= AUTO_LIMITS.fixes) {
    startAfresh(change, loop, `${why} after ${AUTO_LIMITS.fixes} fixes`);
    return;
  }
  loop.fixes++;
  change.head.phase = "coding";
  change.agenda.push({ kind: "code" });
}

function startAfresh(change: Change, loop: Auto, why: string): void {
  if (loop.approaches >= AUTO_LIMITS.approaches) {
    block(change, `${why}, and both fresh approaches are used up.`);
    return;
  }
  Object.assign(loop, { approaches: loop.approaches + 1, fixes: 0, stuck: false, idle: false });
  change.head.phase = "coding";
  change.log(`${why}: trying a fresh approach`);
  change.agenda.push({ kind: "rethink", why }, { kind: "code", afresh: true });
}

/** Gives up. In a loop, the best version is put back first. */
export function block(change: Change, reason: string): void {
  const { head } = change;
  const best = bestTrial(head.trials);
  change.agenda = [];
  if (
    head.loop?.kind === "auto" &&
    head.loop.blocked === undefined &&
    best &&
    best.fingerprint !== head.version?.fingerprint
  ) {
    head.loop.blocked = reason;
    change.agenda = restore(best.version);
  } else {
    deliverBlocked(change, reason);
  }
}

function deliverBlocked(change: Change, reason: string): void {
  const { head } = change;
  const notify = head.loop ? [head.actor.id] : [];
  const isBest = bestTrial(head.trials)?.fingerprint === head.version?.fingerprint;
  endLoop(change, "Ended with BLOCKED.");
  head.verdict = "BLOCKED";
  head.haltedBy = reason;
  if (head.phase !== "planning") head.phase = "coding";
  change.moveOn();
  change.say({ ...blockedMessage(change, reason, isBest), notify });
  change.offering = true;
}
