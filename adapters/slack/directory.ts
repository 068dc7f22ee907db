import { LRUCache } from "lru-cache";
import type { Person } from "../../src/chat/platform.ts";
import { patiently, writeFault } from "./faults.ts";
import type { Session } from "./session.ts";

const MINUTE_MS = 60_000;

/** Who people are and what kind each channel is. A burst of events shares one look-up. */
export class Directory {
  readonly #names;
  readonly #groups;
  readonly #privacy;

  constructor({ client, signal }: Session) {
    this.#names = cache(60 * MINUTE_MS, async (id) => {
      const { user } = await client.users.info({ user: id });
      return user?.profile?.display_name || user?.real_name || user?.name || id;
    });
    this.#groups = cache(MINUTE_MS, async (team_id) => {
      const reply = await client.usergroups.list({ team_id, include_users: true }).catch(unlessPassing);
      return reply?.usergroups ?? [];
    });
    this.#privacy = cache(MINUTE_MS, async (id) => {
      const reply = await patiently(() => client.conversations.info({ channel: id }), signal).catch(unlessPassing);
      const channel = reply?.channel;
      // Slack shows the bot every public channel, so one that it hides is private.
      return !channel || Boolean(channel.is_private || channel.is_im || channel.is_mpim);
    });
  }

  /** Never fails and waits out no rate limit: a name is not worth a late or lost message. */
  async person(workspace: string, id: string, handle = id): Promise<Person> {
    const [name, groups = []] = await Promise.all([
      this.name(id, handle),
      this.#groups.fetch(workspace).catch(() => undefined),
    ]);
    return { id, name, roles: groups.flatMap((group) => (group.id && group.users?.includes(id) ? [group.id] : [])) };
  }

  async name(id: string, handle = id): Promise<string> {
    return (await this.#names.fetch(id).catch(() => undefined)) ?? handle;
  }

  /** Throws while Slack cannot say, as a guess either way could show a private project in public. */
  isPrivate(channel: string): Promise<boolean> {
    return this.#privacy.forceFetch(channel);
  }

  /** A message tells its channel's kind, and is newer than anything cached. */
  learn(channel: string, isPrivate: boolean): void {
    if (this.#privacy.has(channel)) this.#privacy.set(channel, isPrivate);
  }
}

function cache<Value extends NonNullable<unknown>>(ttl: number, fetchMethod: (key: string) => Promise<Value>) {
  return new LRUCache<string, Value>({
    max: 10_000,
    ttl,
    fetchMethod,
    allowStaleOnFetchRejection: true,
    ignoreFetchAbort: true,
  });
}

/** A lasting refusal, such as a missing scope, is an answer to remember. */
function unlessPassing(error: unknown): undefined {
  const { fault } = writeFault(error);
  if (fault === "busy" || fault === "unsure") throw error;
}
