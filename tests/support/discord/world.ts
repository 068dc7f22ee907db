/** What the loopback Discord holds: two servers, their channels, people and messages. */

const EPOCH = 1_420_070_400_000n;
let sequence = 0n;
let latest = 0n;

/** Rises strictly. With `at`, it is dated then instead. */
export function snowflake(at?: number) {
  if (at) return String(((BigInt(at) - EPOCH) << 22n) + (sequence++ % 4096n));
  const now = (BigInt(Date.now()) - EPOCH) << 22n;
  latest = now > latest ? now : latest + 1n;
  return String(latest);
}

export function timeOf(id) {
  return Number((BigInt(id) >> 22n) + EPOCH);
}

export const BITS = {
  ViewChannel: 1n << 10n,
  SendMessages: 1n << 11n,
  EmbedLinks: 1n << 14n,
  AttachFiles: 1n << 15n,
  ReadMessageHistory: 1n << 16n,
  ManageWebhooks: 1n << 29n,
  CreatePublicThreads: 1n << 35n,
  CreatePrivateThreads: 1n << 36n,
  SendMessagesInThreads: 1n << 38n,
};

export const TYPES = { text: 0, direct: 1, voice: 2, publicThread: 11, privateThread: 12, forum: 15 };
export const EPHEMERAL = 64;
export const REQUIRE_TAG = 16;

export class ApiError extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export function maskOf(names) {
  return names.reduce((mask, name) => mask | BITS[name], 0n);
}

const person = (username) => ({ id: snowflake(), username, global_name: null, discriminator: "0", avatar: null });

export class World {
  token = "loopback.discord.token";
  origin = "";
  bot = { ...person("Threadsmith"), bot: true };
  people = { ada: person("ada"), ben: person("ben"), cy: person("cy") };
  /** Role ids by person. */
  roles = new Map();
  /** `SERVER:PERSON` for each who is not in a server. */
  absent = new Set();
  guilds = new Map();
  channels = new Map();
  /** In order of creation. Each has Discord's fields, and under `kept` what only the stage knows. */
  messages = new Map();
  webhooks = new Map();
  interactions = new Map();
  files = new Map();
  commands = [];
  violations = [];
  ackMs = [];
  /** Set by the gateway. */
  dispatch = (_type, _data) => {};

  constructor(options, faults) {
    this.options = options;
    this.faults = faults;
    this.logins = options.logins ?? 1000;
  }

  addGuild(name) {
    const granted = maskOf(Object.keys(BITS)) & ~maskOf(this.options.without ?? []);
    const guild = { id: snowflake(), name, botRole: snowflake(), granted };
    this.guilds.set(guild.id, guild);
    return guild;
  }

  addChannel(fields) {
    const channel = {
      id: snowflake(),
      type: TYPES.text,
      permission_overwrites: [],
      flags: 0,
      last_message_id: null,
      ...fields,
    };
    this.channels.set(channel.id, channel);
    return channel;
  }

  addThread(parent, { id = snowflake(), name, type = TYPES.publicThread, applied_tags = [], owner = this.bot }) {
    const archive_timestamp = new Date().toISOString();
    const thread_metadata = { archived: false, locked: false, auto_archive_duration: 10080, archive_timestamp };
    const place = { guild_id: parent.guild_id, parent_id: parent.id, owner_id: owner.id };
    const thread = this.addChannel({ id, name, type, applied_tags, thread_metadata, members: [], ...place });
    this.dispatch("THREAD_CREATE", { ...thread, newly_created: true });
    return thread;
  }

  changeThread(thread, metadata) {
    const moved = "archived" in metadata && { archive_timestamp: new Date().toISOString() };
    Object.assign(thread.thread_metadata, moved, metadata);
    this.dispatch("THREAD_UPDATE", thread);
  }

  channel(id) {
    const channel = this.channels.get(id);
    if (!channel) throw new ApiError(404, 10003, "Unknown Channel");
    return channel;
  }

  user(id = this.people.ada.id) {
    return Object.values(this.people).find((user) => user.id === id) ?? { ...person(`user${id}`), id };
  }

  member(user, guild) {
    const roles = user === this.bot ? [this.guilds.get(guild).botRole] : (this.roles.get(user.id) ?? []);
    return { user, roles, joined_at: "2024-01-01T00:00:00Z", flags: 0 };
  }

  /** The bot's permissions. A thread has its parent's. */
  permissions(channel) {
    const { guild_id, permission_overwrites } = channel.thread_metadata ? this.channel(channel.parent_id) : channel;
    if (!guild_id) return maskOf(Object.keys(BITS));
    return permission_overwrites.reduce(
      (held, { allow, deny }) => (held & ~BigInt(deny)) | BigInt(allow),
      this.guilds.get(guild_id).granted,
    );
  }

  may(channel, name) {
    return (this.permissions(channel) & BITS[name]) !== 0n;
  }

  require(channel, ...names) {
    if (!this.may(channel, "ViewChannel")) throw new ApiError(403, 50001, "Missing Access");
    if (!names.every((name) => this.may(channel, name))) throw new ApiError(403, 50013, "Missing Permissions");
  }

  /** Refuses a request that no correct bot would make. */
  violate(reason, code = 50035): never {
    this.violations.push(reason);
    throw new ApiError(400, code, `Invalid Form Body: ${reason}`);
  }

  attach({ name, title, bytes, size, url }) {
    const id = snowflake();
    const content = Buffer.from(bytes);
    this.files.set(id, content);
    const link = url ?? `${this.origin}/attachments/${id}/${encodeURIComponent(name)}`;
    return { id, filename: name, title, size: size ?? content.length, url: link, proxy_url: link };
  }

  addMessage(channel, author, { id = snowflake(), ...fields }, kept = {}) {
    const message = {
      id,
      type: 0,
      channel_id: channel.id,
      author,
      content: "",
      timestamp: new Date(timeOf(id)).toISOString(),
      edited_timestamp: null,
      attachments: [],
      components: [],
      embeds: [],
      mentions: [],
      mention_roles: [],
      flags: 0,
      ...fields,
    };
    Object.defineProperty(message, "kept", { value: { edits: 0, pinged: [], ...kept } });
    this.messages.set(id, message);
    if (message.flags & EPHEMERAL || !channel.guild_id) return message;
    channel.last_message_id = id;
    if (channel.thread_metadata?.archived) this.changeThread(channel, { archived: false });
    this.#announce({
      ...message,
      guild_id: channel.guild_id,
      member: { ...this.member(author, channel.guild_id), user: undefined },
    });
    return message;
  }

  messagesIn(channel) {
    return [...this.messages.values()].filter((it) => it.channel_id === channel && !(it.flags & EPHEMERAL));
  }

  #announce(event) {
    const { copies, delayMs } = this.faults.onEvent?.() ?? { copies: 1, delayMs: 0 };
    const deliver = () => {
      for (let copy = 0; copy < copies; copy++) this.dispatch("MESSAGE_CREATE", event);
    };
    if (delayMs > 0) setTimeout(deliver, delayMs).unref();
    else deliver();
  }
}
