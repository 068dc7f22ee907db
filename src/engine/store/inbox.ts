import type { PersonEvent } from "../../project/event.ts";
import { keys } from "./keys.ts";
import type { Records } from "./records.ts";

const REMEMBERED_IDS = 200;
/** Slack retries for about five minutes, so a later message can overtake an earlier one by that much. */
export const OVERTAKING_MS = 10 * 60_000;

export interface Delivery {
  id: string;
  at: number;
}

/** One project's events, from when they are stored until its head has consumed them. */
export class Inbox {
  private readonly records: Records;
  private readonly project: string;

  constructor(records: Records, project: string) {
    this.records = records;
    this.project = project;
  }

  /** Stores an event, or only its id if there is nothing to do. False for one that was seen before. */
  async push(
    delivery: Delivery | undefined,
    event: Omit<PersonEvent, "number"> | undefined,
    consumed: number,
  ): Promise<boolean> {
    const written = await this.records.update(
      keys.inbox(this.project),
      (inbox = { last: consumed, events: [], seen: [] }) => {
        if (inbox.seen.some(({ id }) => id === delivery?.id)) return undefined;
        const added = event ? [{ ...event, number: inbox.last + 1 }] : [];
        return {
          last: inbox.last + added.length,
          events: [...inbox.events.filter(({ number }) => number > consumed), ...added],
          seen: delivery ? [...inbox.seen, { id: delivery.id, at: delivery.at }].slice(-REMEMBERED_IDS) : inbox.seen,
        };
      },
    );
    return written !== undefined;
  }

  async has(id: string): Promise<boolean> {
    const inbox = await this.records.get(keys.inbox(this.project));
    return inbox?.seen.some((delivery) => delivery.id === id) ?? false;
  }

  async pending(consumed: number): Promise<PersonEvent[]> {
    const inbox = await this.records.get(keys.inbox(this.project));
    return inbox?.events.filter(({ number }) => number > consumed) ?? [];
  }

  /** From when to read the thread's history, so that nothing is missed and every repeat is recognised. */
  async unsureSince(): Promise<number | undefined> {
    const times = (await this.records.get(keys.inbox(this.project)))?.seen.map(({ at }) => at) ?? [];
    if (times.length === 0) return undefined;
    return Math.max(Math.min(...times), Math.max(...times) - OVERTAKING_MS);
  }
}
