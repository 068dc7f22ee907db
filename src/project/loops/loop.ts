import type { Outcome, OutcomeOf } from "../outcome.ts";
import type { Change } from "../rules/change.ts";
import type { Step } from "../step.ts";

/** The rules of one loop. Its state is in the head, and it takes one committed step at a time, so it outlasts a crash. */
export interface Loop<State> {
  /** Whether it refuses the Coder's attempt, which then becomes no version. */
  refuses?(change: Change, loop: State, attempt: OutcomeOf<"coded">, step: Step): boolean;
  /** Takes note of an outcome, after the usual rule has. */
  observe(change: Change, loop: State, outcome: Outcome, step: Step): void;
  /** Deals with a failed step. False leaves it to the manager. */
  onFailed(change: Change, loop: State, failure: OutcomeOf<"failed">, step: Step): boolean;
  /** Whether the Reviewer may now rule on tests that are in doubt. */
  takesRulings(loop: State): boolean;
  /** With no step left: keeps or undoes what was tried. Waiting replies are answered after this. */
  settle(change: Change, loop: State): void;
  /** With no step and no reply left: names the next steps, or ends the loop. */
  next(change: Change, loop: State): void;
}
