import type { Thread } from "../../chat/platform.ts";
import { currentReview, runningStep } from "../head.ts";
import { recap } from "../messages/summary.ts";
import { nextMove } from "../standing.ts";
import { advance } from "./advance.ts";
import type { Change } from "./change.ts";

/** A recap, in a new thread if one is given. Work that was left half done carries on. */
export function resume(change: Change, newThread?: Thread): void {
  const { head } = change;
  if (newThread) {
    head.thread = newThread;
    head.sharedUntil = undefined;
    // The recap says what the lost thread never got.
    head.outbox = [];
  }
  change.say(recap(change));
  change.offering = true;
  if (runningStep(head) || head.turn?.state === "asking") return;
  const move = nextMove(head);
  const leftComments = head.phase === "reviewing" && (currentReview(head)?.comments ?? 0) > 0;
  if (move === "retry" || (move === "fix" && leftComments)) advance(change);
}
