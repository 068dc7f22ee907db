import { expect, onTestFinished } from "vitest";
import { createSlack } from "../../../adapters/slack/platform.ts";
import type { Host, Incoming, Post } from "../../../src/chat/platform.ts";
import { type SlackStage, startSlack } from "./stage.ts";

const ignore = () => {};
export const silentLog = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export function accessTo({ env }: SlackStage) {
  return { botToken: env.SLACK_BOT_TOKEN, appToken: env.SLACK_APP_TOKEN, apiUrl: env.SLACK_API_URL };
}

export function post(fields: Partial<Post>): Post {
  return { key: "key", from: "coder", text: "", files: [], buttons: [], notify: [], draft: false, ...fields };
}

/** The adapter on a stage of its own, with a host that only records. Both end with the test. */
export async function startBot(options?: Parameters<typeof startSlack>[0]) {
  const stage = await startSlack(options);
  const seen = { events: [] as Incoming[], announced: [] as string[], failures: [] as Error[], reconnections: 0 };
  const host: Host = {
    receive: async (incoming) => void seen.events.push(incoming),
    revised: async () => {},
    suggest: async () => ["script", "game"],
    reconnected: () => void seen.reconnections++,
    failed: (error) => void seen.failures.push(error),
  };
  const slack = createSlack({ ...accessTo(stage), log: silentLog, announce: (line) => seen.announced.push(line) });
  onTestFinished(async () => {
    await slack.stop();
    await stage.close();
    expect(stage.violations).toEqual([]);
  });
  await slack.start(host);

  /** The event that an action brings about. */
  async function hear(action: () => Promise<unknown>): Promise<Incoming> {
    const before = seen.events.length;
    await action();
    await expect.poll(() => seen.events.length, { interval: 5 }).toBeGreaterThan(before);
    return seen.events[before] as Incoming;
  }

  async function open(channel?: string) {
    const incoming = await hear(() => stage.command("newproject", { request: "A clock" }, { channel }));
    return incoming.openThread("clock", "A clock");
  }

  return { stage, slack, host, seen, hear, open };
}
