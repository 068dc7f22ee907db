import { randomUUID } from "node:crypto";
import { Journal, type JournalEntry } from "../../agent/journal.ts";
import type { Persona } from "../../project/schema.ts";
import { type JournalLine, keys } from "./keys.ts";
import type { Records } from "./records.ts";

// Each persona has a few lanes, one for each of its turns in a step, and a later step writes over them. An entry names
// the one before it, so what is left of an older turn, or comes late from a worker that lost its step, is never read.

function chained(lines: JournalLine[]): JournalLine[] {
  const end = lines.findIndex((line, index) => line.after !== lines[index - 1]?.id);
  return end < 0 ? lines : lines.slice(0, end);
}

interface Lane {
  project: string;
  persona: Persona;
  ordinal: number;
  step: number;
}

/** `isResumed` says whether the step may have been begun before. */
export async function openJournal(
  records: Records,
  lane: Lane,
  isResumed: boolean,
  signal: AbortSignal,
): Promise<Journal> {
  const { project, persona, ordinal, step } = lane;
  const name = `${persona}-${ordinal}`;
  const stored = isResumed ? chained(await records.list(keys.journal(project, name))) : [];
  const lines = stored.filter((line) => line.step === step);
  const ids: string[] = lines.map(({ id }) => id);
  return new Journal(
    lines.map(({ entry }) => entry),
    async (index, entry) => {
      signal.throwIfAborted();
      const id = randomUUID();
      await records.set(keys.journal(project, name, index), {
        persona,
        ordinal,
        step,
        id,
        after: ids[index - 1],
        entry,
      });
      ids[index] = id;
    },
  );
}

/** The turns of each persona's latest step, the oldest first. */
export async function latestTurns(
  records: Records,
  project: string,
): Promise<{ persona: Persona; entries: JournalEntry[] }[]> {
  const all = await records.list(keys.journal(project));
  const firsts = all.filter(({ after }) => after === undefined).sort((a, b) => a.step - b.step);
  return firsts
    .filter(({ persona, step }) => firsts.findLast((other) => other.persona === persona)?.step === step)
    .map(({ persona, ordinal }) => ({
      persona,
      entries: chained(all.filter((line) => line.persona === persona && line.ordinal === ordinal)).map(
        ({ entry }) => entry,
      ),
    }));
}
