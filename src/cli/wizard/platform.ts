import { maskKeys } from "../../secrets/mask.ts";
import { secretsOf } from "../../settings.ts";
import { checkPlatforms } from "../doctor-platforms.ts";
import { describe } from "../finding.ts";
import type { Answers, Dialogue } from "./dialogue.ts";

/** Says how to make the app, and returns the question for its tokens. */
type Guide = (dialogue: Dialogue) => Promise<() => Promise<Answers>>;

const NO_TOKENS: Answers = { DISCORD_TOKEN: undefined, SLACK_BOT_TOKEN: undefined, SLACK_APP_TOKEN: undefined };

/** The tokens of the platform that the person sets up, if any. */
export async function askForPlatform(dialogue: Dialogue): Promise<Answers | undefined> {
  const guide = await dialogue.choose<Guide | undefined>("Set up a bot now?", [
    ["Not now", undefined],
    ["Discord", discord],
    ["Slack", slack],
  ]);
  if (!guide) return undefined;
  const askTokens = await guide(dialogue);
  let tokens = await askTokens();
  while (!(await passes(dialogue, tokens))) {
    const next = await dialogue.choose("What now?", [
      ["Check again: I have mended it", "check"],
      ["Paste again", "paste"],
      ["Save it all the same", "save"],
      ["Go on without a bot", "skip"],
    ]);
    if (next === "skip") return undefined;
    if (next === "save") break;
    if (next === "paste") tokens = await askTokens();
  }
  dialogue.say("While Threadsmith runs, type /newproject in a channel.");
  return tokens;
}

async function passes(dialogue: Dialogue, tokens: Answers): Promise<boolean> {
  const settings = dialogue.settings({ ...NO_TOKENS, ...tokens });
  const findings = await checkPlatforms(settings);
  dialogue.say(...findings.map((finding) => maskKeys(describe(finding), secretsOf(settings))));
  return findings.every(({ ok }) => ok);
}

const discord: Guide = async (dialogue) => {
  const { fetchApplication } = await import("../../../adapters/discord/application.ts");
  const { createRest } = await import("../../../adapters/discord/bot.ts");
  const { inviteLink } = await import("../../../adapters/discord/permissions.ts");
  dialogue.say(
    "1. Open https://discord.com/developers/applications, press New Application and name it.",
    "2. On its Bot page, switch on Message Content Intent, and save.",
    "3. On the same page, press Reset Token, and copy the token.",
  );
  return async () => {
    const token = await dialogue.secret("The bot's token:");
    const rest = createRest({ token, apiUrl: dialogue.settings().DISCORD_API_URL }, { retries: 1 });
    // The check that follows says what is wrong with a token that names no application.
    const application = await fetchApplication(rest).catch(() => undefined);
    if (application) {
      dialogue.say("4. Open this link, and add the bot to your server:", `   ${inviteLink(application.id)}`);
      await dialogue.text("Press Enter when it is there.", undefined, () => false);
    }
    return { DISCORD_TOKEN: token };
  };
};

const slack: Guide = async (dialogue) => {
  const { MANIFEST } = await import("../../../adapters/slack/manifest.ts");
  // A terminal ends a link at any of the marks that encodeURIComponent leaves.
  const query = new URLSearchParams({ new_app: "1", manifest_json: JSON.stringify(MANIFEST) });
  dialogue.say(
    "1. Open this link, which holds the app's manifest. Pick your workspace, and create the app.",
    "",
    `https://api.slack.com/apps?${String(query).replaceAll("+", "%20")}`,
    "",
    "2. Under Basic Information, App-Level Tokens, generate a token with the scope connections:write.",
    "3. Under OAuth & Permissions, install the app, and copy the Bot User OAuth Token.",
  );
  return async () => ({
    SLACK_APP_TOKEN: await dialogue.secret("The app-level token (xapp-...):", { prefix: "xapp-" }),
    SLACK_BOT_TOKEN: await dialogue.secret("The bot's token (xoxb-...):", { prefix: "xoxb-" }),
  });
};
