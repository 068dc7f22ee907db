import { fenceOn } from "../text/fences.ts";

/** A finished line or sentence. A full stop after a digit belongs to a number such as "12." */
const SENTENCE_END = /\n|(?<=\p{L}[.!?]) /gu;
/** Bullets and numbering: "- ", "12. ", "**R3:** ", "### Comment 4". */
const LABEL = /^[\s#>*_|-]*(?:(?:\p{L}+ ?)?\d+(?:\.\d+)*(?:[*_]*[.):|]|[*_]*\s+[|–—-]|[*_]*\s*$))?[\s*_]*/u;
const REQUIREMENT = /\b(?:R|Requirement )\d/i;
const STATUS = /^\W*(?:(?:un|not |partly |partially )?met|satisfied|pass(?:ed|es)?|ok|yes|done)\b/i;

/** How many letters must come round for a third time. */
const LOOP_WEIGHT = 60;
/** Quoted code and sample output may repeat with good reason, so their letters count for little. */
const FENCED_SHARE = 0.03;
/** A judgement of each requirement is often worded alike, so only a long run of them is a loop. */
const REQUIREMENT_WEIGHT = 3;

interface Sentence {
  start: number;
  key: string;
  weight: number;
}

/** Where a reply began to say only what it had said before, once it has clearly gone round again. */
export function repetitionStart(text: string): number | undefined {
  const seen = new Set<string>();
  let run: { start: number; keys: Set<string>; weight: number } | undefined;

  for (const { start, key, weight } of sentencesOf(text)) {
    if (!seen.has(key)) {
      seen.add(key);
      run = undefined;
      continue;
    }
    run ??= { start, keys: new Set(), weight: 0 };
    if (run.keys.has(key)) run.weight += weight;
    if (run.weight >= LOOP_WEIGHT) return run.start;
    run.keys.add(key);
  }
  return undefined;
}

const CHECK_EVERY_CHARS = 200;

/** Follows prose as it streams, and tells when it repeats itself. It looks only now and then, to stay cheap. */
export function watchRepetition(): (textSoFar: string) => boolean {
  let checked = 0;
  return (text) => {
    if (Math.abs(text.length - checked) < CHECK_EVERY_CHARS) return false;
    checked = text.length;
    return repetitionStart(text) !== undefined;
  };
}

const ENDLESS_CHARS = 8_000;
const LONGEST_ROUND = 2_000;

/** A far stricter test, for code, where a table or a level's map may repeat a line for a while. */
export function isEndless(text: string): boolean {
  const tail = text.slice(-ENDLESS_CHARS);
  if (tail.length < ENDLESS_CHARS) return false;
  const round = tail.indexOf(tail.slice(0, LONGEST_ROUND), 1);
  return round > 0 && round <= LONGEST_ROUND && tail.startsWith(tail.slice(round));
}

function* sentencesOf(text: string): Generator<Sentence> {
  let start = 0;
  let from = 0;
  let fenced = false;
  let label = "";

  for (const { index } of text.matchAll(SENTENCE_END)) {
    const sentence = text.slice(from, index);
    from = index + 1;
    if (fenceOn(sentence)) fenced = !fenced;
    const prefix = LABEL.exec(sentence)?.[0] ?? "";
    const body = sentence.slice(prefix.length).trim().toLowerCase();
    if (/\d/.test(prefix)) label = prefix;
    // A heading that is only a number belongs to the sentence under it.
    if (!body) {
      if (!label) start = from;
      continue;
    }
    const weight = REQUIREMENT.test(label) ? REQUIREMENT_WEIGHT : body.replace(/\P{L}+/gu, "").length;
    yield { start, key: STATUS.test(body) ? label + body : body, weight: fenced ? weight * FENCED_SHARE : weight };
    start = from;
    label = "";
  }
}
