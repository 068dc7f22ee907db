import { Pacer } from "../../chat/pacer.ts";
import { DeliveryError, hasFault, type Post } from "../../chat/platform.ts";
import { splitText } from "../../chat/split.ts";
import { messageOf } from "../../errors.ts";
import { currentSlot, type Head, runningStep } from "../../project/head.ts";
import { stopButton } from "../../project/messages/buttons.ts";
import { maskKeys } from "../../secrets/mask.ts";
import type { Core } from "../core.ts";
import type { Outlet } from "../durable.ts";
import { Mutex } from "../mutex.ts";
import type { Draft } from "../queue.ts";
import { keys } from "../store/keys.ts";

interface Followed {
  lane?: string;
  /** The latest draft that has not been shown. */
  draft?: Draft;
}

/** Shows work in progress in one message, edited in place, until the final message takes its place. */
export class Drafts {
  private readonly core: Core;
  private readonly platform: Outlet;
  private readonly followed = new Map<string, Followed>();
  private readonly sending = new Mutex();
  private readonly pacer = new Pacer((id) => this.sending.run(id, () => this.show(id)));

  constructor(core: Core, platform: Outlet) {
    this.core = core;
    this.platform = platform;
  }

  take(draft: Draft): void {
    this.followed.set(draft.project, { ...this.followed.get(draft.project), draft });
    this.offer(draft.project);
  }

  /** Called whenever a project's outbox is empty, since only then may a draft go out. */
  follow(head: Head): void {
    if (!runningStep(head)) {
      this.followed.delete(head.id);
      return;
    }
    this.followed.set(head.id, { ...this.followed.get(head.id), lane: this.laneOf(head) });
    this.offer(head.id);
  }

  forget(id: string): void {
    this.followed.delete(id);
  }

  /** Sends a final post ahead of all drafts. `send` gets the handle of the draft in this slot, if one was shown. */
  overtake(head: Head, slot: number | undefined, send: (replacing?: string) => Promise<void>): Promise<void> {
    return this.pacer.withPriority(this.laneOf(head), () =>
      this.sending.run(head.id, async () => {
        const replacing = slot === undefined ? undefined : await this.handleOf(head, slot);
        await send(replacing).catch((error) => {
          this.restIfAsked(head, error);
          throw error;
        });
      }),
    );
  }

  /** False unless the error is a rate limit. */
  private restIfAsked(head: Head, error: unknown): boolean {
    if (!(error instanceof DeliveryError) || error.retryAfterMs === undefined) return false;
    this.pacer.rest(this.laneOf(head), error.retryAfterMs + this.platform.limits.drafts.everyMs);
    return true;
  }

  private offer(id: string): void {
    const { lane, draft } = this.followed.get(id) ?? {};
    if (lane && draft) this.pacer.offer(lane, this.platform.limits.drafts.everyMs, id);
  }

  private laneOf({ thread }: Head): string {
    return this.platform.limits.drafts.per === "channel" ? `${thread.workspace}:${thread.channel}` : thread.workspace;
  }

  private async handleOf(head: Head, slot: number): Promise<string | undefined> {
    const { records } = this.core.projects;
    const shown = await records.get(keys.draft(head.id));
    if (shown?.slot !== slot || shown.thread !== head.thread.thread) return undefined;
    if ("handle" in shown) return shown.handle;
    const handle = await this.platform.find(head.thread, postOf(head, shown), shown.at).catch((error) => {
      // A history that can never be read must not hold up the final message.
      if (!hasFault(error, "gone", "rejected")) throw error;
      return undefined;
    });
    if (handle) await records.set(keys.draft(head.id), { thread: shown.thread, slot, handle });
    return handle;
  }

  private async show(id: string): Promise<boolean> {
    try {
      const head = this.followed.has(id) ? await this.core.projects.head(id) : undefined;
      const followed = this.followed.get(id);
      const draft = followed?.draft;
      if (!head || !draft || head.outbox.length > 0 || !runningStep(head) || currentSlot(head) !== draft.slot)
        return false;
      followed.draft = undefined;
      await this.send(head, draft).catch((error) => {
        if (!this.restIfAsked(head, error)) throw error;
        // No newer one may come, as when it says that the model is busy.
        if (this.followed.has(id)) this.take(this.followed.get(id)?.draft ?? draft);
      });
    } catch (error) {
      this.core.log.debug({ project: id, error: messageOf(error) }, "A draft was dropped");
    }
    return true;
  }

  private async send(head: Head, { slot, from, text: whole }: Draft): Promise<void> {
    const { records } = this.core.projects;
    const key = keys.draft(head.id);
    const place = { thread: head.thread.thread, slot };
    const text = splitText(maskKeys(whole, this.core.secrets), this.platform.limits.text).at(-1) ?? "…";
    const replacing = await this.handleOf(head, slot);
    if (!replacing) await records.set(key, { ...place, at: Date.now(), from, text });
    try {
      const handle = await this.platform.send(head.thread, postOf(head, { slot, from, text }), replacing);
      if (handle !== replacing) await records.set(key, { ...place, handle });
    } catch (error) {
      if (!replacing && hasFault(error, "busy", "gone", "rejected")) await records.delete(key);
      throw error;
    }
  }
}

function postOf(head: Head, { slot, from, text }: Pick<Draft, "slot" | "from" | "text">): Post {
  const key = `${head.id}-d${slot.toString(36)}`;
  return { key, from, text, files: [], buttons: [stopButton(head)], notify: [], draft: true };
}
