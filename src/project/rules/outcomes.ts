import { count, lines, paragraphs, shorten } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import { currentEvidence, currentReview, currentSlot, journalNumber, roundOf } from "../head.ts";
import { revealFailing } from "../held.ts";
import { LOOPS } from "../loops/loops.ts";
import { reviewMessage } from "../messages/verdict.ts";
import { packagesMessage, planFile, titleOf, versionMessage } from "../messages/work.ts";
import { listNotes } from "../notes.ts";
import type { Outcome, OutcomeOf, StepResult } from "../outcome.ts";
import { quote, takeQuoted, withoutQuotes } from "../quoted.ts";
import { isSaidAlike } from "../schema.ts";
import { toReply } from "../speech.ts";
import type { Step } from "../step.ts";
import { isSpokenTo, repliesTo, STEPS, wordsOf } from "../step.ts";
import { overlay } from "../tree.ts";
import { startPlanning } from "./advance.ts";
import type { Change } from "./change.ts";
import { onBehind, onPushed } from "./pull.ts";
import { steeringFor } from "./replies.ts";
import { callForRulings, onRuled } from "./rulings.ts";
import { onSynced } from "./sync.ts";
import { excuseUnrelated, lockTests, onAmended, onTested } from "./testing.ts";
import { endLoop, halt, takeStep } from "./turn.ts";

/** Never the Tester, since a command may print the Coder's work. */
const SHOWN_LAST_RUN: Step["kind"][] = ["plan", "code", "review"];

type Handlers = { [Kind in Outcome["kind"]]: (change: Change, outcome: OutcomeOf<Kind>, step: Step) => void };

const HANDLERS: Handlers = {
  tested: onTested,
  amended: onAmended,
  ruled: onRuled,
  pushed: onPushed,
  behind: onBehind,
  synced: onSynced,
  failed: onFailed,
  needsApproval: onNeedsApproval,
  // These two mean something only to `evolve`.
  proposed() {},
  recanted() {},

  shown(change, { text, files, run, data }) {
    change.head.runData = data ?? change.head.runData;
    change.head.lastRun = run ?? change.head.lastRun;
    change.say({ text, files: files.map(({ path, hash }) => ({ name: path, hash })) });
  },

  prepared(change, { brief, files }) {
    const { head } = change;
    head.brief = brief;
    head.inputs = overlay(head.inputs, files);
    const pictures = files.filter((file) => file.path.endsWith(".png")).map(({ path, hash }) => ({ name: path, hash }));
    if (brief || pictures.length > 0) change.say({ text: brief || "Prepared.", files: pictures });
  },

  changeWanted(change, _, step) {
    // With no plan yet, these words finish the request. As a note, "then fix it" would be judged for ever.
    change.head.request = paragraphs(change.head.request, wordsOf(step, change.head));
    startPlanning(change);
  },

  planned(change, { plan, setAside }, step) {
    const { head } = change;
    if (head.phase !== "planning") endLoop(change, "Ended, because the plan changed.");
    const revised = change.revisePlan(plan);
    change.keepNotes(step);
    head.tests.sentBack = undefined;
    Object.assign(head, { phase: "planning", approach: undefined, review: undefined, verdict: undefined });
    excuseUnrelated(change, setAside);
    const hint = head.loop ? undefined : `_${toReply(head)} to change the plan, or approve it with Next._`;
    change.say({ from: "planner", text: paragraphs(plan.text, hint), files: [planFile(revised)] });
  },

  folded(change, { text, notes }) {
    const { head } = change;
    if (!head.plan) return;
    const plan = change.revisePlan({ ...head.plan, text });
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

  coded(change, { prose, files, stat, disputes, named, isTesterAway, directions, uses = [] }, step) {
    const { head } = change;
    const before = head.version;
    head.inputs = overlay(
      head.inputs,
      head.pictures.filter(({ path }) => uses.includes(path)),
    );
    const feedback = [...head.unseen.feedback, ...repliesTo(step).map(({ text }) => text)];
    const summary = summarise(head, prose, step);
    heardByCoder(head, disputes);
    change.keepNotes(step);
    const notes = head.notes.filter(({ text }) => feedback.includes(text));
    const [note] = notes.slice(-1);
    if (named && note && head.plan) {
      note.names = named.names;
      change.revisePlan({ ...head.plan, text: named.plan });
    }
    const version = change.addVersion("coder", summary, files, directions);
    const names = note?.names && lines("Added to the plan's interface:", ...note.names);
    const message = versionMessage(head, before, stat, paragraphs(prose, names));
    const why = before && prose ? `: ${shorten(prose.replace(/[\s`]+/g, " ").trim(), 100)}` : "";
    change.report({ ...message, from: "coder" }, `v${version.number} written (+${stat.added} -${stat.removed})${why}`);
    if (step.kind === "code" && step.thenReview && !head.loop)
      change.agenda.unshift({ kind: "review", ifPassing: true });
    change.agenda.unshift({ kind: "test" });
    const about = listNotes(notes);
    if (isTesterAway) for (const each of notes) each.failingBefore = [];
    else if (note)
      change.agenda.unshift({ kind: "amend", cause: "feedback", about, notes: notes.map(({ number }) => number) });
  },

  restored(change, { version, files, stat, directions }) {
    const before = change.head.version;
    const { number } = Object.assign(change.addVersion("rollback", `Return to version ${version}`, files, directions), {
      restores: version,
    });
    const message = versionMessage(change.head, before, stat, `Version ${version} is current again.`);
    change.report(message, `v${number} is v${version} again`);
  },

  reviewed(change, { review, evidence, weak }, step) {
    const { head } = change;
    head.evidence = evidence ?? head.evidence;
    // Other words for the same findings are no change.
    const last = currentReview(head);
    if (!last || review.findings !== last.findings || review.verdict !== last.verdict) {
      change.keepNotes(step);
      head.unseen.feedback.push(...repliesTo(step).map(({ text }) => text));
    }
    Object.assign(head, { review, verdict: { is: review.verdict }, phase: "reviewing" });
    for (const trial of head.trials.filter(({ fingerprint }) => fingerprint === review.fingerprint))
      Object.assign(trial, { verdict: review.verdict, comments: review.comments || undefined });
    change.facts.push({ kind: "review", review });
    change.moveOn();
    change.report(
      reviewMessage(head, review, weak, step.kind === "review" && !!step.ifPassing),
      `v${review.version} reviewed: ${review.verdict}`,
    );
    if (weak.length === 0) return;
    head.tests.sentBack = [...(head.tests.sentBack ?? []), ...weak];
    change.agenda.unshift({ kind: "amend", cause: "weak", about: weak.join(", ") });
  },

  answered(change, { text, disputes = [] }, step) {
    if (step.kind === "code") {
      // An answer to a reply says nothing of what else the Coder owes.
      if (step.replies) change.head.disputes = disputes;
      else heardByCoder(change.head, disputes);
      // Code that the Coder stands by fails its tests a second time.
      const failed = step.replies ? [] : (currentEvidence(change.head)?.failed ?? []);
      callForRulings(
        change,
        failed.map(({ id }) => id),
        true,
      );
      change.log("The Coder changed nothing");
    }
    // With no plan to hold it, "then fix that" would refer to nothing.
    const asked = repliesTo(step).map((said) => quote(`${said.author ?? "The manager"} asked`, said.text));
    if (!change.head.plan) takeQuoted(change.head, { quoted: [...asked, quote("The Planner answered", text)] });
    const hint = step.kind === "look" && `_${toReply(change.head)} to ask more, or to say what should change._`;
    // Why the Coder changed nothing is often the remedy, so it is said in a loop too.
    change.say({ from: STEPS[step.kind].by, text: paragraphs(text, hint) });
  },
};

/** Takes a finished step off the turn, and applies what came of it. */
export function onResult(change: Change, result: StepResult): void {
  const { head } = change;
  const { loop } = head;
  const { outcome, notices, tests } = result;
  const taken = takeStep(change);
  if (!taken) return;
  const step = asItWent(head, taken, result);
  change.offering = true;
  if (SHOWN_LAST_RUN.includes(step.kind) && outcome.kind !== "failed")
    Object.assign(head, { lastRun: undefined, hasNewPictures: undefined });
  change.slot = loop ? undefined : currentSlot(head);
  if (loop && outcome.kind === "coded" && LOOPS[loop.kind].refuses?.(change, loop, outcome, step)) {
    head.unseen = { plan: false, feedback: [] };
  } else {
    handle(change, outcome.kind, outcome, step);
    if (head.loop) LOOPS[head.loop.kind].observe(change, head.loop, outcome, step);
  }
  if (tests && head.verdict?.is !== "BLOCKED") lockTests(change, tests);
  for (const notice of notices) change.say(notice);
  head.openSlot = change.agenda.length > 0 ? change.slot : undefined;
}

/** A step that broke off knows where its journal is. One that ended has also answered what it heard on the way. */
function asItWent(head: Head, step: Step, { outcome, heard = [] }: StepResult): Step {
  if (!isSpokenTo(step)) return step;
  if (outcome.kind === "needsApproval" || outcome.kind === "failed") {
    const goesOn = outcome.kind === "needsApproval" || outcome.canGoOn;
    return { ...step, begunAs: goesOn ? journalNumber(head, step) : undefined };
  }
  // A wish that has led to no change waits for a turn of its own.
  const settled = heard.filter(({ isAside }) => isAside || outcome.kind !== "answered");
  const answered = steeringFor(head, step).filter((reply) => settled.some((said) => isSaidAlike(said, reply)));
  head.waiting = head.waiting.filter((reply) => !answered.includes(reply));
  const wishes = answered.filter((reply) => heard.some((said) => isSaidAlike(said, reply) && !said.isAside));
  if (wishes.length === 0) return step;
  return { ...step, replies: [...repliesTo(step), ...wishes.map(({ text, author }) => ({ text, author }))] };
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

function heardByCoder(head: Head, disputes: Head["disputes"]): void {
  revealFailing(head);
  head.unseen = { plan: false, feedback: [] };
  head.disputes = disputes;
  if (head.loop) head.loop.setback = undefined;
}

function summarise(head: Head, prose: string, step: Step): string {
  const unasked = head.unseen.conflicts?.length
    ? "Resolve the merge's conflicts"
    : (head.unseen.plan && titleOf(head.plan)) || (head.version ? prose : head.request);
  const text = roundOf(head)?.title ?? wordsOf(step) ?? unasked;
  return shorten((text && withoutQuotes(text)).split("\n")[0] ?? "", 72) || "Revise the program";
}
