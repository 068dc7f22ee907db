import type { Platform } from "../chat/platform.ts";
import type { Model } from "../model/model.ts";
import type { Store } from "./store/store.ts";

// A write outlasts a power cut only after a flush, so the world must learn of none before that. These wrap the three
// ways out of the engine, and nothing else flushes.

export type Outlet = Pick<Platform, "name" | "limits" | "send" | "find" | "forget">;

export function durableSender(store: Store, platform: Platform): Outlet {
  return {
    name: platform.name,
    limits: platform.limits,
    send: (...post) => store.flush().then(() => platform.send(...post)),
    find: (...post) => platform.find(...post),
    forget: async (thread) => platform.forget?.(thread),
  };
}

export function durableModel(store: Store, model: Model): Model {
  return { complete: (request) => store.flush().then(() => model.complete(request)) };
}

/** For work whose caller confirms it to a person. It is stored even if the flush fails, so that is only reported. */
export async function durably<T>(store: Store, work: Promise<T>, report: (error: unknown) => void): Promise<T> {
  const result = await work;
  await store.flush().catch(report);
  return result;
}
