const BYTES_PER_TOKEN = 3;

/** A cautious count: one token for every three bytes of UTF-8. Real tokenizers need fewer for prose and code. */
export function estimateTokens(text: string): number {
  return tokensIn(Buffer.byteLength(text));
}

export function tokensIn(bytes: number): number {
  return Math.ceil(bytes / BYTES_PER_TOKEN);
}

/** The most bytes that a text may have and still count as `tokens`. */
export function bytesIn(tokens: number): number {
  return Math.max(0, Math.floor(tokens)) * BYTES_PER_TOKEN;
}
