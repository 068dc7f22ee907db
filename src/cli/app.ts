import { join } from "node:path";
import type { Backend, Role } from "../../storage/backend.ts";
import type { Platform } from "../chat/platform.ts";
import type { Core } from "../engine/core.ts";
import { Previews } from "../engine/previews/previews.ts";
import { type Service, serve } from "../engine/service.ts";
import { Checkouts, SWEEP_EVERY_MS } from "../engine/store/checkouts.ts";
import { Ledger } from "../engine/store/ledger.ts";
import { Projects } from "../engine/store/projects.ts";
import { Records } from "../engine/store/records.ts";
import { Runs } from "../engine/store/runs.ts";
import { Worker } from "../engine/worker/worker.ts";
import { messageOf } from "../errors.ts";
import { MIB } from "../files/limits.ts";
import { type Settings, secretsOf } from "../settings.ts";
import type { RunStep } from "../steps/context.ts";
import { openBackend } from "./backend.ts";
import { createLog, warnAloud } from "./logger.ts";
import { openModels, windowOf } from "./models.ts";
import { createToolbox, type Toolbox } from "./tools.ts";

export interface App {
  settings: Settings;
  core: Core;
  tools: Toolbox;
  ousted: Backend["ousted"];
  /** Has this process run steps. A second call adds nothing. */
  work(runStep?: RunStep): Promise<void>;
  serve(platform: Platform, onFailure?: (error: Error) => void): Service;
  onMeasurement(observe: Core["measure"]): void;
  /** For what must end before the store does. */
  onClose(end: () => unknown): void;
  /** Gives running steps `graceMs` to finish, sends what is left to send, and closes the store. */
  close(graceMs?: number): Promise<void>;
}

/** Wires the engine to its store, its tools and its settings. */
export async function openApp(
  settings: Settings,
  { daemon, role }: { daemon?: boolean; role?: Role } = {},
): Promise<App> {
  const secrets: string[] = [];
  const log = createLog(settings.THREADSMITH_LOG_LEVEL ?? (daemon ? "info" : "error"), secrets);
  const tools = createToolbox(settings, log, daemon ? log.warn : warnAloud);
  secrets.push(
    ...secretsOf(
      settings,
      tools.repositories.map(({ credentialEnv = "" }) => process.env[credentialEnv]),
    ),
  );

  const backend = await openBackend(settings, log, role);
  const records = new Records(backend.store);
  const checkouts = new Checkouts(join(settings.THREADSMITH_CACHE_DIR, "checkouts"), tools.cache);
  const projects = new Projects(records, checkouts, settings.THREADSMITH_PROJECT_MIB * MIB);
  const sweep = () =>
    checkouts
      .sweep((id) => projects.isErased(id))
      .catch((error) => log.warn({ error: messageOf(error) }, "Old checkouts could not be removed"));
  const sweeping = setInterval(sweep, SWEEP_EVERY_MS).unref();
  void sweep();
  const caps = {
    project: settings.THREADSMITH_PROJECT_TOKENS,
    userDaily: settings.THREADSMITH_USER_DAILY_TOKENS,
    daily: settings.THREADSMITH_DAILY_TOKENS,
  };
  let observer: Core["measure"] | undefined;
  const core: Core = {
    projects,
    ledger: new Ledger(records, caps),
    runs: new Runs(records, settings.THREADSMITH_RUNS_PER_HOUR),
    previews: new Previews({
      projects,
      tools,
      bus: backend.bus,
      log,
      port: settings.THREADSMITH_PREVIEW_PORT,
      address: settings.THREADSMITH_LISTEN_ADDRESS,
      url: settings.THREADSMITH_PREVIEW_URL,
    }),
    queue: backend.queue,
    bus: backend.bus,
    log,
    caps,
    secrets,
    window: windowOf(settings),
    prices: settings.THREADSMITH_PRICES,
    measure: (measurement) => observer?.(measurement),
  };
  const routing = {
    ...tools,
    access: {
      users: settings.THREADSMITH_ALLOWED_USERS,
      roles: settings.THREADSMITH_ALLOWED_ROLES,
      channels: settings.THREADSMITH_ALLOWED_CHANNELS,
      servers: settings.THREADSMITH_ALLOWED_SERVERS,
      admins: settings.THREADSMITH_ADMINS,
    },
    eventsPerMinute: settings.THREADSMITH_MESSAGES_PER_MINUTE,
    pollSeconds: settings.THREADSMITH_POLL_SECONDS,
    projectsPerPerson: settings.THREADSMITH_PROJECTS_PER_PERSON,
  };

  let worker: Worker | undefined;
  let working: Promise<void> | undefined;
  async function work(runStep?: RunStep): Promise<void> {
    // In a cluster, the workers run the front's steps.
    if (role === "front" && settings.THREADSMITH_DATABASE_URL) return;
    worker = new Worker(core, tools, await openModels(settings, log, core.window), runStep);
    await worker.start();
  }
  const services: Service[] = [];
  const endings: (() => unknown)[] = [];
  return {
    settings,
    core,
    tools,
    ousted: backend.ousted,
    work: (runStep) => (working ??= work(runStep)),
    onMeasurement(observe) {
      observer = observe;
    },
    onClose: (end) => void endings.push(end),
    serve(platform, onFailure = (error) => log.error({ error: error.message }, "A platform failed")) {
      const service = serve(core, routing, platform, onFailure);
      services.push(service);
      return service;
    },
    async close(graceMs = 0) {
      for (const end of endings) await end();
      await core.previews.close();
      await worker?.stop(graceMs);
      await Promise.allSettled(services.map((service) => service.stop()));
      clearInterval(sweeping);
      await Promise.all([checkouts.close(), backend.close(), tools.cache.close()]);
    },
  };
}

/** For a command that does one thing and ends. */
export async function withApp<T>(settings: Settings, use: (app: App) => Promise<T>): Promise<T> {
  const app = await openApp(settings);
  try {
    return await use(app);
  } finally {
    await app.close();
  }
}
