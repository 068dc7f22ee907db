import { resolve } from "node:path";
import { typed } from "../invocation.ts";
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
  announce(`Done. If Threadsmith is running, stop it.\nStart it with ${typed("start")}.`);
  return 0;
}
