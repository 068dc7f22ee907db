import { createHash } from "node:crypto";
import type { Stratum } from "./strata.ts";

export const SPLITS = ["report", "tuning", "all"] as const;
const TUNING_SHARE = 0.25;

/** From 0 to 1. It rests on the id alone, so no option and no other task moves a task between the splits. */
const rank = (id: string) => createHash("sha256").update(id).digest().readUInt32BE() / 2 ** 32;

/** The ids of one split, in a fixed shuffle. */
export function shuffled(ids: string[], split: (typeof SPLITS)[number]): string[] {
  const belongs = (id: string) => split === "all" || rank(id) < TUNING_SHARE === (split === "tuning");
  return ids.filter(belongs).sort((a, b) => rank(a) - rank(b));
}

/** Up to `each` of the failed tasks and as many of the solved. They come shuffled, so the first are a random draw. */
export function stratify<Row>(screened: Row[], isSolved: (row: Row) => boolean, each: number) {
  const stratum = (name: string, members: Row[]): Stratum<Row> & { name: string } => ({
    name,
    screened: members.length,
    rows: members.slice(0, each),
  });
  const failed = screened.filter((row) => !isSolved(row));
  return [stratum("failed", failed), stratum("solved", screened.filter(isSolved))].filter(
    ({ rows }) => rows.length > 0,
  );
}
