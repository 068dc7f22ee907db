import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "dotenv";
import { SetupError } from "../errors.ts";
import { LOCAL } from "../model/providers.ts";
import { readSettings, type Settings } from "../settings.ts";

export const ENV_FILE = ".env";

/** The settings from the environment, and then from `.env`. */
export function loadSettings(): Settings {
  if (existsSync(ENV_FILE)) {
    const text = new TextDecoder().decode(readFileSync(ENV_FILE));
    if (text.includes("\0")) throw new SetupError(`${resolve(ENV_FILE)} is saved as UTF-16. Save it again as UTF-8.`);
    for (const [name, value] of Object.entries(parse(text))) process.env[name] ||= value;
  }
  return readSettings(process.env);
}

export function hasModel({ OPENAI_API_KEY, OPENAI_BASE_URL, THREADSMITH_MODEL }: Settings): boolean {
  return Boolean(OPENAI_API_KEY || OPENAI_BASE_URL || THREADSMITH_MODEL === LOCAL);
}

/** As `loadSettings`, but with no model set, it asks for one. */
export async function loadSettingsWithModel({ offerPlatform = false } = {}): Promise<Settings> {
  const settings = loadSettings();
  if (hasModel(settings)) return settings;
  const { runWizard } = await import("./wizard/wizard.ts");
  return runWizard({ envPath: resolve(ENV_FILE), environment: process.env, hasModel: false, offerPlatform });
}
