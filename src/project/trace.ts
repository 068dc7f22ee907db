import { z } from "zod";
import type { Prices } from "../settings.ts";
import { figure, table } from "../text/markdown.ts";
import type { History } from "./history.ts";
import { Persona, type Verdict } from "./schema.ts";

/** One call to a model, however it ended. */
export const Call = z.object({
  at: z.number(),
  step: z.number(),
  persona: Persona,
  model: z.string(),
  promptTokens: z.number(),
  completionTokens: z.number(),
  cachedTokens: z.number(),
  estimated: z.boolean(),
  ms: z.number(),
  /** `complete`, `stopped`, or the fault. */
  ending: z.string(),
});
export type Call = z.infer<typeof Call>;

export interface TracedTurn extends Call {
  version?: number;
  tests?: { passed: number; failed: number };
  verdict?: Verdict;
  cost?: number;
}

/** Each call with what came of its step. */
export function traceOf(calls: Call[], history: History, prices: Prices): TracedTurn[] {
  const written = new Map(history.versions.map((version) => [version.step, version]));
  const reviewed = new Map(history.versions.map((version) => [version.review?.step, version]));
  return calls.map((call) => {
    const version = { coder: written, reviewer: reviewed, planner: undefined, tester: undefined }[call.persona]?.get(
      call.step,
    );
    return {
      ...call,
      version: version?.number,
      tests: version?.tally,
      verdict: call.persona === "reviewer" ? version?.review?.verdict : undefined,
      cost: costOf(call, prices),
    };
  });
}

function costOf({ model, promptTokens, completionTokens, cachedTokens }: Call, prices: Prices): number | undefined {
  const price = prices.get(model);
  if (!price) return undefined;
  const fresh = promptTokens - cachedTokens;
  return (fresh * price.prompt + cachedTokens * price.cached + completionTokens * price.completion) / 1e6;
}

/** The last turns, and the total of all. A `~` marks an estimate. */
export function traceTable(turns: TracedTurn[], last: number): string {
  const sum = (part: (turn: TracedTurn) => number) => turns.reduce((total, turn) => total + part(turn), 0);
  const priced = turns.some((turn) => turn.cost !== undefined);
  const money = (cost: number | undefined) => (priced ? [cost?.toFixed(4) ?? ""] : []);
  const seconds = (ms: number) => (ms / 1000).toFixed(1);
  const rows = turns
    .slice(-last)
    .map((turn) => [
      turn.persona,
      `${turn.estimated ? "~" : ""}${figure(turn.promptTokens)}`,
      figure(turn.cachedTokens),
      figure(turn.completionTokens),
      seconds(turn.ms),
      ...money(turn.cost),
      resultOf(turn),
    ]);
  return table([
    ["turn", "in", "cached", "out", "s", ...(priced ? ["cost"] : []), "result"],
    ...rows,
    [
      `all ${turns.length}`,
      figure(sum((turn) => turn.promptTokens)),
      figure(sum((turn) => turn.cachedTokens)),
      figure(sum((turn) => turn.completionTokens)),
      seconds(sum((turn) => turn.ms)),
      ...money(sum((turn) => turn.cost ?? 0)),
    ],
  ]);
}

function resultOf({ ending, version, tests, verdict }: TracedTurn): string {
  if (ending !== "complete") return ending;
  if (version === undefined) return "";
  return `v${version} ${verdict ?? (tests ? `${tests.passed}/${tests.passed + tests.failed}` : "")}`.trim();
}
