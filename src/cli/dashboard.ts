import { randomBytes } from "node:crypto";
import { apiRoutes } from "../../adapters/web/api.ts";
import { pageRoutes } from "../../adapters/web/assets.ts";
import { health } from "../../adapters/web/health.ts";
import { createMetrics } from "../../adapters/web/metrics.ts";
import { OPERATOR, PAGE, WebPlatform } from "../../adapters/web/platform.ts";
import { listen } from "../../adapters/web/server.ts";
import type { Platform } from "../chat/platform.ts";
import { keys } from "../engine/store/keys.ts";
import { messageOf } from "../errors.ts";
import { isInContainer, typed } from "../invocation.ts";
import { type App, openApp } from "./app.ts";
import { hasModel, loadSettings } from "./environment.ts";
import { announce } from "./logger.ts";
import { untilSignal } from "./signals.ts";

const NO_MODEL =
  "No model is set, so this page can only show and stop projects. Set one in .env (docs/models.md), and start it again.";

export async function dashboard(): Promise<number> {
  const app = await openApp(loadSettings(), { daemon: true });
  try {
    await Promise.all([untilSignal(), openDashboard(app, [])]);
    return 0;
  } finally {
    await app.close();
  }
}

/** Serves the page, the metrics and the health of the store and these platforms, until the app is closed. */
export async function openDashboard(app: App, platforms: Platform[]): Promise<{ origin: string; token: string }> {
  const { core, settings } = app;
  const token = settings.THREADSMITH_DASHBOARD_TOKEN ?? randomBytes(24).toString("base64url");
  core.secrets.push(token);
  const metrics = createMetrics(core, platforms);
  app.onMeasurement(metrics.measure);

  const { work } = app;
  const obstacle = hasModel(settings) ? undefined : NO_MODEL;
  const web = new WebPlatform(core);
  const { dispatcher, entry, start, follow } = app.serve(web);
  await start({ recover: false });
  follow();
  const { origin, close } = await listen({
    port: settings.THREADSMITH_DASHBOARD_PORT ?? 0,
    address: settings.THREADSMITH_LISTEN_ADDRESS,
    token,
    open: [
      [/^GET \/healthz$/, () => health(core, platforms)],
      [/^GET \/metrics$/, metrics.report],
      ...(await pageRoutes()),
    ],
    guarded: apiRoutes({ core, web, recipes: app.tools.recipes, entry: entry(OPERATOR, PAGE), obstacle, work }),
    log: core.log,
  });
  app.onClose(close);
  announce(addressLine(origin, token, settings.THREADSMITH_DASHBOARD_TOKEN !== undefined));

  // Only looking needs no model, so none is loaded until there is work for it.
  const interrupted = await core.projects.records.list(keys.busy(web.name));
  if (!obstacle && interrupted.length > 0) {
    work()
      .then(() => dispatcher.recover())
      .catch((error) => core.log.error({ error: messageOf(error) }, "The page's projects could not be taken up"));
  }
  return { origin, token };
}

/** Whatever is not a terminal may be a journal, which more people can read than should hold the token. */
function addressLine(origin: string, token: string, isSet: boolean): string {
  // A browser never sends what follows the #, so the token is in no request for the page.
  if (process.stderr.isTTY) return `Dashboard: ${origin}/#token=${encodeURIComponent(token)}`;
  const way = isSet
    ? "Add #token= and the value of THREADSMITH_DASHBOARD_TOKEN."
    : isInContainer()
      ? `Set THREADSMITH_DASHBOARD_TOKEN in .env, to 16 characters or more, and run ${typed("start")}.`
      : `Set THREADSMITH_DASHBOARD_TOKEN, or run ${typed("dashboard")} in one.`;
  return `Dashboard: ${origin}/ (Its token is printed only to a terminal. ${way})`;
}
