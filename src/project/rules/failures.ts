import { paragraphs, shorten, some } from "../../text/markdown.ts";
import { button } from "../messages/buttons.ts";
import type { OutcomeOf, Step } from "../step.ts";
import { block, fix } from "./auto.ts";
import type { Change } from "./change.ts";
import { closeRound, endEvolve } from "./evolve.ts";

/** Steps that the work can go on without. */
const DISPENSABLE: Step["kind"][] = ["amend", "fold", "rethink", "rule"];
/** Steps that are asked for one by one, and are not worth keeping for a retry. */
const ERRANDS: Step["kind"][] = ["run", "publish"];

export function onFailed(change: Change, step: Step, { reason, badReply }: OutcomeOf<"failed">): void {
  const { head } = change;
  const { loop } = head;
  if (ERRANDS.includes(step.kind)) {
    change.say(reason);
  } else if (badReply && DISPENSABLE.includes(step.kind)) {
    change.report(`${reason} Going on without that step.`, shorten(reason, 120));
  } else if (loop?.kind === "auto" && badReply && step.kind === "code") {
    change.agenda = [];
    loop.setback = `Your last reply could not be used. ${reason}\nWrite a line or two, give each file once, and stop.`;
    change.log(shorten(reason, 120));
    fix(change, loop, "The Coder's replies still cannot be used");
  } else if (loop?.kind === "auto") {
    block(change, reason);
  } else if (loop && badReply) {
    change.agenda = [];
    closeRound(change, loop, `failed: ${shorten(reason, 120)}`, false);
  } else {
    if (loop) endEvolve(change, loop, "Ended early.");
    halt(change, step, "failed");
    head.haltedBy = reason;
    change.say(paragraphs(reason, "Nothing is lost. `!next` tries again."));
  }
}

export function onNeedsApproval(change: Change, step: Step, packages: string[]): void {
  const { head } = change;
  head.askedPackages = packages;
  halt(change, step, "asking");
  change.say({
    text: `The program needs ${some(packages, 20)}, which I do not know. Models sometimes invent names, and strangers register them. Install only what you recognise.`,
    notify: head.loop ? [head.actor.id] : [],
    buttons: [
      button(head, "Install", "allow", { stamped: true, style: "primary" }),
      button(head, "Do without", "deny", { stamped: true }),
    ],
  });
  change.offering = false;
}

function halt(change: Change, step: Step, state: "failed" | "asking"): void {
  change.head.turn = { steps: [step, ...change.agenda.splice(0), ...(change.parked?.steps ?? [])], state, claims: 0 };
  change.moveOn();
}
