import type { TextFiles } from "../files/files.ts";
import { currentEvidence, currentReview, type Head, protectedPaths, roundOf } from "../project/head.ts";
import type { Review } from "../project/schema.ts";
import { isBaseline } from "../project/standing.ts";
import type { Dispute, StepOf } from "../project/step.ts";
import { wordsOf } from "../project/step.ts";
import { entryOf } from "../project/tree.ts";
import { isApproval, showsFaults } from "../project/verdict.ts";
import { lines, paragraphs } from "../text/markdown.ts";
import { coderGuide } from "../verify/conventions.ts";
import type { EditForm } from "./edit-form.ts";
import { keyed } from "./form.ts";
import { instructions } from "./instructions.ts";
import type { Brief, Section } from "./prompt.ts";
import { focusOn, fromManager, groundwork, testReport } from "./sections.ts";

export interface CoderView {
  files: TextFiles;
  tests: TextFiles;
  /** The recipe's own instructions. */
  extra: string | undefined;
  /** Whether it has a shell. */
  canRun?: boolean;
}

/** The request stands far above, and a model heeds most what it read last. */
const REMINDER_CHARS = 300;
const SMALL_PROGRAM_FILES = 10;

/** Built from what is current, never from the chat, so that it is no larger in round 50 than in round 2. */
export function coderBrief(head: Head, step: StepOf<"code">, view: CoderView, form: EditForm): Brief {
  const review = reviewToAddress(head);
  const comments = head.loop ? review?.summary : review?.text;
  const said = wordsOf(step, head);
  const asked = paragraphs(...head.unseen.feedback.filter((text) => !said?.includes(text)), said);
  const round = roundOf(head);
  const conflicts = head.unseen.conflicts?.join("; ");
  // A small model copies the example's path, so it is one of the project's own.
  const [first = entryOf(head)] = view.files.keys();
  const path = head.version && !view.files.has(entryOf(head)) ? first : entryOf(head);
  // Advice on how a new program starts would only mislead in a repository.
  const isLarge = head.existingWork && view.files.size > SMALL_PROGRAM_FILES;
  const lastAttempt: Section[] = [
    testReport(head),
    { title: "The Reviewer's comments", text: !round && comments },
    { title: "Tests that the Reviewer has upheld", text: upheld(head).join("\n") },
  ];
  return {
    system: paragraphs(
      instructions("coder", { form: instructions(`form-${form}`, { path }) }),
      round && instructions("coder-evolve"),
      isLarge ? undefined : coderGuide(entryOf(head)),
      view.extra,
    ),
    sections: [
      ...groundwork(step.unplanned ? { ...head, plan: undefined } : head),
      { title: "The approach to take", text: head.approach },
      { title: "Locked tests, which you cannot change", files: view.tests },
      { title: "Packages that the manager chose not to install", text: head.refusedPackages.join(", ") },
      { title: "Protected paths, where you cannot write", text: protectedPaths(head).join("\n") },
      {
        title: "Data that the manager's last run wrote. Later versions must still open it, so migrate what you change",
        text: head.runData?.files
          .filter(({ owner }) => owner !== "manager")
          .map(({ path }) => path)
          .join(", "),
      },
      { title: "The current files", files: view.files },
      ...(step.afresh ? [] : lastAttempt),
      { title: "Conflicts", text: conflicts && instructions("conflicts", { paths: conflicts }) },
      { title: "Your last attempt", text: head.loop?.setback },
      ...fromManager(head, asked),
    ],
    task: taskOf(head, step, view, asked !== ""),
    focus: focusOn(
      head,
      asked,
      conflicts && `${conflicts} <<<<<<<<<<<< theirs ours`,
      comments,
      round && lines(round.title, round.steps),
      head.existingWork && !round && (step.afresh || isBaseline(head))
        ? paragraphs(head.request, head.plan?.text)
        : undefined,
    ),
  };
}

/** A bare approval asks for nothing, and has led small models to ignore what the manager asks for. */
function reviewToAddress(head: Head): Review | undefined {
  const review = currentReview(head);
  return review?.isVoid || (review?.comments === 0 && isApproval(review.verdict)) ? undefined : review;
}

function upheld(head: Head): string[] {
  return (
    currentEvidence(head)
      ?.failed.map((test) => test.id)
      .filter((id) => head.tests.ruled.includes(id)) ?? []
  );
}

function taskOf(head: Head, step: StepOf<"code">, view: CoderView, managerSpoke: boolean): string {
  const round = roundOf(head);
  const evidence = currentEvidence(head);
  if (round) return lines(`Make this improvement, and keep every test passing: ${round.title}`, round.steps);
  const request = head.request.length <= REMINDER_CHARS && `The request was: ${head.request.replace(/\s+/g, " ")}`;
  if (!head.version) return lines(request, `Now write the program. It starts at ${entryOf(head)}.`);
  const [only, another] = view.files.keys();
  const isAlone = only && !another;
  const reply =
    view.canRun && !isAlone
      ? ""
      : `Reply with your new code${isAlone ? ` for ${only}` : ""}, and write nothing after it.`;
  if (step.afresh && head.existingWork) return lines(request, `Now make the change afresh. ${reply}`);
  if (step.afresh) return lines(request, `Now write it afresh. The program starts at ${entryOf(head)}. ${reply}`);
  if (step.replies)
    return "Now do what the manager says, or answer them. If that outdates a test, the Tester sees to it next.";
  const isFirstGo = head.unseen.plan;
  const faults = [
    head.unseen.conflicts?.length && "resolve the conflicts",
    isFirstGo && "implement the plan",
    managerSpoke && "do what the manager says, even where that outdates a test",
    evidence && showsFaults(evidence) && "mend what the test report shows",
    reviewToAddress(head) && "address the Reviewer's comments",
  ];
  const task = `Now ${faults.filter(Boolean).join(", and ") || "make the code meet the plan"}. ${reply}`;
  return lines(isFirstGo && head.version.origin === "original" && request, task);
}

export function readDisputes(prose: string): Dispute[] {
  return valuesOf("dispute", prose).map((value) => {
    const [test = "", ...reason] = value.split(/(,|\s[-–—]\s|:\s)/);
    return { test: test.replaceAll("`", "").trim(), reason: reason.slice(1).join("").trim() };
  });
}

/** The names that the Coder says it has added, and its prose without those lines. */
export function readInterface(prose: string): { names: string[]; rest: string } {
  const rest = prose.split("\n").filter((line) => !(keyed(line)?.key === "interface" && keyed(line)?.value));
  return { names: valuesOf("interface", prose), rest: rest.join("\n").trim() };
}

/** The code that a persona asks to see. */
export function readShowLines(prose: string): string[] {
  return valuesOf("show", prose).flatMap((value) => /[^\s`]+/.exec(value)?.[0] ?? []);
}

function valuesOf(keyword: string, prose: string): string[] {
  return prose
    .split("\n")
    .map(keyed)
    .flatMap((line) => (line?.key === keyword && line.value) || []);
}
