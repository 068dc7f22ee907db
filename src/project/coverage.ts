import { currentEvidence, type Head } from "./head.ts";
import { fileOf } from "./test-ids.ts";
import { baselineFiles, changedFiles, pathsOf, programFiles } from "./tree.ts";

/** The Tester begins a test's name with what it checks: `test_r2_empty`, `TestR2Empty`, "R2 N1: empty". */
const LABELS = /^(?:test[_ ]?)?((?:[rn]\d{1,4}[_ ,:]{0,3}){1,9})/i;

function labelsOf(id: string): string[] {
  const names = id.split(/::| > /).slice(1);
  return names.flatMap(
    (name) =>
      LABELS.exec(name)?.[1]
        ?.toUpperCase()
        .match(/[RN]\d+/g) ?? [],
  );
}

/** A change is shown by a test that failed before it, by itself or with its whole file, and passes now. */
function isShown(failingBefore: string[], passed: string[]): boolean {
  const failing = new Set(failingBefore);
  return passed.some((id) => failing.has(id) || failing.has(fileOf(id)));
}

/** Which of these requirements and notes have a test behind them. It is `unknown` where no test has a label. */
export function coverage(head: Head, ids: string[]): Record<"tested" | "untested" | "unknown", string[]> {
  const { passed = [], failed = [] } = currentEvidence(head) ?? {};
  const ran = [...passed, ...failed.map(({ id }) => id)];
  const testers = new Set(pathsOf(head.tests.files.filter(({ owner }) => owner === "tester")));
  const labels = new Set(ran.filter((id) => testers.has(fileOf(id))).flatMap(labelsOf));
  const isUnlabelled = ran.length > 0 && ![...labels].some((label) => label.startsWith("R"));
  const standing = (id: string) => {
    const failingBefore = head.notes.find(({ number }) => `N${number}` === id)?.failingBefore;
    if (failingBefore) return isShown(failingBefore, ran) ? "tested" : "untested";
    return labels.has(id) ? "tested" : isUnlabelled ? "unknown" : "untested";
  };
  const those = (wanted: string) => ids.filter((id) => standing(id) === wanted);
  return { tested: those("tested"), untested: those("untested"), unknown: those("unknown") };
}

/** The tests that pass now and are known to have failed without the change. */
export function showingTests(head: Head): string[] {
  const ofNotes = head.notes.flatMap(({ failingBefore = [] }) => failingBefore);
  const failing = new Set([...(head.tests.failingBefore ?? head.tests.found?.failed ?? []), ...ofNotes]);
  return currentEvidence(head)?.passed.filter((id) => failing.has(id) || failing.has(fileOf(id))) ?? [];
}

/** Whether existing work was changed, and every test that passes now is known to have passed before. */
export function isChangeUnshown(head: Head): boolean {
  const failing = head.tests.failingBefore ?? head.tests.found?.failed;
  return head.existingWork && failing !== undefined && !isAsUploaded(head) && showingTests(head).length === 0;
}

/** Whether the team would hand existing work back with no change to its code. A manager's own later version is a change. */
export function isAsUploaded(head: Head): boolean {
  if (!head.existingWork || head.version?.origin === "upload") return false;
  const locked = new Set(pathsOf(head.tests.files));
  const before = baselineFiles(head).filter(({ path }) => !locked.has(path));
  const now = programFiles(head).filter(({ path }) => !locked.has(path));
  return before.length === now.length && changedFiles(before, now).length === 0;
}
