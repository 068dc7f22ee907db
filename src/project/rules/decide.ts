import { Refusal } from "../../errors.ts";
import type { ActionOf, PersonEvent } from "../event.ts";
import { type Founding, type Head, newHead, runningStep } from "../head.ts";
import type { Fact } from "../history.ts";
import { startAuto } from "../loops/auto.ts";
import { type Aim, startEvolve } from "../loops/evolve.ts";
import { LOOPS } from "../loops/loops.ts";
import { nextButtons, stopButton } from "../messages/buttons.ts";
import type { StepResult } from "../outcome.ts";
import { takeQuoted } from "../quoted.ts";
import type { FileRef } from "../schema.ts";
import { startPlanning } from "./advance.ts";
import { Change, type Circumstances } from "./change.ts";
import { onClick } from "./clicks.ts";
import { type Forked, takeOver } from "./fork.ts";
import { onGuest } from "./guests.ts";
import { onResult } from "./outcomes.ts";
import { onNews } from "./pull.ts";
import { answerWaiting, onReply, onRevised } from "./replies.ts";
import { resume } from "./resume.ts";
import { Busy, begin, isIdle, unpark } from "./turn.ts";
import { acceptUpload } from "./uploads.ts";

/** What a command does to a project. */
export type Rule = (change: Change, command: ActionOf<"command">) => void;

/** `rule` is the command's, for an event that holds one. */
export type Event = ({ kind: "person"; rule?: Rule } & PersonEvent) | { kind: "result"; result: StepResult };

export interface Decision {
  head: Head;
  /** To be added to the history. */
  facts: Fact[];
}

export interface Start {
  files: FileRef[];
  notices: string[];
  testCommand?: string;
  setupCommand?: string;
  quoted?: string[];
  /** The project that this one is a fork of. Its files are in the store already. */
  fork?: Forked;
  /** For a project that nobody attends. `evolve` needs no plan. */
  loop?: { kind: "auto" } | ({ kind: "evolve" } & Aim);
}

/** A new project, with its first steps named. */
export function found(founding: Founding, start: Start, circumstances: Circumstances): Decision {
  const change = new Change(newHead(founding, circumstances.now), circumstances);
  for (const notice of start.notices) change.say(notice);
  change.head.tests.command = start.testCommand;
  change.head.tests.setup = start.setupCommand;
  takeQuoted(change.head, start);
  if (!start.fork) acceptUpload(change, start.files);
  if (start.fork) {
    takeOver(change, start.fork);
  } else if (start.loop?.kind === "evolve") {
    change.head.phase = "coding";
    change.agenda = [];
    startEvolve(change, start.loop);
  } else {
    // A question needs no test run, so the Planner reads first where somebody is there to ask one.
    change.agenda = change.agenda.filter(({ kind }) => kind !== "test");
    startPlanning(change, { mayBeQuestion: !start.loop });
    if (start.loop) startAuto(change);
  }
  return conclude(change);
}

/** What follows from an event: the new head, which holds the messages to send and the step to run next. */
export function decide(head: Head, event: Event, circumstances: Circumstances): Decision {
  const change = new Change(head, circumstances);
  if (event.kind === "result") {
    onResult(change, event.result);
    return conclude(change);
  }
  try {
    onPerson(change, event);
    return conclude(change);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return refuse(new Change(head, circumstances), event, error);
  }
}

function onPerson(change: Change, event: Extract<Event, { kind: "person" }>): void {
  const { action, person } = event;
  consume(change, event);
  if ("stamp" in action) requireFresh(change.head, action.stamp);
  if (action.kind === "guest") onGuest(change, person, action.text);
  if (action.kind === "reply") onReply(change, action, person);
  if (action.kind === "revise") onRevised(change, action);
  if (action.kind === "news") onNews(change, action);
  if (action.kind === "command") event.rule?.(change, action);
  if (action.kind === "click") onClick(change, action, person);
  if (action.kind === "move") resume(change, action.thread);
  if (change.agenda.length > 0 && action.kind !== "news") change.head.actor = person;
}

function requireFresh(head: Head, stamp: number | undefined): void {
  if (stamp !== undefined && stamp !== head.stamp) {
    throw new Refusal("That step was already taken, so the button did nothing. `!progress` shows where things stand.");
  }
}

/** A refused event changes nothing but the count of events taken. */
function refuse(change: Change, event: PersonEvent, refusal: Refusal): Decision {
  consume(change, event);
  change.say({ text: refusal.message, buttons: refusal instanceof Busy ? [stopButton(change.head)] : [] });
  return { head: change.head, facts: [] };
}

function consume(change: Change, event: PersonEvent): void {
  change.head.consumed = event.number;
  for (const notice of event.notices) change.say(notice);
}

/** What a project with nothing to do turns to, in this order, until one of them gives it a turn. */
const WHEN_IDLE: ((change: Change) => void)[] = [
  unpark,
  // Before the replies, or a reply's change would be judged and undone along with the loop's.
  (change) => change.head.loop && LOOPS[change.head.loop.kind].settle(change, change.head.loop),
  (change) => {
    while (isIdle(change) && change.head.waiting.length > 0) answerWaiting(change);
  },
  (change) => change.head.loop && LOOPS[change.head.loop.kind].next(change, change.head.loop),
];

function conclude(change: Change): Decision {
  const { head } = change;
  for (const turnTo of WHEN_IDLE) if (isIdle(change)) turnTo(change);
  const last = change.lastSaid;
  if (!begin(change) && change.offering && last && !runningStep(head)) {
    last.buttons = [...nextButtons(head), ...last.buttons];
  }
  head.updatedAt = change.circumstances.now;
  return { head, facts: change.facts };
}
