import { count, paragraphs, shorten } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import { currentReview, roundOf } from "../head.ts";
import { LOOPS } from "../loops/loops.ts";
import { packagesMessage, planFile, reviewMessage, versionMessage } from "../messages/work.ts";
import type { Outcome, OutcomeOf, StepResult } from "../outcome.ts";
import type { Step } from "../step.ts";
import { repliesTo, STEPS, wordsOf } from "../step.ts";
import { overlay } from "../tree.ts";
import { checkingTests } from "./advance.ts";
import type { Change } from "./change.ts";
import { callForRulings, onRuled } from "./rulings.ts";
import { excuseUnrelated, lockTests, onTested } from "./testing.ts";
import { endLoop, halt, takeStep } from "./turn.ts";

type Handlers = { [Kind in Outcome["kind"]]: (change: Change, outcome: OutcomeOf<Kind>, step: Step) => void };

const HANDLERS: Handlers = {
  tested: onTested,
  ruled: onRuled,
  failed: onFailed,
  needsApproval: onNeedsApproval,
  // These two mean something only to `evolve`.
  proposed() {},
  recanted() {},
  shown: (change, { text, files }) =>
    change.say({ text, files: files.map(({ path, hash }) => ({ name: path, hash })) }),

  prepared(change, { brief, files }) {
    const { head } = change;
    head.brief = brief;
    head.inputs = overlay(head.inputs, files);
    const pictures = files.filter((file) => file.path.endsWith(".png")).map(({ path, hash }) => ({ name: path, hash }));
    if (brief || pictures.length > 0) change.say({ text: brief || "Prepared.", files: pictures });
  },

  planned(change, { plan, setAside }, step) {
    const { head } = change;
    if (head.phase !== "planning") endLoop(change, "Ended, because the plan changed.");
    const revised = revisePlan(change, plan);
    change.keepNotes(step);
    Object.assign(head, { phase: "planning", approach: undefined, review: undefined, verdict: undefined });
    excuseUnrelated(change, setAside);
    const hint = head.loop ? undefined : "_Reply to change the plan, or approve it with Next._";
    change.say({ from: "planner", text: paragraphs(plan.text, hint), files: [planFile(revised)] });
  },

  folded(change, { text, notes }) {
    const { head } = change;
    if (!head.plan) return;
    const plan = revisePlan(change, { ...head.plan, text });
    head.notes = head.notes.filter((note) => !notes.includes(note.number));
    change.say({
      from: "planner",
      text: `I folded ${count(notes.length, "older note")} into the plan.`,
      files: [planFile(plan)],
    });
  },

  rethought(change, { approach }) {
    change.head.approach = approach;
    if (change.head.loop) change.head.loop.setback = undefined;
    change.report({ from: "planner", text: approach }, `New approach: ${shorten(approach.replace(/\s+/g, " "), 120)}`);
  },

  coded(change, { prose, files, stat, disputes }, step) {
    const { head } = change;
    const before = head.version?.files ?? [];
    heardByCoder(head, disputes);
    change.keepNotes(step);
    const version = change.addVersion("coder", summarise(head, prose, step), files);
    const message = versionMessage(head, before, stat, prose);
    const why = before.length > 0 && prose ? `: ${shorten(prose.replace(/[\s`]+/g, " ").trim(), 100)}` : "";
    change.report({ ...message, from: "coder" }, `v${version.number} written (+${stat.added} -${stat.removed})${why}`);
    const feedback = repliesTo(step).map(({ text }) => text);
    change.agenda.unshift(...checkingTests(head, feedback), { kind: "test" });
  },

  restored(change, { version, files, stat }) {
    const before = change.head.version?.files ?? [];
    const { number } = change.addVersion("rollback", `Return to version ${version}`, files);
    const message = versionMessage(change.head, before, stat, `Version ${version} is current again.`);
    change.report(message, `v${number} is v${version} again`);
  },

  amended(change, { tests }, step) {
    const changed = lockTests(change, tests);
    if (changed) change.keepNotes(step);
    else
      change.report(
        { from: "tester", text: shorten(tests.prose, 1500) || "The tests still hold." },
        "The tests still hold",
      );
    const isTestedAnyway = change.agenda.some(({ kind }) => kind === "code" || kind === "test");
    if (changed && change.head.version && !isTestedAnyway) change.agenda.unshift({ kind: "test" });
  },

  reviewed(change, { review }, step) {
    const { head } = change;
    if (review.text !== currentReview(head)?.text) {
      change.keepNotes(step);
      head.unseen.feedback.push(...repliesTo(step).map(({ text }) => text));
    }
    Object.assign(head, { review, verdict: { is: review.verdict }, phase: "reviewing" });
    for (const trial of head.trials) if (trial.fingerprint === review.fingerprint) trial.verdict = review.verdict;
    change.facts.push({ kind: "review", review });
    change.moveOn();
    change.report(reviewMessage(head, review), `v${review.version} reviewed: ${review.verdict}`);
  },

  answered(change, { text, disputes = [] }, step) {
    if (step.kind === "code") {
      // An answer to a reply says nothing of what else the Coder owes.
      if (step.replies) change.head.disputes = disputes;
      else heardByCoder(change.head, disputes);
      callForRulings(change, [], true);
      change.log("The Coder changed nothing");
    }
    // Why the Coder changed nothing is often the remedy, so it is said in a loop too.
    change.say({ from: STEPS[step.kind].by, text });
  },
};

/** Takes a finished step off the turn, and applies what came of it. */
export function onResult(change: Change, { outcome, notices, tests }: StepResult): void {
  const { head } = change;
  const { loop } = head;
  const step = takeStep(change);
  if (!step) return;
  change.offering = true;
  change.slot = loop ? undefined : head.counts.steps;
  if (loop && outcome.kind === "coded" && LOOPS[loop.kind].refuses?.(change, loop, outcome, step)) {
    head.unseen = { plan: false, feedback: [] };
  } else {
    handle(change, outcome.kind, outcome, step);
    if (head.loop) LOOPS[head.loop.kind].observe(change, head.loop, outcome, step);
  }
  if (tests && head.verdict?.is !== "BLOCKED") lockTests(change, tests);
  for (const notice of notices) change.say(notice);
}

function onFailed(change: Change, failure: OutcomeOf<"failed">, step: Step): void {
  const { reason, badReply } = failure;
  const { loop } = change.head;
  const { onFailure } = STEPS[step.kind];
  if (onFailure === "drop") {
    change.say(reason);
  } else if (onFailure === "skip" && badReply) {
    change.report(`${reason} Going on without that step.`, shorten(reason, 120));
  } else if (!loop || !LOOPS[loop.kind].onFailed(change, loop, failure, step)) {
    halt(change, step, { state: "failed", reason });
    change.say(paragraphs(reason, "Nothing is lost. `!next` tries again."));
  }
}

function onNeedsApproval(change: Change, { packages }: OutcomeOf<"needsApproval">, step: Step): void {
  halt(change, step, { state: "asking", packages });
  change.say(packagesMessage(change.head, packages));
  change.offering = false;
}

function handle<Kind extends Outcome["kind"]>(change: Change, kind: Kind, outcome: OutcomeOf<Kind>, step: Step): void {
  HANDLERS[kind](change, outcome, step);
}

function revisePlan(change: Change, plan: OutcomeOf<"planned">["plan"]) {
  const revised = { ...plan, revision: (change.head.plan?.revision ?? 0) + 1 };
  change.head.plan = revised;
  change.facts.push({ kind: "plan", plan: revised });
  change.moveOn();
  return revised;
}

function heardByCoder(head: Head, disputes: Head["disputes"]): void {
  head.unseen = { plan: false, feedback: [] };
  head.disputes = disputes;
  if (head.loop) head.loop.setback = undefined;
}

function summarise(head: Head, prose: string, step: Step): string {
  const text = roundOf(head)?.title ?? wordsOf(step) ?? (head.version ? prose : head.request);
  return shorten(text.trim().split("\n")[0] ?? "", 72) || "Revise the program";
}
