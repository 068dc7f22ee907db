import type { Outcome } from "../project/outcome.ts";
import { requireSinceSync } from "../project/rules/turn.ts";
import type { StepOf } from "../project/step.ts";
import { diffStat } from "./changes.ts";
import type { StepContext } from "./context.ts";

export async function restore(context: StepContext, { version }: StepOf<"restore">): Promise<Outcome> {
  const { head, contents } = context;
  requireSinceSync(head, version);
  const past = await contents.version(head.history, version);
  if (!past) return { kind: "shown", text: `There is no version ${version}.`, files: [] };
  return {
    kind: "restored",
    version,
    files: past.files,
    directions: past.directions,
    stat: await diffStat(context, head.version?.files ?? [], past.files),
  };
}
