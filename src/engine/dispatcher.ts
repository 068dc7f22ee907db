import { EventEmitter, once } from "node:events";
import type { Platform, PlatformName } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import type { PersonEvent } from "../project/event.ts";
import { type Head, runningStep } from "../project/head.ts";
import type { Circumstances } from "../project/rules/change.ts";
import type { Decision } from "../project/rules/decide.ts";
import { untilDone } from "../retry.ts";
import { consume } from "./consume.ts";
import { type Core, commit } from "./core.ts";
import { durableSender, durably } from "./durable.ts";
import type { Inboxes, Submitted } from "./inboxes.ts";
import { Mutex, Reruns } from "./mutex.ts";
import { Erasures } from "./outbox/erasures.ts";
import { Outbox } from "./outbox/outbox.ts";
import type { Notice } from "./queue.ts";
import type { Delivery } from "./store/inbox.ts";
import { keys } from "./store/keys.ts";
import { DamagedRecord } from "./store/records.ts";

const isAboutDeleting = ({ action }: Pick<PersonEvent, "action">) =>
  (action.kind === "command" && action.name === "delete") || (action.kind === "click" && action.click === "erase");

/**
 * Takes one platform's projects from inbox to outbox, each in rounds of its own. A project is marked busy in the store
 * before anything is added to it and unmarked once nothing is left to do, so a restart finds its work without a scan.
 */
export class Dispatcher implements Inboxes {
  readonly erasures: Erasures;
  private readonly core: Core;
  private readonly platform: PlatformName;
  private readonly outbox: Outbox;
  private readonly mutex = new Mutex();
  private readonly rounds = new Reruns((id) => this.attend(id));
  private readonly busy = new Set<string>();
  /** Projects in whose inbox a crash or a fault may have left events. */
  private readonly unread = new Set<string>();
  /** Why a project's thread took nothing in the last round. */
  private readonly obstacles = new Map<string, string>();
  /** Settles the `obstacle` of each busy project's last event. */
  private readonly watched = new Map<string, (obstacle?: string) => void>();
  private readonly rests = new EventEmitter().setMaxListeners(0);
  private readonly closing = new AbortController();

  constructor(core: Core, platform: Platform) {
    const sender = durableSender(core.projects.records.store, platform);
    this.core = core;
    this.platform = platform.name;
    this.outbox = new Outbox(core, sender);
    this.erasures = new Erasures(core, sender);
    core.bus.subscribe((notice) => this.hear(notice));
  }

  open(id: string, delivery: Delivery, decideOn: (circumstances: Circumstances) => Decision): Promise<void> {
    return this.whileBusy(id, async () => {
      await this.core.projects.inbox(id).push(delivery, undefined, 0);
      await commit(this.core, id, (existing, circumstances) => (existing ? undefined : decideOn(circumstances)));
    });
  }

  async submit(
    { id, thread, consumed }: Head,
    delivery: Delivery | undefined,
    event: Omit<PersonEvent, "number">,
  ): Promise<Submitted> {
    const { projects } = this.core;
    if (isAboutDeleting(event)) await projects.records.store.makeRoom();
    const isOurs = thread.platform === this.platform;
    const take = async () => {
      const obstacle =
        isOurs && delivery && event.action.kind !== "guest" ? this.watch(id) : Promise.resolve(undefined);
      await projects.inbox(id).push(delivery, event, consumed);
      await consume(this.core, id).catch((error) => {
        if (error instanceof DamagedRecord || !isOurs) throw error;
        // It is stored, so a round gets back to it.
        this.unread.add(id);
        this.complain(id, error);
      });
      return { obstacle };
    };
    // Whoever serves another platform sees the new head, and tells the thread.
    return isOurs ? this.whileBusy(id, take) : this.durably(id, take());
  }

  async delivered(id: string): Promise<string | undefined> {
    await this.rounds.ended(id);
    return this.obstacles.get(id);
  }

  async recover(ids?: string[]): Promise<void> {
    for (const id of ids ?? (await this.core.projects.records.list(keys.busy(this.platform)))) {
      if (!this.busy.has(id)) this.outbox.doubt(id);
      this.busy.add(id);
      await this.core.queue.push(id);
      this.reread(id);
    }
    if (!ids) void this.erasures.watch();
  }

  /** Resolves when no project here has a step to run or a message to send. */
  async quiet(): Promise<void> {
    while (this.busy.size > 0) await once(this.rests, "rest");
  }

  /** Delivers what it can for a while. The rest stays stored. */
  async stop(graceMs: number): Promise<void> {
    const timer = setTimeout(() => this.closing.abort(), graceMs);
    await Promise.race([this.rounds.allEnded(), once(this.closing.signal, "abort")]);
    clearTimeout(timer);
    this.closing.abort();
    this.erasures.stop();
  }

  private whileBusy<T>(id: string, work: () => Promise<T>): Promise<T> {
    const marked = () =>
      this.markBusy(id)
        .then(work)
        .catch((error) => {
          // A write may have got through though its answer did not.
          this.unread.add(id);
          throw error;
        })
        .finally(() => this.rounds.schedule(id));
    return this.durably(id, this.mutex.run(id, marked));
  }

  private durably<T>(id: string, work: Promise<T>): Promise<T> {
    return durably(this.core.projects.records.store, work, (error) => this.complain(id, error));
  }

  private async markBusy(id: string): Promise<void> {
    if (this.busy.has(id)) return;
    const key = keys.busy(this.platform, id);
    const isNew = await this.core.projects.records.update(key, (mark) => (mark === undefined ? id : undefined));
    // An event can come sooner than the recovery of what the last process left.
    if (!isNew) this.outbox.doubt(id);
    this.busy.add(id);
  }

  private watch(id: string): Promise<string | undefined> {
    this.watched.get(id)?.();
    return new Promise((resolve) => this.watched.set(id, resolve));
  }

  private reread(id: string): void {
    this.unread.add(id);
    this.rounds.schedule(id);
  }

  private hear(notice: Notice): void {
    if (notice.project === undefined) for (const id of this.busy) this.reread(id);
    else if (!this.busy.has(notice.project)) return;
    else if (notice.kind === "draft") this.outbox.drafts.take(notice);
    else this.rounds.schedule(notice.project);
  }

  /** Empties the outbox and comes to rest, again and again until that holds. */
  private attend(id: string): Promise<void> {
    const { signal } = this.closing;
    const failed = (error: unknown) => this.complain(id, error) ?? false;
    const round = async () => {
      this.obstacles.delete(id);
      const { obstacle, isAtWork } = await this.outbox.empty(id, signal);
      if (obstacle !== undefined) {
        this.obstacles.set(id, obstacle);
        this.watched.get(id)?.(obstacle);
      }
      const isUnread = this.unread.delete(id);
      // The end of the step brings another round.
      if (signal.aborted || (isAtWork && !isUnread)) return true;
      const isDone = await this.mutex.run(id, () => this.rest(id)).catch(failed);
      if (!isDone) this.unread.add(id);
      return isDone;
    };
    return untilDone(round, { signal, unref: false });
  }

  /** Unmarks a project that has nothing left to do. False if a crash or a fault had left events in its inbox. */
  private async rest(id: string): Promise<boolean> {
    const { projects } = this.core;
    try {
      const head = await projects.records.get(keys.head(id));
      if (head && !head.deleted) {
        if ((await projects.inbox(id).pending(head.consumed)).length > 0) {
          await consume(this.core, id);
          return false;
        }
        if (runningStep(head) || (head.outbox.length > 0 && !this.obstacles.has(id))) return true;
        await projects.contents(id).dropDelivered();
      } else {
        this.outbox.drafts.forget(id);
        if (head) await this.erasures.begin(head);
        else if (await projects.isErased(id)) await this.erasures.finish(id);
      }
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
      this.complain(id, error);
    }
    await projects.records.delete(keys.busy(this.platform, id));
    this.outbox.drafts.forget(id);
    this.watched.get(id)?.();
    this.watched.delete(id);
    this.busy.delete(id);
    this.rests.emit("rest");
    return true;
  }

  private complain(project: string, error: unknown): undefined {
    this.core.log.error({ project, error: messageOf(error) }, "A project could not be seen to");
  }
}
