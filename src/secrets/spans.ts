/** A place in a text. */
export interface SecretSpan {
  start: number;
  end: number;
}

type Fits = (value: string, match: RegExpExecArray) => boolean;

const WINDOW = 2 ** 16;
/** Longer than any one secret. */
const MARGIN = 2 ** 13;

/** Where a pattern's last matched group is, or the whole match if it has none. The pattern needs the flags `dg`. */
function spanOf({ indices = [] }: { indices?: ([number, number] | undefined)[] }): SecretSpan {
  const [start = 0, end = 0] = indices.findLast(Boolean) ?? [];
  return { start, end };
}

export function spansOf(text: string, pattern: RegExp, fits: Fits = () => true): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const match of text.matchAll(pattern)) {
    const span = spanOf(match);
    if (fits(text.slice(span.start, span.end), match)) spans.push(span);
  }
  return spans;
}

/** A long text in parts that overlap, so that no pattern sees much at once. Only what starts in a part's own length counts. */
export function* windowsOf(text: string): Iterable<{ from: number; part: string; owns(span: SecretSpan): boolean }> {
  for (let from = 0; from < text.length; from += WINDOW) {
    const before = Math.min(from, MARGIN);
    const owns = ({ start }: SecretSpan) => start >= before && start < before + WINDOW;
    yield { from: from - before, part: text.slice(from - before, from + WINDOW + MARGIN), owns };
  }
}

/** Spans that overlap are replaced as one. */
export function replaceSpans(text: string, spans: SecretSpan[], replacement: (value: string) => string): string {
  const joined: SecretSpan[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  const parts = joined.map(
    ({ start, end }, index) => text.slice(joined[index - 1]?.end, start) + replacement(text.slice(start, end)),
  );
  return parts.join("") + text.slice(joined.at(-1)?.end);
}
