import { z } from "zod";
import type { Voice } from "../agent/voice.ts";
import type { CodeTask } from "../steps/code.ts";
import type { ProposalTask } from "../steps/plan.ts";

// What the supervisor and a build in the sandbox say to each other. The sandbox runs batch jobs, so a step is
// replayed: each run gets the answers so far, and ends with the next question or with what it has written.

/** The script that plays a step, in the source and in a build. */
export const ENTRY = { source: "src/evolve/replay.ts", built: "dist/src/evolve/replay.js" };
/** The file in `$OUT` that holds the build's move. */
export const MOVE_FILE = "move.json";

/** A step's task as plain data. */
export type PlainTask = { files: [path: string, text: string][] } & (
  | ({ kind: "propose" } & Omit<ProposalTask, "files" | "ground">)
  | ({ kind: "code"; locked: string[] } & Omit<CodeTask, "files" | "locks" | "signal" | "ground" | "pictures">)
);

export interface Replay extends Pick<Voice, "contextTokens" | "promptTokens"> {
  task: PlainTask;
  answers: string[];
}

const Question = z.object({ persona: z.enum(["planner", "coder"]), system: z.string(), user: z.string() });
const Written = z.object({
  prose: z.string(),
  changes: z.array(z.tuple([z.string(), z.string().nullable()])).optional(),
  forbidden: z.array(z.object({ path: z.string(), reason: z.string() })),
});

/** Nothing that a build says is trusted. */
export const Move = z.union([
  z.object({ question: Question }),
  z.object({ proposal: z.object({ title: z.string(), steps: z.string(), misfit: z.string().optional() }) }),
  z.object({ written: Written }),
  z.object({ badReply: z.string() }),
]);
export type Move = z.infer<typeof Move>;
