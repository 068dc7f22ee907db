import type { TextFiles } from "../files/files.ts";
import { type FileDiff, placesIn, unifiedDiff } from "../project/diff.ts";
import { currentEvidence, type Head } from "../project/head.ts";
import { faultTally, untriedButtons } from "../project/messages/verdict.ts";
import { hasTesterTests } from "../project/rules/advance.ts";
import type { Dispute } from "../project/step.ts";
import { fileOf } from "../project/test-ids.ts";
import { pathsOf } from "../project/tree.ts";
import { block, lines, paragraphs } from "../text/markdown.ts";
import { instructions } from "./instructions.ts";
import type { Brief } from "./prompt.ts";
import { requirementsOf } from "./read-plan.ts";
import { focusOn, fromManager, groundwork, testReport } from "./sections.ts";

const LISTED_TESTS = 60;

export interface ReviewerView {
  files: TextFiles;
  /** For existing work, all that differs from the baseline. */
  diff: FileDiff[];
  /** Text that the program wrote when it was run, such as a report. */
  outputs: TextFiles;
  /** Those of the last merge, with their markers. */
  conflicts?: string;
  extra: string | undefined;
}

/** The plan's requirements, then the notes. */
export function idsToMark({ plan, notes }: Pick<Head, "plan" | "notes">): string[] {
  return [
    ...requirementsOf(plan?.text ?? "").map((number) => `R${number}`),
    ...notes.map(({ number }) => `N${number}`),
  ];
}

/** The requirements and notes that the Tester can still be sent back to. */
export function mayBeSentBack(head: Head): string[] {
  const isOpen = hasTesterTests(head) && currentEvidence(head)?.proof?.survivors.length;
  return isOpen ? idsToMark(head).filter((id) => !head.tests.sentBack?.includes(id)) : [];
}

function survivorsOf(head: Head): string | undefined {
  const faults = currentEvidence(head)?.proof;
  const listed = faults?.survivors.map(({ path, line, was, now }) => `${path}:${line}\n  is:   ${was}\n  with: ${now}`);
  if (!faults || !listed?.length) return undefined;
  const open = mayBeSentBack(head).join(", ");
  return paragraphs(
    `${faultTally(faults)}. They still pass with any one of these changes, so read these lines with care:`,
    lines(...listed),
    open && instructions("reviewer-weak", { open }),
  );
}

/** Holds nothing that the Coder said about its work. */
export function reviewBrief(head: Head, view: ReviewerView, said: string | undefined): Brief {
  const ids = idsToMark(head);
  const isStoodBy = head.loop?.kind === "auto" && head.loop.stoodBy === head.version?.fingerprint;
  const changed = placesIn(view.diff);
  const focus = focusOn(head, head.request, head.review?.summary, said);
  return {
    system: paragraphs(instructions("reviewer", { form: instructions("form-review") }), view.extra),
    sections: [
      ...groundwork(head),
      {
        title: "The change, as a diff. Judge this, and see that no existing test is weakened beyond the plan",
        text: view.diff.length > 0 && block(unifiedDiff(view.diff), "diff"),
      },
      {
        title: "The conflicts of a merge with other people's commits. See that the code keeps what both sides meant",
        text: view.conflicts,
      },
      { title: "What the program wrote when it was run", files: view.outputs },
      { title: "The code", files: view.files },
      testReport(head),
      { title: "Check in the code that these work", text: untriedButtons(currentEvidence(head)) },
      { title: "Tests that pass", text: tellingTests(head, changed) },
      {
        title: "Those that failed before the change",
        text: head.existingWork && head.tests.failingBefore?.slice(0, LISTED_TESTS).join("\n"),
      },
      { title: "Planted faults", text: survivorsOf(head) },
      {
        title: "Tests that the Coder saw only once they had failed. See that it did not special-case them",
        text: head.tests.revealed?.join("\n"),
      },
      {
        title: `Your last comments, on version ${head.review?.version}`,
        text: head.review?.text.replace(/^(VERDICT|Note): .*\n/gm, "").trim(),
      },
      {
        title: "The Coder was asked to change this code, and found no need",
        text: isStoodBy && "Check each of your comments again, against the code and the manager's notes.",
      },
      ...fromManager(head, said),
    ],
    task: lines(
      `Now review version ${head.version?.number}${said ? ", or answer the manager" : ", beginning with the VERDICT line"}.`,
      ids.length > 0 && `The review needs a line for each of: ${ids.join(", ")}.`,
    ),
    focus: { ...focus, frames: [...(focus.frames ?? []), ...changed] },
  };
}

/** The Tester's new tests, then those in changed files. Whatever is left out is counted. */
function tellingTests(head: Head, changed: string[]): string | undefined {
  const passed = currentEvidence(head)?.passed ?? [];
  const replaced = new Set(pathsOf(head.replaced));
  const fresh = new Set(
    pathsOf(head.tests.files.filter(({ path, owner }) => owner === "tester" && !replaced.has(path))),
  );
  const touched = new Set(changed.map((place) => place.slice(0, place.lastIndexOf(":"))));
  const failedBefore = new Set(head.tests.failingBefore);
  const weight = (id: string) =>
    fresh.has(fileOf(id)) || failedBefore.has(id) ? 2 : Number(touched.size === 0 || touched.has(fileOf(id)));
  const shown = passed
    .filter(weight)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, LISTED_TESTS);
  const more = passed.length - shown.length;
  return shown.length > 0 ? lines(...shown, more > 0 && `and ${more} more`) : undefined;
}

export function rulingBrief(head: Head, tests: TextFiles, disputes: Dispute[]): Brief {
  const listed = disputes.map(({ test, reason }, index) => `T${index + 1}: ${test}\nIn doubt because: ${reason}`);
  return {
    system: instructions("reviewer-rule", { form: instructions("form-ruling") }),
    sections: [
      ...groundwork(head),
      { title: "The tests", files: tests },
      testReport(head),
      { title: "The tests in doubt", text: paragraphs(...listed) },
    ],
    task: "Now rule on each test in doubt.",
    focus: { ...focusOn(head, ...listed), wanted: disputes.map(({ test }) => fileOf(test)) },
  };
}
