import { expect, test, vi } from "vitest";
import { startSession } from "../support/session.ts";
import { gate, script } from "../support/team.ts";

test("a stop that is stored, but meets a fault of the store, still ends the running step", async () => {
  const { hold, open } = gate();
  const { app, say, send, team, head } = await startSession({ coder: { text: script(), hold } });
  await say("/newproject Add two numbers");
  await send("/next");
  await vi.waitUntil(() => team.asked("coder").length === 1, 10_000);

  vi.spyOn(app.core.ledger, "spent").mockRejectedValueOnce(new Error("disk I/O error"));
  expect(await say("/stop")).toContain("Stopped.");
  open();
  expect((await head()).turn?.state).toBe("stopped");
});

test("a stop that follows a step's claim at once is heard before the model is paid", async () => {
  const { app, say, send, team, head } = await startSession();
  await say("/newproject Add two numbers");
  const { records } = app.core.projects;
  const update = records.update.bind(records);
  const spy = vi.spyOn(records, "update").mockImplementation(async (key, change) => {
    const written = await update(key, change);
    if (written?.turn?.token) {
      spy.mockRestore();
      await send("/stop");
    }
    return written;
  });

  expect(await say("/next")).toContain("Stopped.");
  await say("/next");
  expect((await head()).version?.number).toBe(1);
  expect(team.asked("coder")).toHaveLength(1);
});
