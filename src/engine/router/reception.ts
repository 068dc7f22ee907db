import { setTimeout as sleep } from "node:timers/promises";
import type { Activity, Incoming, Place, Thread } from "../../chat/platform.ts";
import { hasFault, isOperator } from "../../chat/platform.ts";
import type { Head } from "../../project/head.ts";
import { hasThread } from "../../project/head.ts";
import { retry, untilDone } from "../../retry.ts";
import { Mutex } from "../mutex.ts";
import { keys } from "../store/keys.ts";
import type { RouterDeps } from "./deps.ts";
import { projectIdOf } from "./founding.ts";
import { mayFound } from "./intent.ts";
import type { Router } from "./router.ts";

export type ReceptionDeps = Pick<RouterDeps, "projects" | "platform" | "log">;

const RETRIES = 5;
const FIRST_REREAD_MS = 800;
/** A message this recent may yet be joined by one of the same instant. */
const SETTLED_MS = 1_000;

/**
 * Hands a platform's events to the router: those of one thread in order, after any that it got while the bot was down
 * or cut off. Each project's thread is read once per connection.
 */
export class Reception {
  private readonly deps: ReceptionDeps;
  private readonly router: Router;
  private readonly threads = new Mutex();
  private upToDate = new Set<string>();
  private connectedAt = 0;
  private readonly retrying = new Set<string>();
  private readonly foundings = new Set<{ channel: string; ended: Promise<unknown> }>();

  constructor(deps: ReceptionDeps, router: Router) {
    this.deps = deps;
    this.router = router;
  }

  receive(incoming: Incoming): Promise<void> {
    const { channel, thread } = incoming.place;
    return this.threads.run(`${channel}:${thread ?? incoming.id}`, async () => {
      if (!isOperator(incoming.place)) await this.catchUpFor(incoming);
      await this.route(incoming);
    });
  }

  revised(thread: Omit<Thread, "private">, message: string): Promise<void> {
    return this.inTurn(thread, async () => {
      const head = await this.deps.projects.inThread({ ...thread, private: true }).catch(() => undefined);
      if (head) await this.router.revise(head, (id) => id === message);
    });
  }

  /** Whether some thread holds a message that could not be read or stored yet. */
  get isBehind(): boolean {
    return this.retrying.size > 0;
  }

  /** After a start or a lost connection. */
  doubtAll(): void {
    this.upToDate = new Set();
    this.connectedAt = Date.now();
  }

  /**
   * For a search, whose `read` may be slow. A live event does not wait for it, and reads the thread itself.
   * How far each thread was read is stored, or restarts that come quickly would keep a long search from its end.
   */
  async readAside(head: Head, { lastAt, read }: Activity): Promise<{ handled: Promise<void> }> {
    const { upToDate } = this;
    const { records } = this.deps.projects;
    const key = keys.searched(head.id);
    if (((await records.get(key)) ?? 0) >= lastAt) return { handled: Promise.resolve() };
    const isSeenTo = () => upToDate.has(head.id) || this.retrying.has(head.id);
    const isSettled = lastAt < Date.now() - SETTLED_MS;
    const missed = isSeenTo() ? undefined : await read(await this.unsureSince(head));
    const handled = this.inTurn(head.thread, async () => {
      if (!missed || isSeenTo()) return;
      upToDate.add(head.id);
      await this.router.revise(head, () => true);
      for (const incoming of missed) await this.route(incoming);
      const isDone = upToDate.has(head.id) && !missed.some((incoming) => incoming.lostAnswer?.());
      // Without the mark, the thread is only read once more.
      if (isDone && isSettled) await records.set(key, lastAt).catch(() => undefined);
    });
    return { handled };
  }

  private inTurn({ channel, thread }: Pick<Place, "channel" | "thread">, work: () => Promise<void>): Promise<void> {
    return this.threads.run(`${channel}:${thread}`, work);
  }

  private async catchUpFor(incoming: Incoming): Promise<void> {
    const { place } = incoming;
    const { thread } = place;
    if (thread === undefined) {
      // Only from a channel. Two threads that visited each other's projects could wait for each other.
      const visited = await this.router.visitedBy(incoming);
      return visited && this.readInTurn(visited.id);
    }
    // It may be the thread of a project that is not quite stored yet.
    const nearby = [...this.foundings].filter(({ channel }) => channel === place.channel);
    const head = await this.deps.projects.inThread({ ...place, thread }).catch(() => undefined);
    if (head) await this.read(head);
    else await Promise.allSettled(nearby.map(({ ended }) => ended));
  }

  private async route(incoming: Incoming): Promise<void> {
    const { upToDate } = this;
    const founding = { channel: incoming.place.channel, ended: this.router.handle(incoming) };
    if (mayFound(incoming.input)) this.foundings.add(founding);
    const unstored = await founding.ended;
    if (unstored) void this.retry(unstored.project);
    if (!this.foundings.delete(founding)) return;
    // A new project's thread has nothing to catch up on, unless the request is late.
    const id = projectIdOf(incoming);
    if (incoming.at >= this.connectedAt && !this.retrying.has(id)) upToDate.add(id);
  }

  /** Reads the thread again, ever less often, until all that it holds is stored. */
  private async retry(id: string): Promise<void> {
    this.upToDate.delete(id);
    if (this.retrying.has(id)) return;
    this.retrying.add(id);
    await sleep(FIRST_REREAD_MS, undefined, { ref: false });
    await untilDone(() => this.readInTurn(id).then(() => this.upToDate.has(id)), { minTimeout: 2 * FIRST_REREAD_MS });
    this.retrying.delete(id);
  }

  private async readInTurn(id: string): Promise<void> {
    const head = await this.deps.projects.head(id).catch(() => undefined);
    if (head && hasThread(head)) await this.inTurn(head.thread, () => this.read(head));
    else this.upToDate.add(id);
  }

  private async read(head: Head): Promise<void> {
    const { upToDate } = this;
    if (upToDate.has(head.id)) return;
    const missed = await this.missedIn(head);
    if (!missed) return void this.retry(head.id);
    upToDate.add(head.id);
    await this.router.revise(head, () => true);
    for (const incoming of missed) await this.route(incoming);
  }

  private async unsureSince({ id, createdAt }: Head): Promise<number> {
    return (await this.deps.projects.inbox(id).unsureSince()) ?? createdAt;
  }

  /** Undefined if the platform cannot say at present. */
  private async missedIn(head: Head): Promise<Incoming[] | undefined> {
    const { platform, log } = this.deps;
    const isPassing = (error: unknown) => hasFault(error, "busy", "unsure");
    return retry(async () => platform.history(head.thread, await this.unsureSince(head)), {
      retries: RETRIES,
      unref: true,
      onFailedAttempt: ({ error }) =>
        log.warn({ project: head.id, error: error.message }, "A thread's history could not be read"),
      shouldRetry: ({ error }) => isPassing(error),
    }).catch((error) => (isPassing(error) ? undefined : []));
  }
}
