import {
  type APIInteraction,
  GatewayDispatchEvents,
  type GatewayMessageCreateDispatchData,
  type GatewayMessageDeleteBulkDispatchData,
  type GatewayMessageDeleteDispatchData,
  type GatewayMessageUpdateDispatchData,
  InteractionType,
} from "discord.js";
import type { Host } from "../../src/chat/platform.ts";
import { messageOf } from "../../src/errors.ts";
import type { Bot } from "./bot.ts";
import { acceptInteraction, autocomplete } from "./interactions.ts";
import { isFromPerson, readLive } from "./messages.ts";
import { cachedChannel, fetchPlace } from "./places.ts";

/** Hands the gateway's events to the host. They are read raw, since the SDK drops those of a thread it has not cached. */
export function forwardEvents(bot: Bot, host: Host): void {
  const lastInThread = new Map<string, Promise<void>>();

  function warn(error: unknown): void {
    bot.log.warn({ cause: messageOf(error) }, "Could not handle a Discord event");
  }

  /** A thread's events keep their order. Those of a channel belong to no one conversation, and wait for nothing. */
  function schedule(channel: string, work: () => Promise<void>): void {
    const done = (lastInThread.get(channel) ?? Promise.resolve()).then(work).catch(warn);
    if (cachedChannel(bot.client, channel)) return;
    lastInThread.set(channel, done);
    void done.then(() => lastInThread.get(channel) === done && lastInThread.delete(channel));
  }

  bot.client.ws.on(GatewayDispatchEvents.MessageCreate, (message: GatewayMessageCreateDispatchData) => {
    if (!message.guild_id || !isFromPerson(message)) return;
    schedule(message.channel_id, async () => {
      const incoming = await readLive(bot, message).catch((error) => {
        // Its thread could not be looked up, so it is as good as missed.
        host.reconnected("discord");
        throw error;
      });
      if (incoming) await host.receive(incoming);
    });
  });

  function revised(channel: string, ids: string[]): void {
    if (cachedChannel(bot.client, channel)) return;
    schedule(channel, async () => {
      const place = await fetchPlace(bot.client, channel);
      if (place?.thread) for (const id of ids) await host.revised({ ...place, thread: channel }, id);
    });
  }
  bot.client.ws.on(GatewayDispatchEvents.MessageUpdate, (message: GatewayMessageUpdateDispatchData) => {
    if (message.guild_id && message.author && isFromPerson(message)) revised(message.channel_id, [message.id]);
  });
  bot.client.ws.on(GatewayDispatchEvents.MessageDelete, ({ channel_id, id }: GatewayMessageDeleteDispatchData) =>
    revised(channel_id, [id]),
  );
  bot.client.ws.on(
    GatewayDispatchEvents.MessageDeleteBulk,
    ({ channel_id, ids }: GatewayMessageDeleteBulkDispatchData) => revised(channel_id, ids),
  );

  bot.client.ws.on(GatewayDispatchEvents.InteractionCreate, (interaction: APIInteraction) => {
    if (interaction.type === InteractionType.ApplicationCommandAutocomplete) {
      autocomplete(bot, host, interaction).catch(warn);
      return;
    }
    const work = acceptInteraction(bot, host, interaction);
    if (work) schedule(interaction.channel?.id ?? "", work);
  });
}
