import type { Head } from "./head.ts";
import type { Evidence, Review, Trial, Verdict, Version } from "./schema.ts";
import { fileOf, vanished } from "./test-ids.ts";

export type Opinion = "PASS" | "PARTIAL" | "FAIL";

/** One or two planted faults may well leave the program's meaning as it was. */
const FEWEST_TELLING_FAULTS = 3;

/** Whether running it showed something wrong. A skipped test is not a passed one. */
export function showsFaults(evidence: Evidence): boolean {
  return evidence.problem !== undefined || evidence.failed.length > 0 || evidence.skipped.length > 0;
}

export function provesPass(evidence: Evidence | undefined): boolean {
  return evidence !== undefined && evidence.passed.length > 0 && !showsFaults(evidence);
}

/** Evidence outranks opinion: the verdict, and why it is lower than the Reviewer's word if it is. */
export function judge(
  { opinion, unmet, misfit }: { opinion?: Opinion; unmet: number; misfit?: string },
  evidence: Evidence | undefined,
  isAsUploaded: boolean,
): { verdict: Review["verdict"]; because?: string } {
  if (misfit || !opinion) return { verdict: "PARTIAL", because: `The review did not fit its form. ${misfit}` };
  if (opinion !== "PASS") return { verdict: opinion };
  if (evidence && showsFaults(evidence)) {
    return { verdict: "PARTIAL", because: "The Reviewer approves, but the test report shows faults." };
  }
  if (unmet > 0) {
    return { verdict: "PARTIAL", because: "The Reviewer approves, but calls a requirement or a note unmet." };
  }
  if (!provesPass(evidence)) return { verdict: "UNVERIFIED", because: "The Reviewer approves, but no test ran." };
  if (isAsUploaded)
    return { verdict: "UNVERIFIED", because: "The Reviewer approves, but the code is as you gave it, unchanged." };
  if (evidence?.proof?.caught === 0 && evidence.proof.survivors.length >= FEWEST_TELLING_FAULTS) {
    return {
      verdict: "UNVERIFIED",
      because: "The Reviewer approves, but the tests caught none of the planted faults.",
    };
  }
  return { verdict: "PASS" };
}

export function isApproval(verdict: Verdict | undefined): boolean {
  return verdict === "PASS" || verdict === "UNVERIFIED";
}

export function trialOf(version: Pick<Version, "number" | "fingerprint">, evidence: Evidence): Trial {
  return {
    version: version.number,
    fingerprint: version.fingerprint,
    testsRevision: evidence.testsRevision,
    passed: evidence.passed,
    failed: evidence.failed.map((test) => test.id),
    sound: evidence.problem === undefined,
  };
}

/** What `after` broke that worked in `before`, as the end of a sentence. Tests in `toChange` are meant to break. */
export function regression(
  before: Pick<Trial, "passed" | "sound">,
  after: typeof before & Partial<Pick<Trial, "failed">>,
  toChange: string[] = [],
): string | undefined {
  const { failed = [] } = after;
  const lost = new Set([...failed, ...vanished(before.passed, [...after.passed, ...failed])]);
  const broken = before.passed.filter((id) => lost.has(id) && !toChange.includes(fileOf(id)));
  const stillRuns = broken.length === 0 && after.passed.length > 0;
  if (before.sound && !after.sound) return stillRuns ? "has a new fault" : "no longer starts or runs to the end";
  if (broken.length === 0) return undefined;
  const more = broken.length > 3 ? ` and ${broken.length - 3} more` : "";
  return `broke ${broken.slice(0, 3).join(", ")}${more}`;
}

const UNREAD = Number.MAX_SAFE_INTEGER;
const RANK: Record<Verdict, number> = { FAIL: 0, BLOCKED: 1, PARTIAL: 1, UNVERIFIED: 2, PASS: 3 };

/**
 * The most of the manager's tests passing, since the Tester's may be wrong; then the most of all, the best verdict and the
 * fewest comments. A version that does not start ranks as a FAIL. The first attempt gives way only to one shown to be better.
 */
export function bestTrial({ trials, tests, loop }: Pick<Head, "trials" | "tests" | "loop">): Trial | undefined {
  const testers = new Set(tests.files.filter(({ owner }) => owner === "tester").map(({ path }) => path));
  const first = loop?.kind === "auto" ? trials.find(({ version }) => version === loop.first) : undefined;
  const merits: ((trial: Trial) => number)[] = [
    ({ passed }) => passed.filter((id) => !testers.has(fileOf(id))).length,
    ({ passed }) => passed.length,
    ({ sound, verdict = "PARTIAL" }) => (sound ? RANK[verdict] : RANK.FAIL),
    // A review from before the manager's last word knew nothing of it.
    ({ version, comments = UNREAD }) => -(first && version >= first.version ? comments : UNREAD),
    ({ fingerprint }) => Number(fingerprint === first?.fingerprint),
    ({ version }) => version,
  ];
  return trials.toSorted((a, b) => merits.reduce((order, merit) => order || merit(a) - merit(b), 0)).at(-1);
}

export function isAtBest(head: Head): boolean {
  return head.version !== undefined && bestTrial(head)?.fingerprint === head.version.fingerprint;
}
