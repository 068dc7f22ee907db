import { setTimeout as sleep } from "node:timers/promises";
import { type Activity, DeliveryError, type Incoming, type Place } from "../../chat/platform.ts";
import { messageOf } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { backoffMs } from "../persist.ts";
import { keys } from "../store/keys.ts";
import { isOperator } from "./access.ts";
import type { RouterDeps } from "./deps.ts";
import { projectIdOf } from "./new-project.ts";

interface Line {
  /** Runs between the thread's events. */
  inTurn(place: Place, work: () => Promise<void>): Promise<void>;
  handle(incoming: Incoming): Promise<void>;
}

const TRIES = 6;
/** A message this recent may yet be joined by one of the same instant. */
const SETTLED_MS = 1_000;

/** Fetches the replies that projects got while the bot was down or cut off. Each thread is read once per connection. */
export class CatchUp {
  private readonly office: RouterDeps;
  private readonly line: Line;
  private upToDate = new Set<string>();
  private connectedAt = 0;
  private readonly retrying = new Set<string>();
  private readonly foundings = new Set<{ channel: string; ended: Promise<unknown> }>();

  constructor(office: RouterDeps, line: Line) {
    this.office = office;
    this.line = line;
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
    const { records } = this.office.core.projects;
    const key = keys.searched(head.id);
    if (((await records.get(key)) ?? 0) >= lastAt) return { handled: Promise.resolve() };
    const isSeenTo = () => upToDate.has(head.id) || this.retrying.has(head.id);
    const isSettled = lastAt < Date.now() - SETTLED_MS;
    const missed = isSeenTo() ? undefined : await read(await this.unsureSince(head));
    const handled = this.line.inTurn(head.thread, async () => {
      if (!missed || isSeenTo()) return;
      upToDate.add(head.id);
      for (const incoming of missed) await this.line.handle(incoming);
      const isDone = upToDate.has(head.id) && !missed.some((incoming) => incoming.lostAnswer?.());
      // Without the mark, the thread is only read once more.
      if (isDone && isSettled) await records.set(key, lastAt).catch(() => undefined);
    });
    return { handled };
  }

  /** For an event in a thread. That may be the thread of a project which is not quite stored yet. */
  async before({ place }: Incoming): Promise<void> {
    const { thread } = place;
    if (thread === undefined || isOperator(place)) return;
    const nearby = [...this.foundings].filter(({ channel }) => channel === place.channel);
    const head = await this.office.core.projects.inThread({ ...place, thread }).catch(() => undefined);
    if (head) await this.read(head);
    else await Promise.allSettled(nearby.map(({ ended }) => ended));
  }

  /** For an event that reaches a project from a channel. From another thread, two could wait for each other. */
  async beforeVisit({ place }: Incoming, { id }: Head): Promise<void> {
    if (place.thread === undefined && !isOperator(place)) await this.readInTurn(id);
  }

  /** `ended` tells whether a project was founded. Its thread has nothing to catch up on, unless the request is late. */
  async duringFounding(incoming: Incoming, ended: Promise<boolean>): Promise<void> {
    const { upToDate } = this;
    const founding = { channel: incoming.place.channel, ended };
    this.foundings.add(founding);
    const isFounded = await ended.finally(() => this.foundings.delete(founding));
    if (isFounded && incoming.at >= this.connectedAt) upToDate.add(projectIdOf(incoming));
  }

  /** Reads the thread again, ever less often, until all that it holds is stored. */
  async retry(id: string): Promise<void> {
    this.upToDate.delete(id);
    if (this.retrying.has(id)) return;
    this.retrying.add(id);
    for (let failures = 3; !this.upToDate.has(id); failures++) {
      await sleep(backoffMs(failures), undefined, { ref: false });
      await this.readInTurn(id);
    }
    this.retrying.delete(id);
  }

  private async readInTurn(id: string): Promise<void> {
    const head = await this.office.core.projects.head(id).catch(() => undefined);
    if (head?.thread.thread) await this.line.inTurn(head.thread, () => this.read(head));
    else this.upToDate.add(id);
  }

  private async read(head: Head): Promise<void> {
    const { upToDate } = this;
    if (upToDate.has(head.id)) return;
    const missed = await this.missedIn(head);
    if (!missed) return void this.retry(head.id);
    upToDate.add(head.id);
    for (const incoming of missed) await this.line.handle(incoming);
  }

  private async unsureSince({ id, createdAt }: Head): Promise<number> {
    return (await this.office.core.projects.inbox(id).unsureSince()) ?? createdAt;
  }

  /** Undefined if the platform cannot say at present. */
  private async missedIn(head: Head): Promise<Incoming[] | undefined> {
    const { core, front } = this.office;
    for (let failures = 0; failures < TRIES; failures++) {
      try {
        return await front.platform.history(head.thread, await this.unsureSince(head));
      } catch (error) {
        core.log.warn({ project: head.id, error: messageOf(error) }, "A thread's history could not be read");
        if (!(error instanceof DeliveryError) || error.fault === "gone" || error.fault === "rejected") return [];
        await sleep(error.retryAfterMs ?? backoffMs(failures), undefined, { ref: false });
      }
    }
    return undefined;
  }
}
