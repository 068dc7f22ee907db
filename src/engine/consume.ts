import type { PersonEvent } from "../project/event.ts";
import type { Head } from "../project/head.ts";
import { decide } from "../project/rules/decide.ts";
import { type Core, commit } from "./core.ts";
import { lookUp } from "./lookups.ts";
import type { Delivery } from "./store/inbox.ts";
import { keys } from "./store/keys.ts";

/** For a process that does not serve the project's platform. The one that does sees the new head, and tells the thread. */
export async function interject(
  core: Core,
  head: Head,
  delivery: Delivery,
  event: Omit<PersonEvent, "number">,
): Promise<void> {
  await core.projects.inbox(head.id).push(delivery, event, head.consumed);
  await consume(core, head.id);
  await core.projects.records.store.flush();
}

/**
 * Decides on each stored event in turn, and returns the head as it then stands. It never waits for a step, which
 * is how `stop` gets through. An event and its effect are committed together, so none takes effect twice.
 */
export async function consume(core: Core, id: string): Promise<Head | undefined> {
  let head = await core.projects.records.get(keys.head(id));
  for (const event of head ? await core.projects.inbox(id).pending(head.consumed) : []) {
    if (!head || head.deleted) break;
    const lookedUp = event.action.kind === "command" ? await lookUp(core, head, event.action, event) : undefined;
    head =
      (await commit(core, id, (current, circumstances) =>
        current && !current.deleted && current.consumed < event.number
          ? decide(current, { kind: "person", ...event, lookedUp }, circumstances)
          : undefined,
      )) ?? (await core.projects.records.get(keys.head(id)));
  }
  return head;
}
