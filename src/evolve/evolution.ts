import { Refusal } from "../errors.ts";
import { ModelError, type ModelFault } from "../model/model.ts";
import type { Evolve } from "../project/head.ts";
import type { Veil } from "../secrets/veil.ts";
import { count, lines, paragraphs, shorten, some } from "../text/markdown.ts";
import { BuildFault, type Builds } from "./builds.ts";
import { checkChanges, locksOf, shownFiles } from "./locks.ts";
import { printable } from "./printable.ts";
import type { Commit, Repository } from "./repository.ts";
import { type Attempt, type Studio, type Task, writeRound } from "./round.ts";
import type { Suite } from "./suite.ts";
import type { Tree } from "./tree.ts";

export interface EvolutionOptions {
  repository: Repository;
  suite: Suite;
  studio: Studio;
  veil: Veil;
  /** Given for `--restart`. */
  builds?: Builds;
  goal: string;
  protect: string[];
  signal: AbortSignal;
  tell(progress: string): void;
}

type Round = Evolve["past"][number];

/** A commit whose tests pass, and the round that made it, unless it is the one that it all began with. */
interface Footing {
  commit: Commit;
  passed: string[];
  from?: { round: Round; footing: Footing };
}

/** Faults of one reply. Any other would strike every round alike, and ends the run. */
const PASSING_FAULTS: ModelFault[] = ["length", "empty", "refused", "interrupted"];

const rolledBack = (fault: string) => `rolled back, as it ${fault}`;
const unfinished = ({ message }: BuildFault) => rolledBack(`gave a build that cannot finish a round\n${message}`);

/** The loop: propose, write, verify, and then commit or roll back. */
export class Evolution {
  readonly past: Round[] = [];
  private readonly options: EvolutionOptions;
  private footing: Footing;

  constructor(options: EvolutionOptions, commit: Commit, passed: string[]) {
    this.options = options;
    this.footing = { commit, passed };
  }

  /** Whatever ends it early, the branch holds the rounds that `past` calls kept. */
  async run(rounds: number): Promise<void> {
    const { tell, signal } = this.options;
    while (this.past.length < rounds) {
      signal.throwIfAborted();
      tell(`Round ${this.past.length + 1} of ${rounds}`);
      try {
        this.record(await this.round());
      } catch (error) {
        if (error instanceof BuildFault) await this.stepBack(error);
        else if (error instanceof ModelError && PASSING_FAULTS.includes(error.fault)) {
          this.record({ title: "No usable reply", outcome: `changed nothing\n${error.message}`, kept: false });
        } else throw error;
      }
    }
  }

  private record(round: Round): void {
    this.past.push(round);
    this.options.tell(`  ${round.outcome.replaceAll("\n", "\n    ")}`);
  }

  private taskOn(tree: Tree, past: Round[]): Task {
    const { goal, suite, protect, veil } = this.options;
    const files = new Map([...shownFiles(tree)].map(([path, text]) => [path, veil.hide(text, path)]));
    return { files, locks: locksOf(tree, suite.options.command, protect), goal, past };
  }

  private async round(): Promise<Round> {
    const { builds, studio, tell } = this.options;
    const { tree } = this.footing.commit;
    const task = this.taskOn(tree, this.past);
    const attempt = await (builds ? builds.write(tree, task) : writeRound(studio, task));
    const title = shorten(printable(attempt.title).replace(/\s+/g, " ").trim(), 72) || "An improvement";
    tell(`  ${title}`);

    const objection = objectionTo(attempt, tree, task);
    const round = objection ? { title, outcome: objection, kept: false } : await this.verify({ ...attempt, title });
    if (attempt.forbidden.length > 0) round.outcome += `\nLocked, and left unchanged: ${some(attempt.forbidden)}.`;
    return round;
  }

  private async verify({ title, steps, changes }: Attempt): Promise<Round> {
    const { repository, suite, builds, veil, signal, tell } = this.options;
    tell(`  testing the change to ${some([...changes.keys()])}`);
    const message = paragraphs(title, shorten(printable(steps), 2000));
    const revealed = new Map([...changes].map(([path, text]) => [path, text && veil.reveal(text)]));
    const commit = await repository.commit(this.footing.commit, revealed, message);
    const judgement = await suite.judge(commit.tree, this.footing.passed, signal);
    if ("fault" in judgement) return { title, outcome: rolledBack(judgement.fault), kept: false };

    const outcome = `kept as ${commit.id.slice(0, 7)}, with ${count(judgement.passed.length, "test")} passing`;
    const round = { title, outcome, kept: true };
    try {
      await builds?.rehearse(commit.tree, this.taskOn(commit.tree, [...this.past, round]));
    } catch (error) {
      if (!(error instanceof BuildFault)) throw error;
      return { title, outcome: unfinished(error), kept: false };
    }
    await repository.publish(commit);
    this.footing = { commit, passed: judgement.passed, from: { round, footing: this.footing } };
    return round;
  }

  /** Takes back the last kept round, whose build got through its rehearsal but not through a real round. */
  private async stepBack(fault: BuildFault): Promise<void> {
    const { from } = this.footing;
    if (!from) throw new Refusal(`The build of HEAD cannot finish a round. ${fault.message}`);
    await this.options.repository.publish(from.footing.commit);
    this.footing = from.footing;
    Object.assign(from.round, { outcome: unfinished(fault), kept: false });
    this.options.tell(`  ${from.round.title}: ${from.round.outcome}`);
  }
}

/** Why an attempt is not worth testing. */
function objectionTo({ changes, refusal }: Attempt, tree: Tree, { locks }: Task): string | undefined {
  if (changes.size === 0) return lines("changed nothing", refusal);
  try {
    checkChanges(changes, tree, locks);
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return lines("changed nothing", error.message);
  }
}
