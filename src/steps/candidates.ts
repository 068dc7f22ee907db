import type { Outcome } from "../project/outcome.ts";
import type { Tests } from "../project/schema.ts";
import { fingerprint } from "../project/tree.ts";
import { provesPass } from "../project/verdict.ts";
import type { StepContext } from "./context.ts";
import { examine } from "./examine.ts";

interface Entrant {
  outcome: Outcome;
  score: number;
}

/** Runs Coders side by side. The first to pass every test wins and the others are cancelled; else the best does. */
export async function race(
  context: StepContext,
  attempt: (signal: AbortSignal, remark?: string) => Promise<Outcome>,
  tests: Promise<Tests>,
): Promise<Outcome> {
  const won = new AbortController();
  const signal = AbortSignal.any([context.signal, won.signal]);

  async function enter(index: number): Promise<Entrant> {
    const remark = `You are Coder ${index + 1} of ${context.candidates}, working apart. Prefer another way than the most obvious.`;
    const outcome = await attempt(signal, index === 0 ? undefined : remark);
    const score = await scoreOf({ ...context, signal }, outcome, await tests);
    signal.throwIfAborted();
    if (score === Number.POSITIVE_INFINITY) won.abort();
    return { outcome, score };
  }

  // Waiting for the losers to end means that their tokens are booked before the next step.
  const results = await Promise.allSettled(Array.from({ length: context.candidates }, (_, index) => enter(index)));
  const entrants = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const best = entrants.find((entrant) => entrants.every((other) => other.score <= entrant.score));
  if (best) return best.outcome;
  throw results.find((result) => result.status === "rejected")?.reason;
}

async function scoreOf(context: StepContext, outcome: Outcome, tests: Tests): Promise<number> {
  const { loop } = context.head;
  if (outcome.kind !== "coded") return -3;
  if (loop?.kind === "auto" && loop.attempts.includes(fingerprint(outcome.files))) return -2;
  const examined = await examine(context, { number: 0, files: outcome.files }, tests, false);
  if ("packages" in examined) return -1;
  const { evidence } = examined;
  return provesPass(evidence) ? Number.POSITIVE_INFINITY : evidence.passed.length - (evidence.problem ? 0.5 : 0);
}
