import type { Pull } from "../../forge/forge.ts";
import { inertMarkdown } from "../../forge/inert.ts";
import { closeFence } from "../../text/fences.ts";
import { block, code, lines, paragraphs, printable, shorten, some } from "../../text/markdown.ts";
import { isTestFile } from "../../verify/conventions.ts";
import { showingTests } from "../coverage.ts";
import type { Tidings } from "../event.ts";
import { currentEvidence, currentReview, type Head } from "../head.ts";
import type { Message } from "../message.ts";
import { creditOf } from "../notes.ts";
import { withoutQuotes } from "../quoted.ts";
import { nameOf } from "../speech.ts";
import { baselineFiles, changedFiles, deliveredFiles, pathsOf } from "../tree.ts";
import { button, syncButton } from "./buttons.ts";
import { flakiness, uncounted } from "./evidence.ts";
import { faultTally, gapsIn, metLine, testsLine } from "./verdict.ts";

const SHOWN_CHARS = 1_400;
const PLAN_CHARS = 20_000;
const NOTE_CHARS = 600;
const NAMED = 10;

const list = (...items: (string | false | undefined)[]) => lines(...items.map((item) => item && `- ${item}`));

/** A pull request's body. `summary` says what the change does, `link` is the thread's address, and `issues` are those that came with the request. */
export function pullBody(head: Head, summary: string, link: string | undefined, issues: number[]): string {
  const thread = link ? ` in [this thread](${link})` : "";
  const about = issues.length > 0 && `See also ${issues.map((number) => `#${number}`).join(", ")}.`;
  const notes = head.notes.map(
    (note) =>
      `Note ${note.number}: ${shorten(withoutQuotes(note.text).replace(/\s+/g, " "), NOTE_CHARS)}${creditOf(note, code)}`,
  );
  // The plan comes last, so that nothing in it can hide the proof.
  const account = paragraphs(
    "## Proof",
    proofOf(head),
    "## Not tested",
    list(...untestedIn(head)) || "Each requirement has a test behind it.",
    notes.length > 0 && paragraphs("## Asked for on the way", list(...notes)),
    head.plan && paragraphs("## Plan", closeFence(shorten(head.plan.text, PLAN_CHARS).replace(/^#{1,2} /gm, "### "))),
  );
  return paragraphs(
    closeFence(inertMarkdown(summary)),
    lines(`Written by Threadsmith for ${inertMarkdown(code(nameOf(head.creator.name)))}${thread}.`, about),
    inertMarkdown(account),
  );
}

function proofOf(head: Head): string {
  const [evidence, shown] = [currentEvidence(head), showingTests(head)];
  const { survivors = [] } = evidence?.proof ?? {};
  const missed =
    survivors.length > 0
      ? `. They missed ${some(
          survivors.map(({ path, line }) => `${path}:${line}`),
          NAMED,
        )}`
      : "";
  const conflicted = pathsOf(head.repository?.conflicted ?? []);
  const planted = evidence?.proof && faultTally(evidence.proof);
  return paragraphs(
    `**${head.verdict ? `Verdict: ${head.verdict.is}` : "Not reviewed"}**, for version ${head.version?.number}.`,
    list(
      head.verdict && metLine(head),
      `Tests: ${testsLine(head)}`,
      evidence?.failed.length
        ? `Failing: ${some(
            evidence.failed.map(({ id }) => id),
            NAMED,
          )}`
        : undefined,
      shown.length > 0 && `Shown by tests that fail without the change: ${some(shown, NAMED)}`,
      planted ? `${planted}${missed}` : "No faults were planted",
      ...changedTests(head),
      head.repository?.theirs && "Teammates' commits on this branch were taken in, and tested with the rest",
      conflicted.length > 0 && `Threadsmith resolved conflicts in ${some(conflicted, NAMED)}`,
    ),
  );
}

function changedTests(head: Head): string[] {
  const before = baselineFiles(head).filter(({ path }) => isTestFile(path));
  const [had, has] = [new Set(pathsOf(before)), new Set(pathsOf(deliveredFiles(head)))];
  const written = pathsOf(changedFiles(baselineFiles(head), head.tests.files));
  const changed = written.filter((path) => had.has(path));
  const groups = {
    "New tests": written.filter((path) => !had.has(path)),
    "Existing tests that were changed": changed,
    "Existing tests that were deleted": [...had].filter((path) => !has.has(path)),
  };
  const rows = Object.entries(groups).flatMap(([what, paths]) =>
    paths.length > 0 ? `${what}: ${some(paths, NAMED)}` : [],
  );
  return changed.length > 0 ? rows : [...rows, "Threadsmith edited no existing test"];
}

function untestedIn(head: Head): (string | false | undefined)[] {
  const [evidence, review] = [currentEvidence(head), head.verdict && currentReview(head)];
  return [
    (!evidence || evidence.obstacle !== undefined) && "No test has been run on this version",
    ...(review ? gapsIn(head, review) : ["The Reviewer has not read this version"]),
    evidence?.runApart?.length
      ? `The repository's own test run leaves out ${some(evidence.runApart, NAMED)}, so its CI may too`
      : undefined,
    uncounted(evidence, head.tests),
    flakiness(evidence),
  ];
}

/** `last` is the branch's pull request from before, if it had one. */
export function openedMessage(
  { verdict }: Head,
  { number, url, title, isDraft }: Pull,
  last: Pull | undefined,
): string {
  const isNew = last?.state !== "open";
  const standing = verdict ? `the verdict is ${verdict.is}` : "this version is not reviewed";
  return paragraphs(
    lines(`🔀 ${isNew ? "Opened" : "Updated"} **pull request ${number}**: ${code(title)}`, url),
    isNew && last && `Pull request ${last.number} was ${last.state}, so this is another.`,
    isDraft && `It is a draft, since ${standing}. \`!pr\` after a PASS marks it ready.`,
    isNew && "_Its failed checks, its comments and its merge will appear here._",
  );
}

/** What others wrote on the forge stands in a code block, so that a manager sees all that a click would hand over. */
export function newsMessage(head: Head, { key, kind, who, where, text, url, hash }: Tidings): Message {
  const name = code(nameOf(who));
  const pull = `pull request ${head.pull?.number}`;
  const headings: Record<Tidings["kind"], string> = {
    comment: `💬 ${name} commented on ${where ? code(where) : pull}`,
    changesRequested: `✋ ${name} asks for changes to ${pull}`,
    approved: `👍 ${name} approved ${pull}`,
    check: `❌ The check ${code(shorten(who, 100))} failed`,
    push: `⬆️ ${name} pushed to the branch of ${pull}. \`!sync\` takes that in`,
    conflict: `⚠️ The base has moved, and now conflicts with ${pull}. \`!sync\` has the Coder resolve that`,
    merged: `🎉 ${name} merged ${pull}`,
    closed: `🚪 The ${pull} was closed without a merge, so I no longer follow it`,
    trouble: `I cannot follow ${pull} at present, and keep trying. ${text}`,
  };
  const shown = kind !== "trouble" && printable(text).trim();
  return {
    text: paragraphs(
      lines(kind === "trouble" ? headings[kind] : `${headings[kind]}.`, url),
      shown && block(shorten(shown, SHOWN_CHARS)),
    ),
    files: shown && shown.length > SHOWN_CHARS ? [{ name: `${kind}.txt`, text: shown }] : [],
    buttons: hash
      ? [button(head, "Hand to the Coder", "handOver", { value: key })]
      : kind === "push" || kind === "conflict"
        ? [syncButton(head)]
        : [],
  };
}
