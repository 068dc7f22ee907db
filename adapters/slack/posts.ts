import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { DeliveryError, type Post, type Speaker, type Thread } from "../../src/chat/platform.ts";
import { NO_UNFURLING, persona, render } from "./content.ts";
import { codeOf, isBadToken, repeatableFault } from "./faults.ts";
import { literalBlocks } from "./markdown.ts";
import { hasMark, marked } from "./message.ts";
import type { Session } from "./session.ts";
import type { Threads } from "./threads.ts";
import { emptyFilesNote, Uploads, uploadable } from "./uploads.ts";

type Fields = ReturnType<typeof render> & ReturnType<typeof marked>;

const UNEDITABLE =
  /^(message_not_found|cant_update_message|edit_window_closed|block_mismatch|streaming_state_conflict)$/;
const UNRENDERABLE = /^(invalid_blocks|msg_blocks_too_long)$/;
/** An edit keeps the time of the draft that it replaces, and the two clocks may differ. */
const LOOK_BACK_MS = 30 * 60_000;

/** Shows the product's posts, and finds them again. */
export class Posts {
  readonly #session: Session;
  readonly #threads: Threads;
  readonly #uploads: Uploads;
  readonly #speakers = new LRUCache<string, Speaker>({ max: 10_000 });

  constructor(session: Session, threads: Threads) {
    this.#session = session;
    this.#threads = threads;
    this.#uploads = new Uploads(session, threads);
  }

  async send(thread: Thread, post: Post, replacing?: string): Promise<string> {
    this.#threads.checkAlive(thread);
    const hasFiles = uploadable(post).length > 0;
    const handle = await (hasFiles ? this.#uploads.send(thread, post) : this.#sendText(thread, post, replacing));
    if (replacing && handle !== replacing) await this.#remove(thread, replacing);
    return handle;
  }

  async #sendText(thread: Thread, post: Post, replacing: string | undefined): Promise<string> {
    const content = { ...post, text: post.text || emptyFilesNote(post), thread: thread.thread };
    const show = async (rendered: ReturnType<typeof render>) => {
      const fields = { ...rendered, ...marked(markOf(post)) };
      // An edit keeps the name under which the message was first posted.
      const isOwn = replacing && (this.#speakers.get(replacing) ?? post.from) === post.from;
      const handle =
        isOwn && (await this.#edit(thread, replacing, fields)) ? replacing : await this.#post(thread, post, fields);
      if (post.draft) this.#speakers.set(handle, post.from);
      return handle;
    };
    try {
      return await show(render(content));
    } catch (error) {
      // Slack expands Markdown into blocks of its own, and can find that it has made too many.
      if (!UNRENDERABLE.test(codeOf(error))) throw error;
      return show(render(content, literalBlocks));
    }
  }

  async find(thread: Thread, post: Post, since: number): Promise<string | undefined> {
    if (uploadable(post).length > 0) return this.#uploads.find(thread, post, since);
    const replies = await this.#threads.replies(thread, since - LOOK_BACK_MS);
    const mark = markOf(post);
    return replies.find((message) => hasMark(message, mark))?.ts;
  }

  /** Failing to clear a message away fails nothing. */
  async #remove({ channel }: Thread, ts: string): Promise<void> {
    await this.#session.client.chat.delete({ channel, ts }).catch(() => undefined);
  }

  /** False if that message can no longer be edited. */
  async #edit({ channel }: Thread, ts: string, fields: Fields): Promise<boolean> {
    try {
      await this.#session.client.chat.update({ channel, ts, ...fields });
      return true;
    } catch (error) {
      const code = codeOf(error);
      if (UNEDITABLE.test(code)) return false;
      throw UNRENDERABLE.test(code) || isBadToken(error) ? error : repeatableFault(error);
    }
  }

  async #post(place: Thread, post: Post, fields: Fields): Promise<string> {
    const { channel, thread } = place;
    const { ts, message } = await this.#session.client.chat.postMessage({
      channel,
      thread_ts: thread,
      ...fields,
      ...persona(post.from),
      ...NO_UNFURLING,
    });
    if (!ts) throw new Error("the reply names no message");
    if (!message || message.thread_ts) return ts;
    // A reply to a root that no longer exists lands in the channel itself.
    this.#threads.noteDeleted(channel, thread);
    await this.#remove(place, ts);
    throw new DeliveryError("gone", "The thread has been deleted");
  }
}

/** Covers the content too, so that a draft is never taken for the finished post that shares its key. */
function markOf({ key, text, buttons }: Post): string {
  const content = JSON.stringify([text, buttons.map((button) => button.id)]);
  return `${key}:${createHash("sha256").update(content).digest("hex").slice(0, 12)}`;
}
