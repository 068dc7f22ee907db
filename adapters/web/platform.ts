import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import type {
  Answer,
  Host,
  Incoming,
  Input,
  Person,
  Place,
  Platform,
  PlatformLimits,
  Post,
  Thread,
} from "../../src/chat/platform.ts";
import type { Core } from "../../src/engine/core.ts";
import type { KeptPost } from "../../src/engine/store/keys.ts";
import { messageOf, NoRoom } from "../../src/errors.ts";
import type { NamedFile } from "../../src/files/files.ts";
import { LIMITS } from "../../src/files/limits.ts";
import type { Head } from "../../src/project/head.ts";
import { maskKeys, maskSecrets } from "../../src/secrets/mask.ts";
import { pictureType } from "./downloads.ts";
import { KeptPosts } from "./posts.ts";

export const PAGE: Place = { platform: "web", workspace: "local", channel: "dashboard", private: true };
export const OPERATOR: Person = { id: "operator", name: "the operator", roles: [] };

/** The dashboard as a platform. Its threads are in the store, under their projects, where any process can read them. */
export class WebPlatform implements Platform {
  readonly name = "web";
  readonly limits: PlatformLimits = {
    text: Number.MAX_SAFE_INTEGER,
    files: Number.MAX_SAFE_INTEGER,
    fileBytes: Number.MAX_SAFE_INTEGER,
    filesBesideText: true,
    drafts: { everyMs: 400, per: "workspace" },
  };
  /** What is said and cannot be kept, as of a project that is erased. */
  readonly strays = new EventEmitter<{ said: [text: string] }>().setMaxListeners(0);
  private readonly core: Core;
  private host: Host | undefined;

  constructor(core: Core) {
    this.core = core;
  }

  async start(host: Host): Promise<void> {
    this.host = host;
  }

  async stop(): Promise<void> {}

  connected(): boolean {
    return true;
  }

  /** Nothing can be written on the page while it is not served. */
  async history(): Promise<Incoming[]> {
    return [];
  }

  async send(thread: Thread, { key, from, text, files, buttons, draft }: Post, replacing?: string): Promise<string> {
    const head = await this.core.projects.inThread(thread);
    if (!head) {
      if (!draft) this.strays.emit("said", text);
      return key;
    }
    const posts = new KeptPosts(this.core, head.id);
    const kept = await Promise.all(files.map((file) => this.keep(head, file)));
    const post = { key, at: Date.now(), from, text, files: kept, buttons };
    if (replacing && !draft) await posts.dropDraft();
    await (draft ? posts.setDraft(post) : posts.add(post));
    return key;
  }

  async find(thread: Thread, { key, draft }: Post): Promise<string | undefined> {
    const head = await this.core.projects.inThread(thread);
    if (!head) return undefined;
    const posts = new KeptPosts(this.core, head.id);
    return (draft ? (await posts.draft())?.key === key : (await posts.order()).includes(key)) ? key : undefined;
  }

  /** Takes what the operator did in a project's thread. Resolves to the other project that it leads to, if any. */
  async receive(head: Head, input: Input, files: NamedFile[]): Promise<Head | undefined> {
    const { projects, secrets, log } = this.core;
    const posts = new KeptPosts(this.core, head.id);
    const add = (post: Pick<KeptPost, "from" | "text"> & Partial<KeptPost>) =>
      posts.add({ key: randomUUID(), at: Date.now(), files: [], buttons: [], ...post });
    const text = input.kind === "text" ? input.text : input.kind === "typed" ? `/${input.line}` : undefined;
    if (text !== undefined) {
      // On a full disk, `delete` must still get through.
      await Promise.all(files.map((file) => this.keepUpload(head, file)))
        .then((named) => add({ from: "operator", text: maskSecrets(text, secrets), files: named }))
        .catch((error) => log.warn({ project: head.id, error: messageOf(error) }, "A message could not be kept"));
    }

    let opened: Thread | undefined;
    let linked: Thread | undefined;
    const answer = async ({ text, buttons = [], link }: Answer) => {
      linked = link ?? linked;
      const masked = maskKeys(text, secrets);
      await add({ from: "bot", text: masked, buttons, link }).catch(() => this.strays.emit("said", masked));
    };
    await this.host?.receive({
      id: randomUUID(),
      at: Date.now(),
      person: OPERATOR,
      place: head.thread,
      input,
      attachments: files.map(({ name, bytes }) => ({ name, size: bytes.length, read: async () => bytes })),
      answer,
      openThread: async () => (opened = { ...PAGE, thread: randomUUID() }),
    });
    if (opened && !linked && (await projects.inThread(opened))) {
      await answer({ text: "That has a thread of its own.", link: opened });
    }
    return linked && projects.inThread(linked);
  }

  private async keep({ id }: Head, { name, bytes }: NamedFile): Promise<KeptPost["files"][number]> {
    const { hash, size } = await this.core.projects.contents(id).save(name, bytes, "manager");
    return { name, size, hash };
  }

  /** Only a picture is kept to be shown. Any other file may be one that the project leaves out, such as `.env`. */
  private async keepUpload(head: Head, file: NamedFile): Promise<KeptPost["files"][number]> {
    const { projects, secrets } = this.core;
    const named = { name: maskKeys(file.name, secrets), size: file.bytes.length };
    if (!pictureType(file.name) || named.size > LIMITS.fileBytes) return named;
    try {
      await projects.contents(head.id).checkFits(new Map([[file.name, file.bytes]]), named.size, "");
      return await this.keep(head, { ...file, name: named.name });
    } catch (error) {
      if (error instanceof NoRoom) return named;
      throw error;
    }
  }
}
