import { type APIMessage, RESTJSONErrorCodes as Code, MessageType, Routes } from "discord.js";
import type { Discussion, Thread } from "../../src/chat/platform.ts";
import { messageOf, Refusal } from "../../src/errors.ts";
import type { Bot } from "./bot.ts";
import { isOurs, readMessage } from "./content.ts";
import { hasCode } from "./faults.ts";
import { pages, timeOf } from "./history.ts";
import { askFor, lackingIn, TO_SPEAK } from "./permissions.ts";
import { personOf } from "./places.ts";

const MOST_MESSAGES = 500;
const SPOKEN = [MessageType.Default, MessageType.Reply, MessageType.ChatInputCommand];

export async function readDiscussion(bot: Bot, thread: Thread, after: number, before: number): Promise<Discussion> {
  const lacking = lackingIn(bot.client, thread.channel, [...TO_SPEAK, "ReadMessageHistory"]);
  if (lacking.length > 0) throw new Refusal(askFor(lacking, thread.channel));
  const found: APIMessage[] = [];
  let isCut = false;
  try {
    for await (const page of pages(bot.client.rest, thread.thread, after)) {
      isCut = found.length >= MOST_MESSAGES;
      if (isCut) break;
      found.push(...page);
    }
    if (after === 0 && !found.some(({ id }) => id === thread.thread)) found.push(...(await starterOf(bot, thread)));
  } catch (error) {
    throw new Refusal(`I could not read this thread: ${messageOf(error)}. Mention me again in a moment.`);
  }
  const messages = found
    .filter(({ id, type }) => timeOf(id) > after && timeOf(id) <= before && SPOKEN.includes(type))
    .filter((message) => !isOurs(bot, message))
    .reverse()
    .map((message) => ({
      ...readMessage(bot, message, thread),
      author: personOf(message.author, undefined).name,
      isByApp: Boolean(message.author.bot || message.webhook_id),
    }));
  return { messages, isCut };
}

/** The message that a thread was started on has the thread's id. It lies in the channel, or in a forum's post itself. */
async function starterOf({ client }: Bot, { channel, thread }: Thread): Promise<APIMessage[]> {
  const home = client.channels.cache.get(channel)?.isThreadOnly() ? thread : channel;
  try {
    return [(await client.rest.get(Routes.channelMessage(home, thread))) as APIMessage];
  } catch (error) {
    if (hasCode(error, Code.UnknownMessage)) return [];
    throw error;
  }
}
