import { LRUCache } from "lru-cache";
import { type Sketch, sketchOf } from "./sketch.ts";

/** What is remembered of a text, so that most turns need not read it. */
export interface Summary {
  /** In bytes, as it is shown. */
  size: number;
  /** Set for much text that a tool wrote, and nobody reads. */
  bulk?: "minified" | "generated";
  sketch: Sketch;
}

/** A summary, or why the file is not shown, as "it is ...". */
export type Reading = Summary | { reason: string };

const BULK_CHARS = 16_000;
const MINIFIED_LINE_CHARS = 1_000;
/** The marks that code generators agree on, in a comment at the top. */
const GENERATED = /^\W{1,20}(@generated\b|.{0,200}\bgenerated\b.{0,200}\bDO NOT EDIT\b)/im;

const findings = new LRUCache<string, Reading>({
  maxSize: 80 * 2 ** 20,
  sizeCalculation: (finding) => 400 + ("sketch" in finding ? finding.sketch.length : 0),
});

/** Looks at each content once. `key` stands for the content. */
export function remember<T extends Reading>(key: string, look: () => T): T {
  const known = findings.get(key) as T | undefined;
  const finding = known ?? look();
  if (!known) findings.set(key, finding);
  return finding;
}

export function summarize(text: string): Summary {
  return { size: Buffer.byteLength(text), bulk: bulkOf(text), sketch: sketchOf(text) };
}

export function bulkOf(text: string): Summary["bulk"] {
  if (text.length < BULK_CHARS) return undefined;
  if (GENERATED.test(text.slice(0, 400))) return "generated";
  const usualLines = Math.ceil(text.length / MINIFIED_LINE_CHARS);
  return text.split("\n", usualLines).length < usualLines ? "minified" : undefined;
}

export function linesIn(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}
