import type { Finding } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import { maskKeys } from "../secrets/mask.ts";
import { secretsOf } from "../settings.ts";
import { checkForges } from "./doctor-forge.ts";
import { checkPlatforms } from "./doctor-platforms.ts";
import { checkModels, checkRepositories } from "./doctor-services.ts";
import { checkGit, checkNode, checkRecipes, checkSandbox, checkSettings } from "./doctor-setup.ts";
import { checkStore } from "./doctor-store.ts";
import { describe } from "./finding.ts";

const CHECKS = {
  Platforms: checkPlatforms,
  Model: checkModels,
  Sandbox: checkSandbox,
  Recipes: checkRecipes,
  Git: checkGit,
  Repositories: checkRepositories,
  "Pull requests": checkForges,
  Store: checkStore,
};

export async function doctor(): Promise<number> {
  const { settings, findings } = checkSettings();
  const secrets = settings ? secretsOf(settings) : [];
  let problems = 0;
  function report(found: Finding[]): void {
    for (const finding of found) console.log(maskKeys(describe(finding), secrets));
    problems += found.filter(({ ok }) => !ok).length;
  }

  report([checkNode(), ...findings]);
  // With an address left out as wrong, a key would be sent to the default one.
  if (!settings) {
    console.log("\nThe rest is checked once the settings are right.");
    return 2;
  }
  const running = Object.entries(CHECKS).map(([subject, check]) =>
    check(settings).catch((error): Finding[] => [{ ok: false, subject, detail: messageOf(error) }]),
  );
  for (const check of running) report(await check);
  console.log(
    problems === 0 ? "\nAll is well." : `\n${problems} ${problems === 1 ? "thing needs" : "things need"} mending.`,
  );
  return problems === 0 ? 0 : 1;
}
