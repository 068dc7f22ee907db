import { lines } from "../../text/markdown.ts";
import type { Auto, Evolve } from "../head.ts";
import { AUTO_LIMITS } from "../standing.ts";
import type { Step } from "../step.ts";

const ACTIVITIES: Record<Step["kind"], string> = {
  prepare: "The files are being prepared",
  plan: "The Planner is writing",
  fold: "The Planner is folding notes into the plan",
  rethink: "The Planner is looking for a fresh approach",
  propose: "The Planner is looking for an improvement",
  code: "The Coder is writing",
  amend: "The Tester is checking its tests",
  test: "The tests are running",
  review: "The Reviewer is reading",
  rule: "The Reviewer is ruling on a test",
  restore: "An earlier version is being put back",
  run: "The program is running",
  publish: "The versions are being published",
};

export function activity(step: Step): string {
  return ACTIVITIES[step.kind];
}

/** The one message that a loop keeps current. `now` is its last line. */
export function loopStatus(loop: Auto | Evolve, now: string): string {
  const heading =
    loop.kind === "auto"
      ? `**Auto** · approach ${loop.approaches + 1} of ${AUTO_LIMITS.approaches + 1} · ${loop.fixes} of ${AUTO_LIMITS.fixes} fixes used`
      : `**Evolve** · round ${Math.min(loop.past.length + 1, loop.rounds)} of ${loop.rounds}`;
  return `${lines(heading, ...loop.log.map((line) => `- ${line}`))}\n\n${now}`;
}
