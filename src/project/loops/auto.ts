import { lines, shorten } from "../../text/markdown.ts";
import { currentEvidence, currentReview, type Head } from "../head.ts";
import { faultsOf } from "../messages/evidence.ts";
import { blockedMessage } from "../messages/summary.ts";
import { approvePlan, finish, hasTesterTests, startPlanning, startReview } from "../rules/advance.ts";
import type { Change } from "../rules/change.ts";
import { endLoop, requireIdle, retry, setAside } from "../rules/turn.ts";
import type { Said, Verdict } from "../schema.ts";
import { nextMove, owesCode } from "../standing.ts";
import { repliesTo, restoring, type Step } from "../step.ts";
import { isCalled } from "../test-ids.ts";
import { fingerprint } from "../tree.ts";
import { bestTrial, isApproval, isAtBest, regression, showsFaults } from "../verdict.ts";
import type { Loop } from "./loop.ts";
import { AUTO_LIMITS, type Auto } from "./state.ts";

const SETBACK_CHARS = 2_000;
const VOID_REVIEW =
  "The Reviewer found no fault, but twice missed the form of a review, so that is no approval. The operator can give it a stronger model with `THREADSMITH_REVIEWER_MODEL`.";

export function startAuto(change: Change): void {
  const { head } = change;
  requireIdle(head);
  if (head.phase === "planning" && head.turn) retry(change);
  else setAside(head);
  const attempts = head.version ? [head.version.fingerprint] : [];
  const slot = ++head.counts.steps;
  const first = head.phase === "planning" || owesCode(head) ? undefined : head.version?.number;
  head.loop = { kind: "auto", slot, log: [], fixes: 0, approaches: 0, attempts, first, course: { is: "trying" } };
  head.trials = head.trials.filter((trial) => trial.version === head.version?.number);
  if (head.verdict?.is === "BLOCKED") head.verdict = undefined;
  // The operator may have seen to it since.
  if (currentEvidence(head)?.remedy) change.agenda.unshift({ kind: "test" });
  change.moveOn();
}

/** Iterates until the tests and the Reviewer pass it. Every way back to the Coder uses up a retry. */
export const auto: Loop<Auto> = {
  next(change, loop) {
    const { head } = change;
    const evidence = currentEvidence(head);
    const verdict = knownVerdict(head);

    if (head.phase === "planning" && !head.plan) startPlanning(change);
    else if (head.phase === "planning") approvePlan(change);
    else if (loop.course.is === "stalled") startAfresh(change, loop, loop.course.why);
    else if (owesCode(head)) change.agenda.push({ kind: "code" });
    else if (!evidence) change.agenda.push({ kind: "test" });
    else if (showsFaults(evidence)) fix(change, loop, "The tests still fail");
    else if (verdict === undefined && loop.setback) fix(change, loop, "The Coder's changes still break the tests");
    else if (verdict === undefined || currentReview(head)?.isVoid) startReview(change);
    else if (verdict === "FAIL") startAfresh(change, loop, "The Reviewer finds the approach wrong");
    else if (!isApproval(verdict)) fix(change, loop, "The Reviewer still finds faults");
    else {
      endLoop(change, `Ended with ${verdict}.`);
      finish(change, [head.actor.id]);
    }
  },

  settle(change, loop) {
    const broke = currentEvidence(change.head) && brokenBy(change.head, loop);
    if (loop.course.is === "givingUp") deliverBlocked(change, loop.course.reason);
    else if (broke) rollBack(change, loop, broke);
  },

  refuses({ head }, loop, { files, disputes }, step) {
    // A dispute is ruled on by what fails, so an attempt that comes with a new one is tried again.
    const isDisputed = disputes.some(({ test }) => !head.tests.ruled.some((id) => isCalled(id, test)));
    if (repliesTo(step).length > 0 || isDisputed || !loop.attempts.includes(fingerprint(files))) return false;
    loop.course = { is: "stalled", why: "The Coder repeated an earlier attempt" };
    return true;
  },

  observe(change, loop, outcome, step) {
    const { version, notes } = change.head;
    if (version?.origin === "upload") loop.first = version.number;
    if (outcome.kind === "coded" && version) {
      const { first = 0 } = loop;
      loop.attempts.push(version.fingerprint);
      if (!first || notes.some((note) => (note.version ?? 0) >= first)) loop.first = version.number;
      if (step.kind === "code" && step.afresh) loop.exempt = version.number;
    } else if (outcome.kind === "answered" && step.kind === "code") {
      const isExplained = repliesTo(step).length > 0 || change.agenda[0]?.kind === "rule";
      if (!isExplained) onUnchanged(change, loop);
    } else if (outcome.kind === "ruled") {
      // The change that was rolled back tried to pass a wrong test, and is owed no more.
      const failed = currentEvidence(change.head)?.failed.map(({ id }) => id) ?? [];
      if (outcome.rulings.some(({ test, wrong }) => wrong && failed.includes(test))) loop.setback = undefined;
    } else if (outcome.kind === "reviewed" && outcome.review.isVoid) {
      if (change.agenda.length === 0 && nextMove(change.head) === "review") deliverBlocked(change, VOID_REVIEW);
    } else if (outcome.kind === "tested" && outcome.evidence.remedy) {
      const { remedy } = outcome.evidence;
      block(change, `The tests cannot run as they are, and no change to the code would mend that. ${remedy}`);
    }
  },

  onFailed(change, loop, { reason, badReply }, step) {
    const isAsked = repliesTo(step).length > 0;
    // A reply is not lost with the loop: `next` puts it again.
    const unanswered = isAsked ? { state: "failed" as const, steps: [step] as [Step], reason } : undefined;
    if (badReply && step.kind === "code" && !(isAsked && loop.fixes >= AUTO_LIMITS.fixes)) {
      change.agenda = [];
      loop.setback = `Your last reply could not be used. ${reason}\nWrite a line or two, give each file once, and stop.`;
      change.log(shorten(reason, 120));
      fix(change, loop, "The Coder's replies still cannot be used", step.replies);
    } else {
      change.parked ??= unanswered;
      block(change, reason);
    }
    return true;
  },

  takesRulings: (loop) => loop.course.is !== "givingUp",
};

/** While the tests pass the Coder may be right, so the Reviewer reads that code once more. */
function onUnchanged({ head }: Change, loop: Auto): void {
  const evidence = currentEvidence(head);
  if (!head.version || loop.stoodBy === head.version.fingerprint || (evidence && showsFaults(evidence))) {
    loop.course = { is: "stalled", why: "The Coder changed nothing" };
  } else {
    loop.stoodBy = head.version.fingerprint;
    head.verdict = undefined;
  }
}

/** Code that was rolled back to needs no second review to be found wanting. */
function knownVerdict(head: Head): Verdict | undefined {
  // The Coder met feedback with words alone, and the approval is older than that feedback.
  if (head.phase === "coding" && isApproval(head.verdict?.is)) return undefined;
  const earlier = currentReview(head)?.verdict;
  return head.verdict?.is ?? (head.version?.origin === "rollback" && !isApproval(earlier) ? earlier : undefined);
}

function brokenBy(head: Head, loop: Auto): { what: string; since: number } | undefined {
  const [before, after] = head.trials.slice(-2);
  if (!before || !after || head.version?.origin !== "coder" || after.version === loop.exempt) return undefined;
  const what = regression(before, after, head.plan?.testsToChange);
  return what === undefined ? undefined : { what, since: before.version };
}

function rollBack(change: Change, loop: Auto, { what, since }: { what: string; since: number }): void {
  const { evidence, version } = change.head;
  // Written now, because the evidence is about to be replaced by that of the restored version.
  loop.setback = lines(
    `Your last change ${what}, and was rolled back.`,
    evidence && faultsOf(evidence, SETBACK_CHARS),
    "If the plan makes such a test wrong, send the change again with a DISPUTE line for it.",
  );
  change.log(`v${version?.number} ${what}, so it is rolled back`);
  change.agenda.push(...restoring(since));
}

function fix(change: Change, loop: Auto, why: string, replies?: Said[]): void {
  if (loop.fixes >= AUTO_LIMITS.fixes) {
    startAfresh(change, loop, `${why} after ${AUTO_LIMITS.fixes} fixes`);
    return;
  }
  loop.fixes++;
  change.agenda.push({ kind: "code", replies });
}

function startAfresh(change: Change, loop: Auto, why: string): void {
  if (loop.approaches >= AUTO_LIMITS.approaches) {
    block(change, `${why}, and both fresh approaches are used up.`);
    return;
  }
  if (loop.log.at(-1) === why) loop.log.pop();
  const isUnplanned = loop.approaches === 0 && canDoWithoutPlan(change.head);
  Object.assign(loop, { approaches: loop.approaches + 1, fixes: 0, course: { is: "trying" } });
  if (isUnplanned) {
    loop.setback = undefined;
    change.log(`${why}: starting again from your request and your tests alone`);
    change.agenda.push({ kind: "code", afresh: true, unplanned: true });
  } else {
    change.log(`${why}: trying a fresh approach`);
    change.agenda.push({ kind: "rethink", why }, { kind: "code", afresh: true });
  }
}

/**
 * A Planner that misread the request misreads it again when asked to rethink. Its plan can be left out where the manager's
 * own tests fail, no Tester relies on its names, and nobody has added to it.
 */
function canDoWithoutPlan(head: Head): boolean {
  const isUntouched = head.plan?.revision === 1 && !head.approach;
  return isUntouched && !hasTesterTests(head) && !!currentEvidence(head)?.failed.length;
}

/** Gives up. In `auto`, the best version is put back first. */
export function block(change: Change, reason: string): void {
  const { loop, version } = change.head;
  const best = bestTrial(change.head);
  change.agenda = [];
  if (loop?.kind === "auto" && loop.course.is !== "givingUp" && best && best.fingerprint !== version?.fingerprint) {
    loop.course = { is: "givingUp", reason };
    change.agenda = restoring(best.version);
  } else {
    deliverBlocked(change, reason);
  }
}

function deliverBlocked(change: Change, reason: string): void {
  const { head } = change;
  const notify = head.loop ? [head.actor.id] : [];
  const isBest = isAtBest(head);
  endLoop(change, "Ended with BLOCKED.");
  change.voidVerdict();
  head.verdict = { is: "BLOCKED", reason };
  change.say({ ...blockedMessage(change, reason, isBest), notify });
  change.offering = true;
}
