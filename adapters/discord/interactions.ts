import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIChatInputApplicationCommandInteractionData,
  type APIInteraction,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  InteractionResponseType,
  InteractionType,
  Routes,
} from "discord.js";
import { COMMANDS, isCommandName } from "../../src/chat/commands.ts";
import type { Host, Incoming, Thread } from "../../src/chat/platform.ts";
import { attachmentOf } from "./attachments.ts";
import type { Bot } from "./bot.ts";
import { timeOf } from "./history.ts";
import { personOf, placeOf } from "./places.ts";
import { Responder } from "./responder.ts";
import { openThread } from "./threads.ts";

const CHOICES_LIMIT = 25;
const CHOICE_LENGTH = 100;

type Caller = Pick<Incoming, "person" | "place">;
type Content = Pick<Incoming, "input" | "attachments">;

/** Acknowledges at once, and returns the rest of the work, which may have to wait for its turn. */
export function acceptInteraction(
  bot: Bot,
  host: Host,
  interaction: APIInteraction,
): (() => Promise<void>) | undefined {
  const sender = senderOf(bot, interaction);
  const content = contentOf(bot, interaction);
  if (!sender || !content) return undefined;
  const { id } = interaction;
  const responder = new Responder(bot, interaction, sender.person.id);
  const acknowledged = responder.acknowledge();
  const origin = { id, kind: "interaction", user: sender.person.id, place: sender.place } as const;
  return async () => {
    if (!(await acknowledged)) return;
    let opened: Thread | undefined;
    await host.receive({
      id,
      at: timeOf(id),
      ...sender,
      ...content,
      answer: (answer) => responder.answer(answer),
      async openThread(title, opening) {
        opened = await openThread(bot, origin, title, opening);
        return opened;
      },
    });
    await responder.settle(opened && { text: "Continue in", link: opened });
  };
}

export async function autocomplete(
  bot: Bot,
  host: Host,
  interaction: APIApplicationCommandAutocompleteInteraction,
): Promise<void> {
  const { name, options } = interaction.data;
  const sender = senderOf(bot, interaction);
  const focused = options.find((option) => "focused" in option && option.focused);
  if (!sender || !focused || !("value" in focused) || !isCommandName(name)) return;
  const topic = COMMANDS[name].options.find((option) => option.name === focused.name)?.suggest;
  const values = topic ? await host.suggest(topic, String(focused.value), sender.person, sender.place) : [];
  const choices = values
    .filter((value) => value && value.length <= CHOICE_LENGTH)
    .slice(0, CHOICES_LIMIT)
    .map((value) => ({ name: value, value }));
  await bot.interactions.post(Routes.interactionCallback(interaction.id, interaction.token), {
    body: { type: InteractionResponseType.ApplicationCommandAutocompleteResult, data: { choices } },
    auth: false,
  });
}

function senderOf({ client }: Bot, { guild_id, channel, member }: APIInteraction): Caller | undefined {
  if (!guild_id || !channel || !member) return undefined;
  const parentId = "parent_id" in channel ? channel.parent_id : undefined;
  return {
    person: personOf(member.user, member),
    place: placeOf(client, guild_id, { id: channel.id, type: channel.type, parentId }),
  };
}

function contentOf(bot: Bot, interaction: APIInteraction): Content | undefined {
  if (interaction.type === InteractionType.MessageComponent) {
    return { input: { kind: "button", id: interaction.data.custom_id }, attachments: [] };
  }
  if (interaction.type !== InteractionType.ApplicationCommand) return undefined;
  return interaction.data.type === ApplicationCommandType.ChatInput ? commandOf(bot, interaction.data) : undefined;
}

function commandOf(bot: Bot, { name, options = [], resolved }: APIChatInputApplicationCommandInteractionData): Content {
  const values = options.flatMap((option) =>
    "value" in option && option.type !== ApplicationCommandOptionType.Attachment
      ? [[option.name, String(option.value)]]
      : [],
  );
  return {
    // A client may still offer a command that another release registered.
    input: isCommandName(name)
      ? { kind: "command", name, options: Object.fromEntries(values) }
      : { kind: "typed", line: name },
    attachments: Object.values(resolved?.attachments ?? {}).map((file) => attachmentOf(file, bot.apiUrl)),
  };
}
