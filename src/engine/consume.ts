import type { Head } from "../project/head.ts";
import { decide } from "../project/rules/decide.ts";
import { ruleFor } from "./commands.ts";
import { type Core, commit } from "./core.ts";
import { keys } from "./store/keys.ts";

/**
 * Decides on each stored event in turn, and returns the head as it then stands. It never waits for a step, which
 * is how `stop` gets through. An event and its effect are committed together, so none takes effect twice.
 */
export async function consume(core: Core, id: string): Promise<Head | undefined> {
  let head = await core.projects.records.get(keys.head(id));
  for (const event of head ? await core.projects.inbox(id).pending(head.consumed) : []) {
    if (!head || head.deleted) break;
    const rule = await ruleFor(core, head, event);
    head =
      (await commit(core, id, (current, circumstances) =>
        current && !current.deleted && current.consumed < event.number
          ? decide(current, { kind: "person", ...event, rule }, circumstances)
          : undefined,
      )) ?? (await core.projects.records.get(keys.head(id)));
  }
  return head;
}
