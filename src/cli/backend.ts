import type { Backend, Role } from "../../storage/backend.ts";
import { localBus, localQueue } from "../../storage/local-queue.ts";
import { lockDataDir, openSqlite } from "../../storage/sqlite.ts";
import type { PlatformName } from "../chat/platform.ts";
import { messageOf, SetupError } from "../errors.ts";
import { typed } from "../invocation.ts";
import type { Log } from "../log.ts";
import type { Settings } from "../settings.ts";

/** A process that serves others does not start on a store that it cannot write. */
export async function openBackend(settings: Settings, log: Log, role?: Role): Promise<Backend> {
  const backend = await connectTo(settings, log, role);
  try {
    if (role) await backend.store.probe();
    return backend;
  } catch (error) {
    await backend.close().catch(() => undefined);
    const remedy = settings.THREADSMITH_DATABASE_URL
      ? "Check that THREADSMITH_DATABASE_URL names the primary, that its user may write, and its free space."
      : `Check the permissions of THREADSMITH_DATA_DIR and the free space there. ${typed("list --sizes")} and ${typed("delete")} work on a full disk.`;
    throw new SetupError(`The store cannot be written: ${messageOf(error)}. ${remedy}`);
  }
}

async function connectTo(settings: Settings, log: Log, role?: Role): Promise<Backend> {
  const { THREADSMITH_DATABASE_URL: url, THREADSMITH_DATA_DIR: dataDir } = settings;
  if (!url) return openLocal(dataDir, role);
  const { openPostgres } = await import("../../storage/postgres/backend.ts");
  // Twice, so that steps in the sandbox leave no model call unused.
  const capacity = 2 * settings.THREADSMITH_MODEL_CONCURRENCY;
  // The terminal's projects, and those of a `dashboard` on its own, run in that process.
  const served: PlatformName[] = ["discord", "slack"];
  if (settings.THREADSMITH_DASHBOARD_PORT !== undefined) served.push("web");
  return openPostgres({ url, log, role, capacity, served });
}

async function openLocal(dataDir: string, role?: Role): Promise<Backend> {
  const unlock = role === "front" ? await lockDataDir(dataDir) : undefined;
  const store = await openSqlite(dataDir);
  if (role === "front") await store.makeShrinkable();
  const bus = localBus();
  store.onOutsideWrite(() => bus.publish({ kind: "changed" }));
  return { store, bus, queue: localQueue(), close: () => store.close().finally(unlock) };
}
