import {
  type APIApplication,
  PermissionsBitField,
  type REST,
  type RESTAPIPartialCurrentUserGuild,
  Routes,
} from "discord.js";
import type { Finding } from "../../src/chat/platform.ts";
import {
  CONTENT_OFF,
  fetchApplication,
  fetchLogins,
  isWrongToken,
  loginsSpent,
  type Problem,
  readsContent,
  unreachable,
  WRONG_TOKEN,
} from "./application.ts";
import { type Credentials, createRest } from "./bot.ts";
import { inviteLink, lacking, REQUIRED } from "./permissions.ts";

const SERVERS_PAGE = 200;

const PUBLIC =
  "On. Without THREADSMITH_ALLOWED_SERVERS, it serves servers that its owner or team is in, or that have projects.";

const ENDPOINT_SET: Problem = {
  detail: "The application has an Interactions Endpoint URL, so commands and buttons go there and not to the bot.",
  fix: "Clear that field under General Information in Discord's developer portal.",
};

/** Uses the REST API alone, so it costs no login and disturbs no running bot. */
export async function checkDiscord(credentials: Credentials): Promise<Finding[]> {
  const rest = createRest(credentials, { retries: 1 });
  try {
    const application = await fetchApplication(rest);
    const logins = await fetchLogins(rest);
    return [
      finding("Discord token", `Belongs to ${application.name}.`),
      finding("Discord Message Content", readsContent(application) ? "Switched on." : CONTENT_OFF),
      finding("Discord commands", application.interactions_endpoint_url ? ENDPOINT_SET : "Arrive over the gateway."),
      finding("Discord logins", loginsSpent(logins) ?? `${logins.remaining} of ${logins.total} are left today.`),
      finding("Discord Public Bot", application.bot_public === false ? "Off, so only you can add the bot." : PUBLIC),
      ...checkServers(application, await fetchServers(rest)),
    ];
  } catch (error) {
    return [isWrongToken(error) ? finding("Discord token", WRONG_TOKEN) : finding("Discord", unreachable(error))];
  }
}

function finding(subject: string, outcome: string | Problem): Finding {
  return typeof outcome === "string" ? { ok: true, subject, detail: outcome } : { ok: false, subject, ...outcome };
}

async function fetchServers(rest: REST, after = "0"): Promise<RESTAPIPartialCurrentUserGuild[]> {
  const query = new URLSearchParams({ after, limit: String(SERVERS_PAGE) });
  const page = (await rest.get(Routes.userGuilds(), { query })) as RESTAPIPartialCurrentUserGuild[];
  const last = page[SERVERS_PAGE - 1];
  return last ? [...page, ...(await fetchServers(rest, last.id))] : page;
}

function checkServers(application: APIApplication, servers: RESTAPIPartialCurrentUserGuild[]): Finding[] {
  const link = inviteLink(application.id);
  if (servers.length === 0) {
    return [finding("Discord servers", { detail: "The bot is in no server.", fix: `Add it to one: ${link}` })];
  }
  const fix = `Allow that for the bot's role under Server Settings > Roles, or add the bot again: ${link}`;
  return servers.map(({ name, permissions }) => {
    const subject = `Discord server ${name}`;
    const held = new PermissionsBitField(BigInt(permissions));
    const missing = lacking(held, REQUIRED);
    if (missing.length > 0) return finding(subject, { detail: `The bot lacks ${missing.join(", ")}.`, fix });
    if (held.has("ManageWebhooks")) return finding(subject, "The bot has every permission that it uses.");
    return { ...finding(subject, "Without Manage Webhooks, personas speak as the bot and sign their messages."), fix };
  });
}
