import { expect, onTestFinished, test, vi } from "vitest";
import { summarize } from "./summary.ts";

/** A letter for each task: solved with a `P`ASS or `s`ilently, a `F`alse PASS, or `u`nsolved. */
function stratum(name, screened, letters, tokens) {
  const resultOf = (arm, letter) => ({
    solved: "Ps".includes(letter),
    claimsPass: "PF".includes(letter),
    tokens: tokens[arm],
  });
  const rowAt = (at) => Object.fromEntries(Object.keys(letters).map((arm) => [arm, resultOf(arm, letters[arm][at])]));
  return { name, screened, rows: [...letters.threadsmith].map((_, at) => rowAt(at)) };
}

function targets(failed, solved, tokens) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  summarize([stratum("failed", 12, failed, tokens), stratum("solved", 48, solved, tokens)], Object.keys(failed));
  return log.mock.calls.map(([line]) => line).filter((line) => line.includes("[target:"));
}

test("targets are met at their bounds, by the weighted figures", () => {
  const failed = { threadsmith: "PFuu", aider: "uuuu", bare: "uuuu" };
  const solved = { threadsmith: "PPPP", aider: "ssss", bare: "ssss" };
  expect(targets(failed, solved, { threadsmith: 850, aider: 800, bare: 10 })).toEqual([
    expect.stringMatching(/^met .* less aider: 5\.0 points .* unsolved 15\.0% against 20\.0%/),
    expect.stringMatching(/^met .* less bare: 5\.0 points/),
    expect.stringMatching(/^met .*false PASSes: 5\.6% .* from 1 of 6/),
    expect.stringMatching(/^met .*1000 against 1000 for aider/),
  ]);
});

test("rescuing three rare tasks does not make up for spoiling one common one", () => {
  const failed = { threadsmith: "PPPu", aider: "uuuu", bare: "uuuu" };
  const solved = { threadsmith: "PPPF", aider: "ssss", bare: "ssss" };
  expect(targets(failed, solved, { threadsmith: 800, aider: 800, bare: 10 })).toEqual([
    expect.stringMatching(/^MISSED .* less aider: -5\.0 points/),
    expect.stringMatching(/^MISSED .* less bare: -5\.0 points/),
    expect.stringMatching(/^MISSED false PASSes: 21\.1%/),
    expect.stringMatching(/^MISSED .*1067 against 1000 for aider/),
  ]);
});

test("no target is met by solving and claiming nothing", () => {
  const none = { threadsmith: "uu", aider: "uu", bare: "uu" };
  const lines = targets(none, none, { threadsmith: 1, aider: 800, bare: 10 });
  expect(lines.map((line) => line.slice(0, 6))).toEqual(Array(4).fill("MISSED"));
});
