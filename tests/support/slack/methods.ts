import { type Content, pingedBy, refusalOf } from "./blocks.ts";
import { BOT, type Message, SlackError, USER_GROUP, WORKSPACE, type World } from "./world.ts";

export type Args = Record<string, string>;
type Method = { scope?: string; perMinute?: number; run(world: World, args: Args): object };

const json = (value?: string) => (value === undefined ? undefined : JSON.parse(value));

function fail(error: string): never {
  throw new SlackError(error);
}

function visibleChannel(world: World, id = "") {
  const channel = world.channels.get(id);
  return channel && (channel.joined || !channel.private) ? channel : fail("channel_not_found");
}

function joinedChannel(world: World, id = ""): string {
  return visibleChannel(world, id).joined ? id : fail("not_in_channel");
}

export function checked(world: World, content: Content): Content {
  const refusal = refusalOf(content);
  return refusal ? world.violate(refusal, JSON.stringify(content).slice(0, 200)) : content;
}

function contentOf(world: World, args: Args): Content {
  if (args.markdown_text) world.violate("markdown_text_conflict", "not served here");
  return checked(world, { text: args.text, blocks: json(args.blocks) });
}

function usernameOf(world: World, args: Args) {
  return world.scopes.includes("chat:write.customize") ? args.username : undefined;
}

function messageAt(world: World, channel: string, ts = ""): Message | undefined {
  const message = world.messages.get(ts);
  return message?.channel === channel && !message.visibleTo ? message : undefined;
}

function page(world: World, args: Args, matches: (message: Message) => boolean) {
  if (/^0+\.0+$/.test(args.oldest ?? "")) world.violate("invalid_ts_oldest", args.oldest);
  const all = [...world.messages.values()].filter(
    (message) => !message.visibleTo && matches(message) && Number(message.ts) > Number(args.oldest ?? 0),
  );
  const start = Number(args.cursor ?? 0);
  const end = start + Number(args.limit ?? 100);
  return {
    messages: all.slice(start, end).map((message) => world.wire(message, args.include_all_metadata === "true")),
    response_metadata: { next_cursor: end < all.length ? String(end) : "" },
  };
}

function postMessage(world: World, args: Args) {
  const channel = joinedChannel(world, args.channel);
  const root = messageAt(world, channel, args.thread_ts);
  if (root?.thread_ts) world.violate("cannot_reply_to_message", "thread_ts is not a root");
  const fields = { channel, thread_ts: root?.ts, bot_id: BOT.id, username: usernameOf(world, args) };
  const message = world.post({ ...fields, ...contentOf(world, args), metadata: json(args.metadata) });
  // A reply to a deleted root lands in the channel, and opens no thread.
  if (args.thread_ts && !root) world.threads.delete(message.ts);
  return { channel, ts: message.ts, message: world.wire(message) };
}

function update(world: World, args: Args) {
  const channel = joinedChannel(world, args.channel);
  const message = messageAt(world, channel, args.ts) ?? fail("message_not_found");
  if (message.user !== BOT.user) fail("cant_update_message");
  if (Buffer.byteLength(args.text ?? "") > 4000) world.violate("msg_too_long", "an edit's text is over 4,000 bytes");
  Object.assign(message, contentOf(world, args), { metadata: json(args.metadata) ?? message.metadata });
  message.edits += 1;
  message.pinged = [...new Set([...message.pinged, ...pingedBy(message)])];
  world.emit(channel, { subtype: "message_changed", ts: world.nextTs(), message: world.wire(message) });
  return { channel, ts: message.ts };
}

function replies(world: World, args: Args) {
  const root = messageAt(world, joinedChannel(world, args.channel), args.ts) ?? fail("thread_not_found");
  const found = page(world, args, (message) => message.thread_ts === root.ts);
  return { ...found, messages: [world.wire(root), ...found.messages] };
}

/** Newest first. Replies are left out unless they were also sent to the channel, and a root tells its latest. */
function history(world: World, args: Args) {
  const channel = joinedChannel(world, args.channel);
  const limit = Number(args.limit ?? 100);
  if (limit > 999) world.violate("invalid_limit", args.limit);
  const all = [...world.messages.values()].filter((message) => message.channel === channel && !message.visibleTo);
  const latestReplies = new Map(all.map(({ thread_ts, ts }) => [thread_ts, ts]));
  const [oldest, latest] = [Number(args.oldest ?? 0), Number(args.latest ?? Infinity)];
  const isWithin = (ts: number) =>
    args.inclusive === "true" ? ts >= oldest && ts <= latest : ts > oldest && ts < latest;
  const listed = all
    .filter(({ ts, thread_ts, subtype }) => (!thread_ts || subtype === "thread_broadcast") && isWithin(Number(ts)))
    .sort((a, b) => Number(b.ts) - Number(a.ts));
  const start = Number(args.cursor ?? 0);
  const has_more = start + limit < listed.length;
  const messages = listed.slice(start, start + limit).map((message) => ({
    ...world.wire(message, args.include_all_metadata === "true"),
    ...(latestReplies.has(message.ts) && { thread_ts: message.ts, latest_reply: latestReplies.get(message.ts) }),
  }));
  return { messages, has_more, response_metadata: { next_cursor: has_more ? String(start + limit) : "" } };
}

function joinedChannels(world: World, { types = "public_channel" }: Args) {
  const kinds = types.split(",").map((type) => type === "private_channel");
  if (kinds.some((isPrivate) => !world.scopes.includes(isPrivate ? "groups:read" : "channels:read")))
    fail("missing_scope");
  const channels = [...world.channels].filter(([, channel]) => channel.joined && kinds.includes(channel.private));
  return { channels: channels.map(([id, it]) => ({ id, is_private: it.private, context_team_id: it.workspace })) };
}

function reserveUpload(world: World, args: Args) {
  if (world.faults.refuseUploads) fail("file_uploads_disabled");
  if (!(Number(args.length) > 0)) world.violate("invalid_arguments", `${args.filename} is empty`);
  const { id } = world.addFile({ name: args.filename ?? "", size: Number(args.length), state: "reserved" });
  return { file_id: id, upload_url: `${world.origin}/upload/${id}` };
}

function completeUpload(world: World, args: Args) {
  const channel = joinedChannel(world, args.channel_id);
  if (!messageAt(world, channel, args.thread_ts)) fail("thread_not_found");
  const named: { id: string; title?: string }[] = json(args.files);
  if (named.length > 10) world.violate("invalid_arguments", "more than 10 files");
  const files = named.map(({ id, title }) => {
    const file = world.files.get(id);
    if (file?.state !== "reserved" || file.bytes?.length !== file.size) return world.violate("file_not_found", id);
    return Object.assign(file, { title, state: "completed" });
  });
  const share = () => {
    for (const file of files) Object.assign(file, { state: "shared" });
    const fields = { channel, thread_ts: args.thread_ts, subtype: "file_share", text: args.initial_comment };
    world.post({ ...fields, username: usernameOf(world, args), files });
  };
  if (world.faults.shareDelayMs > 0) setTimeout(share, world.faults.shareDelayMs).unref();
  else share();
  return { files: named };
}

function fileInfo(world: World, args: Args) {
  const file = world.files.get(args.file ?? "");
  if (!file || file.state === "reserved") fail("file_not_found");
  return { file: { ...world.wireFile(file), shares: file.state === "shared" ? { public: {} } : {} } };
}

function openView(world: World, args: Args) {
  const { user } = world.triggers.get(args.trigger_id ?? "") ?? world.violate("invalid_trigger_id", "views.open");
  const view = { ...json(args.view), id: `V${world.views.length + 1}` };
  if (view.title.text.length > 24 || view.private_metadata.length > 3000) world.violate("invalid_arguments", "view");
  world.views.push({ user, view });
  return { view };
}

export const METHODS: Record<string, Method> = {
  "auth.test": {
    run: (world) => ({
      url: `${world.origin}/`,
      team: "Loopback",
      team_id: WORKSPACE,
      is_enterprise_install: world.isOrgWide,
      user: "threadsmith",
      user_id: BOT.user,
      bot_id: BOT.id,
    }),
  },
  "apps.connections.open": { run: (world) => ({ url: `${world.origin.replace("http", "ws")}/socket` }) },
  "chat.postMessage": { scope: "chat:write", run: postMessage },
  "chat.update": { scope: "chat:write", perMinute: 50, run: update },
  "chat.delete": {
    scope: "chat:write",
    perMinute: 50,
    run: (world, { ts = "" }) => ({ ok: world.messages.delete(ts) }),
  },
  "chat.postEphemeral": {
    scope: "chat:write",
    perMinute: 100,
    run(world, args) {
      const fields = { channel: joinedChannel(world, args.channel), thread_ts: args.thread_ts, visibleTo: args.user };
      return { message_ts: world.add({ ...fields, ...contentOf(world, args) }).ts };
    },
  },
  "conversations.replies": { scope: "channels:history", perMinute: 50, run: replies },
  "conversations.history": {
    scope: "channels:history",
    perMinute: 50,
    run: history,
  },
  "users.conversations": { perMinute: 50, run: joinedChannels },
  "conversations.info": {
    scope: "channels:read",
    perMinute: 50,
    run: (world, { channel }) => ({ channel: { id: channel, is_private: visibleChannel(world, channel).private } }),
  },
  "conversations.join": {
    scope: "channels:join",
    perMinute: 50,
    run(world, { channel }) {
      visibleChannel(world, channel).joined = true;
      return { channel: { id: channel } };
    },
  },
  "files.getUploadURLExternal": { scope: "files:write", perMinute: 100, run: reserveUpload },
  "files.completeUploadExternal": { scope: "files:write", perMinute: 100, run: completeUpload },
  "files.info": { scope: "files:read", perMinute: 100, run: fileInfo },
  "users.info": {
    scope: "users:read",
    perMinute: 100,
    run: (_, { user = "" }) => ({ user: { id: user, profile: { display_name: user.slice(1).toLowerCase() } } }),
  },
  "usergroups.list": { scope: "usergroups:read", perMinute: 20, run: () => ({ usergroups: [USER_GROUP] }) },
  "views.open": { perMinute: 100, run: openView },
};
