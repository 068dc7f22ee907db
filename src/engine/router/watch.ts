import type { Incoming } from "../../chat/platform.ts";
import { messageOf } from "../../errors.ts";
import { untilDone } from "../../retry.ts";
import { OVERTAKING_MS } from "../store/inbox.ts";
import { type Heard, keys } from "../store/keys.ts";
import type { Receipts } from "../store/receipts.ts";
import type { Reception, ReceptionDeps } from "./reception.ts";
import { Search } from "./search.ts";

const TICK_MS = 60_000;
/** With no mark, as after an upgrade, this is how far back replies to projects are looked for. */
const FIRST_LOOK_MS = 30 * 24 * 3_600_000;
const LONGEST_PAUSE_MS = 10 * 60_000;

/**
 * Keeps a mark in the store up to which every message of a platform has been dealt with, and searches from there
 * after each start or lost connection. The mark moves only while nothing can have been missed.
 */
export class Watch {
  private readonly deps: ReceptionDeps;
  private readonly reception: Reception;
  private readonly receipts: Receipts;
  private readonly unfinished = new Set<Incoming>();
  private heard: Heard | undefined;
  private search: AbortController | undefined;
  private caughtUp = false;
  private ticking: NodeJS.Timeout | undefined;

  constructor(deps: ReceptionDeps, reception: Reception, receipts: Receipts) {
    this.deps = deps;
    this.reception = reception;
    this.receipts = receipts;
  }

  /** The first mark is stored before `connect`, since the bot may die with its first event in hand. */
  async begin(connect: () => Promise<void>): Promise<void> {
    const { records } = this.deps.projects;
    const key = keys.heard(this.deps.platform.name);
    const stored = await records.get(key);
    const heard = stored ?? { from: Date.now(), until: Date.now() - FIRST_LOOK_MS };
    if (!stored) await records.set(key, heard).catch((error) => this.complain(error));
    try {
      await connect();
    } catch (error) {
      // A bot that has never connected has missed nothing.
      if (!stored) await records.delete(key).catch(() => undefined);
      throw error;
    }
    this.heard = heard;
    let lastTick = Date.now();
    this.ticking = setInterval(() => {
      // A machine that has slept may not know yet that its connection is dead.
      if (Date.now() - lastTick > 3 * TICK_MS) this.caughtUp = false;
      lastTick = Date.now();
      void this.tick();
    }, TICK_MS).unref();
    this.searchAgain();
  }

  /** For a live event. */
  async receive(incoming: Incoming): Promise<void> {
    this.unfinished.add(incoming);
    await this.reception.receive(incoming).finally(() => this.unfinished.delete(incoming));
    if (incoming.lostAnswer?.()) this.searchAgain();
  }

  searchAgain(): void {
    if (!this.heard) return;
    this.search?.abort();
    this.search = new AbortController();
    this.caughtUp = false;
    this.reception.doubtAll();
    void this.searchUntilDone(this.heard, this.search.signal);
  }

  stop(): void {
    clearInterval(this.ticking);
    this.search?.abort();
    this.heard = undefined;
  }

  private async searchUntilDone({ from, until }: Heard, signal: AbortSignal): Promise<void> {
    const { log, platform } = this.deps;
    const began = Date.now();
    const since = Math.min(until, began) - OVERTAKING_MS;
    const search = new Search(this.deps, this.reception, { replies: since, mentions: Math.max(since, from) }, signal);
    await untilDone(() => search.run(), { minTimeout: 500, maxTimeout: LONGEST_PAUSE_MS, signal });
    if (signal.aborted) return;
    this.search = undefined;
    this.caughtUp = true;
    await this.advance(began);
    log.info({ platform: platform.name, ms: Date.now() - began }, "Caught up");
  }

  private async tick(): Promise<void> {
    if (!this.deps.platform.connected()) this.caughtUp = false;
    else if (this.caughtUp) await this.advance(Date.now());
    else if (!this.search) this.searchAgain();
  }

  private async advance(to: number): Promise<void> {
    const { deps, reception, receipts } = this;
    if (!this.heard || reception.isBehind) return;
    const until = [...this.unfinished].reduce((earliest, { at }) => Math.min(earliest, at), to);
    // Going back would lead to messages whose receipts are gone.
    const heard = { ...this.heard, until: Math.max(until, Math.min(this.heard.until, to)) };
    try {
      await deps.projects.records.set(keys.heard(deps.platform.name), heard);
      this.heard &&= heard;
      // A search that began meanwhile reads from the earlier mark.
      if (!this.search) await receipts.tidy(heard.until - OVERTAKING_MS);
    } catch (error) {
      this.complain(error);
    }
  }

  private complain(error: unknown): void {
    this.deps.log.warn({ error: messageOf(error) }, "Could not store how far messages have been read");
  }
}
