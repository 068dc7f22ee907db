import type { App, BlockButtonAction } from "@slack/bolt";
import { threadOfBlock } from "./content.ts";
import { decode } from "./decode.ts";
import { FORM_ID, readForm } from "./form.ts";
import type { Inbound } from "./inbound.ts";
import { UMBRELLA } from "./manifest.ts";
import type { SlackMessage } from "./message.ts";
import { type Identity, workspaceOf } from "./setup.ts";
import type { Threads } from "./threads.ts";

/** Routes Bolt's events. Each is acknowledged before any other work, as Slack allows three seconds. */
export function listen(app: App, inbound: Inbound, threads: Threads, bot: Identity): void {
  app.event("message", async ({ event, body }) => {
    const workspace = workspaceOf(bot, body.team_id);
    if (event.subtype === "message_deleted" || event.subtype === "message_changed") {
      const isDeleted = event.subtype === "message_deleted";
      const message: SlackMessage = isDeleted
        ? { ...(event.previous_message as SlackMessage), ts: event.deleted_ts }
        : (event.message as SlackMessage);
      const { ts = "", thread_ts: thread, subtype, user } = message;
      // Slack puts a tombstone in place of a deleted root.
      if (isDeleted || subtype === "tombstone") threads.noteDeleted(event.channel, ts);
      if (!thread || user === bot.userId || message.bot_id) return;
      return inbound.revised({ platform: "slack", workspace, channel: event.channel, thread }, ts);
    }
    const { channel, channel_type } = event;
    const place = { platform: "slack", workspace, channel, private: channel_type !== "channel" } as const;
    await inbound.message(place, event as SlackMessage);
  });

  app.command(/^/, async ({ command, ack }) => {
    await ack();
    const from = {
      id: command.trigger_id,
      workspace: workspaceOf(bot, command.team_id),
      channel: command.channel_id,
      user: command.user_id,
      handle: command.user_name,
      responseUrl: command.response_url,
    };
    const line = commandLine(command.command, decode(command.text ?? "").trim());
    if (line.toLowerCase() === "newproject") await inbound.offerForm(from, command.trigger_id);
    else await inbound.interaction(from, { kind: "typed", line });
  });

  app.action<BlockButtonAction>({ type: "block_actions" }, async ({ action, body, ack }) => {
    await ack();
    if (action.type !== "button" || !body.channel) return;
    const from = {
      id: body.trigger_id,
      workspace: workspaceOf(bot, body.team?.id ?? body.user.team_id),
      channel: body.channel.id,
      thread: threadOfBlock(action.block_id),
      user: body.user.id,
      handle: body.user.username,
      responseUrl: body.response_url,
    };
    await inbound.interaction(from, { kind: "button", id: action.action_id });
  });

  app.view(FORM_ID, async ({ view, body, ack }) => {
    const { from, options } = readForm(view);
    // Refused here, the form stays open with what was typed.
    if (!options.request) return ack({ response_action: "errors", errors: { request: "Say what should be built." } });
    await ack();
    const submission = { ...from, id: view.id, user: body.user.id, handle: body.user.name };
    await inbound.interaction(submission, { kind: "command", name: "newproject", options });
  });
}

function commandLine(slashCommand: string, text: string): string {
  const name = slashCommand.slice(1).toLowerCase();
  return name === UMBRELLA ? text.replace(/^[/!]/, "") || "help" : `${name} ${text}`.trim();
}
