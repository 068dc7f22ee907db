import { setTimeout as sleep } from "node:timers/promises";
import { layOut, rephrase } from "../../chat/layout.ts";
import { DeliveryError, type Platform, type Post } from "../../chat/platform.ts";
import { messageOf, Refusal } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import type { Outgoing } from "../../project/message.ts";
import type { Core } from "../core.ts";
import { Reruns } from "../mutex.ts";
import { backoffMs } from "../persist.ts";
import { keys } from "../store/keys.ts";
import { withContents } from "./contents.ts";
import { Drafts } from "./drafts.ts";

/** Brings one platform's outboxes to their threads, in order. Each project has its own round, so none blocks another. */
export class Outbox {
  readonly drafts: Drafts;
  private readonly core: Core;
  private readonly platform: Platform;
  private readonly afterRound: (id: string) => Promise<void>;
  private readonly rounds = new Reruns((id) => this.round(id));
  /** Projects whose next post may have arrived already. */
  private readonly unsure = new Set<string>();
  /** Projects whose thread took nothing at the last try, and why. Their messages wait for the next event. */
  private readonly parked = new Map<string, string>();
  private readonly closing = new AbortController();

  constructor(core: Core, platform: Platform, afterRound: (id: string) => Promise<void>) {
    this.core = core;
    this.platform = platform;
    this.afterRound = afterRound;
    this.drafts = new Drafts(core, platform);
  }

  wake(id: string): void {
    this.rounds.schedule(id);
  }

  /** For a project that a dead process left, perhaps between sending a post and noting it. */
  doubt(id: string): void {
    this.unsure.add(id);
  }

  /** Why the project's thread took nothing at the last try. */
  obstacle(id: string): string | undefined {
    return this.parked.get(id);
  }

  roundEnded(id: string): Promise<void> {
    return this.rounds.ended(id);
  }

  /** Delivers what it can for a while. The rest stays stored. */
  async stop(graceMs: number): Promise<void> {
    const timer = setTimeout(() => this.closing.abort(), graceMs);
    await Promise.race([
      this.rounds.allEnded(),
      new Promise((resolve) => this.closing.signal.addEventListener("abort", resolve)),
    ]);
    clearTimeout(timer);
    this.closing.abort();
  }

  private async round(id: string): Promise<void> {
    const { signal } = this.closing;
    this.parked.delete(id);
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        if (!this.parked.has(id)) await this.empty(id, () => (failures = 0));
        return await this.afterRound(id);
      } catch (error) {
        const waitMs = this.onFault(id, error, failures);
        await sleep(waitMs, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  /** Returns how long to wait before the next try. */
  private onFault(id: string, error: unknown, failures: number): number {
    const fault = error instanceof DeliveryError ? error.fault : error instanceof Refusal ? "gone" : "unsure";
    this.core.measure({ kind: "post", platform: this.platform.name, result: fault });
    this.core.log[fault === "busy" ? "debug" : "warn"](
      { project: id, fault, error: messageOf(error) },
      "A message was not delivered",
    );
    if (fault === "unsure") this.unsure.add(id);
    if (fault === "gone") this.parked.set(id, messageOf(error));
    if (fault === "gone") return 0;
    // Threads that share a limit would otherwise all come back at the same moment.
    const spread = Math.random() * backoffMs(failures);
    return error instanceof DeliveryError && error.retryAfterMs !== undefined
      ? error.retryAfterMs + spread
      : backoffMs(failures);
  }

  private async empty(id: string, onProgress: () => void): Promise<void> {
    let head = await this.core.projects.head(id);
    for (let message = head?.outbox[0]; head && message; message = head?.outbox[0]) {
      const [whole] = await Promise.all([
        withContents(this.core, head, message, this.platform.limits.fileBytes),
        this.core.projects.records.store.flush(),
      ]);
      const posts = layOut(whole, this.platform.limits);
      const post = posts[message.sent];
      if (post) await this.deliver(head, message, post);
      head = await this.markSent(id, message, posts.length);
      onProgress();
    }
    if (head) this.drafts.follow(head);
  }

  private deliver(head: Head, message: Outgoing, post: Post): Promise<void> {
    return this.drafts.overtake(head, message.sent === 0 ? message.slot : undefined, async (replacing) => {
      const wasUnsure = this.unsure.has(head.id);
      const send = async (each: Post, handle?: string) => {
        if (wasUnsure && (await this.platform.find(head.thread, each, message.at))) return;
        await this.platform.send(head.thread, each, handle);
        this.core.measure({ kind: "post", platform: this.platform.name, result: "sent" });
      };
      await send(post, replacing).catch(async (error) => {
        if (!isRejection(error)) throw error;
        await this.sendOtherwise(head, post, error, (each, index) => send(each, index === 0 ? replacing : undefined));
      });
      this.unsure.delete(head.id);
    });
  }

  private async sendOtherwise(
    head: Head,
    post: Post,
    rejection: DeliveryError,
    send: (post: Post, index: number) => Promise<void>,
  ): Promise<void> {
    // Several posts stand for one now, so a try after a fault must look for those that did arrive.
    this.unsure.add(head.id);
    for (const [index, each] of layOut(rephrase(post, rejection.message), this.platform.limits).entries()) {
      await send(each, index).catch((error) => {
        if (!isRejection(error)) throw error;
        this.core.log.warn({ project: head.id, error: error.message }, "A message was refused in every form");
      });
    }
  }

  /** Returns the head as it then stands. */
  private async markSent(id: string, { number, sent }: Outgoing, posts: number): Promise<Head | undefined> {
    return this.core.projects.records.update(keys.head(id), (head) => {
      const outbox = head?.outbox.flatMap((message) => {
        if (message.number !== number) return [message];
        return sent + 1 >= posts ? [] : [{ ...message, sent: sent + 1 }];
      });
      return head && outbox && !head.deleted ? { ...head, outbox } : undefined;
    });
  }
}

function isRejection(error: unknown): error is DeliveryError {
  return error instanceof DeliveryError && error.fault === "rejected";
}
