import type { Activity } from "../../chat/platform.ts";
import { hasFault } from "../../chat/platform.ts";
import { messageOf } from "../../errors.ts";
import { DamagedRecord } from "../store/records.ts";
import type { Reception, ReceptionDeps } from "./reception.ts";

interface Since {
  /** A project's thread is read if anything was written in it from then on. Its inbox knows what is new. */
  replies: number;
  /** Elsewhere, nothing before this is answered. */
  mentions: number;
}

/** One search for missed messages. It reads a place at a time and holds no thread's turn meanwhile. */
export class Search {
  private readonly deps: ReceptionDeps;
  private readonly reception: Reception;
  private readonly since: Since;
  private readonly signal: AbortSignal;
  /** The places that have been read, and when their messages will have been dealt with. */
  private readonly handled = new Map<string, Promise<void>>();
  private readonly unanswered = new Set<string>();

  constructor(deps: ReceptionDeps, reception: Reception, since: Since, signal: AbortSignal) {
    this.deps = deps;
    this.reception = reception;
    this.since = since;
    this.signal = signal;
  }

  /** False if some place could not be read. Another run then reads only what is left. Never rejects. */
  async run(): Promise<boolean> {
    const { projects, platform, log } = this.deps;
    for (const key of this.unanswered) this.handled.delete(key);
    this.unanswered.clear();
    let isComplete = true;
    const fail = (error: unknown) => {
      if (!this.signal.aborted) log.warn({ error: messageOf(error) }, "Some history could not be read");
      isComplete &&= isLasting(error);
    };
    const threads = () => projects.threads(platform.name);
    try {
      for await (const activity of platform.activity?.(this.since.replies, threads) ?? []) {
        if (this.signal.aborted) return false;
        await this.read(activity).catch(fail);
      }
    } catch (error) {
      fail(error);
      isComplete = false;
    }
    await Promise.all(this.handled.values());
    return isComplete && this.unanswered.size === 0;
  }

  private async read(activity: Activity): Promise<void> {
    const { place, lastAt, read } = activity;
    const { reception, handled, unanswered, since, signal } = this;
    const { channel, thread } = place;
    const key = thread === undefined ? channel : `${channel}:${thread}`;
    if (handled.has(key)) return;
    const head = thread === undefined ? undefined : await this.deps.projects.inThread({ ...place, thread });
    if (head) return void handled.set(key, (await reception.readAside(head, activity)).handled);
    if (lastAt < since.mentions) return;
    const missed = await read(since.mentions);
    // A mention in the channel may be about to make this thread a project's.
    const founded = handled.get(channel);
    async function handle(): Promise<void> {
      await founded;
      for (const incoming of missed) if (!signal.aborted) await reception.receive(incoming);
      if (missed.some((incoming) => incoming.lostAnswer?.())) unanswered.add(key);
    }
    handled.set(key, handle());
  }
}

function isLasting(error: unknown): boolean {
  return hasFault(error, "gone", "rejected") || error instanceof DamagedRecord;
}
