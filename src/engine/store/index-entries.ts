import type { Head } from "../../project/head.ts";
import { keys, threadPrefix } from "./keys.ts";
import { DamagedRecord, type Records } from "./records.ts";

/** Removes what leads to a project. Its name or its thread may be another's by now, and is then left alone. */
export async function removeFromIndexes(records: Records, id: string): Promise<void> {
  try {
    const head = await records.get(keys.head(id));
    if (head) await removeEntriesOf(records, head);
  } catch (error) {
    if (!(error instanceof DamagedRecord)) throw error;
    for (const prefix of ["name:", "thread:", "managed:"]) await removeUnder(records, prefix, id);
  }
  await records.delete(keys.project(id));
}

async function removeEntriesOf(records: Records, { id, thread, creator, managers }: Head): Promise<void> {
  await removeUnder(records, keys.name(thread, creator.id).key, id);
  // Also the threads that it has left.
  await removeUnder(records, threadPrefix(thread.platform, thread.workspace), id);
  for (const user of managers) await records.delete(keys.managed(thread, user, id));
}

async function removeUnder({ store }: Records, prefix: string, id: string): Promise<void> {
  for (const [key, value] of await store.list(prefix)) {
    const data = (value as { data?: string | { id?: string } } | undefined)?.data;
    if ((typeof data === "string" ? data : data?.id) === id) await store.delete(key);
  }
}
