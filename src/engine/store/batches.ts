import { createHash } from "node:crypto";

const BATCH_RECORDS = 250;
const BATCH_BYTES = 1_000_000;

/** The name of an immutable record. */
export function hashOf(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest().toString("hex", 0, 16);
}

/** As many as one statement should carry. */
export function* batches<T>(items: Iterable<T>, sizeOf: (item: T) => number = () => 0): Generator<T[]> {
  let [batch, bytes]: [T[], number] = [[], 0];
  for (const item of items) {
    batch.push(item);
    bytes += sizeOf(item);
    if (batch.length < BATCH_RECORDS && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
