import { block, code, count, figure, paragraphs, shorten, some } from "../../text/markdown.ts";
import { condense } from "../../verify/condense.ts";
import { isHeld } from "../../verify/conventions.ts";
import { excerptOf } from "../diff.ts";
import type { Message } from "../message.ts";
import type { WrittenTests } from "../outcome.ts";
import type { Evidence, FileRef, Tests } from "../schema.ts";
import { isFileCase } from "../test-ids.ts";
import { changedFiles, pathsOf } from "../tree.ts";
import { showsFaults } from "../verdict.ts";
import { attach, MAX_LOOSE_FILES } from "./work.ts";

/** "3 of 4 tests pass", and the like. */
export function testTally(evidence: Evidence | undefined): string {
  if (!evidence || evidence.obstacle) return "not tested";
  const passed = evidence.passed.length;
  const silent = evidence.failed.filter(isFileCase).length;
  const total = passed + evidence.failed.length - silent + evidence.skipped.length;
  if (total === 0) return evidence.problem || silent > 0 ? "it does not run" : "no tests to run";
  const tally =
    passed === total
      ? `${total === 1 ? "the test passes" : `all ${figure(total)} tests pass`}`
      : `${figure(passed)} of ${count(total, "test")} passing`;
  if (silent > 0) return `${tally}, but ${count(silent, "test file")} gave no result`;
  return evidence.problem ? `${tally}, but something else is wrong` : tally;
}

/** For a loop's status: the tally, with the error that kept tests from running. */
export function testLine(evidence: Evidence): string {
  const error = evidence.problem ?? evidence.failed.find(isFileCase)?.failure?.error;
  const flaky = evidence.flaky?.length ? `; flaky: ${some(evidence.flaky, 2)}` : "";
  return `${testTally(evidence)}${error ? `: ${code(shorten(error, 200))}` : ""}${flaky}`;
}

export function flakiness(evidence: Evidence | undefined): string | undefined {
  return evidence?.flaky?.length
    ? `Flaky, having failed once and passed when run again: ${some(evidence.flaky)}.`
    : undefined;
}

/** What went wrong, as plain text, for a thread or a prompt. */
export function faultsOf(evidence: Evidence, maxChars: number): string {
  return paragraphs(
    evidence.problem && shorten(evidence.problem, maxChars),
    evidence.failed.length > 0 && condense(evidence.failed, maxChars),
    evidence.skipped.length > 0 && shorten(`Skipped, which is no pass: ${evidence.skipped.join(", ")}`, maxChars),
  );
}

/** What a decision set aside is named. What the owners skip themselves is only counted. */
export function uncounted(evidence: Evidence | undefined, { asideBecause = {} }: Tests): string | undefined {
  const all = evidence?.setAside ?? [];
  const chosen = all.filter((id) => asideBecause[id] !== "skipped");
  const skipped = all.length - chosen.length;
  const sentences = [
    chosen.length > 0 && `Set aside, and not counted: ${some(chosen)}.`,
    skipped > 0 && `${count(skipped, "test")} ${skipped === 1 ? "is" : "are"} skipped, as in your own version.`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

export function testReport(
  evidence: Evidence,
  tests: Tests,
  log: FileRef | undefined,
  warning: string | undefined,
): Message {
  const { version, obstacle } = evidence;
  if (obstacle) return { text: `Version ${version} was not run, so an approval will read UNVERIFIED. ${obstacle}` };
  const faulty = showsFaults(evidence);
  const mark = faulty ? "❌" : evidence.passed.length > 0 ? "✅" : "➖";
  return {
    text: paragraphs(
      `${mark} **Version ${version}**: ${testTally(evidence)}.`,
      faulty && block(faultsOf(evidence, 1400)),
      evidence.remedy && `No change to the code would mend that. ${evidence.remedy}`,
      uncounted(evidence, tests),
      flakiness(evidence),
      warning,
    ),
    files: attach([...evidence.outputs, ...(faulty && log ? [log] : [])], version),
  };
}

export function testsMessage(written: WrittenTests, before: FileRef[]): Message {
  const changed = changedFiles(before, written.files);
  const { diff, deleted = [] } = written;
  const isAmendment = before.length > 0 || diff !== undefined;
  const what = isAmendment ? "I amended the tests" : "I wrote tests from the plan, without seeing the code";
  const paths = [...pathsOf(changed), ...deleted];
  const held = pathsOf(changed).filter((path) => isHeld(path) && !before.some((file) => file.path === path));
  return {
    from: "tester",
    text: paragraphs(
      isAmendment && shorten(written.prose, 1200),
      `${what}: ${some(paths.length > 0 ? paths : pathsOf(before))}. They are locked.`,
      held.length > 0 && `The Coder sees ${some(held)} only if one of its tests fails.`,
      diff && paragraphs("This is what changes in your own tests:", block(excerptOf(diff), "diff")),
      written.vacuous.length > 0 &&
        `An empty program passes ${some(written.vacuous)}, so a pass there proves nothing. A failure counts.`,
    ),
    files: [...(diff ? [{ name: "tests.diff", text: diff }] : []), ...attach(changed.slice(0, MAX_LOOSE_FILES))],
  };
}
