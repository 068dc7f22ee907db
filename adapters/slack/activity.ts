import PQueue from "p-queue";
import type { Activity, Place, Thread } from "../../src/chat/platform.ts";
import { patiently, repeatableFault } from "./faults.ts";
import type { Inbound } from "./inbound.ts";
import { isForBot, type SlackMessage, timeOf } from "./message.ts";
import type { Session } from "./session.ts";
import { workspaceOf } from "./setup.ts";

const PAGE = 999;
/** Of the 50 that Slack allows each method. The rest are left to live events. */
const CALLS_PER_MINUTE = 30;
/** A reply shows only on its thread's root. Roots up to this much older than an outage are all looked at. */
const ROOTS_MS = 30 * 24 * 3_600_000;

interface Position {
  latest?: string;
  inclusive?: boolean;
}

interface Channel {
  place: Place;
  /** Of the projects' threads, newest first. */
  roots: string[];
}

/** Finds where something was written. A page of a channel's history tells the latest reply of each thread on it. */
export class ActivityFinder {
  readonly #session: Session;
  readonly #inbound: Inbound;
  readonly #paces = { history: pace(), replies: pace() };

  constructor(session: Session, inbound: Inbound) {
    this.#session = session;
    this.#inbound = inbound;
  }

  /** Channels take turns by the page, so that a long history delays no other channel's news. */
  async *find(since: number, projects: Omit<Thread, "private">[]): AsyncGenerator<Activity> {
    const readers = (await this.#channels(projects)).map((channel) => this.#pages(channel, since));
    let failure: Error | undefined;
    for (const reader of readers) {
      try {
        const page = await reader.next();
        if (page.done) continue;
        yield* page.value;
        readers.push(reader);
      } catch (error) {
        if (repeatableFault(error).fault === "busy") failure = repeatableFault(error);
      }
    }
    if (failure) throw failure;
  }

  /** Those with projects come first, and are known even without the scopes to list channels. */
  async #channels(projects: Omit<Thread, "private">[]): Promise<Channel[]> {
    const channels = new Map<string, Channel>();
    function add(workspace: string, channel: string): Channel {
      // Slack shows the bot every public channel that it is in, so one that it does not list counts as private.
      const known = channels.get(channel) ?? {
        place: { platform: "slack", workspace, channel, private: true },
        roots: [],
      };
      channels.set(channel, known);
      return known;
    }
    for (const { workspace, channel, thread } of projects) add(workspace, channel).roots.push(thread);
    for (const { roots } of channels.values()) roots.sort((a, b) => Number(b) - Number(a));
    for (const types of ["public_channel", "private_channel"]) {
      for await (const { id, context_team_id, is_private } of this.#joined(types)) {
        if (id) add(workspaceOf(this.#session.bot, context_team_id), id).place.private = Boolean(is_private);
      }
    }
    return [...channels.values()];
  }

  /** One kind at a time, since each needs a scope of its own. */
  async *#joined(types: string) {
    const { client, signal } = this.#session;
    let cursor: string | undefined;
    try {
      do {
        const query = { types, cursor, exclude_archived: true, limit: PAGE };
        const page = await patiently(() => client.users.conversations(query), signal);
        yield* page.channels ?? [];
        cursor = page.response_metadata?.next_cursor;
      } while (cursor);
    } catch (error) {
      if (repeatableFault(error).fault === "busy") throw repeatableFault(error);
    }
  }

  /** Goes back through a channel: page by page at first, and then from one project's root to the next. */
  async *#pages({ place, roots }: Channel, since: number): AsyncGenerator<Activity[]> {
    const { client, bot } = this.#session;
    const asked: SlackMessage[] = [];
    const threads: Activity[] = [];
    let from: Position | undefined = {};
    while (from) {
      const query: Position & { channel: string; limit: number } = { channel: place.channel, limit: PAGE, ...from };
      const page = await this.#paced("history", () => client.conversations.history(query));
      const messages = (page.messages ?? []) as SlackMessage[];
      for (const message of messages) {
        const { ts = "0", thread_ts = ts, latest_reply = "0" } = message;
        // A reply that was also sent to the channel is read with its thread.
        if (thread_ts !== ts) continue;
        if (timeOf(ts) >= since && isForBot(message, bot.userId)) asked.push(message);
        if (timeOf(latest_reply) >= since) threads.push(this.#inThread({ ...place, thread: ts }, timeOf(latest_reply)));
      }
      const oldest = page.has_more ? messages.at(-1)?.ts : undefined;
      from = oldest === undefined ? undefined : nextPage(oldest, roots, since);
      if (oldest !== undefined && timeOf(oldest) >= since) yield [];
      else yield [...this.#inChannel(place, asked.splice(0)), ...threads.splice(0).sort((a, b) => b.lastAt - a.lastAt)];
    }
  }

  #inChannel(place: Place, newestFirst: SlackMessage[]): Activity[] {
    const last = newestFirst[0]?.ts;
    if (last === undefined) return [];
    const from = (since: number) => newestFirst.filter(({ ts = "0" }) => timeOf(ts) >= since).reverse();
    return [{ place, lastAt: timeOf(last), read: (since) => this.#inbound.translate(place, from(since)) }];
  }

  #inThread(place: Thread, lastAt: number): Activity {
    return { place, lastAt, read: (since) => this.#paced("replies", () => this.#inbound.history(place, since)) };
  }

  #paced<T>(method: "history" | "replies", call: () => Promise<T>): Promise<T> {
    const { signal } = this.#session;
    return patiently(() => this.#paces[method].add(call, { signal }), signal).catch((error) => {
      throw repeatableFault(error);
    });
  }
}

function pace(): PQueue {
  return new PQueue({ interval: 60_000, intervalCap: CALLS_PER_MINUTE, strict: true });
}

function nextPage(oldest: string, roots: string[], since: number): Position | undefined {
  if (timeOf(oldest) >= since - ROOTS_MS) return { latest: oldest };
  const root = roots.find((ts) => Number(ts) < Number(oldest));
  return root === undefined ? undefined : { latest: root, inclusive: true };
}
