/** The normal quantile for 95%. */
export const Z = 1.959964;

export interface Estimate {
  value: number;
  low: number;
  high: number;
}

/** A share with Wilson's interval, which stays sound at few trials and at 0 or 100%. */
export function share(successes: number, trials: number): Estimate {
  const value = successes / trials;
  const centre = (successes + Z ** 2 / 2) / (trials + Z ** 2);
  const half = (Z * Math.sqrt(successes * (1 - value) + Z ** 2 / 4)) / (trials + Z ** 2);
  return { value, low: centre - half, high: centre + half };
}

/** How many tasks both arms solved, only one of them, or neither. */
export interface Pairs {
  both: number;
  onlyFirst: number;
  onlySecond: number;
  neither: number;
}

/** The phi coefficient, with Newcombe's correction for continuity. */
function correlation({ both, onlyFirst, onlySecond, neither }: Pairs, tasks: number): number {
  const margins = (both + onlyFirst) * (onlySecond + neither) * (both + onlySecond) * (onlyFirst + neither);
  const excess = both * neither - onlyFirst * onlySecond;
  return margins === 0 ? 0 : (excess > 0 ? Math.max(0, excess - tasks / 2) : excess) / Math.sqrt(margins);
}

/** The first arm's share less the second's, with Newcombe's score interval for paired data. */
export function pairedDifference(pairs: Pairs): Estimate {
  const { both, onlyFirst, onlySecond, neither } = pairs;
  const tasks = both + onlyFirst + onlySecond + neither;
  const [first, second] = [share(both + onlyFirst, tasks), share(both + onlySecond, tasks)];
  const phi = correlation(pairs, tasks);
  const combined = (a: number, b: number) => Math.sqrt(a ** 2 - 2 * phi * a * b + b ** 2);
  const value = first.value - second.value;
  return {
    value,
    low: value - combined(first.value - first.low, second.high - second.value),
    high: value + combined(first.high - first.value, second.value - second.low),
  };
}
