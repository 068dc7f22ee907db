import { WebAPIPlatformError, type WebClient } from "@slack/web-api";
import type { Finding } from "../../src/chat/platform.ts";
import { Refusal, SetupError } from "../../src/errors.ts";
import { codeOf, isBadToken, writeFault } from "./faults.ts";
import { SCOPES } from "./manifest.ts";

export interface Identity {
  userId: string;
  botId: string;
  name: string;
  workspace: string;
  /** Whether it is installed for a whole organisation, and so in several workspaces. */
  isOrgWide: boolean;
  workspaceName: string;
  workspaceUrl: string;
  /** Unknown behind a proxy that drops the header which lists them. */
  scopes: string[] | undefined;
}

const MENDS = {
  bot: "Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-...) under OAuth & Permissions at https://api.slack.com/apps.",
  app: "Set SLACK_APP_TOKEN to an App-Level Token (xapp-...) with the scope connections:write, made under Basic Information at https://api.slack.com/apps, and keep Socket Mode on.",
};

export async function identify(client: WebClient): Promise<Identity> {
  const reply = await client.auth.test();
  // A person's token passes the test too, but the bot would then answer its own posts.
  if (!reply.bot_id || !reply.user_id) throw new WebAPIPlatformError({ ok: false, error: "not_allowed_token_type" });
  return {
    userId: reply.user_id,
    botId: reply.bot_id,
    name: reply.user ?? "threadsmith",
    workspace: reply.team_id ?? "",
    isOrgWide: reply.is_enterprise_install === true,
    workspaceName: reply.team ?? "its workspace",
    workspaceUrl: reply.url ?? "https://slack.com/",
    scopes: reply.response_metadata?.scopes,
  };
}

/** In a channel that is shared with another organisation, an event may name that one's workspace. */
export function workspaceOf(bot: Identity, named: string | undefined): string {
  return (bot.isOrgWide && named) || bot.workspace;
}

/** Whether trying the token again is pointless. */
export function isTokenRefused(error: unknown): boolean {
  return isBadToken(error) || writeFault(error).fault === "rejected";
}

export function tokenFinding(token: keyof typeof MENDS, error: unknown): Finding {
  const subject = `Slack ${token} token`;
  if (isTokenRefused(error)) {
    return { ok: false, subject, detail: `Slack refused the ${token} token (${codeOf(error)})`, fix: MENDS[token] };
  }
  const fix = "Check this machine's connection, and SLACK_API_URL if it is set.";
  return { ok: false, subject, detail: writeFault(error).message, fix };
}

/** An outage is no fault of the set-up: a service manager should start the bot again. */
export function tokenError(token: keyof typeof MENDS, error: unknown): Refusal {
  const { detail, fix } = tokenFinding(token, error);
  const message = `${detail}. ${fix}`;
  return isTokenRefused(error) ? new SetupError(message) : new Refusal(message);
}

export function scopeFindings({ scopes }: Identity): Finding[] {
  const subject = "Slack scopes";
  if (!scopes) return [{ ok: true, subject, detail: "not checked, as the server does not list them" }];
  const missing = Object.entries(SCOPES).filter(([scope]) => !scopes.includes(scope));
  if (missing.length === 0) return [{ ok: true, subject, detail: "all granted" }];
  return missing.map(([scope, purpose]) => ({
    ok: false,
    subject,
    detail: `Without ${scope} the bot cannot ${purpose}`,
    fix: `Add ${scope} to the Bot Token Scopes under OAuth & Permissions, then reinstall the app.`,
  }));
}
