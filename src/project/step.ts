import { z } from "zod";
import { FileRef, type Persona, type Phase, Said } from "./schema.ts";
import { hasSeveralVoices, nameOf, type Voices } from "./speech.ts";

export const Dispute = z.object({ test: z.string(), reason: z.string() });
export type Dispute = z.infer<typeof Dispute>;

/** The managers' replies that a step answers. They become notes if it changes something. */
const replies = z.array(Said).optional();

/** For a step that goes on where it broke off: the number under which its journal is kept. */
const begunAs = z.number().optional();

export const Step = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("prepare") }),
  z.object({ kind: z.literal("look"), replies }),
  z.object({ kind: z.literal("plan"), replies, begunAs }),
  z.object({ kind: z.literal("fold") }),
  z.object({ kind: z.literal("rethink"), why: z.string() }),
  z.object({ kind: z.literal("propose") }),
  z.object({
    kind: z.literal("code"),
    replies,
    begunAs,
    afresh: z.boolean().optional(),
    /** The plan is kept out of sight, since it may be what misleads. */
    unplanned: z.boolean().optional(),
    thenReview: z.boolean().optional(),
  }),
  z.object({
    kind: z.literal("amend"),
    cause: z.enum(["owed", "feedback", "plan", "ruling", "asked", "weak", "dropped", "conflict"]),
    /** The feedback, the rulings, the requirements whose tests are weak, the notes that were dropped, or the files in conflict. */
    about: z.string().optional(),
    /** The numbers of the notes that the feedback became. */
    notes: z.array(z.number()).optional(),
    replies,
    begunAs,
  }),
  z.object({ kind: z.literal("test") }),
  z.object({ kind: z.literal("review"), replies, begunAs, ifPassing: z.boolean().optional() }),
  z.object({ kind: z.literal("rule"), disputes: z.array(Dispute) }),
  z.object({ kind: z.literal("restore"), version: z.number() }),
  z.object({
    kind: z.literal("run"),
    args: z.string(),
    files: z.array(FileRef),
    isShell: z.boolean().optional(),
    isPlay: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("publish") }),
  /** `link` is the thread's address. */
  z.object({ kind: z.literal("pr"), title: z.string().optional(), link: z.string().optional() }),
  z.object({ kind: z.literal("sync") }),
]);
export type Step = z.infer<typeof Step>;
export type StepOf<Kind extends Step["kind"]> = Extract<Step, { kind: Kind }>;

interface Traits {
  /** A persona's step costs tokens. The bot's is bounded only by the quota of runs. */
  by: Persona | "bot";
  /** What the thread is told while it runs. */
  activity: string;
  /** The phase that the project enters when this is next, unless it only answers a reply. */
  phase?: Phase;
  /** If it fails: `keep` it for `next`; `skip` it after a bad reply, and else keep it; or `drop` it. */
  onFailure: "keep" | "skip" | "drop";
  /** It adds no file for good, so a full project can still take it. */
  needsNoRoom?: true;
}

/** Every step. src/steps/ has what each does, and rules/outcomes.ts what follows from it. */
export const STEPS: Record<Step["kind"], Traits> = {
  prepare: { by: "bot", onFailure: "keep", activity: "The files are being prepared" },
  look: { by: "planner", onFailure: "keep", activity: "The Planner is reading" },
  plan: { by: "planner", onFailure: "keep", activity: "The Planner is writing" },
  fold: { by: "planner", onFailure: "skip", activity: "The Planner is folding notes into the plan" },
  rethink: { by: "planner", onFailure: "skip", activity: "The Planner is looking for a fresh approach" },
  propose: { by: "planner", onFailure: "keep", activity: "The Planner is looking for an improvement" },
  code: { by: "coder", onFailure: "keep", phase: "coding", activity: "The Coder is writing" },
  amend: { by: "tester", onFailure: "skip", activity: "The Tester is checking its tests" },
  test: { by: "bot", onFailure: "keep", activity: "The tests are running" },
  review: { by: "reviewer", onFailure: "keep", phase: "reviewing", activity: "The Reviewer is reading" },
  rule: { by: "reviewer", onFailure: "skip", activity: "The Reviewer is ruling on a test" },
  restore: { by: "bot", onFailure: "keep", needsNoRoom: true, activity: "An earlier version is being put back" },
  run: { by: "bot", onFailure: "drop", needsNoRoom: true, activity: "The program is running" },
  publish: { by: "bot", onFailure: "drop", needsNoRoom: true, activity: "The versions are being published" },
  pr: { by: "planner", onFailure: "drop", needsNoRoom: true, activity: "The pull request is being written" },
  sync: { by: "bot", onFailure: "drop", activity: "New commits are being taken in" },
};

/** The steps in which a persona answers managers. They can be steered in mid-turn, and go on where they broke off. */
export function isSpokenTo(step: Step): step is StepOf<"plan" | "code" | "amend" | "review"> {
  return ["plan", "code", "amend", "review"].includes(step.kind);
}

export function repliesTo(step: Step): Said[] {
  return ("replies" in step && step.replies) || [];
}

/** The replies that a step answers, as one text. Given a project in which several people speak, it says who said what. */
export function wordsOf(step: Step, head?: Voices): string | undefined {
  const said = repliesTo(step).map(({ text, author }) => {
    const isNamed = head && author && (hasSeveralVoices(head) || author !== head.creator.name);
    return isNamed ? `From ${nameOf(author)}:\n${text}` : text;
  });
  return said.join("\n\n") || undefined;
}

/** Makes an earlier version current, and tests it. */
export function restoring(version: number): Step[] {
  return [{ kind: "restore", version }, { kind: "test" }];
}
