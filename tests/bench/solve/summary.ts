import { median, reportFact, reportTarget } from "../support/figures.ts";
import type { Result } from "./results.ts";
import type { Estimate } from "./statistics.ts";
import {
  type Stratum,
  weightedDifference,
  weightedMean,
  weightedRatio,
  weightedShare,
  weightedShareAmong,
} from "./strata.ts";

/** One task's results, by arm. */
export type Row = Record<string, Result>;
export type Sample = (Stratum<Row> & { name: string })[];

const US = "threadsmith";
/** Weighted sums are not exact, and a tie with a target must come out as one. */
const SLACK = 1e-9;

const points = (part: number) => (100 * part).toFixed(1);
const interval = ({ low, high }: Estimate, shown = points) => `${shown(low)} to ${shown(high)}`;
const solvedBy = (arm: string) => (row: Row) => row[arm].solved;
const costOf = (arm: string) => ({ amount: (row: Row) => row[arm].tokens, per: solvedBy(arm) });
const resultsOf = (sample: Sample, arm: string) => sample.flatMap(({ rows }) => rows.map((row) => row[arm]));

/** Infinite for an arm that solved nothing. */
function tokensPerSolved(sample: Sample, arm: string): number {
  const { amount, per } = costOf(arm);
  const solved = weightedMean(sample, per);
  return solved > 0 ? weightedMean(sample, amount) / solved : Number.POSITIVE_INFINITY;
}
const cost = (tokens: number) => (Number.isFinite(tokens) ? Math.round(tokens) : "none solved");

function falseClaims(sample: Sample, arm: string): string {
  const claims = resultsOf(sample, arm).filter((result) => result.claimsPass);
  return `${claims.filter((result) => !result.solved).length} of ${claims.length}`;
}

function lineOf(sample: Sample, arm: string) {
  const [results, solved] = [resultsOf(sample, arm), weightedShare(sample, solvedBy(arm))];
  const counts = sample.map(({ name, rows }) => [
    sample.length > 1 ? `of those ${name}` : "solved",
    `${rows.filter(solvedBy(arm)).length} of ${rows.length}`,
  ]);
  return {
    ...Object.fromEntries(counts),
    "solved, % (95%)": `${points(solved.value)} (${interval(solved)})`,
    "false PASSes": falseClaims(sample, arm),
    "tokens per solved": cost(tokensPerSolved(sample, arm)),
    "median calls": median(results.map((result) => result.calls)),
    "median s": Number(median(results.map((result) => result.seconds)).toFixed(1)),
    "at a limit": results.filter((result) => result.timedOut || result.outOfTokens).length,
  };
}

function compareSolved(sample: Sample, arm: string): void {
  const difference = weightedDifference(sample, solvedBy(US), solvedBy(arm));
  const [ours, theirs] = [US, arm].map((each) => weightedMean(sample, (row) => !row[each].solved));
  const doubt = difference.low <= 0 && difference.high >= 0 ? ", so it may be chance" : "";
  const figure =
    `${US} less ${arm}: ${points(difference.value)} points (95%: ${interval(difference)}${doubt}); ` +
    `unsolved ${points(ours)}% against ${points(theirs)}%`;
  if (arm !== "aider" && arm !== "bare") reportFact(figure);
  else reportTarget(figure, "a quarter fewer unsolved", theirs > 0 && ours <= 0.75 * theirs + SLACK);
}

function reportFalsePasses(sample: Sample): void {
  const rate = weightedShareAmong(
    sample,
    (row) => row[US].claimsPass,
    (row) => !row[US].solved,
  );
  const figure = rate
    ? `${points(rate.value)}% (95%: ${interval(rate)}), from ${falseClaims(sample, US)}`
    : "it claimed no PASS";
  reportTarget(`false PASSes: ${figure}`, "under 10%", rate !== undefined && rate.value < 0.1 - SLACK);
}

function compareTokens(sample: Sample, arm: string): void {
  const [ours, theirs] = [tokensPerSolved(sample, US), tokensPerSolved(sample, arm)];
  const ratio = weightedRatio(sample, costOf(US), costOf(arm));
  const times = ratio ? `, ${ratio.value.toFixed(2)} times (95%: ${interval(ratio, (end) => end.toFixed(2))})` : "";
  const figure = `tokens per solved task: ${cost(ours)} against ${cost(theirs)} for ${arm}${times}`;
  if (arm !== "aider") reportFact(figure);
  else reportTarget(figure, "no more than Aider", Number.isFinite(ours) && ours <= theirs + SLACK);
}

/** Every arm must have one result for each task. */
export function tabulate(sample: Sample, arms: string[]): void {
  console.table(Object.fromEntries(arms.map((arm) => [arm, lineOf(sample, arm)])));
  if (sample.length > 1)
    reportFact("Percentages and tokens are weighted by the screening. Counts and medians are not.");
  for (const arm of arms) {
    const affected = resultsOf(sample, arm).filter(({ rejected }) => rejected > 0).length;
    if (affected > 0)
      reportFact(`The server rejected calls in ${affected} of ${arm}'s attempts. --transcripts says why.`);
  }
}

/** The table, and then the targets. */
export function summarize(sample: Sample, arms: string[]): void {
  tabulate(sample, arms);
  if (!arms.includes(US)) return;
  const others = arms.filter((arm) => arm !== US);
  for (const arm of others) compareSolved(sample, arm);
  reportFalsePasses(sample);
  for (const arm of others) compareTokens(sample, arm);
  const absent = ["aider", "bare"].filter((arm) => !arms.includes(arm));
  if (absent.length > 0) reportFact(`Not measured: the targets against ${absent.join(" and ")}.`);
}
