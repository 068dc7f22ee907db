import type { Command } from "commander";
import { SetupError } from "../errors.ts";

/**
 * Without `--`, which PowerShell may drop, npm keeps the options of `npm start` for itself, and leaves their values among
 * the arguments. A switch can be taken back. A value cannot, and would become a part of the request.
 */
export function recoverOptions(command: Command, env = process.env): void {
  if (env.npm_lifecycle_event !== "start") return;
  for (const option of command.options) {
    const kept = env[`npm_config_${option.name()}`];
    if (kept === undefined) continue;
    if (!option.isBoolean()) {
      throw new SetupError(
        `npm kept ${option.long} for itself, so nothing was done. Put -- after \`npm start\`. PowerShell may drop that, so there write \`npm.cmd start -- ${command.name()} ...\`.`,
      );
    }
    if (kept === "true" || kept === "") command.setOptionValue(option.attributeName(), true);
  }
}
