import { EventEmitter } from "node:events";
import { Reruns } from "../src/engine/mutex.ts";
import type { Bus, Notice, Queue } from "../src/engine/queue.ts";

/** Runs every project at once in this process. It keeps nothing: after a crash, the heads say what was under way. */
export function localQueue(): Queue {
  let jobs: Reruns | undefined;
  let draining = false;
  return {
    async push(project) {
      jobs?.schedule(project);
    },
    async work(run) {
      jobs = new Reruns(async (project) => (draining ? undefined : run(project)));
    },
    async drain() {
      draining = true;
      await jobs?.allEnded();
    },
  };
}

export function localBus(): Bus {
  const emitter = new EventEmitter<{ notice: [Notice] }>().setMaxListeners(0);
  return {
    publish: (notice) => void emitter.emit("notice", notice),
    subscribe(listener) {
      emitter.on("notice", listener);
      return () => void emitter.off("notice", listener);
    },
  };
}
