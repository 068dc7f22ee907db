import { z } from "zod";
import { Directions } from "../verify/directions.ts";

export const Persona = z.enum(["planner", "coder", "tester", "reviewer"]);
export type Persona = z.infer<typeof Persona>;

export const Phase = z.enum(["planning", "coding", "reviewing", "done"]);
export type Phase = z.infer<typeof Phase>;

export const Verdict = z.enum(["PASS", "PARTIAL", "FAIL", "UNVERIFIED", "BLOCKED"]);
export type Verdict = z.infer<typeof Verdict>;

export const Member = z.object({ id: z.string(), name: z.string() });
export type Member = z.infer<typeof Member>;

export const StoredThread = z.object({
  platform: z.enum(["discord", "slack", "terminal", "web"]),
  workspace: z.string(),
  channel: z.string(),
  thread: z.string(),
  private: z.boolean(),
});

/** A file whose bytes are stored under their hash. */
export const FileRef = z.object({
  path: z.string(),
  hash: z.string(),
  size: z.number(),
  owner: z.enum(["manager", "coder", "tester"]),
  mode: z.enum(["executable", "link"]).optional(),
  /** Set for an upload that was a picture by itself, and no part of a zip or a folder. */
  isPicture: z.literal(true).optional(),
  /** Set for the tests that were made of the request's examples. */
  isFromRequest: z.literal(true).optional(),
});
export type FileRef = z.infer<typeof FileRef>;

export const Plan = z.object({
  revision: z.number(),
  text: z.string(),
  entry: z.string(),
  files: z.array(z.string()),
  /** The arguments of an example run. */
  example: z.string().optional(),
  /** Locked files that the Tester may edit once the plan is approved, and sources whose inline tests may change. */
  testsToChange: z.array(z.string()).optional(),
  /** Those of them that are the program's own files, with doctests or inline tests. The Coder edits these. */
  inlineToChange: z.array(z.string()).optional(),
});
export type Plan = z.infer<typeof Plan>;

/** A manager's words. */
export const Said = z.object({ text: z.string(), author: z.string().optional() });
export type Said = z.infer<typeof Said>;

export const isSaidAlike = (a: Said, b: Said) => a.text === b.text && a.author === b.author;

/** A reply that led to a change, with the version that it was about. */
export const Note = Said.extend({
  number: z.number(),
  version: z.number().optional(),
  /** The lines that it added to the plan's interface. */
  names: z.array(z.string()).optional(),
  /** Once the Tester has had its turn: the tests, or whole files, that came to fail on that version. */
  failingBefore: z.array(z.string()).optional(),
});
export type Note = z.infer<typeof Note>;

export const Version = z.object({
  number: z.number(),
  /** `original` is existing work, as it came before any plan or from a `sync`, with none of the team's. */
  origin: z.enum(["original", "coder", "upload", "rollback", "sync"]),
  summary: z.string(),
  /** For a rollback, the version that it returns to. */
  restores: z.number().optional(),
  /** Of the plan that it was written to. */
  planRevision: z.number().optional(),
  files: z.array(FileRef),
  fingerprint: z.string(),
  directions: Directions.optional(),
});
export type Version = z.infer<typeof Version>;

/** `upstream` is for a test that fails on the tip that `sync` brought. */
export const AsideReason = z.enum(["unrelated", "upstream", "vacuous", "skipped"]);
export type AsideReason = z.infer<typeof AsideReason>;

/** The locked tests. They stand apart from versions, which are all compared on the current ones. */
export const Tests = z.object({
  revision: z.number(),
  files: z.array(FileRef),
  command: z.string().optional(),
  setup: z.string().optional(),
  /** Tests that count neither for nor against a version. */
  setAside: z.array(z.string()),
  /** Why, unless a manager chose it. A test counts again once its reason is gone. */
  asideBecause: z.record(z.string(), AsideReason).optional(),
  /** Tests that the Reviewer has ruled on, which it does only once. */
  ruled: z.array(z.string()),
  /** Held files that the Coder now sees, since one of their tests has failed. */
  revealed: z.array(z.string()).optional(),
  /** The requirements and notes that the Reviewer has sent the Tester back to, which it does only once. */
  sentBack: z.array(z.string()).optional(),
  /** The tests, or whole files, that fail on the version that the plan was approved on. */
  failingBefore: z.array(z.string()).optional(),
  /** Whether the Tester is still to write its first tests. */
  wanted: z.boolean(),
  /** Whether it has tried and failed to, as at a cap on tokens. It is asked again before any review. */
  owed: z.boolean().optional(),
  /** What the baseline's own run showed. */
  found: z
    .object({
      /** How long it took, if it got to its end. */
      ms: z.number().optional(),
      /** Test files that failed, or came later and so may be what is asked for. No plan hands them to the Tester. */
      failing: z.array(z.string()),
      /** The tests that passed and those that failed, and the command set by hand that they ran under. */
      passed: z.array(z.string()).optional(),
      failed: z.array(z.string()).optional(),
      command: z.string().optional(),
      /** Locked data that the tests themselves write to. */
      rewritten: z.array(z.string()),
    })
    .optional(),
});
export type Tests = z.infer<typeof Tests>;

const FailedTest = z.object({
  id: z.string(),
  file: z.string().optional(),
  failure: z
    .object({
      file: z.string().optional(),
      line: z.number().optional(),
      statement: z.string().optional(),
      error: z.string(),
      trace: z.array(z.string()),
    })
    .optional(),
});

/** What running one version showed. */
export const Evidence = z.object({
  version: z.number(),
  testsRevision: z.number(),
  /** Why nothing ran, and what to install. */
  obstacle: z.string().optional(),
  passed: z.array(z.string()),
  failed: z.array(FailedTest),
  skipped: z.array(z.string()),
  setAside: z.array(z.string()),
  problem: z.string().optional(),
  /** What a person can do about a problem of the baseline that no Coder can mend. */
  remedy: z.string().optional(),
  /** Tests that failed, and passed when run again. They count as passed. */
  flaky: z.array(z.string()).optional(),
  /** The Tester's files that the owners' own test run leaves out. */
  runApart: z.array(z.string()).optional(),
  untriedButtons: z.array(z.string()).optional(),
  /** Once the tests have passed: whether they stood up to a control run, and what the planted faults showed. */
  proof: z
    .object({
      isControlled: z.boolean(),
      caught: z.number(),
      untried: z.number(),
      survivors: z.array(z.object({ path: z.string(), line: z.number(), was: z.string(), now: z.string() })),
    })
    .optional(),
  /** For existing work, all that differs from the baseline: the diff's hash, and its first lines. */
  diff: z.object({ hash: z.string(), excerpt: z.string() }).optional(),
  /** Pictures of the program, its page as one file, and the report that a recipe has it write. */
  outputs: z.array(FileRef),
});
export type Evidence = z.infer<typeof Evidence>;

export const Review = z.object({
  version: z.number(),
  /** Of the code that it is about. */
  fingerprint: z.string(),
  verdict: Verdict.exclude(["BLOCKED"]),
  /** The whole of `comments_vN.txt`. */
  text: z.string(),
  /** What the verdict does not cover, or why it is lower than the Reviewer's word. */
  caveats: z.array(z.string()),
  /** The little that `auto` passes on. */
  summary: z.string(),
  comments: z.number(),
  /** What the thread is told: why, which requirements and notes it marked and found met, and what is wrong. */
  reason: z.string().default(""),
  marks: z.array(z.object({ id: z.string(), met: z.boolean() })).default([]),
  findings: z.string().default(""),
  /** It says PASS but missed its form, so it neither approves nor gives the Coder anything to mend. */
  isVoid: z.boolean().optional(),
});
export type Review = z.infer<typeof Review>;

/** How a recent version fared, for comparing it with others. */
export const Trial = z.object({
  version: z.number(),
  fingerprint: z.string(),
  testsRevision: z.number(),
  passed: z.array(z.string()),
  failed: z.array(z.string()),
  /** It compiled, started and stayed within the limits. */
  sound: z.boolean(),
  verdict: Verdict.optional(),
  /** How many things its review found wrong, if it named any. */
  comments: z.number().optional(),
});
export type Trial = z.infer<typeof Trial>;

export const RunData = z.object({ version: z.number(), args: z.string(), files: z.array(FileRef) });
export type RunData = z.infer<typeof RunData>;
