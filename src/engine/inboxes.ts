import type { PersonEvent } from "../project/event.ts";
import type { Head } from "../project/head.ts";
import type { Circumstances } from "../project/rules/change.ts";
import type { Decision } from "../project/rules/decide.ts";
import type { Delivery } from "./store/inbox.ts";

export interface Submitted {
  /** Why the thread takes no message, should that show before the project rests or gets its next event. */
  obstacle: Promise<string | undefined>;
}

/** The way into one platform's projects. What resolves here is stored for good. */
export interface Inboxes {
  /** Commits a new project. */
  open(id: string, delivery: Delivery, decideOn: (circumstances: Circumstances) => Decision): Promise<void>;
  /** Stores an event, and decides on it. A repeat is dropped. One that is no message of the thread's has no `delivery`. */
  submit(head: Head, delivery: Delivery | undefined, event: Omit<PersonEvent, "number">): Promise<Submitted>;
  /** Resolves once the project's messages have been tried: to why, if its thread took none. */
  delivered(id: string): Promise<string | undefined>;
  /** Takes up whatever a dead process left of these projects, by default all that are marked busy. */
  recover(ids?: string[]): Promise<void>;
}
