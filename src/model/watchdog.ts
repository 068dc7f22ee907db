export interface Timeouts {
  firstTokenMs?: number;
  idleMs?: number;
  totalMs?: number;
}

/** A CPU reads a long prompt slowly, but Node's fetch gives up by itself after five silent minutes. */
export const FIRST_TOKEN_MS = 290_000;
const IDLE_MS = 120_000;
export const LONGEST_CALL_MS = 3_600_000;

/** The SDK's timeout ends with the headers, so a stream needs timers of its own. Aborts with a phrase as the reason. */
export function startWatchdog({
  firstTokenMs = FIRST_TOKEN_MS,
  idleMs = IDLE_MS,
  totalMs = LONGEST_CALL_MS,
}: Timeouts) {
  const controller = new AbortController();
  const after = (ms: number, what: string) => setTimeout(() => controller.abort(`${what} ${ms / 1000} seconds`), ms);
  const total = after(totalMs, "did not finish within");
  let silence = after(firstTokenMs, "sent nothing for");

  return {
    signal: controller.signal,
    feed() {
      clearTimeout(silence);
      silence = after(idleMs, "stalled for");
    },
    /** The model is at work on something that it does not show, which may take as long as a first token. */
    wait() {
      clearTimeout(silence);
      silence = after(firstTokenMs, "sent nothing for");
    },
    stop() {
      clearTimeout(silence);
      clearTimeout(total);
    },
  };
}
