import type { Platform } from "../chat/platform.ts";
import { SetupError } from "../errors.ts";
import type { Log } from "../log.ts";
import type { Settings } from "../settings.ts";
import { type App, openApp } from "./app.ts";
import { loadSettingsWithModel } from "./environment.ts";
import { announce } from "./logger.ts";
import { serviceSettings } from "./service-settings.ts";
import { DRAIN_MS, untilSignal } from "./signals.ts";

export async function start(): Promise<number> {
  const settings = await serviceSettings(async () => {
    const loaded = await loadSettingsWithModel({ offerPlatform: true });
    checkSlackPair(loaded);
    return loaded;
  });
  if (!settings.DISCORD_TOKEN && !settings.SLACK_BOT_TOKEN) {
    const dashboard = settings.THREADSMITH_DASHBOARD_PORT !== undefined;
    // The terminal runs its own steps, which would leave a cluster's workers idle.
    const isPageOfCluster = dashboard && Boolean(settings.THREADSMITH_DATABASE_URL);
    const where = isPageOfCluster ? "on the dashboard, and the workers run its steps" : "here in the terminal";
    announce(`No DISCORD_TOKEN or SLACK_BOT_TOKEN is set, so the conversation is ${where}.`);
    if (!isPageOfCluster) return (await import("./chat.ts")).chat({ dashboard });
  }
  const app = await openApp(settings, { daemon: true, role: "front" });
  try {
    await Promise.race([untilSignal(), serveUntilFailure(app)]);
    app.core.log.info({}, "Stopping");
    return 0;
  } finally {
    await app.close(DRAIN_MS);
  }
}

async function serveUntilFailure(app: App): Promise<never> {
  const platforms = await platformsOf(app.settings, app.core.log);
  if (app.settings.THREADSMITH_DASHBOARD_PORT !== undefined) {
    await (await import("./dashboard.ts")).openDashboard(app, platforms);
  }
  await app.work();
  return new Promise((_, fail) => {
    app.ousted?.then(fail);
    for (const platform of platforms) {
      const started = app.serve(platform, fail).start({ recover: true });
      started.then(() => app.core.log.info({ platform: platform.name }, "Ready"), fail);
    }
  });
}

async function platformsOf(settings: Settings, log: Log): Promise<Platform[]> {
  const { DISCORD_TOKEN: token, SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken } = settings;
  const platforms: Platform[] = [];
  if (token) {
    const { createDiscord } = await import("../../adapters/discord/platform.ts");
    platforms.push(createDiscord({ token, apiUrl: settings.DISCORD_API_URL, log, announce }));
  }
  if (botToken && appToken) {
    const { createSlack } = await import("../../adapters/slack/platform.ts");
    platforms.push(createSlack({ botToken, appToken, apiUrl: settings.SLACK_API_URL, log, announce }));
  }
  return platforms;
}

export function checkSlackPair({ SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken }: Settings): void {
  if (Boolean(botToken) !== Boolean(appToken)) {
    throw new SetupError(
      "Slack needs both SLACK_BOT_TOKEN (xoxb-...) and SLACK_APP_TOKEN (xapp-...). docs/slack.md shows where they are.",
    );
  }
}
