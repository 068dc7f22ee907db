import type { Conflict } from "../transfer/merge.ts";
import type { Directions } from "../verify/directions.ts";
import type { DiffStat } from "./diff.ts";
import type { SeenBranch } from "./head.ts";
import type { Evidence, FileRef, Plan, Review, RunData, Said, Trial } from "./schema.ts";
import type { Dispute } from "./step.ts";

/** The Tester's work: all of its files as they now stand, and the tests among them that prove nothing. */
export interface WrittenTests {
  prose: string;
  files: FileRef[];
  vacuous: string[];
  /** The manager's tests that it deleted, and the diff of those that it edited or deleted just now. */
  deleted?: string[];
  diff?: string;
  /** Its turn failed, and there are none. */
  isOwed?: boolean;
  /** For feedback: the tests, or whole files, that have come to fail on the version that it was about. */
  failingBefore?: string[];
  /** The request's examples, which are locked with the Tester's first tests. */
  examples?: FileRef;
}

/** A project's files, sorted as its head holds them. */
export interface Sorted {
  files: FileRef[];
  tests: FileRef[];
}

export interface Synced {
  /** The listed branch's new tip, if it has moved, and how its own tests went. */
  upstream?: Sorted & { commit: string; commits: number; tested?: Pick<OutcomeOf<"tested">, "evidence" | "run"> };
  /** What teammates had done to the project's branch, if anything. Their commits' messages are masked. */
  teammates?: { people: string[]; messages: string[]; files: FileRef[] };
  seen: SeenBranch | undefined;
  merged: Sorted & { inputs: FileRef[] };
  conflicts: Conflict[];
}

/** What a step returns. Only `decide` turns it into a change. */
export type Outcome =
  | { kind: "prepared"; brief: string; files: FileRef[] }
  /** The Planner has read what is wanted, and it is no question. */
  | { kind: "changeWanted" }
  | { kind: "planned"; plan: Omit<Plan, "revision">; setAside: string[] }
  | { kind: "folded"; text: string; notes: number[] }
  | { kind: "rethought"; approach: string }
  | { kind: "proposed"; title: string; steps: string }
  | {
      kind: "coded";
      prose: string;
      files: FileRef[];
      stat: DiffStat;
      disputes: Dispute[];
      /** The new tests that a round of `evolve` may bring. */
      added?: FileRef[];
      /** For feedback: the lines that it adds to the plan's interface, and the plan with them. */
      named?: { names: string[]; plan: string };
      /** No Tester is there to write a test for the feedback. */
      isTesterAway?: boolean;
      directions?: Directions;
      /** The manager's pictures that the program or its tests name. */
      uses?: string[];
    }
  | { kind: "amended"; tests: WrittenTests }
  | {
      kind: "tested";
      evidence: Evidence;
      log: FileRef | undefined;
      retried: Trial[];
      run?: { ms?: number; rewritten: string[] };
    }
  /** `evidence` now has the proof. `weak` are the requirements and notes that the Tester is to go back to. */
  | { kind: "reviewed"; review: Review; evidence: Evidence | undefined; weak: string[] }
  | { kind: "ruled"; rulings: (Dispute & { wrong: boolean })[] }
  | { kind: "restored"; version: number; files: FileRef[]; stat: DiffStat; directions?: Directions }
  | { kind: "pushed"; text: string; files: FileRef[]; seen: SeenBranch; pull?: { number: number; url: string } }
  /** A push has to wait for a `sync`. */
  | { kind: "behind"; reason: string }
  | ({ kind: "synced" } & Synced)
  | { kind: "needsApproval"; packages: string[] }
  /** The last round that `evolve` kept has turned out wrong after all. */
  | { kind: "recanted"; reason: string }
  /** A persona spoke, and changed nothing. */
  | { kind: "answered"; text: string; disputes?: Dispute[] }
  /** The bot has something to show, and changed nothing. `run` is what the next persona is told of a `run` or `sh`. */
  | { kind: "shown"; text: string; files: FileRef[]; run?: string; data?: RunData }
  /** `badReply` means that another try may well go better, and `canGoOn` that the calls so far are worth keeping. */
  | { kind: "failed"; reason: string; badReply: boolean; canGoOn?: boolean };

export type OutcomeOf<Kind extends Outcome["kind"]> = Extract<Outcome, { kind: Kind }>;

export interface StepResult {
  outcome: Outcome;
  /** Warnings that came up on the way. */
  notices: string[];
  /** Tests that were written beside the Coder's attempt, and are kept however that went. */
  tests?: WrittenTests;
  /** The waiting replies that the persona was given in mid-turn. An aside asked for no change. */
  heard?: (Said & { isAside: boolean })[];
}
