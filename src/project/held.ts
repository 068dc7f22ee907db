import { isHeld } from "../verify/conventions.ts";
import type { Head } from "./head.ts";
import { currentEvidence } from "./head.ts";
import type { Tests } from "./schema.ts";
import { isBaseline } from "./standing.ts";
import { fileOf, isFileCase } from "./test-ids.ts";
import { pathsOf } from "./tree.ts";

/** The Tester's files that the Coder has not seen. */
export function heldFiles({ files, revealed = [] }: Tests): string[] {
  const own = pathsOf(files.filter(({ owner }) => owner === "tester"));
  return own.filter((path) => isHeld(path) && !revealed.includes(path));
}

/** The held files in which a test fails now. One that does not load stays held while other failures may say why. */
function failingHeld(head: Head): string[] {
  const [held, failed] = [heldFiles(head.tests), (!isBaseline(head) && currentEvidence(head)?.failed) || []];
  const hasOthers = failed.some(({ id }) => !held.includes(fileOf(id)));
  const telling = failed.filter((test) => !(hasOthers && isFileCase(test)));
  return held.filter((path) => telling.some(({ id }) => fileOf(id) === path));
}

/** For when the Coder's own version has been tested, or the Coder has been shown another's results. */
export function revealFailing(head: Head): void {
  const failing = failingHeld(head);
  if (failing.length > 0) head.tests.revealed = [...(head.tests.revealed ?? []), ...failing];
}

/** The project as the Coder may know it. */
export function withoutHeld(head: Head): Head {
  const { tests, evidence } = head;
  const failing = failingHeld(head);
  const held = heldFiles(tests).filter((path) => !failing.includes(path));
  if (held.length === 0) return head;
  return {
    ...head,
    tests: { ...tests, files: tests.files.filter(({ path }) => !held.includes(path)) },
    evidence: evidence && { ...evidence, failed: evidence.failed.filter(({ id }) => !held.includes(fileOf(id))) },
  };
}
