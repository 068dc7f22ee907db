import { COMMANDS } from "../../../src/chat/commands.ts";
import { snowflake } from "./world.ts";

const [COMMAND, BUTTON, AUTOCOMPLETE] = [2, 3, 4];
const [INTEGER, USER, ATTACHMENT] = [4, 6, 11];

function typedLine(name, options) {
  const words = COMMANDS[name].options
    .filter((option) => options[option.name] !== undefined)
    .sort((a, b) => Number(b.type === "named") - Number(a.type === "named"))
    .map((option) => {
      const value = options[option.name];
      if (option.type === "user") return `<@${value}>`;
      if (option.name === "drop") return `drop ${value}`;
      return option.type === "named" ? `${option.name}:${value}` : value;
    });
  return [`!${name}`, ...words].join(" ");
}

/** What people can do. Beyond the shared `From`, `agoMs` dates an interaction back and `lapsed` makes it too late. */
export function createPeople(world, gateway, general) {
  const channelOf = (from) => world.channel(from.thread ?? from.channel ?? general);

  function interact(type, data, from, { message, onResponse } = {}) {
    const id = snowflake(from.agoMs && Date.now() - from.agoMs);
    const token = `interaction-token-${id}`;
    const [channel, user] = [channelOf(from), world.user(from.user)];
    const { lapsed } = from;
    world.interactions.set(token, { id, type, channel, user, lapsed, onResponse, sentAt: performance.now() });
    world.dispatch("INTERACTION_CREATE", {
      id,
      type,
      token,
      data,
      message,
      channel,
      channel_id: channel.id,
      guild_id: channel.guild_id,
      application_id: world.bot.id,
      member: { ...world.member(user), permissions: "0" },
      app_permissions: String(world.permissions(channel)),
      entitlements: [],
      authorizing_integration_owners: { 0: channel.guild_id },
    });
  }

  function commandData(name, values, files = []) {
    const command = world.commands.find((it) => it.name === name);
    if (!command) throw new Error(`The bot has not registered /${name}`);
    const resolved = { attachments: {}, users: {} };
    const options = Object.entries(values).map(([key, value]) => {
      const type = command.options.find((option) => option.name === key)?.type;
      if (!type) throw new Error(`/${name} has no option ${key}`);
      if (type === USER) resolved.users[value] = world.user(value);
      return { name: key, type, value: type === INTEGER ? Number(value) : value };
    });
    const slots = command.options.filter((option) => option.type === ATTACHMENT);
    for (const [index, file] of files.entries()) {
      const attachment = world.attach(file);
      resolved.attachments[attachment.id] = attachment;
      options.push({ name: slots[index].name, type: ATTACHMENT, value: attachment.id });
    }
    return { id: command.id, type: 1, name, options, resolved };
  }

  /** `fields` are added to the message as they are. */
  async function say(text, from = {}, fields = {}) {
    const content = text.replace(/@bot\b/g, `<@${world.bot.id}>`);
    const attachments = (from.files ?? []).map((file) => world.attach(file));
    const mentions = Object.values(world.people).filter(({ id }) => content.includes(`<@${id}>`));
    return world.addMessage(channelOf(from), world.user(from.user), { content, attachments, mentions, ...fields }).id;
  }

  return {
    say,

    async discuss(text, from = {}) {
      return world.addThread(channelOf(from), { id: await say(text, from), name: "Chat", owner: world.user(from.user) })
        .id;
    },

    revise(id, content) {
      const message = world.messages.get(id);
      const { guild_id } = world.channel(message.channel_id);
      if (content === undefined) world.messages.delete(id);
      else message.content = content;
      if (content === undefined) world.dispatch("MESSAGE_DELETE", { id, channel_id: message.channel_id, guild_id });
      else world.dispatch("MESSAGE_UPDATE", { ...message, guild_id });
    },

    async command(name, options = {}, from = {}) {
      const slots = COMMANDS[name].options.filter((option) => option.type === "file").length;
      const unavailable = channelOf(from).thread_metadata?.archived || (from.thread && !gateway.online);
      if (unavailable || (from.files?.length ?? 0) > slots) await say(typedLine(name, options), from);
      else interact(COMMAND, commandData(name, options, from.files), from);
    },

    async press(shown, label, from = {}) {
      const button = shown.buttons.find((it) => it.label === label);
      if (!button) throw new Error(`No button "${label}" on: ${shown.text}`);
      const message = world.messages.get(shown.id);
      const data = { component_type: 2, custom_id: button.id };
      interact(BUTTON, data, { ...from, thread: message.channel_id }, { message });
    },

    /** The choices that the bot offers while an option is being typed. */
    suggestions(name, option, typed, from = {}) {
      const data = commandData(name, { [option]: typed });
      data.options[0].focused = true;
      return new Promise((resolve) => {
        interact(AUTOCOMPLETE, data, from, { onResponse: ({ choices }) => resolve(choices.map(({ value }) => value)) });
      });
    },
  };
}
