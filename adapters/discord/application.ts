import {
  type APIApplication,
  type APIGatewayBotInfo,
  type APIGatewaySessionStartLimit,
  ApplicationFlags,
  DiscordAPIError,
  type REST,
  Routes,
} from "discord.js";
import type { Finding } from "../../src/chat/platform.ts";
import { messageOf } from "../../src/errors.ts";

const PORTAL = "https://discord.com/developers/applications";
/** Discord resets the token of a bot that uses its last login of the day, so these are never spent. */
const RESERVED_LOGINS = 50;

export type Problem = Required<Pick<Finding, "detail" | "fix">>;

export const WRONG_TOKEN: Problem = {
  detail: "Discord refused DISCORD_TOKEN.",
  fix: `Open your application at ${PORTAL}, press Bot > Reset Token, and set DISCORD_TOKEN to the new token.`,
};

export const CONTENT_OFF: Problem = {
  detail: "The bot's Message Content Intent is off, so it cannot read replies or attachments.",
  fix: `Open your application at ${PORTAL} and switch on Bot > Message Content Intent.`,
};

export function explain({ detail, fix }: Problem): string {
  return `${detail} ${fix}`;
}

export function isWrongToken(error: unknown): boolean {
  return error instanceof DiscordAPIError && error.status === 401;
}

export function unreachable(error: unknown): Problem {
  return {
    detail: `Discord could not be reached: ${messageOf(error)}.`,
    fix: "Check the network, and DISCORD_API_URL if it is set, then try again.",
  };
}

export async function fetchApplication(rest: REST): Promise<APIApplication> {
  return (await rest.get(Routes.currentApplication())) as APIApplication;
}

export function readsContent({ flags }: APIApplication): boolean {
  return (flags & (ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited)) !== 0;
}

export async function fetchLogins(rest: REST): Promise<APIGatewaySessionStartLimit> {
  return ((await rest.get(Routes.gatewayBot())) as APIGatewayBotInfo).session_start_limit;
}

export function loginsSpent({ remaining, total, reset_after }: APIGatewaySessionStartLimit): Problem | undefined {
  if (remaining > RESERVED_LOGINS) return undefined;
  return {
    detail: `Only ${remaining} of the bot's ${total} daily Discord logins are left, and Discord resets the token after the last.`,
    fix: `Find in the log what keeps restarting it, and start again in ${Math.ceil(reset_after / 60_000)} minutes.`,
  };
}

/** Once half of the day's logins are gone, the rest are spread over what is left of the day. */
export function loginPauseMs({ remaining, total, reset_after }: APIGatewaySessionStartLimit): number {
  return remaining > total / 2 ? 0 : Math.ceil(reset_after / (remaining - RESERVED_LOGINS));
}
