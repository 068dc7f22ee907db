import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { DeliveryError, type Post, type Thread } from "../../src/chat/platform.ts";
import type { NamedFile } from "../../src/files/files.ts";
import { TRANSFER_TIMEOUT_MS } from "./api.ts";
import { mentions, persona } from "./content.ts";
import { repeatableFault } from "./faults.ts";
import { escapeMarkup } from "./markdown.ts";
import { CLOCK_SKEW_MS, type SlackMessage } from "./message.ts";
import type { Session } from "./session.ts";
import type { Threads } from "./threads.ts";

const SHARE_WAITS_MS = [250, 500, 750, 1000, 1500, 2000];

/** Posts files. The SDK's own helper would drop the persona's name. */
export class Uploads {
  readonly #session: Session;
  readonly #threads: Threads;
  /** A file of each post whose last step went unanswered. */
  readonly #unsure = new LRUCache<string, string>({ max: 1000 });

  constructor(session: Session, threads: Threads) {
    this.#session = session;
    this.#threads = threads;
  }

  async send(thread: Thread, post: Post): Promise<string> {
    const files = await Promise.all(uploadable(post).map((file) => this.#upload(file))).catch((error: unknown) => {
      throw repeatableFault(error);
    });
    const id = files[0]?.id ?? "";
    this.#unsure.set(`${thread.thread}:${post.key}`, id);
    await this.#session.client.apiCall("files.completeUploadExternal", {
      files,
      channel_id: thread.channel,
      thread_ts: thread.thread,
      initial_comment: `${mentions(post.notify)} ${escapeMarkup(emptyFilesNote(post))}`.trim() || undefined,
      ...persona(post.from),
    });
    this.#unsure.delete(`${thread.thread}:${post.key}`);
    await this.#awaitShare(id);
    return id;
  }

  /** An upload can carry no mark, so after a restart it is known by its files' names and sizes. */
  async find(thread: Thread, post: Post, since: number): Promise<string | undefined> {
    const unsure = this.#unsure.get(`${thread.thread}:${post.key}`);
    if (unsure) {
      await this.#awaitShare(unsure);
      // The file's id is proof, even if the two clocks disagree.
      const recent = await this.#threads.replies(thread, since - CLOCK_SKEW_MS);
      return recent.some(({ files }) => files?.some((file) => file.id === unsure)) ? unsure : undefined;
    }
    const { userId, botId } = this.#session.bot;
    const isOurs = (message: SlackMessage) => message.user === userId || message.bot_id === botId;
    const shared = (await this.#threads.replies(thread, since)).filter(isOurs).flatMap(({ files }) => files ?? []);
    const found = uploadable(post).map(({ name, bytes }) =>
      shared.find((file) => file.title === titleOf(name) && file.size === bytes.length),
    );
    return found.every(Boolean) ? found[0]?.id : undefined;
  }

  async #upload({ name, bytes }: NamedFile): Promise<{ id: string; title: string }> {
    const title = titleOf(name);
    const slot = await this.#session.client.files.getUploadURLExternal({ filename: title, length: bytes.length });
    if (!slot.upload_url || !slot.file_id) throw new Error("the reply has no address for the file");
    const body = new FormData();
    body.append("body", new Blob([new Uint8Array(bytes)]), title);
    // The address is signed, and needs no token.
    const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
    const response = await fetch(slot.upload_url, { method: "POST", body, signal });
    await response.body?.cancel();
    if (response.ok) return { id: slot.file_id, title };
    const passing = response.status === 429 || response.status >= 500;
    throw new DeliveryError(
      passing ? "busy" : "rejected",
      `Slack answered ${response.status} to the upload of ${name}`,
    );
  }

  /** Slack shows a file a moment after accepting it. A short wait keeps the next message from overtaking it. */
  async #awaitShare(id: string): Promise<void> {
    const { client, signal } = this.#session;
    for (const wait of SHARE_WAITS_MS) {
      const reply = await client.files.info({ file: id }).catch(() => undefined);
      if (!reply?.file?.shares || Object.keys(reply.file.shares).length > 0 || signal.aborted) return;
      await sleep(wait);
    }
  }
}

/** Slack refuses a file of no bytes. */
export function uploadable(post: Post): NamedFile[] {
  return post.files.filter((file) => file.bytes.length > 0);
}

export function emptyFilesNote(post: Post): string {
  const names = post.files.filter((file) => file.bytes.length === 0).map((file) => `\`${file.name}\``);
  return names.length > 0 ? `Empty, and so not attached: ${names.join(", ")}` : "";
}

/** Slack quotes a file's name in notifications, where these characters are markup. */
function titleOf(name: string): string {
  return name.replace(/[<>&]/g, "_");
}
