import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { DeliveryError, type Place, type Thread } from "../../src/chat/platform.ts";
import { Refusal } from "../../src/errors.ts";
import { clip, NO_UNFURLING, render } from "./content.ts";
import { codeOf, patiently, writeFault } from "./faults.ts";
import { TEXT_LIMIT } from "./markdown.ts";
import { CLOCK_SKEW_MS, hasMark, marked, type SlackMessage, timeOf, tsOf } from "./message.ts";
import type { Session } from "./session.ts";

const PAGE = 200;

/** Opens threads, reads them, and knows which have lost their root. */
export class Threads {
  readonly #session: Session;
  readonly #openings = new Map<string, PQueue>();
  readonly #deleted = new LRUCache<string, true>({ max: 10_000 });

  constructor(session: Session) {
    this.#session = session;
  }

  /**
   * Posts a root. Those of one channel take turns, so a burst goes out in order and at Slack's pace. A message may be
   * handled again after a crash, so for one that was `writtenAt` some time, an earlier root is looked for first.
   */
  async open(place: Place, mark: string, title: string, opening: string, writtenAt?: number): Promise<Thread> {
    const queue = this.#openings.get(place.channel) ?? new PQueue({ concurrency: 1 });
    this.#openings.set(place.channel, queue);
    const text = clip(`**${title}**\n${opening}`, TEXT_LIMIT);
    try {
      return { ...place, thread: await queue.add(() => this.#joinAndPost(place.channel, mark, text, writtenAt)) };
    } catch (error) {
      throw this.#refusal(error);
    }
  }

  noteDeleted(channel: string, ts: string): void {
    this.#deleted.set(`${channel}:${ts}`, true);
  }

  /** Slack goes on taking replies to a deleted root, so the adapter has to refuse them. */
  checkAlive({ channel, thread }: Thread): void {
    if (this.#deleted.has(`${channel}:${thread}`)) throw new DeliveryError("gone", "The thread has been deleted");
  }

  /** The thread's replies from `since` on, oldest first. */
  async replies(thread: Thread, since: number): Promise<SlackMessage[]> {
    return (await this.whole(thread, since)).filter(({ ts = "0" }) => ts !== thread.thread && timeOf(ts) >= since);
  }

  /** The root, which Slack always sends, and the replies from `since` on. */
  async whole(thread: Thread, since: number): Promise<SlackMessage[]> {
    const { client } = this.#session;
    const query = { channel: thread.channel, ts: thread.thread, oldest: tsOf(since - 1), limit: PAGE };
    const messages: SlackMessage[] = [];
    let cursor: string | undefined;
    do {
      const page = await client.conversations.replies({ ...query, include_all_metadata: true, cursor });
      messages.push(...((page.messages ?? []) as SlackMessage[]));
      cursor = page.response_metadata?.next_cursor;
    } while (cursor);
    const root = messages.find(({ ts }) => ts === thread.thread);
    if (root?.subtype === "tombstone") this.noteDeleted(thread.channel, thread.thread);
    this.checkAlive(thread);
    // Each page begins with the root again.
    return [...new Map(messages.map((message) => [message.ts, message])).values()].sort(
      (a, b) => Number(a.ts) - Number(b.ts),
    );
  }

  linkTo({ channel, thread }: Thread): string {
    return new URL(
      `archives/${channel}/p${thread.replace(".", "")}?thread_ts=${thread}`,
      this.#session.bot.workspaceUrl,
    ).href;
  }

  async #joinAndPost(channel: string, mark: string, text: string, writtenAt?: number): Promise<string> {
    const { client, signal } = this.#session;
    try {
      return await this.#postOnce(channel, mark, text, writtenAt);
    } catch (error) {
      if (codeOf(error) !== "not_in_channel") throw error;
      await patiently(() => client.conversations.join({ channel }), signal).catch(() => Promise.reject(error));
      return this.#postOnce(channel, mark, text);
    }
  }

  #postOnce(channel: string, mark: string, text: string, writtenAt?: number): Promise<string> {
    const { client, signal } = this.#session;
    const oldest = tsOf(writtenAt ?? Date.now() - CLOCK_SKEW_MS);
    let mayHaveArrived = writtenAt !== undefined;
    return patiently(async () => {
      if (mayHaveArrived) {
        const found = await this.#findRoot(channel, mark, oldest);
        if (found) return found;
        mayHaveArrived = false;
      }
      try {
        const { ts } = await client.chat.postMessage({
          channel,
          ...render({ text }),
          ...marked(mark),
          ...NO_UNFURLING,
        });
        if (!ts) throw new Error("the reply names no message");
        return ts;
      } catch (error) {
        mayHaveArrived = writeFault(error).fault === "unsure";
        throw error;
      }
    }, signal);
  }

  async #findRoot(channel: string, mark: string, oldest: string): Promise<string | undefined> {
    const query = { channel, oldest, limit: PAGE, include_all_metadata: true };
    let cursor: string | undefined;
    do {
      const page = await this.#session.client.conversations.history({ ...query, cursor });
      const found = page.messages?.find((message) => hasMark(message, mark));
      if (found) return found.ts;
      cursor = page.response_metadata?.next_cursor;
    } while (cursor);
    return undefined;
  }

  #refusal(error: unknown): Refusal {
    if (["not_in_channel", "channel_not_found"].includes(codeOf(error))) {
      const invite = `\`/invite @${this.#session.bot.name}\``;
      return new Refusal(`I am not in this conversation. In a channel, type ${invite} and then try again.`);
    }
    const { fault, message } = writeFault(error);
    const next = fault === "gone" ? "Use a channel in which apps may post." : "Try again.";
    return new Refusal(`I could not open a thread here. ${message}. ${next}`);
  }
}
