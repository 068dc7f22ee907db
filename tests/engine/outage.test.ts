import { afterEach, expect, test, vi } from "vitest";
import { outwait } from "../../src/engine/worker/outage.ts";
import { ModelError } from "../../src/model/model.ts";
import { NO_USAGE } from "../../src/model/reply.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: async (ms) => void vi.setSystemTime(Date.now() + ms) }));
afterEach(() => void vi.useRealTimers());

function during(minutes, { fault = "unreachable", isInDoubt = false, ...extras } = {}) {
  vi.useFakeTimers({ now: 0 });
  const ask = vi.fn(async () => {
    if (Date.now() < minutes * 60_000) throw new ModelError(fault, "down", NO_USAGE, extras);
    return "answer";
  });
  const result = outwait(ask, { tell() {}, signal: new AbortController().signal, isInDoubt });
  return { ask, result: Promise.all([result, vi.runAllTimersAsync()]).then(([answer]) => answer) };
}

test("an outage of ten minutes is waited out, and one of twenty is not", async () => {
  expect(await during(10).result).toBe("answer");
  expect(Date.now()).toBeLessThanOrEqual(10.5 * 60_000);
  await expect(during(20).result).rejects.toThrow("down");
});

test("a server that asks for a pause gets it", async () => {
  const { ask, result } = during(5, { retryAfterMs: 300_000 });
  await result;
  expect(ask).toHaveBeenCalledTimes(2);
});

test.each([
  [{ fault: "setup" }, 1],
  [{ fault: "interrupted" }, 2],
  [{ unconnected: true, isInDoubt: true }, 1],
])("%j is not waited for", async (kind, calls) => {
  const { ask, result } = during(10, kind);
  await expect(result).rejects.toThrow("down");
  expect(ask).toHaveBeenCalledTimes(calls);
});
