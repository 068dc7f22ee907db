import { code, lines, some } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import { block } from "../loops/auto.ts";
import { LOOPS } from "../loops/loops.ts";
import { button } from "../messages/buttons.ts";
import type { OutcomeOf } from "../outcome.ts";
import type { Dispute } from "../step.ts";
import { fileOf, isCalled, isFileCase } from "../test-ids.ts";
import type { Change } from "./change.ts";

const MOST_DISPUTES = 12;
const LABEL_CHARS = 60;

function isListed({ plan }: Head, testId: string): boolean {
  return plan?.testsToChange?.includes(fileOf(testId)) ?? false;
}

function isTesters(head: Head, testId: string): boolean {
  const file = head.evidence?.failed.find((test) => test.id === testId)?.file;
  return head.tests.files.some(({ path, owner }) => owner === "tester" && (path === file || testId.startsWith(path)));
}

/** The tests that a claim is about. One in a file that no longer loads is known from the version before. */
function testsMeant({ evidence, trials }: Head, { test }: Dispute, changedNothing: boolean): string[] {
  const failed = evidence?.failed ?? [];
  const named = failed.filter(({ id }) => isCalled(id, test)).map(({ id }) => id);
  if (named.length > 0) return named;
  const passing = evidence?.passed.filter((id) => isCalled(id, test)) ?? [];
  if (passing.length > 0) return changedNothing ? passing : [];
  const earlier = trials.flatMap(({ passed, failed }) => [...passed, ...failed]).filter((id) => isCalled(id, test));
  if (earlier.length > 0) return [...new Set(earlier)];
  const inFile = failed.filter((each) => isFileCase(each) && isCalled(each.id, fileOf(test)));
  return (inFile.length > 0 ? inFile : failed).map(({ id }) => id);
}

/**
 * Has the Reviewer rule on the tests that the Coder disputes, on failing ones that the plan says are to change, and on
 * the Tester's that failed twice running.
 */
export function callForRulings(change: Change, failedBefore: string[], changedNothing = false): void {
  const { head } = change;
  const doubts = new Map<string, string>();
  for (const claim of head.disputes.splice(0)) {
    for (const id of testsMeant(head, claim, changedNothing)) doubts.set(id, claim.reason);
  }
  const isCoders = head.version?.origin === "coder";
  for (const { id } of head.evidence?.failed ?? []) {
    if (doubts.has(id)) continue;
    if (isTesters(head, id) && failedBefore.includes(id)) doubts.set(id, "It failed twice running.");
    else if (isCoders && !isTesters(head, id) && isListed(head, id))
      doubts.set(id, "The plan lists its file as one to change.");
  }
  const disputes = [...doubts]
    .filter(([test]) => !head.tests.ruled.includes(test))
    .slice(0, MOST_DISPUTES)
    .map(([test, reason]) => ({ test, reason }));
  if (disputes.length === 0 || (head.loop && !LOOPS[head.loop.kind].takesRulings(head.loop))) return;
  head.tests.ruled.push(...disputes.map((dispute) => dispute.test));
  change.agenda.unshift({ kind: "rule", disputes });
}

export function onRuled(change: Change, { rulings }: OutcomeOf<"ruled">): void {
  const { head } = change;
  const wrong = rulings.filter((ruling) => ruling.wrong);
  const amendable = wrong.filter(({ test }) => isTesters(head, test) || isListed(head, test));
  const managers = wrong.filter((ruling) => !amendable.includes(ruling)).map((ruling) => ruling.test);
  change.say({
    from: "reviewer",
    text: lines(
      "**Ruling on the tests**",
      ...rulings.map((ruling) => `- ${code(ruling.test)} ${ruling.wrong ? "is wrong" : "stands"}. ${ruling.reason}`),
    ),
    buttons: managers.slice(0, 5).map((test) => {
      // The end of a name tells tests apart.
      const name = [...(test.split("::").at(-1) ?? test)];
      const label = `Set aside ${name.length > LABEL_CHARS ? "…" : ""}${name.slice(-LABEL_CHARS).join("")}`;
      return button(head, label, "setAside", { value: String(head.tests.ruled.indexOf(test)) });
    }),
  });
  if (managers.length > 0) block(change, conflictWith(head, managers));
  else if (amendable.length > 0) {
    const about = amendable.map((ruling) => `- ${ruling.test}: ${ruling.reason}`).join("\n");
    change.agenda.unshift({ kind: "amend", cause: "ruling", about });
  }
}

function conflictWith({ tests: { found } }: Head, tests: string[]): string {
  const files = [...new Set(tests.map(fileOf))].filter((file) => found && !found.failing.includes(file));
  return lines(
    `Your test ${some(tests)} conflicts with the plan, and only you can change it. Upload a corrected file, set it aside with the button above, or tell \`planner:\` that the test is right.`,
    files.length > 0 &&
      `Or have the Tester change it: tell \`planner:\` to list ${some(files)} under "Tests to change".`,
  );
}
