import type { REPLAYS } from "./replay.ts";
import type { Result } from "./results.ts";

type Replay = (typeof REPLAYS)[number];

/** What is amiss in a replayed attempt, if anything. Other tools do claim success on a wrong solution. */
export function surpriseIn({ arm, solved, claimsPass }: Result, which: Replay): string | undefined {
  if (which === "right" || arm === "reference") return solved ? undefined : "the known solution is unsolved";
  if (solved) return "the wrong solution is solved";
  return arm === "threadsmith" && claimsPass ? "the wrong solution got a PASS" : undefined;
}

/** Throws unless the set-up works. */
export function checkReplay(results: Result[], which: Replay): string {
  const surprises = results.flatMap((result) => {
    const surprise = surpriseIn(result, which);
    return surprise ? `  ${result.task}, ${result.arm}: ${surprise}` : [];
  });
  if (surprises.length > 0)
    throw new Error(`The set-up does not work:\n${surprises.join("\n")}\nRun it again with --transcripts to see why.`);
  const outcome = which === "right" ? "every attempt is solved" : "no wrong solution is solved";
  const hasHeldBack = which === "wrong" && results.some(({ arm }) => arm === "threadsmith");
  return `The set-up works: ${outcome}${hasHeldBack ? ", and Threadsmith gave no PASS" : ""}.`;
}
