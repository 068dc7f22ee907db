import { channelLink, Status } from "discord.js";
import type { Platform, PlatformLimits } from "../../src/chat/platform.ts";
import type { Log } from "../../src/log.ts";
import { findActivity } from "./activity.ts";
import { type Credentials, createBot } from "./bot.ts";
import { connect } from "./connection.ts";
import { readDiscussion } from "./discussion.ts";
import { forwardEvents } from "./events.ts";
import { readHistory } from "./messages.ts";
import { createVouching } from "./owners.ts";
import { TEXT_LIMIT } from "./render.ts";
import { Sender } from "./sender.ts";

interface DiscordOptions extends Credentials {
  log: Log;
  /** Prints a line for the operator, such as the invite link. */
  announce(line: string): void;
}

const LIMITS: PlatformLimits = {
  text: TEXT_LIMIT,
  files: 10,
  fileBytes: 10 * 1024 * 1024,
  filesBesideText: true,
  // A channel's webhooks share 30 calls a minute, and finished messages need some of them.
  drafts: { everyMs: 2500, per: "channel" },
};

export function createDiscord(options: DiscordOptions): Platform {
  const bot = createBot(options, options.log);
  const { client } = bot;
  const sender = new Sender(bot);
  const stopping = new AbortController();
  return {
    name: "discord",
    limits: LIMITS,
    start(host) {
      forwardEvents(bot, host);
      return connect({ bot, host, token: options.token, announce: options.announce, stopped: stopping.signal });
    },
    async stop() {
      stopping.abort();
      // The SDK finishes a reconnection that it has begun, and the host must hear nothing of it.
      client.ws.removeAllListeners();
      await client.destroy();
    },
    connected: () => client.isReady() && client.ws.shards.every((shard) => shard.status === Status.Ready),
    send: (thread, post, replacing) => sender.send(thread, post, replacing),
    find: (thread, post, since) => sender.find(thread, post, since),
    history: (thread, since) => readHistory(bot, thread, since),
    discussion: (thread, after, before) => readDiscussion(bot, thread, after, before),
    linkTo: ({ workspace, thread }) => channelLink(thread, workspace),
    activity: (since) => findActivity(bot, since),
    vouchesFor: createVouching(bot),
  };
}
