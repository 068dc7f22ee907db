import { layOut, rephrase } from "../../chat/layout.ts";
import { DeliveryError, hasFault, type Post } from "../../chat/platform.ts";
import { messageOf, Refusal } from "../../errors.ts";
import { type Head, runningStep } from "../../project/head.ts";
import type { Outgoing } from "../../project/message.ts";
import { retry } from "../../retry.ts";
import type { Core } from "../core.ts";
import type { Outlet } from "../durable.ts";
import { keys } from "../store/keys.ts";
import { withContents } from "./contents.ts";
import { Drafts } from "./drafts.ts";

/** How the emptying of an outbox ended. */
interface Emptied {
  /** Why the thread takes nothing. The messages then stay stored. */
  obstacle?: string;
  /** All is sent, and a step is under way. */
  isAtWork?: boolean;
}

/** Sends a project's stored messages to its thread, in order and once. */
export class Outbox {
  readonly drafts: Drafts;
  private readonly core: Core;
  private readonly platform: Outlet;
  /** Projects whose next post may have arrived already. */
  private readonly unsure = new Set<string>();

  constructor(core: Core, platform: Outlet) {
    this.core = core;
    this.platform = platform;
    this.drafts = new Drafts(core, platform);
  }

  /** For a project that a dead process left, perhaps between sending a post and noting it. */
  doubt(id: string): void {
    this.unsure.add(id);
  }

  /** Waits out passing faults. */
  async empty(id: string, signal: AbortSignal): Promise<Emptied> {
    const sendNext = () => this.sendNext(id).catch((error) => Promise.reject(this.noteFault(id, error)));
    try {
      for (;;) {
        // At random, or threads that share a limit would all come back at the same moment.
        const head = await retry(sendNext, {
          signal,
          randomize: true,
          shouldRetry: ({ error }) => !hasFault(error, "gone"),
        });
        if (!head?.outbox.length) return { isAtWork: !!head && !!runningStep(head) };
      }
    } catch (error) {
      return signal.aborted ? {} : { obstacle: messageOf(error) };
    }
  }

  private noteFault(id: string, error: unknown): DeliveryError {
    const failure =
      error instanceof DeliveryError
        ? error
        : new DeliveryError(error instanceof Refusal ? "gone" : "unsure", messageOf(error));
    const { fault, message } = failure;
    this.core.measure({ kind: "post", platform: this.platform.name, result: fault });
    this.core.log[fault === "busy" ? "debug" : "warn"](
      { project: id, fault, error: message },
      "A message was not delivered",
    );
    if (fault === "unsure") this.unsure.add(id);
    return failure;
  }

  /** Returns the head as it then stands. */
  private async sendNext(id: string): Promise<Head | undefined> {
    let head = await this.core.projects.head(id);
    const message = head?.outbox[0];
    if (head && message) {
      const { limits } = this.platform;
      const posts = layOut(await withContents(this.core, head, message, limits.fileBytes), limits);
      const post = posts[message.sent];
      if (post) await this.deliver(head, message, post);
      head = await this.markSent(id, message, posts.length);
    }
    if (head?.outbox.length === 0) this.drafts.follow(head);
    return head;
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
        if (!hasFault(error, "rejected")) throw error;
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
        if (!hasFault(error, "rejected")) throw error;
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
