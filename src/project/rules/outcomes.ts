import { count, paragraphs, shorten } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import { planFile, reviewMessage, versionMessage } from "../messages/work.ts";
import type { Persona } from "../schema.ts";
import { isCourtesy } from "../speech.ts";
import { type Outcome, type OutcomeOf, type Step, type StepResult, speakerOf } from "../step.ts";
import { isCalled } from "../test-ids.ts";
import { fingerprint, overlay } from "../tree.ts";
import type { Change } from "./change.ts";
import { onFailed, onNeedsApproval } from "./failures.ts";
import { keepFeedback } from "./replies.ts";
import { callForRulings, onRuled } from "./rulings.ts";
import { excuseUnrelated, lockTests, onTested } from "./testing.ts";
import { endLoop } from "./turn.ts";

type Handlers = { [Kind in Outcome["kind"]]: (change: Change, outcome: OutcomeOf<Kind>, step: Step) => void };

const HANDLERS: Handlers = {
  tested: onTested,
  ruled: onRuled,
  failed: (change, outcome, step) => onFailed(change, step, outcome),
  needsApproval: (change, { packages }, step) => onNeedsApproval(change, step, packages),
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
    keepIfItChangedSomething(change, step, "planner");
    const revised = revisePlan(change, plan);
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

  proposed(change, { title, steps }) {
    const { loop, version } = change.head;
    if (loop?.kind !== "evolve" || !version) {
      change.say({ from: "planner", text: paragraphs(`**${title}**`, steps) });
      return;
    }
    loop.round = { title, steps, base: version.number };
    change.agenda.unshift({ kind: "code" });
  },

  coded(change, { prose, files, stat, disputes }, step) {
    const { head } = change;
    const { loop } = head;
    // A dispute is ruled on by what fails, so an attempt that comes with a new one is tried again.
    const isDisputed = disputes.some(({ test }) => !head.tests.ruled.some((id) => isCalled(id, test)));
    if (loop?.kind === "auto" && !saidTo(step) && !isDisputed && loop.attempts.includes(fingerprint(files))) {
      head.feedback = [];
      loop.stuck = true;
      return;
    }
    heardByCoder(head, disputes);
    keepIfItChangedSomething(change, step, "coder");
    // What has just been kept is already acted on.
    head.feedback = [];
    const before = head.version?.files ?? [];
    const version = change.addVersion("coder", summarise(head, prose, step), files);
    if (loop?.kind === "auto") {
      loop.attempts.push(version.fingerprint);
      if (step.kind === "code" && step.afresh) loop.exempt = version.number;
    }
    const message = versionMessage(head, before, stat, prose);
    const why = before.length > 0 && prose ? `: ${shorten(prose.replace(/[\s`]+/g, " ").trim(), 100)}` : "";
    change.report({ ...message, from: "coder" }, `v${version.number} written (+${stat.added} -${stat.removed})${why}`);
    change.agenda.unshift({ kind: "test" });
  },

  restored(change, { version, files, stat }) {
    const before = change.head.version?.files ?? [];
    const { number } = change.addVersion("rollback", `Return to version ${version}`, files);
    const message = versionMessage(change.head, before, stat, `Version ${version} is current again.`);
    change.report(message, `v${number} is v${version} again`);
  },

  amended(change, { tests }, step) {
    const changed = lockTests(change, tests);
    if (changed) keepIfItChangedSomething(change, step, "tester");
    if (!changed)
      change.report(
        { from: "tester", text: shorten(tests.prose, 1500) || "The tests still hold." },
        "The tests still hold",
      );
    const coderFollows = change.agenda.some((next) => next.kind === "code");
    if (changed && change.head.version && !coderFollows) change.agenda.unshift({ kind: "test" });
  },

  reviewed(change, { review }, step) {
    const { head } = change;
    keepIfItChangedSomething(change, step, "reviewer");
    Object.assign(head, { review, verdict: review.verdict, phase: "reviewing" });
    for (const trial of head.trials) if (trial.fingerprint === review.fingerprint) trial.verdict = review.verdict;
    change.facts.push({ kind: "review", review });
    change.moveOn();
    change.report(reviewMessage(head, review), `v${review.version} reviewed: ${review.verdict}`);
  },

  answered(change, { text, disputes = [] }, step) {
    const { head } = change;
    const asked = saidTo(step) !== undefined;
    if (step.kind === "code") {
      heardByCoder(head, disputes);
      callForRulings(change, [], true);
      if (head.loop?.kind === "auto" && !asked && change.agenda[0]?.kind !== "rule") head.loop.idle = true;
      change.log("The Coder changed nothing");
    }
    // Why the Coder changed nothing is often the remedy, so it is said in a loop too.
    change.say({ from: speakerOf(step), text });
  },
};

/** Takes a finished step off the turn, and applies what came of it. */
export function onResult(change: Change, { outcome, notices, tests }: StepResult): void {
  const { head } = change;
  const [step, ...rest] = head.turn?.steps ?? [];
  if (!step) return;
  change.parked = head.turn?.parked;
  head.turn = undefined;
  change.agenda = rest;
  change.offering = true;
  change.slot = head.loop ? undefined : head.counts.steps;
  handle(change, outcome.kind, outcome, step);
  if (tests && head.verdict !== "BLOCKED") lockTests(change, tests);
  for (const notice of notices) change.say(notice);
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

function saidTo(step: Step): string | undefined {
  return "said" in step ? step.said : undefined;
}

function heardByCoder(head: Head, disputes: Head["disputes"]): void {
  head.feedback = [];
  head.disputes = disputes;
  if (head.loop) head.loop.setback = undefined;
}

/** "Shouldn't it be slower?" reads as a question, but is feedback once it has been acted on. */
function keepIfItChangedSomething(change: Change, step: Step, heardBy: Persona): void {
  const said = saidTo(step);
  if (!said || isCourtesy(said) || !said.trimEnd().endsWith("?")) return;
  if (!change.head.notes.some((note) => said.includes(note.text))) keepFeedback(change, said, heardBy);
}

function summarise(head: Head, prose: string, step: Step): string {
  const round = head.loop?.kind === "evolve" ? head.loop.round?.title : undefined;
  const text = round ?? saidTo(step) ?? (head.version ? prose : head.request);
  return shorten(text.trim().split("\n")[0] ?? "", 72) || "Revise the program";
}
