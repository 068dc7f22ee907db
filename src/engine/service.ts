import type { Host, Place, Platform } from "../chat/platform.ts";
import type { Member } from "../project/schema.ts";
import type { Core } from "./core.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type Entry, entryFor } from "./entry.ts";
import { Follower } from "./follower.ts";
import type { RouterOptions } from "./router/deps.ts";
import { Reception } from "./router/reception.ts";
import { Router } from "./router/router.ts";
import { Watch } from "./router/watch.ts";
import { Receipts } from "./store/receipts.ts";

const DELIVERY_GRACE_MS = 5_000;

/** The engine's side of one platform. */
export interface Service {
  dispatcher: Dispatcher;
  /** For an operator who acts here without a chat. */
  entry(person: Member, place: Place): Entry;
  /** Connects. With `recover`, it also takes up all that the last process left, and reads what it missed. */
  start(options: { recover: boolean }): Promise<void>;
  /** Polls the projects' pull requests, for a process that stays to show their news. `recover` implies it. */
  follow(): void;
  /** Sends what it still can, and disconnects. */
  stop(): Promise<void>;
}

export function serve(
  core: Core,
  options: RouterOptions,
  platform: Platform,
  onFailure: (error: Error) => void,
): Service {
  // An event passes through these from the last to the first.
  const dispatcher = new Dispatcher(core, platform);
  const deps = { ...core, ...options, platform, inboxes: dispatcher };
  const receipts = new Receipts(core.projects.records, platform.name);
  const router = new Router(deps, receipts);
  const reception = new Reception(deps, router);
  const watch = new Watch(deps, reception, receipts);
  const follower = new Follower(deps);
  const host: Host = {
    receive: (incoming) => watch.receive(incoming),
    revised: (thread, id) => reception.revised(thread, id),
    suggest: (...asked) => router.suggest(...asked),
    reconnected: () => watch.searchAgain(),
    failed: onFailure,
  };
  return {
    dispatcher,
    entry: (person, place) => entryFor(deps, person, place),
    async start({ recover }) {
      if (!recover) return platform.start(host);
      await watch.begin(() => platform.start(host));
      await dispatcher.recover();
      follower.start();
    },
    follow: () => follower.start(),
    async stop() {
      watch.stop();
      await follower.stop();
      await dispatcher.stop(DELIVERY_GRACE_MS);
      await platform.stop();
    },
  };
}
