import { randomUUID } from "node:crypto";
import { COMMANDS, isCommandName } from "../../../src/chat/commands.ts";
import type { From, Shown } from "../stage.ts";
import { buttonsOf, escapeText } from "./blocks.ts";
import type { Socket } from "./socket.ts";
import { BOT, USERS, type World } from "./world.ts";

export interface SlackFrom extends From {
  files?: (NonNullable<From["files"]>[number] & { url?: string })[];
  /** The text is already in Slack's encoding. */
  raw?: boolean;
  /** Delivers only Slack's retry of the event, or an `app_mention` beside it. */
  delivery?: "retryOnly" | "withAppMention";
  /** Further fields of the message, such as `subtype` or `bot_id`. */
  fields?: Record<string, unknown>;
}

const OWN_SLASH_COMMAND = ["newproject", "resume", "next"];

/** As Slack's client sends it: entities, mentions, and links made of addresses and of names like main.py. */
function encode(text: string): string {
  return escapeText(text)
    .replace(/&lt;@(\w+)&gt;/g, "<@$1>")
    .replace(/@bot\b/g, `<@${BOT.user}>`)
    .replace(/https?:\/\/[\w./?=%-]+|(?<![\w./-])[a-z]+\.(?:py|sh|md|com)\b/g, (address) =>
      address.includes("://") ? `<${address}>` : `<http://${address}|${address}>`,
    );
}

function typedArguments(name: string, options: Record<string, string>): string {
  const known = isCommandName(name) ? COMMANDS[name].options : [];
  const typeOf = (option: string) => known.find((candidate) => candidate.name === option)?.type;
  const order = [...new Set([...known.map((option) => option.name), ...Object.keys(options)])];
  const given = order.filter((option) => options[option] !== undefined);
  const named = given.filter((option) => typeOf(option) === "named").map((option) => `${option}:${options[option]}`);
  const rest = given
    .filter((option) => typeOf(option) !== "named")
    .map((option) => {
      if (typeOf(option) === "user") return `<@${options[option]}>`;
      return option === "drop" ? `drop ${options[option]}` : options[option];
    });
  return [...named, ...rest].join(" ");
}

/** What people can do in the loopback workspace. */
export function createPeople(world: World, socket: Socket) {
  const channelOf = (from: From) =>
    from.channel ??
    world.messages.get(from.thread ?? "")?.channel ??
    world.threads.get(from.thread ?? "") ??
    "CGENERAL";

  function emit(channel: string, event: object, retryAttempt = 0) {
    const place = world.channels.get(channel);
    if (!place?.joined) return undefined;
    const full = { type: "message", channel, channel_type: place.private ? "group" : "channel", ...event };
    const payload = { type: "event_callback", team_id: place.workspace, event_id: randomUUID(), event: full };
    return socket.deliver("events_api", payload, retryAttempt);
  }

  function trigger(user: string, channel: string) {
    const trigger_id = randomUUID();
    world.triggers.set(trigger_id, { user, channel, responses: 0 });
    return { trigger_id, response_url: `${world.origin}/respond/${trigger_id}` };
  }

  /** Resolves to the message's timestamp, which names its thread. */
  async function say(text: string, from: SlackFrom = {}): Promise<string> {
    const channel = channelOf(from);
    const files = from.files?.map(({ bytes: content, size, ...file }) => {
      const bytes = new Uint8Array(Buffer.from(content));
      return world.addFile({ ...file, bytes, size: size ?? bytes.length, state: "shared" });
    });
    const fields = { channel, thread_ts: from.thread, user: from.user ?? USERS.ada, files, ...from.fields };
    const event = world.wire(
      world.add({ subtype: files && "file_share", ...fields, text: from.raw ? text : encode(text) }),
    );
    const { copies, delayMs } = world.faults.onEvent?.() ?? { copies: 1, delayMs: 0 };
    const first = from.delivery === "retryOnly" ? 1 : 0;
    const deliver = () => Promise.all(Array.from({ length: copies }, (_, copy) => emit(channel, event, first + copy)));
    if (from.delivery === "withAppMention") await emit(channel, { ...event, type: "app_mention" });
    if (delayMs > 0) setTimeout(deliver, delayMs).unref();
    else await deliver();
    return event.ts;
  }

  async function slash(command: string, text = "", from: From = {}): Promise<void> {
    const user = from.user ?? USERS.ada;
    const channel = channelOf(from);
    const where = { team_id: world.channels.get(channel)?.workspace, channel_id: channel };
    const who = { user_id: user, user_name: user.toLowerCase() };
    await socket.deliver("slash_commands", {
      command,
      text: encode(text),
      ...where,
      ...who,
      ...trigger(user, channel),
    });
  }

  function command(name: string, options: Record<string, string> = {}, from: From = {}): Promise<unknown> {
    const typed = typedArguments(name, options);
    // A slash command can neither come from a thread nor carry a file.
    if (from.thread || from.files?.length) return say(`!${name} ${typed}`.trim(), from);
    if (OWN_SLASH_COMMAND.includes(name)) return slash(`/${name}`, typed, from);
    return slash("/threadsmith", `${name} ${typed}`.trim(), from);
  }

  async function press(shown: Shown, label: string, from: From = {}): Promise<void> {
    const message = world.messages.get(shown.id);
    const button = shown.buttons.find((candidate) => candidate.label === label);
    if (!message || !button) throw new Error(`Message ${shown.id} has no button "${label}"`);
    const user = from.user ?? message.visibleTo ?? USERS.ada;
    // A person may press a button that an edit has just removed.
    const block_id = buttonsOf(message)[0]?.block_id ?? `buttons:0:${message.thread_ts ?? ""}`;
    await socket.deliver("interactive", {
      type: "block_actions",
      team: { id: world.channels.get(message.channel)?.workspace },
      user: { id: user, username: user.toLowerCase() },
      channel: { id: message.channel },
      container: { type: "message", message_ts: message.ts, is_ephemeral: Boolean(message.visibleTo) },
      actions: [{ type: "button", block_id, action_id: button.id, value: button.id, action_ts: world.nextTs() }],
      ...trigger(user, message.channel),
    });
  }

  /** Fills in and submits the newest modal. Resolves with the bot's acknowledgement. */
  function submitModal(values: Record<string, string>): Promise<object | undefined> {
    const opened = world.views.at(-1);
    if (!opened) throw new Error("No modal is open");
    const state = opened.view.blocks.map(({ block_id = "", element: { type, action_id, options } }) => {
      const value = values[block_id] ?? null;
      const chosen = options?.find((option) => option.value === value) ?? null;
      return [block_id, { [action_id]: options ? { type, selected_option: chosen } : { type, value } }];
    });
    const view = { ...opened.view, state: { values: Object.fromEntries(state) } };
    const user = { id: opened.user, name: opened.user.toLowerCase() };
    return socket.deliver("interactive", { type: "view_submission", team: { id: "TMAIN" }, user, view });
  }

  world.emit = (channel, event) => void emit(channel, event);
  return { say, slash, command, press, submitModal };
}
