import type { Review, Verdict } from "../project/schema.ts";
import type { Dispute } from "../project/step.ts";
import type { Opinion } from "../project/verdict.ts";
import { scanFences } from "../text/fences.ts";
import { lines, paragraphs, shorten } from "../text/markdown.ts";
import { after, bare, keyed, keyedLines, type Read, unfenced } from "./form.ts";

export const MAX_COMMENTS = 10;

/** The Reviewer's line for one requirement or note. */
export interface Mark {
  /** `R1` or `N1`. */
  id: string;
  is: "met" | "unmet" | "replaced" | "unreadable";
  /** As it was written. */
  text: string;
}

export interface ReadReview extends Read {
  opinion: Opinion | undefined;
  reason: string;
  marks: Mark[];
  comments: string[];
  /** The requirements and notes on its `TEST:` lines. */
  weak: string[];
}

const WORST_FIRST: Mark["is"][] = ["unreadable", "unmet", "replaced", "met"];
const COMMENT = /^[*_]{0,2}\d+[.)][*_]{0,2}\s{1,9}(.*)$/;

/**
 * `ids` are the requirements and notes that need a line. `reviewed` is the code that it is about, since a verdict
 * quoted from there must not count.
 */
export function readReview(reply: string, ids: string[], reviewed = ""): ReadReview {
  const verdicts: (Opinion | undefined)[] = [];
  const reason: string[] = [];
  const written: Mark[] = [];
  const comments: string[][] = [];
  const weak: string[] = [];
  const codeHoldsVerdict = /verdict\W{0,99}pass/i.test(reviewed);
  let paragraph = reason;

  for (const [index, { line, role }] of scanFences(unfenced(reply)).entries()) {
    const comment = role === "prose" ? COMMENT.exec(line.trimEnd())?.[1] : undefined;
    const { key = "", value = "" } = (role === "prose" && keyed(comment ?? line)) || {};
    const mark = /^[rn]\d+$/.test(key) ? markOf(key.toUpperCase(), value, ids) : undefined;
    if (key === "verdict") {
      const mayBeQuoted = codeHoldsVerdict && (index > 0 || line.startsWith("#"));
      if (!mayBeQuoted || opinionIn(value) !== "PASS") verdicts.push(opinionIn(value));
      paragraph = reason;
    } else if (key === "test" && /^[rn]\d/.test(bare(value))) {
      weak.push(...ids.filter((id) => bare(value).split(/\W+/).includes(id.toLowerCase())));
    } else if (mark && (comment === undefined || mark.is !== "unreadable")) {
      written.push(mark);
      paragraph = reason;
    } else if (comment !== undefined) {
      paragraph = [comment];
      comments.push(paragraph);
    } else if (role !== "prose" || !line.startsWith("#")) {
      paragraph.push(line.trimEnd());
    }
  }
  const opinion = ([undefined, "FAIL", "PARTIAL", "PASS"] as const).find((worst) => verdicts.includes(worst));
  const worstFirst = written.toSorted((a, b) => WORST_FIRST.indexOf(a.is) - WORST_FIRST.indexOf(b.is));
  const marks = ids.flatMap((id) => worstFirst.find((mark) => mark.id === id) ?? []);
  return {
    opinion,
    reason: shorten(
      reason
        .join("\n")
        .replace(/\n{3,}/g, "\n\n")
        .trim(),
      3_000,
    ),
    marks,
    weak: [...new Set(weak)],
    comments: distinct(comments.map((comment) => comment.join("\n").trim())).slice(0, MAX_COMMENTS),
    misfit: misfitOf(opinion, marks, ids),
  };
}

/** Whatever follows a PASS might take it back. */
function opinionIn(value: string): Opinion | undefined {
  if (bare(value) === "pass") return "PASS";
  return (["FAIL", "PARTIAL"] as const).find((word) => after(word, value) !== undefined);
}

function markOf(id: string, value: string, ids: string[]): Mark {
  const text = `${id}: ${value.replaceAll("**", "")}`;
  if (bare(value) === "met") return { id, is: "met", text };
  if (after("unmet", value) !== undefined) return { id, is: "unmet", text };
  // Notes come last among the ids, oldest first, and only a later one can take an earlier one's place.
  const note = /^replaced by (n\d+)$/.exec(bare(value))?.[1]?.toUpperCase() ?? "";
  return { id, is: ids.indexOf(note) > ids.indexOf(id) ? "replaced" : "unreadable", text };
}

function misfitOf(opinion: Opinion | undefined, marks: Mark[], ids: string[]): string | undefined {
  const missing = ids.filter((id) => !marks.some((mark) => mark.id === id));
  const unreadable = marks.filter(({ is }) => is === "unreadable").map(({ id }) => id);
  const faults = [
    !opinion && "It has no line that is just VERDICT: PASS, PARTIAL or FAIL.",
    missing.length > 0 && `It has no line for ${missing.join(", ")}.`,
    unreadable.length > 0 &&
      `Its line for ${unreadable.join(", ")} is not "met", "unmet" or "replaced by" a later note.`,
  ];
  return faults.filter(Boolean).join(" ") || undefined;
}

function distinct(comments: string[]): string[] {
  const gist = (comment: string) => comment.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
  const seen = new Set([""]);
  return comments.filter((comment) => !seen.has(gist(comment)) && seen.add(gist(comment)));
}

export function unmetIn({ marks }: ReadReview): Mark[] {
  return marks.filter(({ is }) => is === "unmet" || is === "unreadable");
}

/** Whether it says PASS and calls nothing unmet, but missed its form. */
export function isVoid({ misfit, opinion, marks }: ReadReview): boolean {
  return misfit !== undefined && opinion === "PASS" && !marks.some(({ is }) => is === "unmet");
}

export function hasVerdict(text: string): boolean {
  return keyedLines(unfenced(text)).some(({ key }) => key === "verdict");
}

/** A review in the making, without the verdict, which the evidence may yet lower. */
export function withoutVerdict(text: string): string {
  return text
    .split("\n")
    .filter((line) => keyed(line)?.key !== "verdict")
    .join("\n")
    .trim();
}

/** The text of `comments_vN.txt`, verdict first. */
export function writeReview(verdict: Verdict, caveats: string[], review: ReadReview): string {
  const text = paragraphs(
    lines(`VERDICT: ${verdict}`, ...caveats.map((caveat) => `Note: ${caveat}`)),
    withoutVerdict(review.reason),
    lines(...review.marks.map(({ text }) => `- ${text}`)),
    numbered(review.comments),
  );
  return `${text}\n`;
}

/** Only what is unmet is spelled out. */
export function forTheThread(review: ReadReview): Pick<Review, "reason" | "marks" | "findings"> {
  const holding = review.marks.filter(({ is }) => is !== "replaced");
  return {
    reason: withoutVerdict(review.reason),
    marks: holding.map(({ id, is }) => ({ id, met: is === "met" })),
    findings: paragraphs(lines(...unmetIn(review).map(({ text }) => `❌ ${text}`)), numbered(review.comments)),
  };
}

/** The reason, what is unmet, and the worst comments. */
export function summarise(review: ReadReview): string {
  const worst = review.comments.slice(0, 3).map((comment) => shorten(comment, 500));
  return lines(shorten(review.reason, 600), ...unmetIn(review).map(({ text }) => text), numbered(worst));
}

function numbered(comments: string[]): string {
  return lines(...comments.map((comment, index) => `${index + 1}. ${comment}`));
}

/** A test stands unless its line rules it wrong. */
export function readRulings(reply: string, disputes: Dispute[]): { rulings: (Dispute & { wrong: boolean })[] } & Read {
  const written = keyedLines(unfenced(reply));
  const read = disputes.map(({ test }, index) => {
    const { value = "" } = written.find(({ key }) => key === `t${index + 1}`) ?? {};
    return { test, wrong: after("wrong", value), stands: after("stands", value) };
  });
  const missing = read.flatMap(({ wrong, stands }, index) => ((wrong ?? stands) === undefined ? `T${index + 1}` : []));
  return {
    rulings: read.map(({ test, wrong, stands }) => {
      const reason = (wrong ?? stands ?? "The Reviewer gave no ruling on it.")
        .replace(/^./, (first) => first.toUpperCase())
        .slice(0, 400);
      return { test, wrong: wrong !== undefined, reason };
    }),
    misfit: missing.length > 0 ? `It has no line with STANDS or WRONG for ${missing.join(", ")}.` : undefined,
  };
}
