import type { Outcome } from "../project/outcome.ts";
import type { Step, StepOf } from "../project/step.ts";
import { amend } from "./amend.ts";
import { code } from "./code.ts";
import type { StepContext } from "./context.ts";
import { fold, look, plan, propose, rethink } from "./plan.ts";
import { pr } from "./pr.ts";
import { prepare } from "./prepare.ts";
import { publish } from "./publish.ts";
import { restore } from "./restore.ts";
import { review, rule } from "./review.ts";
import { run } from "./run.ts";
import { sync } from "./sync.ts";
import { test } from "./test.ts";

type Steps = { [Kind in Step["kind"]]: (context: StepContext, step: StepOf<Kind>) => Promise<Outcome> };

const STEPS: Steps = {
  prepare,
  look,
  plan,
  fold,
  rethink,
  propose,
  code,
  amend,
  test,
  review,
  rule,
  restore,
  run,
  publish,
  pr,
  sync,
};

export function runStep<Kind extends Step["kind"]>(
  step: StepOf<Kind> & { kind: Kind },
  context: StepContext,
): Promise<Outcome> {
  return STEPS[step.kind](context, step);
}
