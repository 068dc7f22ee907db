import { type APIMessage, type REST, Routes, SnowflakeUtil } from "discord.js";

const PAGE = 100;

export function timeOf(snowflake: string): number {
  return SnowflakeUtil.timestampFrom(snowflake);
}

/** A channel's or thread's messages from `since` on, newest first. Only the `wanted` are held, however long it is. */
export async function messagesSince(
  rest: REST,
  channel: string,
  since: number,
  wanted: (message: APIMessage) => boolean,
): Promise<APIMessage[]> {
  const messages: APIMessage[] = [];
  for await (const page of pages(rest, channel, since)) {
    messages.push(...page.filter((message) => timeOf(message.id) >= since && wanted(message)));
  }
  return messages;
}

/** A thread's messages, newest first, in whole pages: all of those from `since` on, and usually some before. */
export async function pagesBackTo(rest: REST, thread: string, since: number): Promise<APIMessage[]> {
  const messages: APIMessage[] = [];
  for await (const page of pages(rest, thread, since)) messages.push(...page);
  return messages;
}

/** Newest first. */
export async function* pages(rest: REST, channel: string, since: number): AsyncGenerator<APIMessage[]> {
  const query = new URLSearchParams({ limit: String(PAGE) });
  for (;;) {
    const page = (await rest.get(Routes.channelMessages(channel), { query })) as APIMessage[];
    yield page;
    const oldest = page[PAGE - 1];
    if (!oldest || timeOf(oldest.id) < since) return;
    query.set("before", oldest.id);
  }
}
