/** A loopback chat platform as its users see it. Discord's and Slack's both fit, so one suite drives either. */
export interface Stage {
  /** The settings that point the bot at it. */
  env: Record<string, string>;
  workspace: string;
  /** The default is `general`. */
  channels: { general: string; other: string; secret: string };
  /** The default is `ada`. */
  users: { ada: string; ben: string; cy: string };
  /** Resolves once a bot is connected and would get events; after a kill, it waits for the next bot. */
  connected(): Promise<void>;
  /** Uses a command as this platform's people do: natively where it can, else as `!name` in the thread. */
  command(name: string, options?: Record<string, string>, from?: From): Promise<unknown>;
  /** Writes a message, which joins the history even while no bot is connected. `@bot` becomes a real mention. */
  say(text: string, from?: From): Promise<string>;
  /** A person writes in a channel, and starts a thread there. Resolves to the thread. */
  discuss(text: string, from?: From): Promise<string>;
  /** Edits what `say` wrote, or with no text, deletes it. */
  revise(message: string, text: string | undefined): void;
  /** Presses the button with this label on that message. */
  press(message: Shown, label: string, from?: From): Promise<void>;
  /** Threads that the bot has written in or opened, oldest first. */
  threads(): string[];
  /** The bot's messages in a thread, as they read now. */
  shown(thread: string): Shown[];
  /** What the bot told this person outside any project's record. */
  answers(user?: string): Shown[];
  deleteThread(thread: string): void;
  faults: Faults;
  /** Requests that the real platform would have refused, or that break its rules. */
  violations: string[];
  close(): Promise<void>;
}

export interface From {
  user?: string;
  channel?: string;
  thread?: string;
  files?: { name: string; bytes: Uint8Array | string; size?: number }[];
}

export interface Shown {
  id: string;
  /** Planner, Coder, Tester, Reviewer or Threadsmith. */
  from: string;
  /** As a reader sees it, with the platform's escapes undone. */
  text: string;
  files: { name: string; bytes: Uint8Array }[];
  buttons: { label: string; id: string }[];
  /** Whoever the real platform would have notified: user ids, or `everyone`. */
  pinged: string[];
  edits: number;
}

export interface Faults {
  /** Asked for each post, edit and upload. `lostReply` stores the message and then answers 500. */
  onWrite?: () => "rateLimit" | "serverError" | "lostReply" | undefined;
  /** Asked for each message event: how many copies to deliver (0 loses it), and how late. */
  onEvent?: () => { copies: number; delayMs: number };
  refuseUploads?: boolean;
  dropSocket(): void;
}
