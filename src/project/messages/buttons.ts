import { buttonId } from "../../chat/buttons.ts";
import type { CommandName } from "../../chat/commands.ts";
import type { Button } from "../../chat/platform.ts";
import type { Click } from "../event.ts";
import type { Head } from "../head.ts";
import { isFromRepository, type NextMove, nextMove } from "../standing.ts";

interface Details {
  value?: string;
  /** The button goes stale once the project moves on. */
  stamped?: boolean;
  style?: Button["style"];
}

export function button(head: Head, label: string, action: CommandName | Click, details: Details = {}): Button {
  const stamp = details.stamped ? head.stamp : undefined;
  return { label, style: details.style, id: buttonId({ project: head.id, action, value: details.value, stamp }) };
}

export function stopButton(head: Head): Button {
  return button(head, "Stop", "stop", { style: "danger" });
}

export function syncButton(head: Head): Button {
  return button(head, "Sync", "sync", { style: "primary" });
}

const NEXT_LABELS: Record<Exclude<NextMove, "recap">, string> = {
  retry: "Next: try again",
  plan: "Next: plan it",
  code: "Next: write the code",
  review: "Next: review",
  fix: "Next: fix it",
  finish: "Next: finish",
};

/** What can come next, Next first. */
export function nextButtons(head: Head): Button[] {
  const move = nextMove(head);
  const planning = head.phase === "planning";
  const hasCode = head.version !== undefined && !planning;
  const stamped = true;
  return [
    move !== "recap" && button(head, NEXT_LABELS[move], "next", { stamped, style: "primary" }),
    head.plan && move !== "recap" && move !== "finish" && button(head, "Auto", "auto", { stamped }),
    isFromRepository(head) &&
      (move === "recap" || (head.pull && move === "finish")) &&
      button(head, head.pull ? "Update the pull request" : "Pull request", "pr", { style: "primary" }),
    head.existingWork &&
      move === "recap" &&
      button(head, "Publish", "publish", { style: head.repository ? undefined : "primary" }),
    hasCode && button(head, "Run", "run"),
    hasCode && move !== "recap" && (head.version?.number ?? 0) > 1 && button(head, "Diff", "diff"),
    hasCode && move !== "recap" && move !== "finish" && button(head, "Done", "done", { stamped }),
    move === "recap" && button(head, "Trace", "trace"),
  ].filter((offered) => typeof offered === "object");
}
