import type { Bus, Queue } from "../src/engine/queue.ts";
import type { Store } from "../src/engine/store/store.ts";

/** The `front` holds the platform connections, and a `worker` runs its steps. Other commands have no role. */
export type Role = "front" | "worker";

export interface Backend {
  store: Store;
  queue: Queue;
  bus: Bus;
  /** Settles if another process has become the front, so that this one has to end. */
  ousted?: Promise<Error>;
  close(): Promise<void>;
}
