import type { Host, Platform } from "../chat/platform.ts";
import type { Core } from "./core.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { RouterOptions } from "./router/deps.ts";
import { Router } from "./router/router.ts";
import { Watch } from "./router/watch.ts";

const DELIVERY_GRACE_MS = 5_000;

/** The engine's side of one platform. */
export interface Service {
  desk: Router;
  front: Dispatcher;
  /** Connects. With `recover`, it also takes up all that the last process left, and reads what it missed. */
  start(options: { recover: boolean }): Promise<void>;
  /** Sends what it still can, and disconnects. */
  stop(): Promise<void>;
}

export function serve(
  core: Core,
  options: RouterOptions,
  platform: Platform,
  onFailure: (error: Error) => void,
): Service {
  const front = new Dispatcher(core, platform);
  const desk = new Router({ ...options, core, front });
  const watch = new Watch(desk);
  const host: Host = {
    receive: (incoming) => watch.receive(incoming),
    suggest: (...asked) => desk.suggest(...asked),
    reconnected: () => watch.searchAgain(),
    failed: onFailure,
  };
  return {
    desk,
    front,
    async start({ recover }) {
      if (!recover) return platform.start(host);
      await watch.begin(() => platform.start(host));
      await front.recover();
    },
    async stop() {
      watch.stop();
      await front.courier.stop(DELIVERY_GRACE_MS);
      front.erasures.stop();
      await platform.stop();
    },
  };
}
