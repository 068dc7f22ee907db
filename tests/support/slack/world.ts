import { SCOPES } from "../../../adapters/slack/manifest.ts";
import type { Faults, Shown } from "../stage.ts";
import { type Block, buttonsOf, type Content, pingedBy, readingOf } from "./blocks.ts";

export const BOT = { user: "UBOT", id: "BBOT", token: "xoxb-loopback", appToken: "xapp-loopback" };
export const WORKSPACE = "TMAIN";
export const USERS = { ada: "UADA", ben: "UBEN", cy: "UCY" };
export const USER_GROUP = { id: "SBUILDERS", handle: "builders", users: [USERS.ada] };

export interface Channel {
  workspace: string;
  private: boolean;
  joined: boolean;
}

export interface StoredFile {
  id: string;
  name: string;
  title?: string;
  size: number;
  bytes?: Uint8Array;
  /** In place of the stage's own address for it. */
  url?: string;
  state: "reserved" | "completed" | "shared";
}

export interface Message extends Content {
  channel: string;
  ts: string;
  thread_ts?: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  username?: string;
  metadata?: unknown;
  files?: StoredFile[];
  /** The only person who sees it. */
  visibleTo?: string;
  edits: number;
  pinged: string[];
}

export interface View {
  id: string;
  callback_id: string;
  private_metadata: string;
  blocks: (Block & { element: { type: string; action_id: string; options?: { value: string }[] } })[];
}

export interface SlackFaults extends Faults {
  /** Asked for each call: the `error` of an `ok: false` reply, if it should get one. */
  onCall?: (method: string, args: Record<string, string>) => string | undefined;
  /** The Retry-After of an injected 429. */
  retryAfterSeconds: number;
  /** How long after an upload its message appears. */
  shareDelayMs: number;
}

/** An `ok: false` reply. */
export class SlackError extends Error {}

/** Everything that the loopback Slack remembers. */
export class World {
  origin = "";
  /** Only an app that is installed for a whole organisation is in several workspaces. */
  isOrgWide = true;
  scopes = Object.keys(SCOPES);
  readonly channels = new Map<string, Channel>([
    ["CGENERAL", { workspace: WORKSPACE, private: false, joined: true }],
    ["COTHER", { workspace: WORKSPACE, private: false, joined: true }],
    ["CSECRET", { workspace: WORKSPACE, private: true, joined: true }],
    ["CUNJOINED", { workspace: WORKSPACE, private: false, joined: false }],
    ["CUNINVITED", { workspace: WORKSPACE, private: true, joined: false }],
    ["CFOREIGN", { workspace: "TSECOND", private: false, joined: true }],
  ]);
  readonly messages = new Map<string, Message>();
  readonly files = new Map<string, StoredFile>();
  readonly views: { user: string; view: View }[] = [];
  /** Commands and presses, by trigger id. */
  readonly triggers = new Map<string, { user: string; channel: string; responses: number }>();
  /** The channel of each thread that the bot has written in or opened. */
  readonly threads = new Map<string, string>();
  readonly violations: string[] = [];
  readonly calls: string[] = [];
  readonly faults: SlackFaults = { retryAfterSeconds: 0, shareDelayMs: 0, dropSocket() {} };
  /** Delivers a `message` event. */
  emit: (channel: string, event: object) => void = () => {};
  #micros = 0;

  nextTs(): string {
    this.#micros = Math.max(this.#micros + 1, Date.now() * 1000 + 1);
    return `${Math.floor(this.#micros / 1e6)}.${String(this.#micros % 1e6).padStart(6, "0")}`;
  }

  add(fields: Omit<Message, "ts" | "edits" | "pinged">): Message {
    const message = { ...fields, ts: this.nextTs(), edits: 0, pinged: pingedBy(fields) };
    this.messages.set(message.ts, message);
    return message;
  }

  /** Stores a message of the bot's, which Slack then echoes to it. */
  post(fields: Omit<Message, "ts" | "edits" | "pinged">): Message {
    const message = this.add({ ...fields, user: BOT.user });
    this.threads.set(message.thread_ts ?? message.ts, message.channel);
    this.emit(message.channel, this.wire(message));
    return message;
  }

  addFile(file: Omit<StoredFile, "id">): StoredFile {
    const stored = { ...file, id: `F${this.files.size + 1}` };
    this.files.set(stored.id, stored);
    return stored;
  }

  /** Refuses a request that a correct bot would never make. */
  violate(error: string, detail: string): never {
    this.violations.push(`${error}: ${detail}`);
    throw new SlackError(error);
  }

  wire({ edits, pinged, visibleTo, files, metadata, ...message }: Message, withMetadata = false) {
    const shared = files?.map((file) => this.wireFile(file));
    return { type: "message", ...message, files: shared, metadata: withMetadata ? metadata : undefined };
  }

  wireFile({ id, name, title = name, size, url = `${this.origin}/files/${id}` }: StoredFile) {
    return { id, name, title, size, url_private: url, url_private_download: url };
  }
}

export function show(message: Message): Shown {
  return {
    id: message.ts,
    from: message.username ?? "Threadsmith",
    text: readingOf(message),
    files: (message.files ?? []).map(({ name, bytes = new Uint8Array() }) => ({ name, bytes })),
    buttons: buttonsOf(message).map(({ label, id }) => ({ label, id })),
    pinged: message.pinged,
    edits: message.edits,
  };
}
