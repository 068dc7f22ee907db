import { SetupError } from "../errors.ts";
import type { Settings } from "../settings.ts";
import { openApp } from "./app.ts";
import { loadSettings, loadSettingsWithModel } from "./environment.ts";
import { serviceSettings } from "./service-settings.ts";
import { DRAIN_MS, untilSignal } from "./signals.ts";

export async function worker(): Promise<number> {
  const app = await openApp(await serviceSettings(workerSettings), { daemon: true, role: "worker" });
  try {
    const stopping = untilSignal();
    await app.work();
    app.core.log.info({}, "Ready");
    await stopping;
    app.core.log.info({}, "Stopping");
    return 0;
  } finally {
    await app.close(DRAIN_MS);
  }
}

async function workerSettings(): Promise<Settings> {
  if (!loadSettings().THREADSMITH_DATABASE_URL) {
    throw new SetupError(
      "A worker needs THREADSMITH_DATABASE_URL, the cluster's PostgreSQL (docs/cluster.md). Without one, the bot does all the work itself.",
    );
  }
  return loadSettingsWithModel();
}
