import type { NamedFile } from "../files/files.ts";
import type { CommandName } from "./commands.ts";

export type PlatformName = "discord" | "slack" | "terminal" | "web";
export type Speaker = "bot" | "planner" | "coder" | "tester" | "reviewer";

export interface Place {
  platform: PlatformName;
  /** A Discord server or a Slack workspace. */
  workspace: string;
  /** For a thread, its parent channel. */
  channel: string;
  thread?: string;
  /** Whether some members of the workspace cannot read it. */
  private: boolean;
}

export type Thread = Place & { thread: string };

/** Whoever is at the terminal or holds the dashboard's token could read the store anyway. */
export function isOperator(place: Place): boolean {
  return place.platform === "terminal" || place.platform === "web";
}

export interface Person {
  id: string;
  name: string;
  roles: string[];
}

export interface Button {
  /** Opaque to adapters, at most 100 characters, and unique in its message. */
  id: string;
  label: string;
  style?: "primary" | "danger";
}

/** One message on a platform, already cut to that platform's limits. */
export interface Post {
  /** The same on every attempt to send this post. At most 25 characters. */
  key: string;
  from: Speaker;
  /** Markdown, possibly empty. Whatever it holds, it pings nobody. */
  text: string;
  files: NamedFile[];
  buttons: Button[];
  /** The only people to ping, by id. */
  notify: string[];
  /** Work in progress: not worth a wait or a retry. */
  draft: boolean;
}

export interface Attachment {
  name: string;
  size: number;
  /** Downloads it. Throws a Refusal that names the cause. */
  read(): Promise<Uint8Array>;
}

export type Input =
  /** A message, and whom it is addressed to. The bot's mention is removed, and people's stay as `<@ID>`. */
  | { kind: "text"; text: string; opensWith?: "bot" | "person" }
  /** A slash command as it was typed, without its slash: `diff 2 3`. */
  | { kind: "typed"; line: string }
  /** A slash command or a form whose options the platform has already told apart. */
  | { kind: "command"; name: CommandName; options: Record<string, string> }
  | { kind: "button"; id: string };

/** A word to one person, which is not part of any project's record. */
export interface Answer {
  text: string;
  buttons?: Button[];
  /** A thread to point at, after the text. */
  link?: Thread;
}

/** Words that are not the sender's own: a forward, an embed, or the message that is replied to. */
export interface Quote {
  /** What it is, such as "Forwarded from Ada". */
  source: string;
  text: string;
}

/** All that a message holds. */
export interface MessageContent {
  /** The same for every delivery of one message, live or from history. */
  id: string;
  /** When it was sent by the platform's clock, in milliseconds since 1970. */
  at: number;
  input: Input;
  attachments: Attachment[];
  quotes?: Quote[];
  /** The names of the people that it mentions, by id. */
  names?: Record<string, string>;
}

/** What was said in a thread by anyone but the bot, oldest first. */
export interface Discussion {
  messages: (MessageContent & { author: string; isByApp: boolean })[];
  /** Whether there was more, between the first message and the rest, than is read. */
  isCut: boolean;
}

export interface Incoming extends MessageContent {
  person: Person;
  place: Place;
  /** Answers the sender, out of other people's sight where the platform can. */
  answer(answer: Answer): Promise<void>;
  /** For a message: whether an answer to it was lost in an outage, so that it has to be read again. */
  lostAnswer?(): boolean;
  /** Opens a thread in or beside this place. Throws a Refusal that names what is missing. */
  openThread(title: string, opening: string): Promise<Thread>;
}

/** What an adapter may ask of the product. */
export interface Host {
  /** Resolves once the event is stored or answered, and never rejects. Acknowledge first, then call it. */
  receive(incoming: Incoming): Promise<void>;
  /** A person's message was edited or deleted. Never rejects. */
  revised(thread: Omit<Thread, "private">, id: string): Promise<void>;
  /** Values for an option of a command that is being typed. */
  suggest(topic: "project" | "recipe", typed: string, person: Person, place: Place): Promise<string[]>;
  /** The connection was down and messages may have been missed. */
  reconnected(platform: PlatformName): void;
  /** The connection is lost for good, as when a token is revoked. */
  failed(error: Error): void;
}

/** A channel or a thread in which something was written. */
export interface Activity {
  place: Place;
  /** When its last message was sent. */
  lastAt: number;
  /** As `Platform.history`, but at a pace that leaves room for live events. In a channel, only what is for the bot. */
  read(since: number): Promise<Incoming[]>;
}

export interface PlatformLimits {
  /** Characters of `Post.text` that always fit, whatever the adapter adds or escapes. */
  text: number;
  files: number;
  /** Bytes of all the files of one post. */
  fileBytes: number;
  /** Whether one post can hold files as well as text and buttons. */
  filesBesideText: boolean;
  /** Drafts are sent at most this often within each channel, or each workspace. */
  drafts: { everyMs: number; per: "channel" | "workspace" };
}

export interface Platform {
  readonly name: PlatformName;
  readonly limits: PlatformLimits;
  /** Resolves once connected. Throws a SetupError that names a wrong token or a missing switch. */
  start(host: Host): Promise<void>;
  stop(): Promise<void>;
  connected(): boolean;
  /** Shows a post, in place of the one with the handle `replacing` if given. Returns its handle. Throws DeliveryError. */
  send(thread: Thread, post: Post, replacing?: string): Promise<string>;
  /** The handle of this post, if an attempt made after `since` did arrive. Throws DeliveryError. */
  find(thread: Thread, post: Post, since: number): Promise<string | undefined>;
  /** What people wrote in the thread from `since` on, oldest first. Throws DeliveryError, `gone` if the thread is. */
  history(thread: Thread, since: number): Promise<Incoming[]>;
  /** For a thread that people share with the bot: what was said between two times. Throws a Refusal that names what is missing. */
  discussion?(thread: Thread, after: number, before: number): Promise<Discussion>;
  /** The thread's address on the web. */
  linkTo?(thread: Thread): string;
  /**
   * The places that the bot can read and in which something was written from `since` on, each channel before its
   * threads. `projects` is for a platform that cannot list threads. If some could not be listed, it throws at the end.
   */
  activity?(since: number, projects: () => Promise<Omit<Thread, "private">[]>): AsyncIterable<Activity>;
  /** Where anyone can add the bot: whether its owners belong to this workspace. Throws if the platform cannot say. */
  vouchesFor?(workspace: string): Promise<boolean>;
  /** Removes what the adapter itself keeps of a project that was erased. */
  forget?(thread: Thread): Promise<void>;
}

export type DeliveryFault =
  /** Not sent. Try again, after `retryAfterMs` if known. */
  | "busy"
  /** It may have arrived. Look for it before sending again. */
  | "unsure"
  /** This content will never be taken, but other content may be. */
  | "rejected"
  /** Nothing can be sent there: the thread is deleted, locked or out of reach. */
  | "gone";

export class DeliveryError extends Error {
  readonly fault: DeliveryFault;
  readonly retryAfterMs: number | undefined;

  constructor(fault: DeliveryFault, message: string, retryAfterMs?: number) {
    super(message);
    this.fault = fault;
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasFault(error: unknown, ...faults: DeliveryFault[]): error is DeliveryError {
  return error instanceof DeliveryError && faults.includes(error.fault);
}

export const SPEAKER_NAMES: Record<Speaker, string> = {
  bot: "Threadsmith",
  planner: "Planner",
  coder: "Coder",
  tester: "Tester",
  reviewer: "Reviewer",
};

/** One line of `threadsmith doctor`. */
export interface Finding {
  ok: boolean;
  subject: string;
  detail: string;
  fix?: string;
}
