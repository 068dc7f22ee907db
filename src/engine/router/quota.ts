import { LRUCache } from "lru-cache";
import type { Incoming } from "../../chat/platform.ts";
import { isOperator } from "../../chat/platform.ts";
import type { RouterDeps } from "./deps.ts";
import type { Intent } from "./intent.ts";

const MINUTE_MS = 60_000;

/** An event that is one too many. `say` is unset once its sender has been told. */
export interface Excess {
  say?: string;
}

/** Holds each person to their messages a minute and their runs an hour. */
export class Quotas {
  private readonly deps: Pick<RouterDeps, "eventsPerMinute" | "runs">;
  /** In memory: a restart forgives. */
  private readonly times = new LRUCache<string, number[]>({ max: 10_000 });
  private readonly toldUntil = new LRUCache<string, number>({ max: 10_000 });

  constructor(deps: Pick<RouterDeps, "eventsPerMinute" | "runs">) {
    this.deps = deps;
  }

  async check(incoming: Incoming, intent: Intent): Promise<Excess | undefined> {
    const { person, place, at } = incoming;
    const { eventsPerMinute, runs } = this.deps;
    const action = intent.kind === "command" ? intent.command.name : intent.kind === "press" ? intent.press.action : "";
    if (isOperator(place) || action === "stop") return undefined;
    const recent = (this.times.get(person.id) ?? []).filter((time) => time > at - MINUTE_MS);
    if (recent.length >= eventsPerMinute) {
      const say = `That is more than ${eventsPerMinute} messages a minute, so I skipped it, and will skip any more like it without a word. Send them again in a minute.`;
      return this.once(incoming, "messages", at + MINUTE_MS, say);
    }
    this.times.set(person.id, [...recent, at]);
    const spent = action === "run" || action === "test" ? await runs.spent(place.platform, person.id) : undefined;
    return spent && this.once(incoming, "runs", spent.freeAt, spent.message);
  }

  /** A slash command or a button is always answered: that is private, and the platform shows an error otherwise. */
  private once({ person, at, input }: Incoming, limit: string, until: number, say: string): Excess {
    if (input.kind !== "text") return { say };
    const key = `${limit}:${person.id}`;
    if (at < (this.toldUntil.get(key) ?? 0)) return {};
    this.toldUntil.set(key, until);
    return { say };
  }
}
