import { z } from "zod";

const Looping = z.object({
  /** Of the status message. */
  slot: z.number(),
  log: z.array(z.string()),
  /** Why the Coder's last attempt was thrown away. */
  setback: z.string().optional(),
});

/** Fixes to one approach, and fresh approaches after the first, before `auto` gives up. */
export const AUTO_LIMITS = { fixes: 3, approaches: 2 } as const;

const Auto = Looping.extend({
  kind: z.literal("auto"),
  fixes: z.number(),
  approaches: z.number(),
  /** The fingerprints of everything tried. */
  attempts: z.array(z.string()),
  /** The first attempt since the manager last had a say. */
  first: z.number().optional(),
  /** The version that began the present approach, which may break what an earlier one had right. */
  exempt: z.number().optional(),
  /** The fingerprint of code that passes its tests, and that the Coder was asked to change and did not. */
  stoodBy: z.string().optional(),
  course: z.discriminatedUnion("is", [
    z.object({ is: z.literal("trying") }),
    /** Another fix is pointless. */
    z.object({ is: z.literal("stalled"), why: z.string() }),
    /** The best version is being put back. */
    z.object({ is: z.literal("givingUp"), reason: z.string() }),
  ]),
});
export type Auto = z.infer<typeof Auto>;

/** One improvement, the version that it started from, and the test files that it added. */
const Attempt = z.object({ title: z.string(), steps: z.string(), base: z.number(), added: z.array(z.string()) });

export const Round = Attempt.extend({ outcome: z.string(), keptAs: z.number().optional() });
export type Round = z.infer<typeof Round>;

const Evolve = Looping.extend({
  kind: z.literal("evolve"),
  rounds: z.number(),
  goal: z.string(),
  /** Globs where no model writes. */
  protect: z.array(z.string()),
  /** The round under way. */
  round: Attempt.optional(),
});
export type Evolve = z.infer<typeof Evolve>;

export const LoopState = z.discriminatedUnion("kind", [Auto, Evolve]);
export type LoopState = z.infer<typeof LoopState>;
