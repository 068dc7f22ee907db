import type { TextFiles } from "../files/files.ts";
import { currentEvidence, currentReview, type Head } from "../project/head.ts";
import type { Review } from "../project/schema.ts";
import { isBaseline, PLAN_IS_NEWER } from "../project/standing.ts";
import type { Dispute, StepOf } from "../project/step.ts";
import { entryOf } from "../project/tree.ts";
import { isApproval, showsFaults } from "../project/verdict.ts";
import { lines, paragraphs, shorten } from "../text/markdown.ts";
import { coderGuide } from "../verify/conventions.ts";
import type { EditForm } from "./edit-form.ts";
import { instructions } from "./instructions.ts";
import type { Brief, Section } from "./prompt.ts";
import { focusOn, groundwork, testReport } from "./sections.ts";

export interface CoderView {
  files: TextFiles;
  tests: TextFiles;
  /** The recipe's own instructions. */
  extra: string | undefined;
}

/** The request stands far above, and a model heeds most what it read last. */
const REMINDER_CHARS = 300;
const SMALL_PROGRAM_FILES = 10;
const DISPUTE =
  /^[ \t*`-]{0,20}DISPUTE\*{0,3}:\*{0,3}\s{0,20}`?([^,`\n]{1,1000}?)`?[ \t]{0,9}(?:,|\s[-–—]\s|:\s|$)\s{0,9}(.*)/gim;

export function coderInstructions(form: EditForm): string {
  return instructions("coder", { form: instructions(`form-${form}`) });
}

/** Built from what is current, never from the chat, so that it is no larger in round 50 than in round 2. */
export function coderBrief(head: Head, step: StepOf<"code">, view: CoderView, form: EditForm): Brief {
  const review = reviewToAddress(head);
  const comments = head.loop ? review?.summary : review?.text;
  const asked = paragraphs(
    ...head.feedback.filter((text) => text !== PLAN_IS_NEWER && !step.said?.includes(text)),
    step.said,
  );
  // Advice on how a new program starts would only mislead in a repository.
  const isLarge = head.existingWork && view.files.size > SMALL_PROGRAM_FILES;
  const lastAttempt: Section[] = [
    testReport(head),
    { title: "The Reviewer's comments", text: head.loop?.kind !== "evolve" && comments },
    { title: "Tests that the Reviewer has upheld", text: upheld(head).join("\n") },
  ];
  return {
    system: paragraphs(coderInstructions(form), isLarge ? undefined : coderGuide(entryOf(head)), view.extra),
    sections: [
      ...groundwork(head),
      { title: "The approach to take", text: head.approach },
      { title: "Locked tests, which you cannot change", files: view.tests },
      { title: "Packages that the manager chose not to install", text: head.refusedPackages.join(", ") },
      { title: "The current files", files: view.files },
      ...(step.afresh ? [] : lastAttempt),
      { title: "Your last attempt", text: head.loop?.setback },
      { title: "The manager says", text: asked },
    ],
    task: taskOf(head, step, view, asked !== ""),
    focus: focusOn(
      head,
      asked,
      comments,
      head.loop?.kind === "evolve" ? head.loop.round?.steps : undefined,
      head.existingWork && (step.afresh || isBaseline(head)) ? paragraphs(head.request, head.plan?.text) : undefined,
    ),
  };
}

/** A bare approval asks for nothing, and has led small models to ignore what the manager asks for. */
function reviewToAddress(head: Head): Review | undefined {
  const review = currentReview(head);
  return review?.comments === 0 && isApproval(review.verdict) ? undefined : review;
}

function upheld(head: Head): string[] {
  return (
    currentEvidence(head)
      ?.failed.map((test) => test.id)
      .filter((id) => head.tests.ruled.includes(id)) ?? []
  );
}

function taskOf(head: Head, step: StepOf<"code">, view: CoderView, managerSpoke: boolean): string {
  const round = head.loop?.kind === "evolve" ? head.loop.round : undefined;
  const evidence = currentEvidence(head);
  if (round) return lines(`Make this improvement, and keep every test passing: ${round.title}`, round.steps);
  const request = `The request was: ${shorten(head.request.replace(/\s+/g, " "), REMINDER_CHARS)}`;
  if (!head.version) return lines(request, `Now write the program. It starts at ${entryOf(head)}.`);
  const [only, another] = view.files.keys();
  const reply = `Reply with your new code${only && !another ? ` for ${only}` : ""}, and write nothing after it.`;
  if (step.afresh && head.existingWork) return lines(request, `Now make the change afresh. ${reply}`);
  if (step.afresh) return lines(request, `Now write it afresh. The program starts at ${entryOf(head)}. ${reply}`);
  if (step.said) return "Now do what the manager says, or answer their question.";
  const isFirstGo = head.feedback.includes(PLAN_IS_NEWER);
  const faults = [
    isFirstGo && "implement the plan",
    managerSpoke && "do what the manager says",
    evidence && showsFaults(evidence) && "mend what the test report shows",
    reviewToAddress(head) && "address the Reviewer's comments",
  ];
  const task = `Now ${faults.filter(Boolean).join(", and ") || "make the code meet the plan"}. ${reply}`;
  return lines(isFirstGo && head.version.planRevision === 0 && request, task);
}

export function readDisputes(prose: string): Dispute[] {
  return [...prose.matchAll(DISPUTE)].map(([, test = "", reason = ""]) => ({ test, reason }));
}

/** The code that the Coder asks to see. */
export function readWishes(prose: string): string[] {
  return [...prose.matchAll(/^[ \t*`-]{0,20}SHOW\*{0,3}:\*{0,3}\s{0,20}`?([^\s`]+)/gm)].map(([, wish = ""]) => wish);
}
