import { isHeld } from "../verify/conventions.ts";
import type { Head } from "./head.ts";
import type { Evidence, Tests } from "./schema.ts";
import { fileOf, isFileCase } from "./test-ids.ts";
import { pathsOf } from "./tree.ts";

/** The Tester's files that the Coder has not seen. */
export function heldFiles({ files, revealed = [] }: Tests): string[] {
  const own = pathsOf(files.filter(({ owner }) => owner === "tester"));
  return own.filter((path) => isHeld(path) && !revealed.includes(path));
}

/** Those in which a test has failed. One that does not load stays held while other failures may say why. */
export function revealedBy({ failed }: Evidence, tests: Tests): string[] {
  const held = heldFiles(tests);
  const hasOthers = failed.some(({ id }) => !held.includes(fileOf(id)));
  const telling = failed.filter((test) => !(hasOthers && isFileCase(test)));
  return held.filter((path) => telling.some(({ id }) => fileOf(id) === path));
}

/** The project as the Coder may know it. */
export function withoutHeld(head: Head): Head {
  const { tests, evidence } = head;
  const held = heldFiles(tests);
  if (held.length === 0) return head;
  return {
    ...head,
    tests: { ...tests, files: tests.files.filter(({ path }) => !held.includes(path)) },
    evidence: evidence && { ...evidence, failed: evidence.failed.filter(({ id }) => !held.includes(fileOf(id))) },
  };
}
