import { type APIEmbed, type APIMessage, MessageType } from "discord.js";
import type { Input, MessageContent, Place, Quote } from "../../src/chat/platform.ts";
import { lines } from "../../src/text/markdown.ts";
import { attachmentOf } from "./attachments.ts";
import type { Bot } from "./bot.ts";
import { timeOf } from "./history.ts";
import { personOf } from "./places.ts";

const MENTION = /<@&?(\d+)>[,:]? ?/g;

type Part = Pick<APIMessage, "content" | "embeds">;

/** The bot's own messages, and those of its personas' webhook. */
export function isOurs({ client }: Bot, { author, application_id }: APIMessage): boolean {
  return author.id === client.user?.id || (application_id !== undefined && application_id === client.application?.id);
}

export function readMessage(bot: Bot, message: APIMessage, place: Place): MessageContent {
  const forwarded = (message.message_snapshots ?? []).map((snapshot) => snapshot.message);
  const repliedTo = message.type === MessageType.Reply ? message.referenced_message : undefined;
  const quotes: (Quote | undefined)[] = [
    // The personas have their own words in the project.
    repliedTo && !isOurs(bot, repliedTo)
      ? { source: `In reply to ${personOf(repliedTo.author, undefined).name}`, text: textOf(repliedTo) }
      : undefined,
    ...forwarded.map((part) => ({ source: "Forwarded", text: textOf(part) })),
    ...message.embeds.map((embed) => ({ source: "Embedded", text: embedText(embed) })),
  ];
  return {
    id: message.id,
    at: timeOf(message.id),
    input: inputOf(bot, message, place),
    attachments: [message, ...forwarded].flatMap((part) =>
      part.attachments.map((file) => attachmentOf(file, bot.apiUrl, message.content)),
    ),
    quotes: quotes.filter((quote): quote is Quote => Boolean(quote?.text)),
    names: Object.fromEntries(message.mentions.map((user) => [user.id, personOf(user, undefined).name])),
  };
}

/** In a thread, a mention anywhere addresses the bot, and so does a reply to it. */
export function inputOf(bot: Bot, message: APIMessage, place: Place): Extract<Input, { kind: "text" }> {
  const { client } = bot;
  const text = message.content.replace(/<@!(\d+)>/g, "<@$1>");
  // Discord's picker offers the bot's own role beside the bot, under the same name.
  const isBot = (id = "") =>
    (client.guilds.cache.get(place.workspace)?.roles.cache.get(id)?.tags?.botId ?? id) === client.user?.id;
  const mentions = [...text.matchAll(MENTION)];
  const opening = mentions.find(({ index }) => text.slice(0, index).trim() === "");
  if (opening && !isBot(opening[1])) return { kind: "text", text, opensWith: "person" };
  const ours = opening ?? (place.thread ? mentions.find(([, id]) => isBot(id)) : undefined);
  if (ours) return { kind: "text", text: text.replace(ours[0], "").trim(), opensWith: "bot" };
  const repliedTo = place.thread ? message.referenced_message : undefined;
  return repliedTo && isOurs(bot, repliedTo) ? { kind: "text", text, opensWith: "bot" } : { kind: "text", text };
}

function textOf({ content, embeds = [] }: Part): string {
  return lines(content, ...embeds.map(embedText));
}

function embedText({ author, title, url, description, fields = [], footer }: APIEmbed): string {
  const said = lines(
    author?.name,
    title,
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    footer?.text,
  );
  return said && lines(said, url);
}
