import { resolve } from "node:path";
import { ENV_FILE, hasModel, loadSettings } from "./environment.ts";
import { announce } from "./logger.ts";
import { runWizard } from "./wizard/wizard.ts";

export async function setup(): Promise<number> {
  const settings = loadSettings();
  await runWizard({
    envPath: resolve(ENV_FILE),
    environment: process.env,
    hasModel: hasModel(settings),
    offerPlatform: true,
  });
  announce("Done. Start Threadsmith, or restart it if it is running.");
  return 0;
}
