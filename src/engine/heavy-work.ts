import { Refusal } from "../errors.ts";
import type { Core } from "./core.ts";
import { FairGate } from "./gate.ts";
import { Mutex } from "./mutex.ts";
import { keys } from "./store/keys.ts";

const MOST_DEATHS = 2;
const gate = new FairGate(2, 1);
/** Work that was under way at a crash is tried again alone, so that a second crash accuses no bystander. */
const suspects = new Mutex();
const never = new AbortController().signal;

interface Work {
  /** The same each time that it is tried. */
  id: string;
  person: string;
  /** What it is, as the start of a sentence. */
  name: string;
}

/**
 * For an event whose cost its sender can choose. Few are handled at once, and one that the process has twice died
 * over is refused, since it would be read again at every start.
 */
export async function heavyWork<T>(
  { projects, log }: Pick<Core, "projects" | "log">,
  { id, person, name }: Work,
  work: () => Promise<T>,
): Promise<T> {
  const { records } = projects;
  const key = keys.tries(id);
  const deaths = (await records.get(key)) ?? 0;
  if (deaths >= MOST_DEATHS) {
    log.error({ event: id, person, name }, "An event is set aside: the process died twice while handling it");
    throw new Refusal(
      `${name} brought me down twice, so I have set it aside. Try it with less, or tell the bot's operator.`,
    );
  }
  const counted = async () => {
    await records.set(key, deaths + 1);
    try {
      return await work();
    } finally {
      await records.delete(key).catch(() => undefined);
    }
  };
  const inTurn = () => gate.run(person, never, () => {}, counted);
  return deaths > 0 ? suspects.run("", inTurn) : inTurn();
}
