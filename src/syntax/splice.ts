/** Text to put in place of a stretch of a source. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export const insertion = (at: number, text: string): Replacement => ({ start: at, end: at, text });

/** The splices must not overlap. Those at one place keep their order. */
export function spliced(source: string, splices: Replacement[]): string {
  let [result, done] = ["", 0];
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start)) {
    result += source.slice(done, start) + text;
    done = end;
  }
  return result + source.slice(done);
}
