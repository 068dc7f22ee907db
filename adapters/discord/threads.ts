import {
  type APIChannel,
  type APIMessage,
  ChannelFlags,
  ChannelType,
  RESTJSONErrorCodes as Code,
  Routes,
  ThreadAutoArchiveDuration,
  type ThreadOnlyChannel,
} from "discord.js";
import type { Place, Thread } from "../../src/chat/platform.ts";
import { Mutex } from "../../src/engine/mutex.ts";
import { messageOf, Refusal } from "../../src/errors.ts";
import type { Bot } from "./bot.ts";
import { hasCode } from "./faults.ts";
import { findOpening, findThread, type Origin, sourceLine } from "./opened.ts";
import { askFor, lackingIn, type Permission, TO_SPEAK } from "./permissions.ts";
import { cachedChannel, isPrivate } from "./places.ts";
import { clip, once, type Payload, renderOpening, withFields } from "./render.ts";

const NAME_LIMIT = 100;
const privateOpenings = new Mutex();

interface Order {
  bot: Bot;
  origin: Origin;
  settings: { name: string; auto_archive_duration: ThreadAutoArchiveDuration };
  opening: Payload;
}

/** For a message, this is safe to repeat: it takes up whatever an earlier attempt left. */
export async function openThread(bot: Bot, origin: Origin, title: string, opening: string): Promise<Thread> {
  const settings = {
    name: clip(title.replace(/\s+/g, " ").trim() || "Project", NAME_LIMIT),
    auto_archive_duration: ThreadAutoArchiveDuration.OneWeek,
  };
  try {
    const rendered = renderOpening(opening.trim() || settings.name, sourceLine(origin));
    const thread = await open({ bot, origin, settings, opening: rendered });
    void join(bot, thread, origin.user);
    return { ...origin.place, thread };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const mend = hasCode(error, Code.MaximumActiveThreads) ? "Close some threads" : "Wait a moment";
    throw new Refusal(`Discord would not open a thread: ${messageOf(error)}. ${mend} and try again.`);
  }
}

async function open(order: Order): Promise<string> {
  const { place, id, kind } = order.origin;
  const parent = cachedChannel(order.bot.client, place.channel);
  if (!parent) throw new Refusal("I am not a member of this server. Ask an admin to add me with my invite link.");
  // A forum post has the id of its first message: one that was written to the bot is already the thread.
  if (place.thread === id) {
    need(order, []);
    return id;
  }
  if (parent.isThreadOnly()) return inForum(order, parent);
  if (parent.isVoiceBased())
    throw new Refusal("A voice channel has no threads. Ask again in a text channel or a forum.");
  if (place.private && !isPrivate(parent)) return privately(order);
  return kind === "message" && !place.thread ? onMessage(order, id) : onOpening(order);
}

function need(order: Order, wanted: Permission[]): void {
  const { channel } = order.origin.place;
  const labels = lackingIn(order.bot.client, channel, [...TO_SPEAK, ...wanted]);
  if (labels.length > 0) throw new Refusal(askFor(labels, channel));
}

/** Safe to repeat: a message has at most one thread, which takes the message's id. */
async function onMessage(order: Order, message: string): Promise<string> {
  need(order, ["CreatePublicThreads", "ReadMessageHistory"]);
  try {
    await order.bot.client.rest.post(Routes.threads(order.origin.place.channel, message), { body: order.settings });
  } catch (error) {
    if (!hasCode(error, Code.ThreadAlreadyCreatedForMessage)) throw error;
  }
  return message;
}

async function onOpening(order: Order): Promise<string> {
  need(order, ["SendMessages", "CreatePublicThreads", "ReadMessageHistory"]);
  const { bot, origin } = order;
  const { channel } = origin.place;
  return onMessage(order, (await findOpening(bot, origin, channel)) ?? (await postOpening(order, channel)));
}

/** What was asked in a private thread stays out of the channel around it. */
async function privately(order: Order): Promise<string> {
  need(order, ["CreatePrivateThreads"]);
  const { bot, origin, settings } = order;
  // In turn, so that a blank thread is never one that another request is about to use.
  return privateOpenings.run(origin.place.channel, async () => {
    const found = await findThread(bot, origin, ChannelType.PrivateThread, settings.name);
    const thread = found?.id ?? (await create(order, { type: ChannelType.PrivateThread }));
    if (!found || found.blank) await postOpening(order, thread);
    return thread;
  });
}

async function inForum(order: Order, forum: ThreadOnlyChannel): Promise<string> {
  need(order, ["SendMessages"]);
  const found = await findThread(order.bot, order.origin, ChannelType.PublicThread, order.settings.name);
  if (found && !found.blank) return found.id;
  return create(order, { message: order.opening.body, applied_tags: tagsFor(forum, order.origin.place) });
}

/** The tags of the post that the request came from, or the forum's first where it insists on one. */
function tagsFor(forum: ThreadOnlyChannel, { thread = "" }: Place): string[] {
  const usable = forum.availableTags.filter((tag) => !tag.moderated).map((tag) => tag.id);
  const inherited = forum.threads.cache.get(thread)?.appliedTags.filter((tag) => usable.includes(tag)) ?? [];
  if (inherited.length > 0 || !forum.flags.has(ChannelFlags.RequireTag)) return inherited;
  if (usable.length > 0) return usable.slice(0, 1);
  throw new Refusal(
    "This forum requires a tag, and only moderators may use its tags. Ask an admin to add an open one.",
  );
}

async function create({ bot, origin, settings }: Order, fields: Record<string, unknown>): Promise<string> {
  const body = { ...settings, ...fields };
  return ((await bot.client.rest.post(Routes.threads(origin.place.channel), { body })) as APIChannel).id;
}

async function postOpening({ bot, origin, opening }: Order, channel: string): Promise<string> {
  const request = withFields(opening, once(origin.id, channel, "opening"));
  return ((await bot.client.rest.post(Routes.channelMessages(channel), request)) as APIMessage).id;
}

/** Puts the thread in the person's sidebar. */
async function join({ client, log }: Bot, thread: string, user: string): Promise<void> {
  await client.rest
    .put(Routes.threadMembers(thread, user))
    .catch((error) => log.warn({ thread, cause: messageOf(error) }, "Could not add the manager to a thread"));
}
