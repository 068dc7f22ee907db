import { setTimeout as sleep } from "node:timers/promises";
import { ModelError } from "../../model/model.ts";

const PATIENCE_MS = 15 * 60_000;
const FIRST_PAUSE_MS = 2_000;
const LONGEST_PAUSE_MS = 30_000;

interface Vigil {
  tell(progress: string): void;
  signal: AbortSignal;
  /** Whether an address at which nothing answers is more likely mistyped than down. */
  isInDoubt: boolean;
}

/** Asks again and again while the model's server is down, for a loop that nobody watches. */
export async function outwait<T>(ask: () => Promise<T>, { tell, signal, isInDoubt }: Vigil): Promise<T> {
  let giveUpAt: number | undefined;
  for (let failures = 0; ; failures++) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof ModelError) || (error.unconnected && isInDoubt)) throw error;
      // A reply that breaks off has been paid for, so that is waited out only as the start of an outage.
      if (error.fault !== "unreachable" && (error.fault !== "interrupted" || failures > 0)) throw error;
      giveUpAt ??= Date.now() + PATIENCE_MS;
      const pauseMs = Math.max(error.retryAfterMs ?? 0, Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** failures));
      if (Date.now() + pauseMs > giveUpAt) throw error;
      const minutes = Math.ceil((giveUpAt - Date.now()) / 60_000);
      tell(`The model server is down or overloaded. I will keep trying for up to ${minutes} min`);
      await sleep(pauseMs, undefined, { signal });
    }
  }
}
