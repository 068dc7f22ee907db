import type { Verdict } from "../project/schema.ts";
import type { Opinion } from "../project/verdict.ts";
import { lines, paragraphs, shorten } from "../text/markdown.ts";

export const MAX_COMMENTS = 10;

export interface ReadReview {
  opinion: Opinion | undefined;
  reason: string;
  requirements: { text: string; met: boolean }[];
  comments: string[];
}

const VERDICT =
  /^(?:#{1,6} )?[*_]*(?:(?:final|overall|revised|corrected|updated|my) )?verdict[*_ ]*[:=–—-][*_` ]*(pass|partial|fail)(?:ed)?\b[*_`]{0,9}(.*)$/i;
const BARE_VERDICT = /^[*_]*(PARTIAL|FAIL)\b[*_]*(?=$|[:.,–—-]| [–—-])(.*)$/;
const VERDICT_HEADING = /^(?:#{1,6} )?[*_]*verdict[*_:]*[ \t]*\n+(?=[*_`]*(?:pass|partial|fail)\b)/gim;
const ECHOED_CHOICES = /^\s*(?:[,|/]|or\b)\s*[*_`]*(?:pass|partial|fail)\b/i;
const HEDGE = /^\W*(?:only )?(?:if|once|unless|after|when|provided|assuming|pending|but|not|except)\b|^\s*\?/i;
const REQUIREMENT =
  /^(?:[-*] |\d+[.)] |\| *)?[*_]*R(?:equirement )?(\d+)\b[*_]{0,4}(?: {0,4}\([^)]{0,300}\))?[*_]{0,4}\s{0,9}(?:[:.|–—-]{1,9}|(?=(?:is )?(?:un|not )?met\b))[*_\s]{0,9}(.*?)[\s|]{0,9}$/i;
const UNMET =
  /^\W*(?:un(?:sat|ful|impl|clear|verif|known)|not?\b|partial|partly|fail|missing|incomplete|incorrect|broken|violated|wrong)|\b(?:unmet|(?:not|n't|partially|partly) (?:yet |fully )?(?:met|implemented|satisfied))\b|[❌✗✘]/i;
/** "R2 and R3: unmet", or "❌ R2 (sorting) is not met": a line of any shape that opens with a requirement. */
const CALLED_UNMET =
  /^[\W\d]*R(?:equirements? )?(\d+)\b.*?(?<!\bno )\b(?:unmet|(?:not|partially|partly) (?:fully )?met)\b/i;
const COMMENT = /^[*_]*\d+[.)][*_]*\s{1,9}(.*)$/;
const NO_COMMENT = /^\W*(?:none|n\/a|no (?:comments?|issues?|problems?)(?: found)?|nothing to (?:mend|fix))\W*$/i;
const LABEL = /^(?:#{1,6} .*|[*_]*(?:comments|requirements|summary)[*_:]*)$/i;

/** Reads a review. `reviewed` is the code that it is about, since a verdict quoted from there must not count. */
export function readReview(reply: string, reviewed: string): ReadReview {
  // Some models put the whole of their answer in one fence.
  const unfenced = /^```\w*\r?\n([\s\S]*)\n```$/.exec(reply.trim())?.[1] ?? reply;
  const opinions: Opinion[] = [];
  const reason: string[] = [];
  const requirements = new Map<string, { text: string; met: boolean }>();
  const comments: string[][] = [];
  const codeHoldsVerdict = /verdict\W{0,99}pass/i.test(reviewed);
  let [inFence, inComment] = [false, false];

  for (const [index, raw] of unfenced
    .trim()
    .replaceAll("\r", "")
    .replace(VERDICT_HEADING, "VERDICT: ")
    .split("\n")
    .entries()) {
    const line = raw.trimEnd();
    const isFence = /^\s*(```|~~~)/.test(line);
    const isPlain = !inFence && !isFence;
    inFence = inFence !== isFence;
    const verdict = isPlain ? (VERDICT.exec(line) ?? BARE_VERDICT.exec(line)) : null;
    const requirement = isPlain ? REQUIREMENT.exec(line.trim()) : null;
    const unmet = isPlain && !requirement ? CALLED_UNMET.exec(line) : null;
    const comment = isPlain ? COMMENT.exec(line) : null;
    if (verdict) {
      const mayBeQuoted = codeHoldsVerdict && (index > 0 || line.startsWith("#"));
      opinions.push(...opinionIn(verdict[1] ?? "", verdict[2] ?? "", mayBeQuoted));
      reason.push((verdict[2] ?? "").replace(/^[\s:.,–—-]+/, ""));
      inComment = false;
    } else if (requirement && (!comment || /met\b/i.test(line))) {
      const [, id = "", text = ""] = requirement;
      if (requirements.get(id)?.met !== false)
        requirements.set(id, { text: `R${id}: ${text.replaceAll("**", "")}`, met: !UNMET.test(text) });
      inComment = false;
    } else if (unmet) {
      requirements.set(unmet[1] ?? "", { text: line.replace(/^[\W\d]+|\*\*/g, ""), met: false });
      inComment = false;
    } else if (comment) {
      comments.push([comment[1] ?? ""]);
      inComment = true;
    } else if (!isPlain || !LABEL.test(line)) {
      (inComment ? comments.at(-1) : reason)?.push(line);
    }
  }
  return {
    opinion: (["FAIL", "PARTIAL", "PASS"] as const).find((worst) => opinions.includes(worst)),
    reason: shorten(
      reason
        .join("\n")
        .replace(/\n{3,}/g, "\n\n")
        .trim(),
      3_000,
    ),
    requirements: [...requirements.values()],
    comments: distinct(comments.map((comment) => comment.join("\n").trim())).slice(0, MAX_COMMENTS),
  };
}

function opinionIn(word: string, rest: string, mayBeQuoted: boolean): Opinion[] {
  if (ECHOED_CHOICES.test(rest)) return [];
  if (/fail/i.test(word)) return ["FAIL"];
  if (/partial/i.test(word) || HEDGE.test(rest) || /\b(FAIL|PARTIAL)\b/.test(rest)) return ["PARTIAL"];
  return mayBeQuoted ? [] : ["PASS"];
}

function distinct(comments: string[]): string[] {
  const gist = (comment: string) => comment.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
  const seen = new Set([""]);
  return comments.filter((comment) => !NO_COMMENT.test(comment) && !seen.has(gist(comment)) && seen.add(gist(comment)));
}

/** A review in the making, without the verdict, which the evidence may yet lower. */
export function withoutVerdict(text: string): string {
  return text
    .replace(
      /^\W{0,20}(?:(?:final|overall|revised|corrected|updated|my) )?verdict\b.*\n{0,9}(?:\W{0,9}pass\W{0,9}$)?/gim,
      "",
    )
    .trim();
}

/** The text of `comments_vN.txt`, verdict first. */
export function writeReview(verdict: Verdict, notes: string[], review: ReadReview): string {
  const text = paragraphs(
    lines(`VERDICT: ${verdict}`, ...notes.map((note) => `Note: ${note}`)),
    withoutVerdict(review.reason),
    lines(...review.requirements.map(({ text }) => `- ${text}`)),
    numbered(review.comments),
  );
  return `${text}\n`;
}

/** The reason, what is unmet, and the worst comments. */
export function summarise({ reason, requirements, comments }: ReadReview): string {
  const unmet = requirements.filter(({ met }) => !met).map(({ text }) => text);
  return lines(shorten(reason, 600), ...unmet, numbered(comments.slice(0, 3).map((comment) => shorten(comment, 500))));
}

function numbered(comments: string[]): string {
  return lines(...comments.map((comment, index) => `${index + 1}. ${comment}`));
}
