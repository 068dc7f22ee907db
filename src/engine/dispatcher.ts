import { EventEmitter, once } from "node:events";
import type { Platform } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import type { PersonEvent } from "../project/event.ts";
import { type Head, runningStep } from "../project/head.ts";
import type { Circumstances } from "../project/rules/change.ts";
import type { Decision } from "../project/rules/decide.ts";
import { consume } from "./consume.ts";
import { type Core, commit } from "./core.ts";
import { Mutex } from "./mutex.ts";
import { Erasures } from "./outbox/erasures.ts";
import { Outbox } from "./outbox/outbox.ts";
import type { Notice } from "./queue.ts";
import type { Delivery } from "./store/inbox.ts";
import { keys } from "./store/keys.ts";
import { DamagedRecord } from "./store/records.ts";

/** Lets a person know why their thread takes no message. */
export type Tell = (obstacle: string) => Promise<void>;

const isAboutDeleting = ({ action }: Pick<PersonEvent, "action">) =>
  (action.kind === "command" && action.name === "delete") || (action.kind === "click" && action.click === "erase");

/**
 * Looks after one platform's projects from inbox to outbox. A project is marked busy in the store before anything
 * is added to it and unmarked once nothing is left to do, so a restart finds its work without a scan.
 */
export class Dispatcher {
  readonly platform: Platform;
  readonly courier: Outbox;
  readonly erasures: Erasures;
  private readonly core: Core;
  private readonly locks = new Mutex();
  private readonly busy = new Set<string>();
  /** For each busy project, whoever last asked something of it. */
  private readonly askers = new Map<string, Tell>();
  private readonly rests = new EventEmitter().setMaxListeners(0);

  constructor(core: Core, platform: Platform) {
    this.core = core;
    this.platform = platform;
    this.courier = new Outbox(core, platform, (id) => this.locks.run(id, () => this.tidy(id)));
    this.erasures = new Erasures(core, platform);
    core.bus.subscribe((notice) => this.hear(notice));
  }

  /** Commits a new project. */
  open(
    head: Pick<Head, "id" | "thread">,
    delivery: Delivery,
    decideOn: (circumstances: Circumstances) => Decision,
  ): Promise<void> {
    return this.whileBusy(head, async () => {
      await this.core.projects.inbox(head.id).push(delivery, undefined, 0);
      await commit(this.core, head.id, (existing, circumstances) => (existing ? undefined : decideOn(circumstances)));
    });
  }

  /** Stores an event, and acts on it. A repeat is dropped. */
  async submit(head: Head, delivery: Delivery, event: Omit<PersonEvent, "number">, tell?: Tell): Promise<void> {
    if (isAboutDeleting(event)) await this.core.projects.records.store.makeRoom();
    await this.whileBusy(head, async () => {
      if (tell) this.askers.set(head.id, tell);
      await this.core.projects.inbox(head.id).push(delivery, event, head.consumed);
      await consume(this.core, head.id).catch((error) => {
        if (error instanceof DamagedRecord) throw error;
        // It is stored, so the courier's round gets back to it.
        this.complain(head.id, error);
      });
    });
  }

  /** Takes up whatever a dead process left of these projects, by default all that are marked busy. */
  async recover(ids?: string[]): Promise<void> {
    for (const id of ids ?? (await this.core.projects.records.list(keys.busy(this.platform.name)))) {
      if (!this.busy.has(id)) this.courier.doubt(id);
      this.busy.add(id);
      await this.core.queue.push(id);
      this.courier.wake(id);
    }
    if (!ids) void this.erasures.watch();
  }

  /** Resolves when no project here has a step to run or a message to send. */
  async quiet(): Promise<void> {
    while (this.busy.size > 0) await once(this.rests, "rest");
  }

  private async whileBusy(head: Pick<Head, "id" | "thread">, work: () => Promise<void>): Promise<void> {
    const { id } = head;
    await this.locks.run(id, async () => {
      try {
        await this.markBusy(id);
        await work();
      } finally {
        this.courier.wake(id);
      }
    });
    // The caller may now confirm it. It is stored even if this fails, and so must not be asked for again.
    await this.core.projects.records.store.flush().catch((error) => this.complain(id, error));
  }

  private async markBusy(id: string): Promise<void> {
    if (this.busy.has(id)) return;
    const isNew = await this.core.projects.records.update(keys.busy(this.platform.name, id), (mark) =>
      mark === undefined ? id : undefined,
    );
    // An event can come sooner than the recovery of what the last process left.
    if (!isNew) this.courier.doubt(id);
    this.busy.add(id);
  }

  private hear(notice: Notice): void {
    if (notice.project === undefined) for (const id of this.busy) this.courier.wake(id);
    else if (!this.busy.has(notice.project)) return;
    else if (notice.kind === "draft") this.courier.drafts.take(notice);
    else this.courier.wake(notice.project);
  }

  /** After each round of the courier: takes events that were left in the inbox, and unmarks a project at rest. */
  private async tidy(id: string): Promise<void> {
    const obstacle = this.courier.obstacle(id);
    if (obstacle !== undefined) this.tellAsker(id, obstacle);
    try {
      const head = await consume(this.core, id);
      if (head && !head.deleted) {
        if (runningStep(head) || (head.outbox.length > 0 && obstacle === undefined)) return;
        await this.core.projects.contents(id).dropDelivered();
      } else {
        this.courier.drafts.forget(id);
        if (head) await this.erasures.begin(head);
        else if (await this.core.projects.isErased(id)) await this.erasures.finish(id);
      }
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
      this.complain(id, error);
    }
    await this.core.projects.records.delete(keys.busy(this.platform.name, id));
    this.courier.drafts.forget(id);
    this.askers.delete(id);
    this.busy.delete(id);
    this.rests.emit("rest");
  }

  private tellAsker(id: string, obstacle: string): void {
    const tell = this.askers.get(id);
    this.askers.delete(id);
    tell?.(obstacle).catch((error) => this.complain(id, error));
  }

  private complain(project: string, error: unknown): void {
    this.core.log.error({ project, error: messageOf(error) }, "A project could not be seen to");
  }
}
