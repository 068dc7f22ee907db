import { Refusal } from "../../errors.ts";
import { currentSlot, type Halted, type Head, runningStep, runningTurn } from "../head.ts";
import { loopStatus } from "../messages/status.ts";
import type { Version } from "../schema.ts";
import { repliesTo, STEPS, type Step } from "../step.ts";
import type { Change } from "./change.ts";

// Every change to `head.turn` is here:
//
//   none --begin--> running --takeStep--> none, and then what the outcome leads to
//   running --interrupt--> stopped        a step --halt--> failed, or asking
//   failed, stopped, asking --retry--> the same steps again, or --setAside--> none

const MOST_STEPS = 8;

/** A refusal that offers to stop the running turn. */
export class Busy extends Refusal {}

export function requireIdle(head: Head): void {
  const step = runningStep(head);
  if (!step) return;
  const { activity } = STEPS[step.kind];
  throw new Busy(`${activity}, so that did nothing. Wait for the turn to end, or stop it with \`!stop\`.`);
}

export function requireVersion(head: Head): Version {
  if (head.version) return head.version;
  const how = head.phase === "planning" ? "approves the plan and starts the Coder" : "starts the Coder";
  throw new Refusal(`There is no version yet. \`!next\` ${how}.`);
}

export function requireSinceSync({ repository }: Head, version: number): void {
  const floor = repository?.floor ?? 0;
  if (version >= floor) return;
  throw new Refusal(
    `Version ${version} is from before \`sync\`, so going back would undo other people's commits. The earliest that has them is version ${floor}. Or say in words what to undo.`,
  );
}

export function isIdle({ head, agenda }: Change): boolean {
  return !head.turn && agenda.length === 0;
}

/** Makes the agenda the running turn. False if there is none. */
export function begin({ head, agenda, parked }: Change): boolean {
  const [first, ...rest] = agenda;
  if (!first) return false;
  const unasked = agenda.filter((step) => repliesTo(step).length === 0);
  head.phase = unasked.map(({ kind }) => STEPS[kind].phase).find(Boolean) ?? head.phase;
  head.turn = { state: "running", steps: [first, ...rest], claims: 0, parked };
  head.counts.steps++;
  return true;
}

/** Takes the step that has ended off the turn. What was to follow it becomes the agenda. */
export function takeStep(change: Change): Step | undefined {
  const turn = runningTurn(change.head);
  if (!turn) return undefined;
  const [step, ...rest] = turn.steps;
  change.agenda = rest;
  change.parked = turn.parked;
  change.head.turn = undefined;
  return step;
}

/** Leaves a step, and all that was to follow it, for a manager. */
export function halt(
  change: Change,
  step: Step,
  why: { state: "failed"; reason: string } | { state: "asking"; packages: string[] },
): void {
  change.head.turn = { ...why, steps: [step, ...change.agenda.splice(0), ...(change.parked?.steps ?? [])] };
  change.moveOn();
}

/** Takes the token from whoever runs the step. Its work can then never be committed. */
export function interrupt(change: Change): void {
  const { head } = change;
  const turn = runningTurn(head);
  if (!turn) return;
  head.turn = { state: "stopped", steps: [...turn.steps, ...(turn.parked?.steps ?? [])] };
  if (head.loop) endLoop(change, "Stopped.");
  else change.slot = currentSlot(head);
  change.moveOn();
}

export function retry(change: Change): void {
  change.agenda = change.head.turn?.steps ?? [];
  change.head.turn = undefined;
}

/** Something else takes the place of a halted turn, but the replies that it had to answer wait again. */
export function setAside(head: Head): void {
  const running = runningTurn(head);
  const halted = running ? running.parked : head.turn;
  const unanswered = (halted?.steps ?? []).flatMap((step) => {
    const to = STEPS[step.kind].by;
    return to === "bot" ? [] : repliesTo(step).map((reply) => ({ ...reply, to, files: [] }));
  });
  head.waiting.unshift(...unanswered);
  head.turn = running && { ...running, parked: undefined };
}

/** Runs a step that disturbs nothing: at once, or after those already under way. A halted turn is kept for `next`. */
export function runSoon(change: Change, step: Step): void {
  const { turn } = change.head;
  if (turn?.state !== "running") {
    change.parked = worthKeeping(turn);
    change.agenda.push(step);
  } else if (turn.steps.length > MOST_STEPS) {
    requireIdle(change.head);
  } else {
    turn.steps.push(step);
    change.say("That comes right after this turn.");
  }
}

function worthKeeping(turn: Halted | undefined): Halted | undefined {
  return turn?.steps.some(({ kind }) => kind !== "test" && STEPS[kind].onFailure !== "drop") ? turn : undefined;
}

export function unpark(change: Change): void {
  change.head.turn = change.parked;
}

/** Leaves the loop, and its status message as a record of it. */
export function endLoop(change: Change, ending: string): void {
  const { head } = change;
  if (!head.loop) return;
  change.say({ text: loopStatus(head, head.loop, ending), slot: head.loop.slot });
  head.loop = undefined;
  head.trials = head.trials.slice(-2);
  change.offering = true;
}
