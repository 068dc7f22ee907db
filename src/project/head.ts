import { z } from "zod";
import { type Evolve, LoopState, Round } from "./loops/state.ts";
import { Outgoing } from "./message.ts";
import {
  Evidence,
  FileRef,
  Member,
  Note,
  Persona,
  Phase,
  Plan,
  Review,
  RunData,
  Said,
  StoredThread,
  Tests,
  Trial,
  Verdict,
  Version,
} from "./schema.ts";
import { Dispute, isSpokenTo, Step } from "./step.ts";

export const Reply = z.object({
  to: Persona.optional(),
  text: z.string(),
  files: z.array(FileRef),
  /** Other people's words that come with it, and up to when a shared thread was read for them. */
  quoted: z.array(z.string()).optional(),
  readUntil: z.number().optional(),
  /** The message that it is, which may yet be edited or deleted. */
  sent: z.object({ id: z.string(), at: z.number() }).optional(),
});
export type Reply = z.infer<typeof Reply>;

/** What is left to do, the present step first. */
const steps = z.tuple([Step], Step);

/** A turn that waits for a manager. */
const Halted = z.discriminatedUnion("state", [
  z.object({ state: z.literal("failed"), steps, reason: z.string() }),
  z.object({ state: z.literal("stopped"), steps }),
  z.object({ state: z.literal("asking"), steps, packages: z.array(z.string()) }),
]);
export type Halted = z.infer<typeof Halted>;

const Running = z.object({
  state: z.literal("running"),
  steps,
  /** Only the worker that holds this may commit the first step. */
  token: z.string().optional(),
  /** How many workers have taken the first step on. */
  claims: z.number(),
  /** The turn to come back to afterwards. */
  parked: Halted.optional(),
});
export type Running = z.infer<typeof Running>;

const Judgement = z.union([
  z.object({ is: Verdict.exclude(["BLOCKED"]) }),
  z.object({ is: z.literal("BLOCKED"), reason: z.string() }),
]);

/** The project's branch as it was last pushed or taken in: its tip, the hash of a pack of its commits, and its pull request then. */
export const SeenBranch = z.object({ commit: z.string(), pack: z.string(), pull: z.number().optional() });
export type SeenBranch = z.infer<typeof SeenBranch>;

const Origin = z.object({
  /** The listed name, or for `threadsmith evolve` the folder. */
  name: z.string(),
  /** The commit that the work stands on, and the version that holds it, which is 1 until a `sync`. */
  commit: z.string(),
  version: z.number().optional(),
  /** Once a `sync` has taken in commits of others: the earliest version that has them all. */
  floor: z.number().optional(),
  seen: SeenBranch.optional(),
  /** Once teammates' work on the branch has been taken in: their files as they wrote them. */
  theirs: z.array(FileRef).optional(),
  /** The files of the last `sync`'s conflicts, with their markers, for the Reviewer. */
  conflicted: z.array(FileRef).optional(),
  /** For such a folder: its packages, which are lent to the tests, and their limit. */
  local: z.object({ nodeModules: z.string().optional(), seconds: z.number().optional() }).optional(),
});

/** A comment or a failed check that a manager can hand to the Coder. Its text is stored under `hash`. */
export const Remark = z.object({
  key: z.string(),
  source: z.string(),
  hash: z.string(),
  isCheck: z.boolean(),
  log: z.string().optional(),
});
export type Remark = z.infer<typeof Remark>;

const FollowedPull = z.object({
  number: z.number(),
  url: z.string(),
  /** The keys of the news that the thread has had. */
  told: z.array(z.string()),
  remarks: z.array(Remark),
});

/** All that is current about a project. Writing it is the commit, and it does not grow with history. */
export const Head = z.object({
  id: z.string(),
  name: z.string(),
  request: z.string(),
  recipe: z.string(),
  thread: StoredThread,
  creator: Member,
  managers: z.array(z.string()),
  repository: Origin.optional(),
  /** The open pull request, which is being followed. */
  pull: FollowedPull.optional(),
  /** A discussion, issues and logs. */
  quoted: z.array(z.string()).default([]),
  /** For a thread in which people also talk to each other: up to when their words are in `quoted`. */
  sharedUntil: z.number().optional(),
  createdAt: z.number(),
  updatedAt: z.number(),
  deleted: z.boolean(),

  phase: Phase,
  plan: Plan.optional(),
  /** The Planner's fresh approach to the same requirements. */
  approach: z.string().optional(),
  notes: z.array(Note),
  /** What the Coder has yet to see: a plan that is newer than the code, feedback that the Reviewer heard, and a merge's conflicts. */
  unseen: z.object({ plan: z.boolean(), feedback: z.array(z.string()), conflicts: z.array(z.string()).optional() }),
  /** What the manager's last `run` or `sh` showed, until a persona has seen it. */
  lastRun: z.string().optional(),
  /** Data and documents that go beside every version, and what the recipe's preparation said of them. */
  inputs: z.array(FileRef),
  brief: z.string().optional(),
  /** Mock-ups and screenshots, the oldest first. One becomes an input too once the program names it. */
  pictures: z.array(FileRef).default([]),
  /** Whether some have come since a persona last spoke. */
  hasNewPictures: z.boolean().optional(),
  /** What the manager's last `run` wrote. Later versions must be able to start on it. */
  runData: RunData.optional(),
  version: Version.optional(),
  /** The version that stood when the plan was approved. A fresh approach starts from it. */
  approvedOn: z.number().optional(),
  /** Whether it began with the manager's code. */
  existingWork: z.boolean(),
  /** The manager's files that a model has since changed or deleted. With those that are left, they are the baseline. */
  replaced: z.array(FileRef),
  tests: Tests,
  evidence: Evidence.optional(),
  /** The last two versions tested, or all those of a loop. */
  trials: z.array(Trial),
  disputes: z.array(Dispute),
  review: Review.optional(),
  /** Void once the code, the tests or the plan change. */
  verdict: Judgement.optional(),
  allowedPackages: z.array(z.string()),
  refusedPackages: z.array(z.string()),
  tokenCap: z.number().optional(),

  turn: z.discriminatedUnion("state", [Running, ...Halted.options]).optional(),
  loop: LoopState.optional(),
  /** The finished rounds of the latest `evolve`. */
  rounds: z.array(Round),
  /** Who last set it going, and whose daily budget pays. */
  actor: Member,
  /** Replies that came during a turn. */
  waiting: z.array(Reply.extend(Said.shape)),
  /** The first reply of each person who is not a manager, in case a manager adopts it. */
  guests: z.array(z.object({ person: Member, text: z.string() })),

  /** Rises whenever the project moves on, which makes older buttons stale. */
  stamp: z.number(),
  counts: z.object({ steps: z.number(), messages: z.number(), notes: z.number() }),
  /** The draft of a step that ended without a word. The next step takes it over, or it would stay in the thread. */
  openSlot: z.number().optional(),
  /** The number of the last event taken from the inbox. */
  consumed: z.number(),
  outbox: z.array(Outgoing),
  /** The hash of the newest entry of the history. */
  history: z.string().optional(),
});
export type Head = z.infer<typeof Head>;

export type Founding = Pick<
  Head,
  "id" | "name" | "request" | "recipe" | "thread" | "creator" | "repository" | "sharedUntil"
>;

export function newHead(founding: Founding, now: number): Head {
  return {
    ...founding,
    managers: [founding.creator.id],
    actor: founding.creator,
    createdAt: now,
    updatedAt: now,
    deleted: false,
    phase: "planning",
    quoted: [],
    notes: [],
    unseen: { plan: false, feedback: [] },
    inputs: [],
    pictures: [],
    existingWork: false,
    replaced: [],
    tests: { revision: 0, files: [], setAside: [], ruled: [], wanted: false },
    trials: [],
    disputes: [],
    allowedPackages: [],
    refusedPackages: [],
    rounds: [],
    waiting: [],
    guests: [],
    stamp: 0,
    counts: { steps: 0, messages: 0, notes: 0 },
    consumed: 0,
    outbox: [],
  };
}

export function runningTurn(head: Head | undefined): Running | undefined {
  return head?.turn?.state === "running" ? head.turn : undefined;
}

export function runningStep(head: Head): Step | undefined {
  return runningTurn(head)?.steps[0];
}

/** The number under which the running step's journal is kept. */
export function journalNumber(head: Head, step: Step): number {
  return (isSpokenTo(step) ? step.begunAs : undefined) ?? head.counts.steps;
}

/** An imported project has none until it is resumed. */
export function hasThread({ thread }: Pick<Head, "thread">): boolean {
  return thread.thread !== "";
}

/** The round of `evolve` that is under way. */
export function roundOf({ loop }: Head): Evolve["round"] {
  return loop?.kind === "evolve" ? loop.round : undefined;
}

export function protectedPaths({ loop }: Head): string[] {
  return loop?.kind === "evolve" ? loop.protect : [];
}

/** The number of the message that shows work in progress: one for a whole loop, else one for each step. */
export function currentSlot(head: Head): number {
  return head.loop?.slot ?? head.openSlot ?? head.counts.steps;
}

/** The evidence, unless the code or the tests have changed since. */
export function currentEvidence({ evidence, version, tests }: Head): Evidence | undefined {
  return evidence?.version === version?.number && evidence?.testsRevision === tests.revision ? evidence : undefined;
}

/** The last review, unless the code has changed since. */
export function currentReview({ review, version }: Head): Review | undefined {
  return review?.fingerprint === version?.fingerprint ? review : undefined;
}
