import { z } from "zod";
import { Evidence, FileRef, Plan, Review, Version } from "./schema.ts";

const Tally = z.object({ passed: z.number(), failed: z.number() });

const Fact = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("plan"), plan: Plan }),
  /** With the inputs and the locked tests of its time. An imported one has a tally in place of evidence. */
  z.object({
    kind: z.literal("version"),
    version: Version,
    inputs: z.array(FileRef),
    tests: z.array(FileRef),
    tally: Tally.optional(),
  }),
  z.object({ kind: z.literal("evidence"), evidence: Evidence, tests: z.array(FileRef) }),
  z.object({ kind: z.literal("review"), review: Review }),
]);
export type Fact = z.infer<typeof Fact>;

/** One immutable link of a project's history, stored under its hash. */
export const HistoryEntry = z.object({
  previous: z.string().optional(),
  at: z.number(),
  /** The one that it came of. An imported fact has none. */
  step: z.number().optional(),
  fact: Fact,
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;

type Dated = { at: number; step?: number };

export interface PastVersion extends Version, Dated {
  inputs: FileRef[];
  tests: FileRef[];
  evidence?: Evidence;
  /** Absent if no test was run. */
  tally?: z.infer<typeof Tally>;
  review?: Review & Dated;
}

export interface History {
  plans: (Plan & Dated)[];
  versions: PastVersion[];
}

/** Joins each version with its last evidence and its last review. Takes the entries oldest first. */
export function foldHistory(entries: HistoryEntry[]): History {
  const plans: History["plans"] = [];
  const versions = new Map<number, PastVersion>();
  const extend = (number: number, more: Partial<PastVersion>) => Object.assign(versions.get(number) ?? {}, more);
  for (const { fact, at, step } of entries) {
    if (fact.kind === "plan") plans.push({ ...fact.plan, at, step });
    if (fact.kind === "version") {
      versions.set(fact.version.number, {
        ...fact.version,
        at,
        step,
        inputs: fact.inputs,
        tests: fact.tests,
        tally: fact.tally,
      });
    }
    if (fact.kind === "evidence") {
      const { evidence, tests } = fact;
      const tally = evidence.obstacle ? undefined : { passed: evidence.passed.length, failed: evidence.failed.length };
      extend(evidence.version, { evidence, tests, tally });
    }
    if (fact.kind === "review") extend(fact.review.version, { review: { ...fact.review, at, step } });
  }
  return { plans, versions: [...versions.values()] };
}
