import type { Finding } from "../chat/platform.ts";
import { typed } from "../invocation.ts";
import type { Settings } from "../settings.ts";

const NO_PLATFORM: Finding = {
  ok: true,
  subject: "Platforms",
  detail: "None is set, so the conversation is in the terminal.",
  fix: `For a bot, run ${typed("setup")}. Or set DISCORD_TOKEN (docs/discord.md), or SLACK_BOT_TOKEN and SLACK_APP_TOKEN (docs/slack.md).`,
};

export async function checkPlatforms(settings: Settings): Promise<Finding[]> {
  const { DISCORD_TOKEN: token, SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken } = settings;
  const findings: Finding[] = [];
  if (token) {
    const { checkDiscord } = await import("../../adapters/discord/doctor.ts");
    findings.push(...(await checkDiscord({ token, apiUrl: settings.DISCORD_API_URL })));
  }
  if (botToken && appToken) {
    const { checkSlack } = await import("../../adapters/slack/doctor.ts");
    findings.push(...(await checkSlack({ botToken, appToken, apiUrl: settings.SLACK_API_URL })));
  }
  return findings.length > 0 ? findings : [NO_PLATFORM];
}
