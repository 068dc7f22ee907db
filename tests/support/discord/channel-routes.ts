import { checkThread, editMessage, pingedBy, readMessage, requireActive, requireUnlocked } from "./rules.ts";
import { ApiError, REQUIRE_TAG, snowflake, TYPES } from "./world.ts";

function messageIn(world, channel, id) {
  const message = world.messages.get(id);
  if (message?.channel_id !== channel.id) throw new ApiError(404, 10008, "Unknown Message");
  return message;
}

function ownMessage(world, channelId, id) {
  const channel = world.channel(channelId);
  world.require(channel);
  const message = messageIn(world, channel, id);
  if (message.author.id !== world.bot.id) world.violate("a change to another author's message", 50005);
  requireActive(channel);
  return message;
}

function post(world, request, id) {
  const { body, files } = request;
  const channel = world.channel(id);
  if (channel.type === TYPES.forum) world.violate("a message in a forum itself", 50008);
  world.require(channel, channel.thread_metadata ? "SendMessagesInThreads" : "SendMessages");
  if (files.length > 0) world.require(channel, "AttachFiles");
  if (body.message_reference) world.require(channel, "ReadMessageHistory");
  requireUnlocked(channel);
  const first = body.enforce_nonce && [...world.messages.values()].find((it) => it.kept.nonce === body.nonce);
  if (first) return first;
  const repliedTo = world.messages.get(body.message_reference?.message_id)?.author;
  const answerTo = channel.recipient ?? (repliedTo?.bot ? undefined : repliedTo?.id);
  const fields = { ...readMessage(world, request), type: repliedTo ? 19 : 0 };
  return world.addMessage(channel, world.bot, fields, { nonce: body.nonce, pinged: pingedBy(body), answerTo });
}

function history(world, { query }, id) {
  const channel = world.channel(id);
  world.require(channel);
  const limit = Number(query.get("limit") ?? 50);
  if (limit < 1 || limit > 100) world.violate("a page without 1 to 100 messages");
  if (!world.may(channel, "ReadMessageHistory")) return [];
  const before = BigInt(query.get("before") ?? 2n ** 63n);
  const earlier = world.messagesIn(id).filter((message) => BigInt(message.id) < before);
  return earlier.slice(-limit).reverse();
}

function threadOnMessage(world, { body }, channelId, id) {
  const channel = world.channel(channelId);
  if (channel.type !== TYPES.text) world.violate("a thread on a message outside a text channel", 50024);
  world.require(channel, "CreatePublicThreads");
  checkThread(world, body);
  messageIn(world, channel, id);
  if (world.channels.has(id)) throw new ApiError(400, 160004, "A thread has already been created for this message");
  return world.addThread(channel, { id, name: body.name });
}

function forumPost(world, forum, { name, message, applied_tags = [] }) {
  world.require(forum, "SendMessages");
  if (!message) world.violate("a forum post without a message");
  if (forum.flags & REQUIRE_TAG && applied_tags.length === 0) world.violate("a forum post without a tag", 40067);
  const open = forum.available_tags.filter((tag) => !tag.moderated).map((tag) => tag.id);
  if (!applied_tags.every((tag) => open.includes(tag))) world.violate("an unknown or moderated tag");
  const fields = readMessage(world, { body: message, files: [] });
  const thread = world.addThread(forum, { name, applied_tags });
  world.addMessage(thread, world.bot, { ...fields, id: thread.id }, { pinged: pingedBy(message) });
  return thread;
}

function thread(world, { body }, id) {
  const channel = world.channel(id);
  checkThread(world, body);
  if (channel.type === TYPES.forum) return forumPost(world, channel, body);
  if (channel.type !== TYPES.text) world.violate("a thread outside a text channel", 50024);
  const { name, type = TYPES.privateThread } = body;
  world.require(channel, type === TYPES.privateThread ? "CreatePrivateThreads" : "CreatePublicThreads");
  return world.addThread(channel, { name, type });
}

export const channelRoutes = {
  "GET /channels/:id": (world, _request, id) => {
    world.require(world.channel(id));
    return world.channel(id);
  },
  "PATCH /channels/:id": (world, { body }, id) => {
    const channel = world.channel(id);
    requireUnlocked(channel);
    world.changeThread(channel, { archived: body.archived });
    return channel;
  },
  "GET /channels/:id/messages": history,
  "GET /channels/:id/messages/:id": (world, _request, channel, id) => {
    world.require(world.channel(channel), "ReadMessageHistory");
    return messageIn(world, world.channel(channel), id);
  },
  "POST /channels/:id/messages": post,
  "PATCH /channels/:id/messages/:id": (world, request, channel, id) => {
    if (request.files.length > 0) world.require(world.channel(channel), "AttachFiles");
    return editMessage(world, ownMessage(world, channel, id), request);
  },
  "DELETE /channels/:id/messages/:id": (world, _request, channel, id) => {
    world.messages.delete(ownMessage(world, channel, id).id);
  },
  "POST /channels/:id/messages/:id/threads": threadOnMessage,
  "POST /channels/:id/threads": thread,
  "PUT /channels/:id/thread-members/:id": (world, _request, id, user) => {
    world.channel(id).members.push(user);
  },
  "GET /channels/:id/webhooks": (world, _request, id) => {
    world.require(world.channel(id), "ManageWebhooks");
    return [...world.webhooks.values()].filter((hook) => hook.channel_id === id);
  },
  "POST /channels/:id/webhooks": (world, { body }, id) => {
    const channel = world.channel(id);
    world.require(channel, "ManageWebhooks");
    if (channel.thread_metadata) world.violate("a webhook on a thread");
    if ([...world.webhooks.values()].filter((hook) => hook.channel_id === id).length >= 15) {
      throw new ApiError(400, 30007, "Maximum number of webhooks reached (15)");
    }
    const hook = { id: snowflake(), type: 1, name: body.name, channel_id: id, application_id: world.bot.id };
    world.webhooks.set(hook.id, { ...hook, token: `webhook-token-${hook.id}` });
    return world.webhooks.get(hook.id);
  },
};
