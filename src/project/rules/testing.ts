import { code, paragraphs, shorten } from "../../text/markdown.ts";
import { asideFor, withAside } from "../aside.ts";
import { currentEvidence, type Head } from "../head.ts";
import { revealFailing } from "../held.ts";
import { button } from "../messages/buttons.ts";
import { testLine, testReport, testsMessage } from "../messages/evidence.ts";
import { attach } from "../messages/work.ts";
import type { OutcomeOf, WrittenTests } from "../outcome.ts";
import type { Evidence, FileRef, Trial } from "../schema.ts";
import { isBaseline } from "../standing.ts";
import type { Step } from "../step.ts";
import { fileOf } from "../test-ids.ts";
import { fingerprint, overlay } from "../tree.ts";
import { isApproval, provesPass, regression, showsFaults, trialOf } from "../verdict.ts";
import type { Change } from "./change.ts";
import { offerToDrop } from "./notes.ts";
import { callForRulings } from "./rulings.ts";

export function onTested(change: Change, { evidence: shown, log, retried, run }: OutcomeOf<"tested">): void {
  const { head } = change;
  const { version } = head;
  if (!version) return;
  const evidence = isBaseline(head) ? learnBaseline(head, shown, run) : shown;
  if (isApproval(head.verdict?.is) && showsFaults(evidence)) head.verdict = undefined;
  const { comments } = head.trials.find((old) => old.version === version.number) ?? {};
  const trial = { ...trialOf(version, evidence), verdict: head.verdict?.is, comments };
  const earlier = head.trials.filter((old) => old.version !== version.number).map((old) => refreshed(old, retried));
  const before = earlier.at(-1);
  head.trials = head.loop ? [...earlier, trial] : [...earlier.slice(-1), trial];
  head.evidence = evidence;
  if (version.origin === "coder") revealFailing(head);
  const approved = retried.find((each) => each.version === head.approvedOn);
  if (approved) head.tests.failingBefore = approved.failed;
  change.facts.push({ kind: "evidence", evidence, tests: head.tests.files });

  const broke =
    before && version.origin !== "rollback" ? regression(before, trial, head.plan?.testsToChange) : undefined;
  const report = testReport(evidence, head.tests, log, broke && `Version ${version.number} ${broke}.`);
  const undo =
    broke && before
      ? [button(head, `Roll back to v${before.version}`, "rollback", { value: String(before.version), stamped: true })]
      : [];
  // What is wrong before any model has worked is for the manager to see, in a loop too.
  if (head.loop && !head.plan && isBaseline(head) && showsFaults(evidence) && !evidence.remedy) change.say(report);
  const isReviewNext = change.agenda.some((step) => step.kind === "review" && step.ifPassing);
  // Then the verdict has all that this report would say.
  if (isReviewNext && provesPass(evidence)) return;
  change.agenda = change.agenda.filter((step) => step.kind !== "review" || !step.ifPassing);
  const offer = offerToDrop(head);
  change.report(
    { ...report, text: paragraphs(report.text, offer?.text), buttons: offer?.buttons ?? undo },
    `v${version.number}: ${testLine(evidence)}`,
  );
  // A loop goes back where the attempt to pass these tests broke others, so they may be at odds.
  const restored = head.loop && earlier.find((old) => old.version === version.restores);
  callForRulings(change, (version.origin === "coder" ? before : restored)?.failed ?? []);
}

/** Notes what later versions are judged against. Tests that existing work skips as it comes are not the Coder's doing. */
export function learnBaseline(head: Head, evidence: Evidence, run: OutcomeOf<"tested">["run"]): Evidence {
  head.tests = withAside(head.tests, "skipped", [...asideFor(head.tests, "skipped"), ...evidence.skipped]);
  if (run && !head.tests.files.some(({ owner }) => owner === "tester")) {
    const unproven = evidence.problem ? head.tests.files.map(({ path }) => path) : [];
    const failed = evidence.failed.map(({ id }) => id);
    const failing = [...failed, ...asideFor(head.tests, "unrelated")].map(fileOf);
    const { command } = head.tests;
    head.tests.found = {
      ...run,
      passed: evidence.passed,
      failed,
      command,
      failing: [...new Set([...failing, ...unproven])],
    };
  }
  return { ...evidence, skipped: [], setAside: [...evidence.setAside, ...evidence.skipped] };
}

/** An older version's result on the current tests. Only failures that it had all along count as its own. */
function refreshed(old: Trial, retried: Trial[]): Trial {
  const fresh = retried.find((trial) => trial.version === old.version);
  return fresh ? { ...old, ...fresh, failed: fresh.failed.filter((id) => old.failed.includes(id)) } : old;
}

/** Only the latest plan says which failures have nothing to do with the request. */
export function excuseUnrelated(change: Change, unrelated: string[]): void {
  const { head } = change;
  head.tests = withAside(head.tests, "unrelated", unrelated);
  const evidence = currentEvidence(head);
  if (!evidence) return;
  const aside = new Set(head.tests.setAside);
  if (evidence.setAside.some((id) => !aside.has(id))) {
    change.changeTests({});
    change.agenda.unshift({ kind: "test" });
    return;
  }
  // Or the Coder would be told to mend them.
  const excused = evidence.failed.filter(({ id }) => aside.has(id));
  head.evidence = {
    ...evidence,
    failed: evidence.failed.filter((test) => !excused.includes(test)),
    setAside: [...evidence.setAside, ...excused.map(({ id }) => id)],
  };
}

export function onAmended(change: Change, { tests }: OutcomeOf<"amended">, step: Step): void {
  const { head } = change;
  const { cause, notes = [] } = step.kind === "amend" ? step : {};
  const changed = lockTests(change, tests);
  for (const note of head.notes) if (notes.includes(note.number)) note.failingBefore = tests.failingBefore ?? [];
  if (!changed) {
    // Unless somebody waits for its answer, it says nothing.
    const text = shorten(tests.prose, 1500) || "The tests still hold.";
    if (cause !== "feedback" && cause !== "plan") change.report({ from: "tester", text }, "The tests still hold");
    return;
  }
  change.keepNotes(step);
  // The verdict went with the old tests. A loop asks for the next one by itself.
  if (cause === "weak" && !head.loop) change.agenda.unshift({ kind: "review" });
  const isTestedAnyway = change.agenda.some(({ kind }) => kind === "code" || kind === "test");
  if (head.version && !isTestedAnyway) change.agenda.unshift({ kind: "test" });
}

/** Locks what the Tester wrote. False if the tests are as they were. */
export function lockTests(change: Change, written: WrittenTests): boolean {
  const { head } = change;
  const before = head.tests.files.filter((file) => file.owner === "tester");
  head.tests.owed = written.isOwed;
  if (written.isOwed) return false;
  head.tests.wanted = false;
  const { deleted = [] } = written;
  if (fingerprint(before) === fingerprint(written.files) && deleted.length === 0) return false;
  const kept = head.tests.files.filter(({ path, owner }) => owner !== "tester" && !deleted.includes(path));
  change.changeTests({
    ...withAside(head.tests, "vacuous", written.vacuous),
    files: overlay(kept, written.files),
  });
  const message = testsMessage(written, before);
  if (before.length > 0 || written.diff) change.say(message);
  else change.report(message, `The Tester wrote ${written.files.map((file) => file.path).join(", ")}`);
  if (written.examples) lockExamples(change, written.examples);
  return true;
}

function lockExamples(change: Change, file: FileRef): void {
  change.changeTests({ files: overlay(change.head.tests.files, [file]) });
  if (change.head.counts.notes > 0) change.openExamples();
  const line = `The examples in your request are locked as tests, in ${code(file.path)}`;
  change.report({ text: `${line}.`, files: attach([file]) }, line);
}
