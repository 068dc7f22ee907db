import { coverage } from "../../src/project/coverage.ts";
import { currentEvidence, currentReview, type Head } from "../../src/project/head.ts";
import { heldFiles } from "../../src/project/held.ts";
import { flakiness, uncounted } from "../../src/project/messages/evidence.ts";
import { testsLine, untriedButtons } from "../../src/project/messages/verdict.ts";
import { fileOf } from "../../src/project/test-ids.ts";
import type { ProofView } from "./views.ts";

const LISTED_SOURCES = 200;

/** What the current version's verdict rests on. */
export function proofView(head: Head): ProofView {
  const [evidence, review] = [currentEvidence(head), currentReview(head)];
  const marks = review?.marks ?? [];
  const { tested, untested } = coverage(
    head,
    marks.map(({ id }) => id),
  );
  const held = heldFiles(head.tests);
  const sources = head.tests.files.toSorted((a, b) => Number(b.owner === "tester") - Number(a.owner === "tester"));
  const caveats = [evidence?.obstacle, uncounted(evidence, head.tests), flakiness(evidence), untriedButtons(evidence)];
  return {
    version: evidence?.version,
    tally: testsLine(head),
    marks: marks.map(({ id, met }) => ({
      id,
      met,
      coverage: tested.includes(id) ? "tested" : untested.includes(id) ? "untested" : "unknown",
    })),
    changes: changesOf(head, evidence?.passed ?? []),
    trial: evidence?.proof,
    caveats: [...caveats.filter((caveat) => caveat !== undefined), ...(review?.caveats ?? [])],
    sources: sources
      .slice(0, LISTED_SOURCES)
      .map(({ path, hash, owner }) => ({ path, hash, owner, isHeld: held.includes(path) })),
    more: Math.max(0, sources.length - LISTED_SOURCES),
  };
}

function changesOf({ tests, notes, existingWork }: Head, passed: string[]): ProofView["changes"] {
  const showing = (failingBefore: string[] = []) => {
    const failing = new Set(failingBefore);
    return passed.filter((id) => failing.has(id) || failing.has(fileOf(id)));
  };
  const beforePlan = tests.failingBefore ?? (existingWork ? tests.found?.failed : undefined);
  return [
    ...(beforePlan ? [{ about: "The plan", tests: showing(beforePlan) }] : []),
    // A note on the plan has no version before it.
    ...notes
      .filter(({ version }) => version !== undefined)
      .map(({ number, text, failingBefore }) => ({ about: `Note ${number}: ${text}`, tests: showing(failingBefore) })),
  ];
}
