import { SetupError } from "../errors.ts";
import { isInContainer, typed } from "../invocation.ts";
import type { Settings } from "../settings.ts";
import { announce } from "./logger.ts";
import { untilSignal } from "./signals.ts";

/**
 * Docker's policies that outlast a reboot restart a container whatever its status. So where the settings need a person,
 * a container says so once, and waits to be stopped.
 */
export async function serviceSettings(load: () => Promise<Settings>): Promise<Settings> {
  try {
    return await load();
  } catch (error) {
    if (!(error instanceof SetupError) || !isInContainer() || process.stdin.isTTY) throw error;
    const stopping = untilSignal();
    announce(`${error.message}\nThen run ${typed("start")}. Until then this container waits.`);
    // A signal's listener alone keeps no process alive.
    const awake = setInterval(() => undefined, 60_000);
    await stopping;
    clearInterval(awake);
    throw new SetupError("Stopped, with the settings still to be mended.");
  }
}
