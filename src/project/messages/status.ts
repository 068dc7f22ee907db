import { lines } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import { AUTO_LIMITS, type LoopState } from "../loops/state.ts";

/** The one message that a loop keeps current. `now` is its last line. */
export function loopStatus({ rounds }: Head, loop: LoopState, now: string): string {
  const heading =
    loop.kind === "auto"
      ? `**Auto** · approach ${loop.approaches + 1} of ${AUTO_LIMITS.approaches + 1} · ${loop.fixes} of ${AUTO_LIMITS.fixes} fixes used`
      : `**Evolve** · round ${Math.min(rounds.length + 1, loop.rounds)} of ${loop.rounds}`;
  return `${lines(heading, ...loop.log.map((line) => `- ${line}`))}\n\n${now}`;
}
