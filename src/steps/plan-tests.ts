import { readListed } from "../personas/read-plan.ts";
import { asideFor } from "../project/aside.ts";
import { currentEvidence } from "../project/head.ts";
import type { Plan } from "../project/schema.ts";
import { isBaseline } from "../project/standing.ts";
import { fileOf, isCalled, isNamedIn } from "../project/test-ids.ts";
import { some } from "../text/markdown.ts";
import { holdsTests } from "../verify/conventions.ts";
import { languageOf } from "../verify/languages.ts";
import { baselineOf, locksOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";

const MAY_HOLD_EXAMPLES = /\.(md|rst|txt)$/;

/** Only what failed before the team touched it can have nothing to do with the request. */
export function setAsideBy(plan: string, { head, notice }: StepContext): string[] {
  const found = isBaseline(head) ? currentEvidence(head) : undefined;
  const failing = [...(found?.failed.map(({ id }) => id) ?? []), ...asideFor(head.tests, "unrelated")];
  const { text, words } = readListed(plan, "set aside");
  const listed = failing.filter(
    (id) => words.some((word) => isCalled(id, word)) || (id.includes(" ") && text.includes(id)),
  );
  if (listed.length > 0 && found?.passed.length === 0 && listed.length === failing.length) {
    notice("The plan would set every test aside, so they all still count.");
    return [];
  }
  const asked = listed.filter((id) => isNamedIn(head.request, id));
  if (asked.length > 0) notice(`The request names ${some(asked)}, so the plan cannot set that aside.`);
  return listed.filter((id) => !asked.includes(id));
}

/** The files under the plan's "Tests to change" that may. */
export async function testsToChangeBy(
  plan: string,
  context: StepContext,
): Promise<Pick<Plan, "testsToChange" | "inlineToChange">> {
  const { head, notice } = context;
  const words = readListed(plan, "tests to change").words.map(fileOf);
  if (words.length === 0) return { testsToChange: [] };
  const [baseline, locks] = await Promise.all([baselineOf(context), locksOf(context)]);
  const listed = [...new Set(words.map((word) => word.replace(/^\.\//, "")))].filter((path) => baseline.has(path));
  const failing = head.tests.found?.failing;
  const mustPass = failing?.some((file) => !asideFor(head.tests, "unrelated").some((id) => fileOf(id) === file));
  // A failing test may be the request itself, and its helpers and data could make it pass as well.
  const isEvidence = (path: string) =>
    !failing || failing.includes(path) || (mustPass && locks.canUnlock(path) && !holdsTests(path));
  const hasInlineTests = (path: string) =>
    !locks.refusal("coder", path) && (languageOf(path) || MAY_HOLD_EXAMPLES.test(path));
  const refused = listed.filter((path) => isEvidence(path) || !(locks.canUnlock(path) || hasInlineTests(path)));
  if (refused.length > 0) {
    notice(
      `The plan lists ${some(refused)} as tests to change, and that stays locked: only tests that passed to begin with can change, with their helpers and data. Upload a corrected file to change any other.`,
    );
  }
  const testsToChange = listed.filter((path) => !refused.includes(path));
  return { testsToChange, inlineToChange: testsToChange.filter(hasInlineTests) };
}
