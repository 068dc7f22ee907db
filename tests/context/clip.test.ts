import fc from "fast-check";
import { expect, test } from "vitest";
import { clip } from "../../src/context/clip.ts";
import { estimateTokens } from "../../src/text/tokens.ts";

test("leaves a text that fits as it is", () => {
  expect(clip("abcdef", 2)).toBe("abcdef");
});

test("keeps whole lines from both ends, and counts what is between them", () => {
  const text = Array.from({ length: 500 }, (_, index) => `line ${index}`).join("\n");
  const [head, missing, tail] = clip(text, 60).split(/\n\[\.\.\. (\d+) characters left out \.\.\.\]\n/);
  expect(text.startsWith(`${head}\n`)).toBe(true);
  expect(text.endsWith(`\n${tail}`)).toBe(true);
  expect(Math.min(head.length, tail.length)).toBeGreaterThan(50);
  expect(head.length + Number(missing) + tail.length).toBe(text.length);
});

test("never exceeds its limit or splits a character", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "\n", "é", "語", "😀"), maxLength: 300, size: "max" });
  const holds = fc.property(texts, fc.nat(80), (text, tokens) => {
    const clipped = clip(text, tokens);
    expect(estimateTokens(clipped)).toBeLessThanOrEqual(tokens);
    expect(clipped).not.toContain("\ufffd");
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});
