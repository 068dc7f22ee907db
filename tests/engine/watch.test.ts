import { expect, onTestFinished, test, vi } from "vitest";
import { openApp } from "../../src/cli/app.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { readSettings } from "../../src/settings.ts";
import { scratch } from "../support/process.ts";

const MINUTE_MS = 60_000;

/** The engine on a real store and a clock that the test moves, with a platform on which nothing is ever written. */
async function watching() {
  const app = await openApp(readSettings({ THREADSMITH_DATA_DIR: scratch(), THREADSMITH_SANDBOX: "off" }));
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => {
    vi.useRealTimers();
    return app.close();
  });
  const platform = {
    name: "slack",
    limits: { drafts: { everyMs: 1000, per: "workspace" } },
    isUp: true,
    searches: [],
    start: async () => {},
    stop: async () => {},
    connected: () => platform.isUp,
    activity(since) {
      platform.searches.push(since);
      return [];
    },
  };
  const mark = () => app.core.projects.records.get(keys.heard("slack"));
  // `expect.poll` would move the clock.
  async function reaches(time: number) {
    while ((await mark())?.until !== time) await new Promise(setImmediate);
  }
  return { platform, mark, reaches, start: () => app.serve(platform).start({ recover: true }) };
}

test("the mark follows the clock only while nothing can be missed", async () => {
  const { platform, reaches, start } = await watching();
  await start();
  await reaches(Date.now());
  vi.advanceTimersByTime(MINUTE_MS);
  const cutOff = Date.now();
  await reaches(cutOff);

  platform.isUp = false;
  vi.advanceTimersByTime(60 * MINUTE_MS);
  platform.isUp = true;
  vi.advanceTimersByTime(MINUTE_MS);
  const asleep = Date.now();
  await reaches(asleep);

  vi.setSystemTime(asleep + 60 * MINUTE_MS);
  vi.advanceTimersByTime(MINUTE_MS);
  await reaches(Date.now());
  expect(platform.searches.slice(1)).toEqual([cutOff - 10 * MINUTE_MS, asleep - 10 * MINUTE_MS]);
});

test("a first start that never connected leaves no mark", async () => {
  const { platform, mark, start } = await watching();
  platform.start = () => Promise.reject(new Error("wrong token"));
  await expect(start()).rejects.toThrow("wrong token");
  expect(await mark()).toBeUndefined();
});
