import { expect, test } from "vitest";
import { shuffled, stratify } from "./sample.ts";
import { share } from "./statistics.ts";
import { weightedDifference, weightedMean, weightedRatio, weightedShare, weightedShareAmong } from "./strata.ts";

const RUNS = 3_000;

function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Easy, middling and hard tasks, each as its share and the chances that the bare model and the team solve it. */
const WORLDS = {
  "a team that rescues hard tasks": [
    [0.5, 0.95, 0.95],
    [0.2, 0.5, 0.8],
    [0.3, 0.05, 0.35],
  ],
  "a team that spoils easy tasks": [
    [0.6, 0.95, 0.7],
    [0.1, 0.5, 0.5],
    [0.3, 0.05, 0.1],
  ],
  "no difference": [
    [0.45, 0.9, 0.9],
    [0.2, 0.5, 0.5],
    [0.35, 0.1, 0.1],
  ],
  "a strong model": [
    [0.8, 0.98, 0.98],
    [0.1, 0.5, 0.8],
    [0.1, 0.02, 0.4],
  ],
  "a weak model": [
    [0.15, 0.9, 0.8],
    [0.15, 0.4, 0.5],
    [0.7, 0.03, 0.1],
  ],
};
/** The team claims every task that it solves, and this share of the rest. */
const BOASTS = 0.3;

function drawTask(world, random) {
  const [drawn, [easy, middling, hard]] = [random(), world];
  const [, byBare, byTeam] = drawn < easy[0] ? easy : drawn < easy[0] + middling[0] ? middling : hard;
  const [screen, bare, team] = [byBare, byBare, byTeam].map((chance) => random() < chance);
  const [bareTokens, teamTokens] = [0.5 + random(), (team ? 4 : 12) * (0.5 + random())];
  return { screen, bare, team, claims: team || random() < BOASTS, bareTokens, teamTokens };
}

function truthOf(world) {
  const [bare, team] = [1, 2].map((at) => world.reduce((all, kind) => all + kind[0] * kind[at], 0));
  return {
    share: team,
    difference: team - bare,
    falsePasses: (BOASTS * (1 - team)) / (team + BOASTS * (1 - team)),
    tokens: ((4 * team + 12 * (1 - team)) / team) * bare,
  };
}

function estimatesOf(strata) {
  const [team, bare] = [(row) => row.team, (row) => row.bare];
  return {
    share: weightedShare(strata, team),
    difference: weightedDifference(strata, team, bare),
    falsePasses: weightedShareAmong(
      strata,
      (row) => row.claims,
      (row) => !row.team,
    ),
    tokens: weightedRatio(
      strata,
      { amount: (row) => row.teamTokens, per: team },
      { amount: (row) => row.bareTokens, per: bare },
    ),
  };
}

const DESIGNS = Object.keys(WORLDS).flatMap((name) => [
  [name, 60, 12],
  [name, 60, 60],
  [name, 200, 30],
]);

test.each(DESIGNS)("with %s, %d screened and up to %d of each, about 95% hold the truth", (name, screened, each) => {
  const [world, random] = [WORLDS[name], seeded(19)];
  const truth = truthOf(world);
  const runs = Array.from({ length: RUNS }, () => {
    const tasks = Array.from({ length: screened }, () => drawTask(world, random));
    return estimatesOf(stratify(tasks, (task) => task.screen, each));
  });
  for (const [figure, value] of Object.entries(truth)) {
    const given = runs.flatMap((run) => run[figure] ?? []);
    const covered = given.filter(({ low, high }) => low <= value && value <= high).length / given.length;
    expect(covered, figure).toBeGreaterThan(0.935);
    // A strong model leaves so few tasks to differ on that the made-up ones widen the interval.
    if (name !== "a strong model") expect(covered, figure).toBeLessThan(0.985);
  }
  const mean = runs.reduce((all, run) => all + run.difference.value, 0) / RUNS;
  expect(Math.abs(mean - truth.difference)).toBeLessThan(0.01);
});

test("each stratum counts by its share of the screening", () => {
  const strata = [
    { screened: 10, rows: [1, 0, 0, 0] },
    { screened: 30, rows: [1, 1, 1, 0] },
  ];
  expect(weightedMean(strata, Boolean)).toBe(0.625);
  expect(weightedShareAmong(strata, (row) => row > 1, Boolean)).toBeUndefined();
  expect(weightedShare([strata[0]], Boolean)).toEqual(share(1, 4));
});

test("no task is both tuned on and reported, whatever else is in the set", () => {
  const ids = Array.from({ length: 164 }, (_, n) => `HumanEval/${n}`);
  const [tuning, report] = [shuffled(ids, "tuning"), shuffled(ids, "report")];
  expect([...tuning, ...report]).toEqual(shuffled(ids, "all"));
  expect([tuning.length, report.length]).toEqual([42, 122]);
  expect(shuffled(ids.slice(100), "tuning")).toEqual(tuning.filter((id) => ids.indexOf(id) >= 100));
});
