// Estimates from a sample in two phases: many tasks are screened, and a few of each outcome are then measured.
import { type Estimate, pairedDifference, share, Z } from "./statistics.ts";

export interface Stratum<Row> {
  /** How many of the screened tasks fell into it. That is its weight. */
  screened: number;
  /** One for each task that was drawn from it. Never empty. */
  rows: Row[];
}

type Measure<Row> = (row: Row) => number | boolean;
/** A stratum's mean, and that mean's variance. */
type Moments = { mean: number; variance: number };

const sum = (values: number[]) => values.reduce((all, value) => all + value, 0);
const screenedIn = (strata: Stratum<unknown>[]) => sum(strata.map(({ screened }) => screened));
const valuesOf = <Row>(rows: Row[], measure: Measure<Row>) => rows.map((row) => Number(measure(row)));

/** What the mean would be over all the screened tasks. */
export function weightedMean<Row>(strata: Stratum<Row>[], measure: Measure<Row>): number {
  const totals = strata.map(({ screened, rows }) => (screened * sum(valuesOf(rows, measure))) / rows.length);
  return sum(totals) / screenedIn(strata);
}

/** The last term is there because the weights come from a sample too. */
function combine(strata: Stratum<unknown>[], moments: Moments[]): Moments {
  const all = screenedIn(strata);
  const weighted = (term: (each: Moments, weight: number) => number) =>
    sum(moments.map((each, index) => term(each, strata[index].screened / all)));
  const mean = weighted((each, weight) => weight * each.mean);
  const within = weighted((each, weight) => weight ** 2 * each.variance);
  return { mean, variance: within + weighted((each, weight) => weight * (each.mean - mean) ** 2) / all };
}

/**
 * An adjusted Wald interval: the strata share `added` made-up tasks at each end of the scale. Without them, a stratum
 * whose few tasks all came out alike would seem to be known exactly.
 */
function adjusted<Row>(strata: Stratum<Row>[], measure: Measure<Row>, least: number, added: number): Estimate {
  const each = added / strata.length;
  const moments = strata.map(({ rows }) => {
    const [values, size] = [valuesOf(rows, measure), rows.length + 2 * each];
    const mean = (sum(values) + each * (least + 1)) / size;
    const meanSquare = (sum(values.map((value) => value ** 2)) + each * (least ** 2 + 1)) / size;
    return { mean, variance: (meanSquare - mean ** 2) / size };
  });
  const { mean, variance } = combine(strata, moments);
  const [value, half] = [weightedMean(strata, measure), Z * Math.sqrt(variance)];
  return { value, low: Math.max(least, Math.min(value, mean - half)), high: Math.min(1, Math.max(value, mean + half)) };
}

export function weightedShare<Row>(strata: Stratum<Row>[], holds: (row: Row) => boolean): Estimate {
  const [{ rows }] = strata;
  return strata.length === 1 ? share(rows.filter(holds).length, rows.length) : adjusted(strata, holds, 0, 2);
}

/** The first share less the second, on the same tasks. */
export function weightedDifference<Row>(
  strata: Stratum<Row>[],
  first: (row: Row) => boolean,
  second: (row: Row) => boolean,
): Estimate {
  if (strata.length > 1) return adjusted(strata, (row) => Number(first(row)) - Number(second(row)), -1, 1);
  const tasks = (a: boolean, b: boolean) =>
    strata[0].rows.filter((row) => first(row) === a && second(row) === b).length;
  return pairedDifference({
    both: tasks(true, true),
    onlyFirst: tasks(true, false),
    onlySecond: tasks(false, true),
    neither: tasks(false, false),
  });
}

/** The share among some tasks only: Wilson's interval, at the size that Kish gives for unequal weights. */
export function weightedShareAmong<Row>(
  strata: Stratum<Row>[],
  among: (row: Row) => boolean,
  holds: (row: Row) => boolean,
): Estimate | undefined {
  const weights = strata.flatMap(({ screened, rows }) => rows.filter(among).map(() => screened / rows.length));
  if (weights.length === 0) return undefined;
  const size = sum(weights) ** 2 / sum(weights.map((weight) => weight ** 2));
  const value = weightedMean(strata, (row) => among(row) && holds(row)) / weightedMean(strata, among);
  return share(value * size, size);
}

export interface Rate<Row> {
  amount: Measure<Row>;
  per: Measure<Row>;
}

/** One rate over another on the same tasks, by the delta method on its logarithm. Undefined for too little data. */
export function weightedRatio<Row>(strata: Stratum<Row>[], first: Rate<Row>, second: Rate<Row>): Estimate | undefined {
  const measures = [first.amount, first.per, second.amount, second.per];
  const [means, powers] = [measures.map((measure) => weightedMean(strata, measure)), [1, -1, -1, 1]];
  if (means.includes(0) || strata.some(({ rows }) => rows.length < 2)) return undefined;
  const value = (means[0] * means[3]) / (means[1] * means[2]);

  const influence = (row: Row) => sum(measures.map((measure, at) => (powers[at] * Number(measure(row))) / means[at]));
  const moments = strata.map(({ rows }) => {
    const values = valuesOf(rows, influence);
    const mean = sum(values) / rows.length;
    return { mean, variance: sum(values.map((each) => (each - mean) ** 2)) / (rows.length - 1) / rows.length };
  });
  const freedom = Math.min(...strata.map(({ rows }) => rows.length - 1));
  const factor = Math.exp(student(freedom) * Math.sqrt(combine(strata, moments).variance));
  return { value, low: value / factor, high: value * factor };
}

/** Student's quantile for 95%, by Fisher's series. */
function student(freedom: number): number {
  return Z + (Z ** 3 + Z) / (4 * freedom) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * freedom ** 2);
}
