import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type {
  Answer,
  Attachment,
  Button,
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
import { DeliveryError } from "../../src/chat/platform.ts";
import { cleanPath } from "../../src/edits/paths.ts";
import { messageOf } from "../../src/errors.ts";
import { modesOf, type NamedFile } from "../../src/files/files.ts";
import { LazyFiles } from "../../src/files/lazy-files.ts";
import { writeFolder } from "../../src/transfer/write-folder.ts";
import type { Shown, View } from "./view.ts";

export const LOCAL_PERSON: Person = { id: "local", name: "you", roles: [] };
export const LOCAL_PLACE: Place = { platform: "terminal", workspace: "local", channel: "local", private: false };

/** The terminal as a platform. A project's name is its thread, and its folder under `dir`. */
export class Terminal implements Platform {
  readonly name = "terminal";
  readonly limits: PlatformLimits = {
    text: Number.MAX_SAFE_INTEGER,
    files: Number.MAX_SAFE_INTEGER,
    fileBytes: Number.MAX_SAFE_INTEGER,
    filesBesideText: true,
    drafts: { everyMs: 50, per: "workspace" },
  };
  /** The last ones offered, which `/1` and so on press. */
  buttons: Button[] = [];
  private readonly view: View;
  private readonly dir: string;
  private host: Host | undefined;
  private thread: string | undefined;
  /** The handle of the draft on show. */
  private draft: string | undefined;

  constructor(view: View, dir: string) {
    this.view = view;
    this.dir = dir;
  }

  async start(host: Host): Promise<void> {
    this.host = host;
  }

  async stop(): Promise<void> {}

  connected(): boolean {
    return true;
  }

  async find(): Promise<undefined> {}

  async history(): Promise<Incoming[]> {
    return [];
  }

  async send(
    { thread }: Thread,
    { key, from, text, files, buttons, draft }: Post,
    replacing?: string,
  ): Promise<string> {
    const handle = replacing ?? key;
    const written = await Promise.all(files.map((file) => this.write(thread, file))).catch((error) => {
      throw new DeliveryError("rejected", messageOf(error));
    });
    if (draft || handle === this.draft) this.draft = draft ? handle : undefined;
    this.show({ handle, project: thread, from, text, files: written, buttons, draft });
    return handle;
  }

  async forget({ thread }: Thread): Promise<void> {
    await rm(join(this.dir, thread), { recursive: true, force: true });
    if (this.thread === thread) this.thread = undefined;
  }

  /** Stops the turn that is on show. False if there is none. */
  interrupt(): boolean {
    if (this.draft === undefined) return false;
    this.draft = undefined;
    void this.submit({ kind: "typed", line: "stop" });
    return true;
  }

  async greet(hasProjects: boolean): Promise<void> {
    this.tell({
      text: "Say what to build, such as `Make an analog clock`. `/help` explains the rest, and `/quit` leaves.",
    });
    if (hasProjects) await this.submit({ kind: "typed", line: "resume" });
  }

  tell({ text, buttons = [], link }: Answer): void {
    if (link) this.thread = link.thread;
    else this.show({ handle: randomUUID(), project: this.thread, from: "bot", text, files: [], buttons, draft: false });
  }

  async submit(input: Input, attachments: Attachment[] = []): Promise<void> {
    await this.host?.receive(this.event(input, attachments));
  }

  private event(input: Input, attachments: Attachment[] = []): Incoming {
    // There is no channel to go back to, so a bare `/resume` always lists the projects.
    const thread = input.kind === "typed" && /^resume\s*$/i.test(input.line) ? undefined : this.thread;
    return {
      id: randomUUID(),
      at: Date.now(),
      person: LOCAL_PERSON,
      place: { ...LOCAL_PLACE, thread },
      input: input.kind === "text" && thread === undefined ? { ...input, opensWith: "bot" } : input,
      attachments,
      answer: async (answer) => this.tell(answer),
      openThread: async (title) => {
        this.thread = title;
        return { ...LOCAL_PLACE, thread: title };
      },
    };
  }

  private show(shown: Shown): void {
    if (!shown.draft && shown.buttons.length > 0) this.buttons = shown.buttons;
    this.view(shown);
  }

  private async write(thread: string, { name, bytes }: NamedFile): Promise<Shown["files"][number]> {
    const path = join(this.dir, thread, name.replace(/[\\/]/g, "-"));
    await save(path, bytes);
    if (!name.startsWith(thread) || !/_v\d+\.zip$/.test(name)) return { name, path };
    const folder = path.slice(0, -".zip".length);
    const { openZip } = await import("../../src/transfer/unzip.ts");
    const { entries } = await openZip({ name, bytes });
    await writeFolder(
      folder,
      new LazyFiles(entries.map(({ path, read }) => [cleanPath(path), read])),
      modesOf(entries),
    );
    return { name, path, folder };
  }
}

async function save(path: string, bytes: Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, bytes);
}
