import { DeliveryError, type Post, type Thread } from "../../chat/platform.ts";
import { messageOf } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { untilDone } from "../../retry.ts";
import type { Core } from "../core.ts";
import type { Outlet } from "../durable.ts";
import { Mutex } from "../mutex.ts";
import { type Erasing, keys } from "../store/keys.ts";
import type { Scrubbed } from "../store/store.ts";

const LONGEST_WAIT_MS = 3_000;
const DELETED = "The project is deleted, and nobody can open it.";
const LATER = "I will say here when it is gone.";

const NEWS: Record<Scrubbed | "failed", string> = {
  gone: "The project is erased.",
  traces: `${DELETED} The database keeps traces of its text until it reuses their space.`,
  "in use": `${DELETED} Its text is still on the bot's disk, since another program, such as a backup, is reading the store. ${LATER}`,
  "disk full": `${DELETED} Its text is still on the bot's disk, which is too full to clear it. Tell the operator. ${LATER}`,
  failed: `I could not remove the project's text from the bot's disk yet, and keep trying. The operator's log has more. ${LATER}`,
};

export const isFinal = (state: Scrubbed | "failed"): state is "gone" | "traces" =>
  state === "gone" || state === "traces";

function unlessWorthRepeating(error: unknown): undefined {
  if (!(error instanceof DeliveryError) || error.fault === "busy" || error.fault === "unsure") throw error;
}

/** Sees deletions through, also those of an earlier or another process, and tells each thread how far its own is. */
export class Erasures {
  private readonly core: Core;
  private readonly platform: Outlet;
  private readonly locks = new Mutex();
  /** Those under way. */
  private readonly open = new Set<string>();
  /** Threads that have heard of a delay. A full disk may take no note of that. */
  private readonly told = new Set<string>();
  private isWatching = false;
  private readonly closing = new AbortController();

  constructor(core: Core, platform: Outlet) {
    this.core = core;
    this.platform = platform;
    core.bus.subscribe(({ project }) => {
      if (project === undefined && this.isWatching) void this.takeUp(({ thread }) => this.isOurs(thread));
    });
  }

  async begin({ id, thread }: Head): Promise<void> {
    await this.platform.forget?.(thread);
    // In the terminal a thread is called by its project's name, which must not stay behind.
    await this.core.projects.condemn(id, thread.platform === "terminal" ? { ...thread, thread: "" } : thread);
    await this.finish(id, thread);
  }

  /** Resolves after the first try. Later ones hold up nobody. */
  async finish(id: string, thread?: Thread): Promise<void> {
    const { signal } = this.closing;
    const isDone = () =>
      this.locks.run(
        id,
        async () => signal.aborted || this.attempt(id, thread).catch((error) => this.complain(id, error) ?? false),
      );
    const isKnown = this.open.has(id);
    this.open.add(id);
    const ended =
      (await isDone()) || isKnown ? Promise.resolve() : untilDone(isDone, { maxTimeout: LONGEST_WAIT_MS, signal });
    if (!isKnown) void ended.then(() => this.open.delete(id));
  }

  /** Takes up those that are unfinished, and from now on those that the operator begins. */
  watch(): Promise<void> {
    this.isWatching = true;
    return this.takeUp(() => true);
  }

  /** What is cut short is taken up at the next start. */
  stop(): void {
    this.closing.abort();
  }

  private async takeUp(isWanted: (erasing: Erasing) => boolean): Promise<void> {
    const all = await this.core.projects.records.list(keys.erasing()).catch(() => []);
    await Promise.all(all.filter((each) => isWanted(each) && !this.open.has(each.id)).map(({ id }) => this.finish(id)));
  }

  private isOurs(thread: Thread | undefined): thread is Thread {
    return thread?.platform === this.platform.name;
  }

  private async attempt(id: string, known: Thread | undefined): Promise<boolean> {
    const { records } = this.core.projects;
    const state = await this.core.projects.erase(id).catch((error) => this.complain(id, error) ?? ("failed" as const));
    const erasing = await records.get(keys.erasing(id));
    const thread = known ?? erasing?.thread;
    // Another platform's thread hears it from whoever serves that.
    if (!erasing || (thread && !this.isOurs(thread))) return isFinal(state);
    if (isFinal(state)) {
      if (thread) await this.tell(thread, `${id}-end`, NEWS[state], erasing.at);
      await records.delete(keys.erasing(id));
      this.told.delete(id);
    } else if (thread && !erasing.isTold && !this.told.has(id)) {
      this.core.log.warn({ project: id, state }, "A deleted project's text is still on disk; trying again");
      await this.tell(thread, `${id}-wait`, NEWS[state], erasing.at);
      this.told.add(id);
      await records.update(keys.erasing(id), (current) => current && { ...current, isTold: true });
    }
    return isFinal(state);
  }

  private async tell(thread: Thread, key: string, text: string, since: number): Promise<void> {
    const post: Post = { key, from: "bot", text, files: [], buttons: [], notify: [], draft: false };
    if (await this.platform.find(thread, post, since).catch(unlessWorthRepeating)) return;
    await this.platform.send(thread, post).catch(unlessWorthRepeating);
  }

  private complain(project: string, error: unknown): undefined {
    if (!this.closing.signal.aborted)
      this.core.log.error({ project, error: messageOf(error) }, "An erasure could not be finished");
  }
}
