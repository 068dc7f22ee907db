import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { Reruns } from "../../src/engine/mutex.ts";
import type { Bus, Draft, Notice } from "../../src/engine/queue.ts";
import { localBus } from "../local-queue.ts";
import { keepSession, type Link, pause, type Query, reasonOf } from "./connection.ts";

/** Drafts have a channel of their own, so that only the process that shows them has to read them. */
export type Channel = "changed" | "draft" | "job";

export interface PostgresBus extends Bus {
  /** Tells the workers that the queue has a job. */
  ring(): void;
  onRing(listener: () => void): void;
  /** Resolves when all that was published has been sent. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

const PREFIX = "threadsmith_";
const DRAFT_EVERY_MS = 250;
/** NOTIFY takes under 8,000 bytes, and the sender's name goes with each. */
const MAX_DRAFT_BYTES = 7_800;

/** Keeps a draft's end, which is the part that is shown. It begins at a word, since half a secret cannot be masked. */
function fitted(draft: Draft): Draft {
  let { text } = draft;
  while (Buffer.byteLength(JSON.stringify({ ...draft, text })) > MAX_DRAFT_BYTES) {
    text = text.slice(-Math.min(MAX_DRAFT_BYTES, Math.floor(text.length * 0.9))).replace(/^[!-~]{0,500}\s?/, "");
  }
  return { ...draft, text };
}

/** A bus on LISTEN and NOTIFY. This process hears its own notices at once, and others' on the channels in `hears`. */
export async function openPostgresBus(link: Link, query: Query, hears: Channel[]): Promise<PostgresBus> {
  const sender = randomUUID();
  const local = localBus();
  const bell = new EventEmitter<{ ring: [] }>();
  /** Only each project's latest, so however long the database is away, little piles up. */
  const unsent: Record<Channel, Map<string, Notice | undefined>> = {
    changed: new Map(),
    draft: new Map(),
    job: new Map(),
  };

  async function send(channel: Channel): Promise<void> {
    const payloads = [...unsent[channel].values()].map((notice) =>
      JSON.stringify({ sender, notice: notice?.kind === "draft" ? fitted(notice) : notice }),
    );
    unsent[channel].clear();
    await query("SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload", [PREFIX + channel, payloads]).catch(
      (error) => link.log.debug({ error: reasonOf(error) }, "Notices were dropped"),
    );
    if (channel === "draft") await pause(DRAFT_EVERY_MS, link.closing);
  }
  const sending = new Reruns((channel) => send(channel as Channel));

  function post(channel: Channel, notice?: Notice): void {
    unsent[channel].set(notice?.project ?? "", notice);
    sending.schedule(channel);
  }

  function hear(payload = ""): void {
    try {
      const heard: { sender: string; notice?: Notice } = JSON.parse(payload);
      if (!heard.notice) bell.emit("ring");
      else if (heard.sender !== sender) local.publish(heard.notice);
    } catch (error) {
      link.log.warn({ error: reasonOf(error) }, "A notice could not be read");
    }
  }

  const close = await keepSession(link, async (client) => {
    client.on("notification", ({ payload }) => hear(payload));
    await client.query(hears.map((channel) => `LISTEN ${PREFIX}${channel}`).join(";"));
    // Whatever was said while nobody listened is gone.
    local.publish({ kind: "changed" });
  });

  return {
    publish(notice) {
      local.publish(notice);
      post(notice.kind, notice);
    },
    subscribe: local.subscribe,
    ring: () => post("job"),
    onRing: (listener) => void bell.on("ring", listener),
    flush: () => sending.ended("changed"),
    close,
  };
}
