import { textInput } from "./decode.ts";

export interface SlackFile {
  id?: string;
  name?: string;
  title?: string;
  size?: number;
  file_access?: string;
  url_private?: string;
  url_private_download?: string;
}

/** A block, or anything inside one. */
export interface BlockNode {
  type?: string;
  text?: string | BlockNode;
  url?: string;
  value?: unknown;
  elements?: BlockNode[];
  fields?: BlockNode[];
  rows?: (BlockNode | null)[][];
}

/** Slack's word for a shared message, a link's preview or a pasted table. */
export interface SlackAttachment {
  is_share?: boolean;
  is_msg_unfurl?: boolean;
  author_name?: string;
  pretext?: string;
  title?: string;
  title_link?: string;
  text?: string;
  fields?: { title?: string; value?: string }[];
  blocks?: BlockNode[];
  message_blocks?: { message?: { blocks?: BlockNode[] } }[];
  files?: SlackFile[];
}

/** The fields that the adapter reads, which events and history have in common. */
export interface SlackMessage {
  ts?: string;
  thread_ts?: string;
  /** On a thread's root. */
  latest_reply?: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  /** Of an app. */
  username?: string;
  bot_profile?: { name?: string };
  text?: string;
  blocks?: BlockNode[];
  attachments?: SlackAttachment[];
  files?: SlackFile[];
  metadata?: { event_type?: string; event_payload?: object };
}

export type HumanMessage = SlackMessage & { ts: string; user: string };

/** How far this machine's clock may be from Slack's. */
export const CLOCK_SKEW_MS = 60_000;

const HUMAN_SUBTYPES = [undefined, "file_share", "thread_broadcast"];
const MARK = "threadsmith_post";

export function isHuman(message: SlackMessage, botUserId: string): message is HumanMessage {
  const { ts, user, bot_id, subtype } = message;
  if (!ts || !user || bot_id) return false;
  // The bot's own uploads can come without a bot_id.
  return user !== botUserId && user !== "USLACKBOT" && HUMAN_SUBTYPES.includes(subtype);
}

/** Whether a person or another app said it, so that it is part of a discussion. */
export function isSpoken({ user, bot_id, subtype }: SlackMessage, bot: { userId: string; botId: string }): boolean {
  return user !== bot.userId && bot_id !== bot.botId && [...HUMAN_SUBTYPES, "bot_message"].includes(subtype);
}

/** Outside a thread, all else is talk among people. */
export function isForBot(message: SlackMessage, botUserId: string): boolean {
  if (!isHuman(message, botUserId)) return false;
  const { text, opensWith } = textInput(message.text ?? "", botUserId);
  return opensWith === "bot" || text.trimStart().startsWith("!");
}

export function timeOf(ts: string): number {
  return Math.floor(Number(ts) * 1000);
}

/** Slack refuses a zero that has decimals. */
export function tsOf(time: number): string {
  return time > 0 ? (time / 1000).toFixed(6) : "0";
}

/** Slack has no idempotent send, so each message carries a mark by which it can be found again. */
export function marked(mark: string) {
  return { metadata: { event_type: MARK, event_payload: { mark } } };
}

export function hasMark({ metadata }: SlackMessage, mark: string): boolean {
  const payload = metadata?.event_type === MARK && metadata.event_payload;
  return Boolean(payload && "mark" in payload && payload.mark === mark);
}
