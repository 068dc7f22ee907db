import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { messageOf, Refusal } from "../../errors.ts";
import type { Log } from "../../log.ts";
import type { Head } from "../../project/head.ts";
import { requireVersion } from "../../project/rules/turn.ts";
import type { Tools } from "../../steps/context.ts";
import type { Bus } from "../queue.ts";
import type { Projects } from "../store/projects.ts";
import type { Gateway } from "./gateway.ts";
import type { LiveApp } from "./live-app.ts";

export interface PreviewOptions {
  projects: Projects;
  tools: Tools;
  bus: Bus;
  log: Log;
  port: number | undefined;
  address?: string;
  /** Where the operator's proxy or tunnel offers that port. */
  url: string | undefined;
  idleMs?: number;
}

interface Preview {
  project: string;
  name: string;
  person: string;
  /** The first label of its host's name, so that each is an origin of its own, with its own cookies. */
  token: string;
  usedAt: number;
  idle: NodeJS.Timeout;
  running?: { version: number; stop: AbortController; app: Promise<LiveApp> };
}

const IDLE_MS = 30 * 60_000;
const PER_PERSON = 2;
/** Beyond these, the app that was used longest ago is ended. Its link starts it again. */
const MOST_RUNNING = 4 * availableParallelism();
const NO_ADDRESS =
  "A preview here needs an address, which the operator sets with `THREADSMITH_PREVIEW_URL`. Meanwhile `!play STEPS` films the app in use, as in `!play click #start; key Space; wait 2`.";

/** The links to running apps. They live in this process's memory, and their apps take no turn in the sandbox's queue. */
export class Previews {
  readonly #options: PreviewOptions;
  readonly #all = new Map<string, Preview>();
  #gateway: Promise<Gateway> | undefined;

  constructor(options: PreviewOptions) {
    this.#options = options;
    options.bus.subscribe((notice) => {
      if (notice.kind !== "changed") return;
      for (const preview of this.#all.values()) {
        if ((notice.project ?? preview.project) === preview.project) void this.#current(preview).catch(() => {});
      }
    });
  }

  /** A project has one link. `ended` names the project whose preview made room for it. Throws a Refusal. */
  async open(head: Head, person: string, isLocal: boolean): Promise<{ url: string; ended?: string }> {
    const { projects, tools, url, idleMs = IDLE_MS } = this.#options;
    requireVersion(head);
    const { checkServable } = await import("./live-app.ts");
    await checkServable(projects, tools, head);
    if (!isLocal && !url) throw new Refusal(NO_ADDRESS);
    const { port } = await this.#listening();
    const own = [...this.#all.values()].filter((each) => each.person === person && each.project !== head.id);
    const ended = own.length >= PER_PERSON && !this.#all.has(head.id) ? leastUsed(own) : undefined;
    if (ended) await this.end(ended.project);
    const preview = this.#all.get(head.id) ?? {
      project: head.id,
      name: head.name,
      person,
      token: randomBytes(16).toString("hex"),
      usedAt: Date.now(),
      idle: setTimeout(() => void this.end(head.id), idleMs).unref(),
    };
    this.#all.set(head.id, preview);
    this.#appOf(preview).catch(() => {});
    this.#options.bus.publish({ kind: "changed", project: head.id });
    const address = new URL(isLocal || !url ? `http://localhost:${port}` : url);
    return { url: `${address.protocol}//${preview.token}.${address.host}/`, ended: ended?.name };
  }

  has(project: string): boolean {
    return this.#all.has(project);
  }

  /** Whether the project had one. */
  async end(project: string): Promise<boolean> {
    const preview = this.#all.get(project);
    if (!preview) return false;
    this.#all.delete(project);
    clearTimeout(preview.idle);
    halt(preview);
    this.#options.bus.publish({ kind: "changed", project });
    return true;
  }

  async close(): Promise<void> {
    for (const project of [...this.#all.keys()]) await this.end(project);
    await (await this.#gateway?.catch(() => undefined))?.close();
  }

  #listening(): Promise<Gateway> {
    const find = (token: string) => {
      const preview = [...this.#all.values()].find((each) => each.token === token);
      return preview && { app: () => this.#appOf(preview), touch: () => touch(preview) };
    };
    this.#gateway ??= import("./gateway.ts")
      .then(({ openGateway }) => openGateway(this.#options.port ?? 0, find, this.#options.address))
      .catch((error) => {
        this.#gateway = undefined;
        this.#options.log.error({ error: messageOf(error) }, "Previews cannot listen");
        throw new Refusal("Previews cannot listen on their port. The operator can check `THREADSMITH_PREVIEW_PORT`.");
      });
    return this.#gateway;
  }

  /** The project's head, once an app of an older version has been ended. */
  async #current(preview: Preview): Promise<Head> {
    const head = await this.#options.projects.head(preview.project);
    if (!head) await this.end(preview.project);
    if (!head || this.#all.get(preview.project) !== preview) throw new Refusal("This preview has ended.");
    if ((preview.running?.version ?? Number.POSITIVE_INFINITY) < (head.version?.number ?? 0)) halt(preview);
    return head;
  }

  async #appOf(preview: Preview): Promise<LiveApp> {
    const [{ startLiveApp }, head] = [await import("./live-app.ts"), await this.#current(preview)];
    touch(preview);
    if (preview.running) return preview.running.app;
    const running = [...this.#all.values()].filter((each) => each.running);
    if (running.length >= MOST_RUNNING) halt(leastUsed(running));
    const stop = new AbortController();
    const app = startLiveApp(this.#options.projects, this.#options.tools, head, stop.signal);
    const started = { version: head.version?.number ?? 0, stop, app };
    preview.running = started;
    // The next request starts it again.
    const forget = () => preview.running === started && halt(preview);
    app.then(({ ended }) => ended).then(forget, forget);
    return app;
  }
}

const leastUsed = (previews: Preview[]) => previews.reduce((a, b) => (b.usedAt < a.usedAt ? b : a));

function touch(preview: Preview): void {
  preview.usedAt = Date.now();
  preview.idle.refresh();
}

function halt(preview: Preview): void {
  preview.running?.stop.abort();
  preview.running = undefined;
}
