import { setTimeout as sleep } from "node:timers/promises";
import pRetry, { type Options } from "p-retry";

/** p-retry, by default without end. Where an error holds the `retryAfterMs` that a server asked for, that passes first. */
export function retry<T>(task: (attemptNumber: number) => Promise<T>, options: Options = {}): Promise<T> {
  const { shouldRetry = () => true, signal, unref } = options;
  return pRetry(task, {
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 100,
    maxTimeout: 30_000,
    ...options,
    async shouldRetry(attempt) {
      if (!(await shouldRetry(attempt))) return false;
      const { retryAfterMs } = attempt.error as { retryAfterMs?: number };
      if (retryAfterMs) await sleep(retryAfterMs, undefined, { signal, ref: !unref });
      return true;
    },
  });
}

/** Repeats a chore in the background, ever less often, until it says that it is done or the signal is aborted. */
export async function untilDone(chore: () => Promise<boolean>, options: Options = {}): Promise<void> {
  const attempt = async () => {
    if (!(await chore())) throw new Error("Not done yet");
  };
  await retry(attempt, { unref: true, ...options }).catch((error) => {
    if (!options.signal?.aborted) throw error;
  });
}
