import { currentEvidence, currentReview, type Head } from "./head.ts";
import { isApproval, showsFaults } from "./verdict.ts";

/** Whether the current version is existing work as the manager brought it. */
export function isBaseline({ version, existingWork }: Head): boolean {
  if (!version || version.origin === "coder") return false;
  return version.origin === "original" || (existingWork && version.files.every(({ owner }) => owner === "manager"));
}

/** Whether the Coder has something to do that no test or review asks for. */
export function owesCode(head: Head): boolean {
  return !head.version || head.unseen.plan || head.unseen.feedback.length > 0 || !!head.unseen.conflicts?.length;
}

/** Approved, with no feedback that the Coder has yet to see. */
function isFinished(head: Head): boolean {
  return head.phase === "reviewing" && isApproval(head.verdict?.is) && !owesCode(head);
}

export type NextMove = "retry" | "plan" | "code" | "review" | "fix" | "finish" | "recap";

/** What `next` would do now. */
export function nextMove(head: Head): NextMove {
  if (head.turn && head.turn.state !== "running") return "retry";
  if (head.phase === "done") return "recap";
  if (head.phase === "planning") return head.plan ? "code" : "plan";
  if (isFinished(head)) return "finish";
  if (!head.version) return "code";
  const isKnownWrong = head.verdict?.is === "BLOCKED" && hasKnownFaults(head);
  const isUnreviewed = head.phase === "coding" || (currentReview(head)?.isVoid && !hasKnownFaults(head));
  return isUnreviewed && !owesCode(head) && !isKnownWrong ? "review" : "fix";
}

function hasKnownFaults(head: Head): boolean {
  const [evidence, review] = [currentEvidence(head), currentReview(head)];
  return (
    (evidence !== undefined && showsFaults(evidence)) ||
    (review !== undefined && !review.isVoid && !isApproval(review.verdict))
  );
}

/** Whether its last test run showed a page in a browser. */
export function hasPage({ evidence }: Head): boolean {
  return evidence?.outputs.some(({ path }) => path === "page.png") ?? false;
}

/** Whether it has a listed repository to push to. */
export function isFromRepository({ repository }: Head): boolean {
  return repository !== undefined && !repository.local;
}
