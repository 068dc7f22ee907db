import { setMaxListeners } from "node:events";
import { DeliveryError, type Host, type Platform, type PlatformLimits } from "../../src/chat/platform.ts";
import type { Log } from "../../src/log.ts";
import { ActivityFinder } from "./activity.ts";
import { createClient, type SlackAccess } from "./api.ts";
import { SocketConnection } from "./connection.ts";
import { isBadToken, patiently, repeatableFault, writeFault } from "./faults.ts";
import { Inbound } from "./inbound.ts";
import { listen } from "./listeners.ts";
import { sdkLogger } from "./logger.ts";
import { TEXT_LIMIT } from "./markdown.ts";
import { Posts } from "./posts.ts";
import type { Session } from "./session.ts";
import { type Identity, identify, scopeFindings, tokenError } from "./setup.ts";
import { Threads } from "./threads.ts";

interface SlackOptions extends SlackAccess {
  log: Log;
  /** Shows a line to the operator. */
  announce(line: string): void;
}

type Parts = ReturnType<typeof assemble>;

const LIMITS: PlatformLimits = {
  text: TEXT_LIMIT,
  files: 10,
  fileBytes: 64 * 1024 * 1024,
  filesBesideText: false,
  // A workspace gets 50 edits a minute. Drafts take 40 at most, which leaves room for finished messages.
  drafts: { everyMs: 1500, per: "workspace" },
};

export function createSlack({ log, announce, ...access }: SlackOptions): Platform {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  let parts: Parts | undefined;

  async function attempt<T>(work: (parts: Parts) => Promise<T>, faultOf: typeof writeFault): Promise<T> {
    if (!parts) throw new DeliveryError("busy", "Slack is not connected yet");
    try {
      return await work(parts);
    } catch (error) {
      if (isBadToken(error)) parts.host.failed(tokenError("bot", error));
      throw faultOf(error);
    }
  }

  return {
    name: "slack",
    limits: LIMITS,
    async start(host) {
      const { signal } = stopping;
      const client = createClient(access.botToken, access.apiUrl, sdkLogger(log));
      const bot = await patiently(() => identify(client), signal).catch(blame("bot"));
      parts = assemble({ access, client, bot, log, signal }, host);
      const { connection } = parts;
      await patiently(() => connection.open(), signal).catch(blame("app"));
      for (const line of greeting(bot)) announce(line);
    },
    async stop() {
      stopping.abort();
      await parts?.connection.close();
      await parts?.inbound.drained();
    },
    connected: () => parts?.connection.up ?? false,
    send: (thread, post, replacing) => attempt(({ posts }) => posts.send(thread, post, replacing), writeFault),
    find: (thread, post, since) => attempt(({ posts }) => posts.find(thread, post, since), repeatableFault),
    history: (thread, since) => attempt(({ inbound }) => inbound.history(thread, since), repeatableFault),
    async discussion(thread, after, before) {
      if (!parts) throw new DeliveryError("busy", "Slack is not connected yet");
      return parts.inbound.discussion(thread, after, before);
    },
    linkTo: (thread) => parts?.threads.linkTo(thread) ?? "",
    async *activity(since, projects) {
      if (!parts) throw new DeliveryError("busy", "Slack is not connected yet");
      yield* parts.finder.find(since, await projects());
    },
  };
}

function assemble(session: Session, host: Host) {
  const threads = new Threads(session);
  const inbound = new Inbound(session, threads, host);
  const connection = new SocketConnection(session, host);
  listen(connection.app, inbound, threads, session.bot);
  return {
    host,
    threads,
    inbound,
    connection,
    finder: new ActivityFinder(session, inbound),
    posts: new Posts(session, threads),
  };
}

function blame(token: "bot" | "app") {
  return (error: unknown): never => {
    throw tokenError(token, error);
  };
}

function greeting(bot: Identity): string[] {
  const missing = scopeFindings(bot).filter((finding) => !finding.ok);
  return [
    `Slack: connected to ${bot.workspaceName} as @${bot.name}. Type /newproject in a channel.`,
    ...missing.map(({ detail, fix }) => `Slack: ${detail}. ${fix}`),
  ];
}
