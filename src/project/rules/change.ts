import type { Halted, Head } from "../head.ts";
import type { Fact } from "../history.ts";
import type { Message, Outgoing } from "../message.ts";
import { notesToFold } from "../notes.ts";
import type { FileRef, Plan, Version } from "../schema.ts";
import type { Step } from "../step.ts";
import { repliesTo } from "../step.ts";
import { fingerprint, overlay, replacedBy } from "../tree.ts";

/** What a decision may know besides the head. */
export interface Circumstances {
  now: number;
  /** Tokens that the project has used. */
  spent: number;
  defaultTokenCap: number;
  contextTokens: number;
}

/** A thread that cannot be reached must not make its head grow without end. */
const MAX_UNSENT = 200;

/** A decision in the making: a private copy of the head, and what is to be recorded and done. */
export class Change {
  readonly head: Head;
  readonly circumstances: Circumstances;
  readonly facts: Fact[] = [];
  /** The steps to run next. */
  agenda: Step[] = [];
  /** The turn to come back to after them. */
  parked: Halted | undefined;
  /** The draft that the next message takes the place of. */
  slot: number | undefined;
  /** Whether the last message should offer what can come next. */
  offering = false;
  lastSaid: Outgoing | undefined;

  constructor(head: Head, circumstances: Circumstances) {
    this.head = copyOf(head);
    this.circumstances = circumstances;
  }

  get tokenCap(): number {
    return this.head.tokenCap ?? this.circumstances.defaultTokenCap;
  }

  say(message: Message | string): void {
    const { head } = this;
    this.lastSaid = {
      number: ++head.counts.messages,
      at: this.circumstances.now,
      from: "bot",
      files: [],
      buttons: [],
      notify: [],
      slot: this.slot,
      sent: 0,
      ...(typeof message === "string" ? { text: message } : message),
    };
    head.outbox = [...head.outbox, this.lastSaid].slice(-MAX_UNSENT);
    if (this.lastSaid.slot === head.openSlot) head.openSlot = undefined;
    this.slot = undefined;
  }

  /** Says it, or in a loop, where it would be part of a flood, adds one line to the status instead. */
  report(message: Message | string, line: string): void {
    if (this.head.loop) this.log(line);
    else this.say(message);
  }

  log(line: string): void {
    const { loop } = this.head;
    if (loop) loop.log = [...loop.log, line].slice(-12);
  }

  /** Makes the buttons shown so far stale. */
  moveOn(): void {
    this.head.stamp++;
  }

  /** Keeps the replies that a step has acted on. They hold in every later turn. */
  keepNotes(step: Step): void {
    const { head } = this;
    for (const reply of repliesTo(step)) {
      head.notes = head.notes.filter((note) => note.text !== reply.text);
      head.notes.push({ ...reply, number: ++head.counts.notes, version: head.version?.number });
      this.openExamples();
    }
    if (
      repliesTo(step).length > 0 &&
      head.plan &&
      notesToFold(head.notes, this.circumstances.contextTokens).length > 0
    ) {
      this.agenda.push({ kind: "fold" });
    }
  }

  /** The manager's later words may overrule the request's examples, so the Tester keeps those from now on. */
  openExamples(): void {
    const { tests } = this.head;
    for (const { isFromRequest: _, ...file } of tests.files.filter(({ isFromRequest }) => isFromRequest))
      tests.files = overlay(tests.files, [{ ...file, owner: "tester" }]);
  }

  revisePlan(plan: Omit<Plan, "revision">): Plan {
    const revised = { ...plan, revision: (this.head.plan?.revision ?? 0) + 1 };
    this.head.plan = revised;
    this.facts.push({ kind: "plan", plan: revised });
    this.moveOn();
    return revised;
  }

  addVersion(
    origin: Version["origin"],
    summary: string,
    files: FileRef[],
    directions = this.head.version?.directions,
  ): Version {
    const { head } = this;
    const version = {
      number: (head.version?.number ?? 0) + 1,
      origin,
      summary,
      planRevision: origin === "original" ? undefined : head.plan?.revision,
      files: overlay(files),
      fingerprint: fingerprint(files),
      directions,
    };
    head.replaced = overlay(head.replaced, replacedBy(head.version?.files ?? [], files));
    head.existingWork ||= origin === "original";
    head.version = version;
    this.facts.push({ kind: "version", version, inputs: head.inputs, tests: head.tests.files });
    this.voidVerdict();
    return version;
  }

  changeTests(tests: Partial<Head["tests"]>): void {
    const { head } = this;
    if (tests.files) head.replaced = overlay(head.replaced, replacedBy(head.tests.files, tests.files));
    head.tests = { ...head.tests, ...tests, revision: head.tests.revision + 1 };
    this.voidVerdict();
  }

  /** Code or tests changed. A plan that awaits approval still does. */
  voidVerdict(): void {
    this.head.verdict = undefined;
    if (this.head.phase !== "planning") this.head.phase = "coding";
    this.moveOn();
  }
}

/**
 * A copy of stored data that may be changed. The store's long lists of files and failures are frozen, and are shared:
 * put a new list in the place of one. Lists of names are copied, which is cheap.
 */
export function copyOf<T>(data: T): T {
  if (typeof data !== "object" || data === null) return data;
  if (!Array.isArray(data)) {
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, copyOf(value)])) as T;
  }
  if (!Object.isFrozen(data)) return data.map(copyOf) as T;
  return typeof data[0] === "object" ? data : ([...data] as T);
}
