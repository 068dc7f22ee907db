import type { FileTree } from "../files/file-tree.ts";
import type { TextFiles } from "../files/files.ts";
import type { Head } from "../project/head.ts";
import type { StepOf } from "../project/step.ts";
import { wordsOf } from "../project/step.ts";
import { entryOf } from "../project/tree.ts";
import { lines, paragraphs } from "../text/markdown.ts";
import { testerGuide } from "../verify/conventions.ts";
import type { EditForm } from "./edit-form.ts";
import { instructions } from "./instructions.ts";
import type { Brief } from "./prompt.ts";
import { fromManager, groundwork } from "./sections.ts";

export interface TesterView {
  /** What it may edit: its own files, and those in `toChange`. */
  own: TextFiles;
  /** The manager's files that the plan hands to it. */
  toChange: string[];
  /** Whether it has written nothing yet. */
  isFirst: boolean;
  /** What the manager brought: tests, documents and existing work. Never the Coder's. */
  brought: TextFiles;
  baseline: FileTree;
  extra: string | undefined;
}

export function testerBrief(head: Head, step: StepOf<"amend"> | undefined, view: TesterView, form: EditForm): Brief {
  const task = taskOf(step, view);
  return {
    system: paragraphs(
      instructions("tester"),
      testerGuide(entryOf(head), view.baseline),
      head.existingWork && instructions("tester-existing"),
      view.toChange[0] ? instructions(`form-${form}`, { path: view.toChange[0] }) : "Give each changed file whole.",
      view.extra,
    ),
    sections: [
      ...groundwork(head),
      { title: "The manager's files, which you cannot change", files: view.brought },
      { title: view.toChange.length > 0 ? "The tests that you may edit" : "Your tests", files: view.own },
      ...fromManager({ ...head, lastRun: undefined }, step?.cause === "asked" ? wordsOf(step, head) : undefined),
    ],
    task,
    focus: { text: paragraphs(head.existingWork && head.request, head.plan?.text, task) },
  };
}

function taskOf(step: StepOf<"amend"> | undefined, { toChange, isFirst }: TesterView): string {
  if (toChange.length > 0 && (step === undefined || step.cause === "plan")) {
    return lines(
      `The plan makes some existing tests wrong. Now edit ${toChange.join(", ")}: change every place that the plan outdates, and nothing else. Weaken no test.`,
      isFirst
        ? "If the plan adds behaviour that those do not cover, add tests for it as well."
        : "Bring your own tests in line with the plan as well.",
    );
  }
  switch (step?.cause) {
    case undefined:
    case "owed":
      return "Now write the tests for this plan. Give the two test files alone, and not the program.";
    case "plan":
      return "The plan has changed. Bring your tests in line with it.";
    case "feedback":
      return paragraphs(
        "The Coder has just acted on what the manager said in these notes:",
        step.about,
        "For a new feature, add tests that use its names in the plan's interface, or for a control that has none, its words in the note. Test every part of a note. For a bug, add a test that shows it. Either must fail on the version before, and its name begins with the note's number. Correct any test that the notes make wrong. If no code can check what they ask for, say so after `ANSWER:`.",
      );
    case "weak":
      return `Faults were planted in the program, and your tests for ${step.about} missed some. Read again what the plan says of that, and add tests with exact expected values for each of its cases and boundaries.`;
    case "dropped":
      return paragraphs(
        "The manager has withdrawn these notes. Take out the tests that you wrote for them, and put back any that they changed.",
        step.about,
      );
    case "ruling":
      return paragraphs(
        "The Reviewer has ruled these tests wrong. Correct them, and leave the others as they are.",
        step.about,
      );
    case "conflict":
      return `${instructions("conflicts", { paths: step.about ?? "" })} Now resolve them, and weaken no test.`;
    case "asked":
      return "Now do what the manager says, or answer them.";
  }
}
