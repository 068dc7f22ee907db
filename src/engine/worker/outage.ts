import { ModelError } from "../../model/model.ts";
import { retry } from "../../retry.ts";

const PATIENCE_MS = 15 * 60_000;
const FIRST_PAUSE_MS = 2_000;

interface Vigil {
  tell(progress: string): void;
  signal: AbortSignal;
  /** Whether an address at which nothing answers is more likely mistyped than down. */
  isInDoubt: boolean;
}

/** Asks again and again while the model's server is down, for a loop that nobody watches. */
export function outwait<T>(ask: () => Promise<T>, { tell, signal, isInDoubt }: Vigil): Promise<T> {
  let giveUpAt: number | undefined;
  return retry(ask, {
    signal,
    minTimeout: FIRST_PAUSE_MS,
    shouldRetry({ error, attemptNumber }) {
      if (!(error instanceof ModelError) || (error.unconnected && isInDoubt)) return false;
      // A reply that breaks off has been paid for, so that is waited out only as the start of an outage.
      if (error.fault !== "unreachable" && (error.fault !== "interrupted" || attemptNumber > 1)) return false;
      giveUpAt ??= Date.now() + PATIENCE_MS;
      if (Date.now() + (error.retryAfterMs ?? 0) >= giveUpAt) return false;
      const minutes = Math.ceil((giveUpAt - Date.now()) / 60_000);
      tell(`The model server is down or overloaded. I will keep trying for up to ${minutes} min`);
      return true;
    },
  });
}
