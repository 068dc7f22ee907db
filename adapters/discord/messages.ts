import { type APIMessage, type GatewayMessageCreateDispatchData, MessageType, Routes } from "discord.js";
import { DeliveryError, type Incoming, type Place } from "../../src/chat/platform.ts";
import { messageOf } from "../../src/errors.ts";
import type { Bot } from "./bot.ts";
import { inputOf, readMessage } from "./content.ts";
import { deliveryError } from "./faults.ts";
import { messagesSince } from "./history.ts";
import { lackingIn } from "./permissions.ts";
import { fetchMember, fetchPlace, type Membership, personOf } from "./places.ts";
import { once, renderAnswer, replyTo, withFields } from "./render.ts";
import { openThread } from "./threads.ts";

/** Leaves out bots, webhooks, and notices such as a rename or a pin. */
export function isFromPerson({ author, webhook_id, type }: APIMessage): boolean {
  return !author.bot && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);
}

/** Undefined for talk in a channel that is not meant for the bot. */
export async function readLive(bot: Bot, message: GatewayMessageCreateDispatchData): Promise<Incoming | undefined> {
  const place = await fetchPlace(bot.client, message.channel_id);
  return place && isWanted(bot, message, place) ? incomingOf(bot, message, place, message.member) : undefined;
}

/** One server's people, by id. Unlike an event, a message from history does not carry its author's roles. */
export type Members = Map<string, Membership | undefined>;

export async function readHistory(
  bot: Bot,
  place: Place,
  since: number,
  rest = bot.client.rest,
  members: Members = new Map(),
): Promise<Incoming[]> {
  // Discord would answer as if nothing had been written.
  if (lackingIn(bot.client, place.channel, ["ReadMessageHistory"]).length > 0)
    throw new DeliveryError("rejected", "The bot lacks Read Message History");
  try {
    const wanted = (message: APIMessage) => isFromPerson(message) && isWanted(bot, message, place);
    const messages = (await messagesSince(rest, place.thread ?? place.channel, since, wanted)).reverse();
    for (const { author } of messages) {
      if (!members.has(author.id)) members.set(author.id, await fetchMember(rest, place.workspace, author.id));
    }
    return messages.map((message) => incomingOf(bot, message, place, members.get(message.author.id)));
  } catch (error) {
    throw deliveryError(error, bot.client, place, "busy");
  }
}

function isWanted(bot: Bot, message: APIMessage, place: Place): boolean {
  if (place.thread) return true;
  const { text, opensWith } = inputOf(bot, message, place);
  return opensWith === "bot" || text.trimStart().startsWith("!");
}

function incomingOf(bot: Bot, message: APIMessage, place: Place, member: Membership | undefined): Incoming {
  const { id, author, channel_id: channel } = message;
  let isLost = false;
  return {
    ...readMessage(bot, message, place),
    person: personOf(author, member),
    place,
    openThread: (title, opening) => openThread(bot, { id, kind: "message", user: author.id, place }, title, opening),
    lostAnswer: () => isLost,
    async answer(answer) {
      const mayReply = lackingIn(bot.client, place.channel, ["ReadMessageHistory"]).length === 0;
      const request = withFields(renderAnswer(answer), { ...(mayReply && replyTo(id)), ...once(id, answer.text) });
      await bot.client.rest.post(Routes.channelMessages(channel), request).catch((error) => {
        isLost ||= deliveryError(error, bot.client, place, "busy").fault === "busy";
        bot.log.warn({ channel, cause: messageOf(error) }, "Could not answer a message");
      });
    },
  };
}
