import { block, code, count, figure, lines, paragraphs, shorten } from "../../text/markdown.ts";
import { currentEvidence, currentReview, type Head, runningStep } from "../head.ts";
import type { Attached, Message } from "../message.ts";
import { creditOf } from "../notes.ts";
import type { FileRef, Note } from "../schema.ts";
import { toReply } from "../speech.ts";
import { hasPage, isFromRepository } from "../standing.ts";
import { STEPS } from "../step.ts";
import { isApproval, showsFaults } from "../verdict.ts";
import { howToRun } from "./directions.ts";
import { faultsOf, flakiness, testTally, uncounted } from "./evidence.ts";
import { reasonOf, reviewLines, testsLine } from "./verdict.ts";
import { attach, commentsFile, MAX_LOOSE_FILES, planFile, versionFiles, wholeZip } from "./work.ts";

export interface Standing {
  head: Head;
  tokenCap: number;
  circumstances: { spent: number };
}

export function spending({ circumstances, tokenCap }: Standing): string {
  return `${figure(circumstances.spent)} of ${count(tokenCap, "token")} used.`;
}

function versionLine(head: Head): string {
  if (!head.version) return "No code yet.";
  const verdict = head.verdict ? `verdict ${head.verdict.is}` : "not reviewed";
  return `Version ${head.version.number}: ${testsLine(head)}, ${verdict}.`;
}

export function progress(standing: Standing): string {
  const { head } = standing;
  const step = runningStep(head);
  const halted = {
    running: "",
    failed: "The last turn failed.",
    stopped: "The last turn was stopped.",
    asking: "A package awaits your answer.",
  };
  return lines(
    `${code(head.name)} is ${head.phase === "done" ? "**done**" : `in **${head.phase}**`}.`,
    step
      ? `- ${STEPS[step.kind].activity}${head.loop ? `, in ${head.loop.kind}` : ""}.`
      : head.turn && `- ${halted[head.turn.state]}`,
    `- ${head.plan ? `Plan ${head.plan.revision}` : "No plan yet"}, ${count(head.notes.length, "note")}.`,
    `- ${versionLine(head)}`,
    head.pull && `- Pull request: ${head.pull.url}`,
    `- ${spending(standing)}`,
  );
}

/** Of existing work, the manager has the untouched files already. */
function teamsOwn(files: FileRef[]): FileRef[] {
  return files.length === 1 ? files : files.filter((file) => file.owner !== "manager");
}

/** The current version with its picture, and its review if it has one. */
function latestFiles(head: Head): Attached[] {
  const review = currentReview(head);
  return [
    ...versionFiles(head, teamsOwn(head.version?.files ?? [])),
    ...attach(currentEvidence(head)?.outputs ?? [], head.version?.number),
    ...(review ? [commentsFile(review)] : []),
  ];
}

export function recap(standing: Standing): Message {
  const { head } = standing;
  return {
    text: paragraphs(
      progress(standing),
      `> ${shorten(head.request.replace(/\s+/g, " "), 300)}`,
      howToRun(head, "file"),
    ),
    files: [...(head.plan ? [planFile(head.plan)] : []), ...latestFiles(head)],
  };
}

/** What the verdict rests on, and what it does not cover. A loop posts no test reports, so its manager first learns of it here. */
function caveats(head: Head): string[] {
  const evidence = currentEvidence(head);
  const unseen = head.unseen.feedback.length + Number(head.unseen.plan);
  return [
    ...reviewLines(head),
    head.verdict?.is === "UNVERIFIED" && "Nothing proves that it works.",
    evidence?.obstacle,
    uncounted(evidence, head.tests),
    flakiness(evidence),
    unseen > 0 && `The Coder has not seen ${count(unseen, "request")} for a change.`,
  ].filter((caveat) => typeof caveat === "string");
}

export function finalMessage(standing: Standing, wasLoop: boolean): Message {
  const { head } = standing;
  const zip = wholeZip(head);
  const diff = currentEvidence(head)?.diff;
  const lastReview = currentReview(head);
  const review = head.verdict && lastReview;
  const own = head.repository ? [] : teamsOwn(head.version?.files ?? []);
  return {
    text: paragraphs(
      lines(
        `🏁 ${code(head.name)} is **done**.`,
        `- ${versionLine(head)}`,
        ...caveats(head).map((caveat) => `- ${caveat}`),
        `- ${spending(standing)}`,
      ),
      // In a loop, the review itself was not posted.
      wasLoop && review?.reason && `The Reviewer: ${reasonOf(review)}`,
      diff && block(diff.excerpt, "diff"),
      lines(
        howToRun(head, "zip"),
        `_${offerOf(head)}${head.sharedUntil === undefined ? "A reply" : "A mention"} reopens the project._`,
      ),
    ),
    files: [
      ...(diff ? [{ name: `${head.name}.diff`, hash: diff.hash }] : []),
      ...zip,
      // Renamed files cannot find each other, so several are of use only in the zip.
      ...attach(
        own.length === 1 || (zip.length === 0 && !head.repository) ? own.slice(0, MAX_LOOSE_FILES) : [],
        head.version?.number,
      ),
      ...attach(head.repository ? [] : (currentEvidence(head)?.outputs ?? []), head.version?.number),
      ...(lastReview ? [commentsFile(lastReview)] : []),
    ],
  };
}

function offerOf(head: Head): string {
  if (isFromRepository(head)) return `\`!pr\` ${head.pull ? "updates the" : "opens a"} pull request. `;
  if (head.existingWork) return "`!publish` gives it as a patch. ";
  if (hasPage(head)) return "`!preview` gives a link to it, and `!play STEPS` films it in use. ";
  if (currentEvidence(head)?.outputs.some(({ path }) => path === "window.png"))
    return "`!play STEPS` films it in use. ";
  return currentEvidence(head)?.obstacle ? "" : "`!run` runs it here at no cost in tokens. ";
}

export function blockedMessage(standing: Standing, reason: string, isBest: boolean): Message {
  const { head } = standing;
  const [evidence, review] = [currentEvidence(head), currentReview(head)];
  return {
    text: paragraphs(
      `⛔ **BLOCKED.** ${reason}`,
      head.version &&
        !evidence?.remedy &&
        `${isBest ? "The best so far is" : "It stands at"} version ${head.version.number}: ${testTally(evidence)}.`,
      uncounted(evidence, head.tests),
      evidence && showsFaults(evidence) && block(faultsOf(evidence, 1000)),
      review?.summary && !isApproval(review.verdict) && `The Reviewer: ${review.summary}`,
      lines(
        spending(standing),
        evidence?.remedy
          ? "_Then start `!auto` again._"
          : `_${toReply(head)} with a hint, or start \`!auto\` again with fresh retries._`,
      ),
    ),
    files: evidence?.remedy ? [] : latestFiles(head),
  };
}

export function evolvedMessage(head: Head): Message {
  const kept = head.rounds.filter((round) => round.keptAs).length;
  return {
    text: paragraphs(
      `Kept ${kept} of ${count(head.rounds.length, "improvement")}. ${versionLine(head)}`,
      kept > 0 && howToRun(head, "file"),
    ),
    files: kept > 0 ? latestFiles(head) : [],
  };
}

export function notesMessage(head: Head, dropped: Note[]): string {
  const listed = head.notes.map(
    (note) => `- **${note.number}** ${shorten(note.text.replace(/\s+/g, " "), 300)}${creditOf(note, code)}`,
  );
  return paragraphs(
    dropped.length > 0 &&
      `Dropped ${dropped.length === 1 ? "note" : "notes"} ${dropped.map(({ number }) => number).join(", ")}.`,
    listed.length === 0
      ? dropped.length === 0 &&
          "There are no notes. A reply that leads to a change is kept as a note, and holds in every later turn."
      : lines("These hold in every turn, and newer ones win. `!notes drop N` drops one.", ...listed),
  );
}
