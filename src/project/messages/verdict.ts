import { count, lines, paragraphs, shorten, some } from "../../text/markdown.ts";
import { coverage, isChangeUnshown } from "../coverage.ts";
import { currentEvidence, currentReview, type Head } from "../head.ts";
import { heldFiles } from "../held.ts";
import type { Message } from "../message.ts";
import type { Evidence, Review } from "../schema.ts";
import { toReply } from "../speech.ts";
import { nextMove } from "../standing.ts";
import { fileOf } from "../test-ids.ts";
import { provesPass } from "../verdict.ts";
import { testTally, uncounted } from "./evidence.ts";
import { attach, commentsFile } from "./work.ts";

const REASON_CHARS = 600;

/** What a verdict rests on. `run --json` prints these. */
export function figuresOf(head: Head) {
  const [evidence, marks = []] = [currentEvidence(head), head.verdict && currentReview(head)?.marks];
  const tally = (kind: "R" | "N") => {
    const those = marks.filter(({ id }) => id.startsWith(kind));
    return { met: those.filter(({ met }) => met).length, total: those.length };
  };
  const held = heldFiles(head.tests);
  const { caught = 0, survivors = [] } = evidence?.proof ?? {};
  const { tested, untested } = coverage(
    head,
    marks.map(({ id }) => id),
  );
  return {
    requirements: tally("R"),
    notes: tally("N"),
    tests: {
      passed: evidence?.passed.length ?? 0,
      failed: evidence?.failed.length ?? 0,
      held: evidence?.passed.filter((id) => held.includes(fileOf(id))).length ?? 0,
    },
    plantedFaults: { planted: caught + survivors.length, caught },
    tested,
    untested,
  };
}

export function faultTally({ caught, survivors, untried }: NonNullable<Evidence["proof"]>): string | undefined {
  const planted = caught + survivors.length;
  if (planted === 0) return untried > 0 ? "There was no time to try planted faults" : undefined;
  const more = untried > 0 ? `, and there was no time for ${untried} more` : "";
  return `The tests caught ${caught} of ${count(planted, "planted fault")}${more}`;
}

export function untriedButtons(evidence: Evidence | undefined): string | undefined {
  return evidence?.untriedButtons?.length ? `Buttons that no test names: ${some(evidence.untriedButtons)}` : undefined;
}

export function metLine(head: Head): string | undefined {
  const { requirements, notes, tested } = figuresOf(head);
  const parts = [
    requirements.total > 0 && `${requirements.met} of ${count(requirements.total, "requirement")}`,
    notes.total > 0 && `${notes.met} of ${count(notes.total, "note")}`,
  ].filter(Boolean);
  const isTested = tested.length === requirements.total + notes.total && provesPass(currentEvidence(head));
  const each = isTested ? ", each with a test behind it" : "";
  return parts.length > 0 ? `${parts.join(" and ")} met${each}` : undefined;
}

export function testsLine(head: Head): string {
  const { held } = figuresOf(head).tests;
  return `${testTally(currentEvidence(head))}${held > 0 ? ` (${held} held back from the Coder)` : ""}`;
}

/** "requirements 2, 5 and note 1", as the plan and `notes` number them. */
function inWords(ids: string[]): string {
  const named = (letter: string, noun: string) => {
    const numbers = ids.filter((id) => id.startsWith(letter)).map((id) => id.slice(1));
    return numbers.length === 0 ? [] : `${noun}${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
  };
  return [named("R", "requirement"), named("N", "note")].flat().join(" and ");
}

/** The lines that follow the tests' own: how good they are, and what they leave out. */
function proofLines(head: Head, review: Review): (string | false | undefined)[] {
  const proof = currentEvidence(head)?.proof;
  return [proof && faultTally(proof), ...gapsIn(head, review)];
}

/** What a verdict does not cover. */
export function gapsIn(head: Head, review: Review): (string | false | undefined)[] {
  const { untested, unknown } = coverage(
    head,
    review.marks.map(({ id }) => id),
  );
  const evidence = currentEvidence(head);
  return [
    untested.length > 0 && `Not tested, only read by the Reviewer: ${inWords(untested)}`,
    unknown.length > 0 && "The tests do not say which requirement each is for",
    untriedButtons(evidence),
    evidence?.proof && isChangeUnshown(head) && "No test fails without this change",
    evidence?.proof?.isControlled === false && "No control run could check these tests' report",
    ...review.caveats,
  ];
}

/** What the final message says of the review. */
export function reviewLines(head: Head): string[] {
  const review = head.verdict && currentReview(head);
  return review ? [metLine(head), ...proofLines(head, review)].filter((line) => typeof line === "string") : [];
}

export function reasonOf({ reason }: Review): string {
  return shorten(reason, REASON_CHARS);
}

/** The verdict, short enough for a phone. The attached comments have every line. It may stand for the test report too. */
export function reviewMessage(head: Head, review: Review, weak: string[], isReport = false): Message {
  const facts = [
    metLine(head),
    testsLine(head).replace(/^./, (first) => first.toUpperCase()),
    ...proofLines(head, review),
    isReport && uncounted(currentEvidence(head), head.tests),
  ];
  const hints = [
    weak.length > 0 && `The Tester goes back to ${some(weak)}, whose tests missed a planted fault.`,
    nextMove(head) === "finish" && `Next finishes the project. ${toReply(head)} if something should change first.`,
    nextMove(head) === "review" && `Next asks the Reviewer again. ${toReply(head)} to say what should change.`,
    review.comments > 0 && `Next has the Coder fix these. ${toReply(head)} to add or drop a comment.`,
    `Next has the Coder go on. ${toReply(head)} to say what should change.`,
  ];
  return {
    from: "reviewer",
    text: paragraphs(
      lines(`**VERDICT: ${review.verdict}** for version ${review.version}`, reasonOf(review)),
      lines(...facts.map((fact) => fact && `- ${fact}`)),
      review.findings,
      `_${hints.find(Boolean)}_`,
    ),
    files: [...(isReport ? attach(currentEvidence(head)?.outputs ?? [], review.version) : []), commentsFile(review)],
  };
}
