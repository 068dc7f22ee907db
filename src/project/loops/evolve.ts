import { Refusal } from "../../errors.ts";
import { count, lines } from "../../text/markdown.ts";
import { currentEvidence } from "../head.ts";
import { faultsOf } from "../messages/evidence.ts";
import { evolvedMessage } from "../messages/summary.ts";
import type { Change } from "../rules/change.ts";
import { endLoop, requireIdle, requireVersion, setAside } from "../rules/turn.ts";
import { repliesTo, restoring } from "../step.ts";
import { overlay, pathsOf } from "../tree.ts";
import { provesPass, regression, showsFaults } from "../verdict.ts";
import type { Loop } from "./loop.ts";
import type { Evolve, Round } from "./state.ts";

const MAX_ROUNDS = 20;
const FAULT_CHARS = 600;

export type Aim = Pick<Evolve, "rounds" | "goal" | "protect">;

/** The command. */
export function askToEvolve(change: Change, rounds: number, goal: string): void {
  const { head } = change;
  requireIdle(head);
  requireVersion(head);
  if (rounds < 1 || rounds > MAX_ROUNDS) throw new Refusal(`Ask for 1 to ${MAX_ROUNDS} rounds, as in \`!evolve 3\`.`);
  if (head.phase === "planning") throw new Refusal("The plan awaits your approval. `!next` approves it.");
  if (!provesPass(currentEvidence(head))) {
    throw new Refusal(
      "Evolving needs tests that pass, to tell an improvement from damage. `!auto` gets there, and `!test` shows where they stand.",
    );
  }
  startEvolve(change, { rounds, goal, protect: [] });
}

export function startEvolve(change: Change, aim: Aim): void {
  const { head } = change;
  setAside(head);
  head.rounds = [];
  head.loop = { kind: "evolve", slot: ++head.counts.steps, log: [], ...aim };
  change.moveOn();
}

/** Proposes, writes and tests one small improvement at a time, and keeps those that hold. */
export const evolve: Loop<Evolve> = {
  next(change, loop) {
    const evidence = currentEvidence(change.head);
    if (!evidence) change.agenda.push({ kind: "test" });
    else if (!provesPass(evidence)) end(change, "Ended, because the tests do not pass.");
    else if (change.head.rounds.length < loop.rounds) change.agenda.push({ kind: "propose" });
    else end(change, "Finished.");
  },

  settle(change, loop) {
    const { head } = change;
    const evidence = currentEvidence(head);
    const { round } = loop;
    if (!round || !evidence) return;
    const [before, after] = [head.trials.find((trial) => trial.version === round.base), head.trials.at(-1)];
    if (!before || !after || after === before) return close(change, loop, { ...round, outcome: "changed nothing" });
    const broke = regression(before, after) ?? (showsFaults(evidence) ? "failed a new test" : evidence.obstacle);
    if (!broke) {
      const outcome = `kept as v${after.version}, with ${count(after.passed.length, "test")} passing`;
      return close(change, loop, { ...round, outcome, keptAs: after.version });
    }
    close(change, loop, { ...round, outcome: lines(`rolled back, as it ${broke}`, faultsOf(evidence, FAULT_CHARS)) });
    undo(change, round);
  },

  observe(change, loop, outcome) {
    const { head } = change;
    if (outcome.kind === "proposed") {
      loop.round = { title: outcome.title, steps: outcome.steps, base: requireVersion(head).number, added: [] };
      change.agenda.unshift({ kind: "code" });
    } else if (outcome.kind === "coded" && outcome.added?.length && loop.round) {
      loop.round.added = pathsOf(outcome.added);
      change.changeTests({ files: overlay(head.tests.files, outcome.added) });
    } else if (outcome.kind === "recanted") {
      const round = head.rounds.findLast(({ keptAs }) => keptAs);
      if (!round) return end(change, "Ended early.");
      Object.assign(round, { outcome: `rolled back, as it ${outcome.reason}`, keptAs: undefined });
      loop.round = undefined;
      change.log(summaryOf(round));
      undo(change, round);
    }
  },

  onFailed(change, loop, { reason, badReply }, step) {
    if (!badReply || repliesTo(step).length > 0) {
      end(change, "Ended early.");
      return false;
    }
    const base = requireVersion(change.head).number;
    const round = loop.round ?? { title: "No usable proposal", steps: "", base, added: [] };
    change.agenda = [];
    close(change, loop, { ...round, outcome: lines("changed nothing", reason) });
    return true;
  },

  // An improvement that fails a test is rolled back, whatever the Coder thinks of the test.
  takesRulings: () => false,
};

export function summaryOf({ title, outcome }: Round): string {
  return `${title}: ${outcome.split("\n")[0]}`;
}

function close(change: Change, loop: Evolve, round: Round): void {
  const { head } = change;
  head.rounds.push(round);
  head.trials = head.trials.slice(-2);
  loop.round = undefined;
  change.log(summaryOf(round));
}

function undo(change: Change, { base, added }: Pick<Round, "base" | "added">): void {
  const { files } = change.head.tests;
  if (added.length > 0) change.changeTests({ files: files.filter(({ path }) => !added.includes(path)) });
  change.agenda = restoring(base);
}

function end(change: Change, ending: string): void {
  endLoop(change, ending);
  change.say({ ...evolvedMessage(change.head), notify: [change.head.actor.id] });
}
