import type { SecretSpan } from "./spans.ts";

/** Test runners shorten a long value so: `'sk-proj-a1B2...x9Yz0'`. */
const CUT = /(?<!\.)\.{3}(?!\.)|…/g;
const SHORTEST = 6;
const LONGEST = 60;
/** No runner shortens less. */
const SHORTEST_CUT = 20;

/** Finds the start and the end of a secret on either side of a cut. */
export class Stumps {
  private readonly starts = new Set<string>();
  private readonly ends = new Set<string>();

  constructor(secrets: string[]) {
    for (const secret of secrets.filter(({ length }) => length >= SHORTEST_CUT)) {
      for (let length = SHORTEST; length < Math.min(LONGEST, secret.length); length++) {
        this.starts.add(secret.slice(0, length));
        this.ends.add(secret.slice(-length));
      }
    }
  }

  in(text: string): SecretSpan[] {
    const spans: SecretSpan[] = [];
    let previous = 0;
    const cuts = this.starts.size > 0 ? Array.from(text.matchAll(CUT)) : [];
    for (const [nth, { 0: cut, index }] of cuts.entries()) {
      const [after, next] = [index + cut.length, cuts[nth + 1]?.index ?? text.length];
      for (let length = SHORTEST; length < LONGEST; length++) {
        const [start, end] = [index - length, after + length];
        if (start >= previous && this.starts.has(text.slice(start, index))) spans.push({ start, end: index });
        if (end <= next && this.ends.has(text.slice(after, end))) spans.push({ start: after, end });
      }
      previous = after;
    }
    return spans;
  }
}
