import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isOperator } from "../chat/platform.ts";
import { isFinal } from "../engine/outbox/erasures.ts";
import { keys } from "../engine/store/keys.ts";
import { DamagedRecord } from "../engine/store/records.ts";
import { messageOf, Refusal } from "../errors.ts";
import { formatBytes } from "../files/limits.ts";
import { hasThread } from "../project/head.ts";
import { type App, withApp } from "./app.ts";
import { loadSettings } from "./environment.ts";
import { findListing } from "./find-project.ts";
import { announce } from "./logger.ts";

const WAITING = {
  "in use": "another program, such as a backup, is reading the store",
  "disk full": "the disk is too full to clear it, so free a few MiB there",
};

/** A bot that runs beside it sees the head go, cancels the project's step, and tells its thread. */
export function deleteProject(typed: string): Promise<number> {
  return withApp(loadSettings(), async (app) => {
    const { id, name } = await findListing(app.core.projects, typed);
    const bytes = await app.core.projects.room.used(id);
    const state = await erase(app, id, name).catch((error) => {
      throw new Refusal(
        `${name} could not be erased: ${messageOf(error)}. See that the store can be written and has a few MiB of room, and run this again.`,
      );
    });
    const what = `${name} (${formatBytes(bytes)})`;
    console.log(
      state === "gone" ? `Erased ${what}.` : `Deleted ${what}. PostgreSQL keeps traces until it reuses their space.`,
    );
    return 0;
  });
}

async function erase({ core: { projects, bus }, settings }: App, id: string, name: string) {
  const head = await projects.records.get(keys.head(id)).catch((error) => {
    if (!(error instanceof DamagedRecord)) throw error;
  });
  // An imported project has no thread until it is resumed.
  const thread = head && hasThread(head) && !isOperator(head.thread) ? head.thread : undefined;
  if (head?.thread.platform === "terminal" && hasThread(head))
    await rm(join(settings.THREADSMITH_DATA_DIR, "projects", head.thread.thread), { recursive: true, force: true });
  await projects.condemn(id, thread);
  let state = await projects.erase(id);
  bus.publish({ kind: "changed" });
  if (!isFinal(state)) {
    announce(
      `${name} is deleted, but its text is still on disk: ${WAITING[state]}. Waiting. If you interrupt this, the bot finishes it.`,
    );
  }
  while (!isFinal(state)) state = await sleep(1_000).then(() => projects.erase(id));
  if (!thread) await projects.records.delete(keys.erasing(id));
  return state;
}
