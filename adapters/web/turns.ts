import type { JournalEntry } from "../../src/agent/journal.ts";
import type { Core } from "../../src/engine/core.ts";
import { turnsOf } from "../../src/engine/lookups.ts";
import { latestTurns } from "../../src/engine/store/journals.ts";
import { veilOf } from "../../src/engine/veiling.ts";
import type { Head } from "../../src/project/head.ts";
import { maskKeys } from "../../src/secrets/mask.ts";
import type { TranscriptPart, TurnsView } from "./views.ts";

const LISTED_CALLS = 100;

/** The trace, and all that each persona was told, said and did in its latest step. */
export async function turnsView(core: Core, head: Head): Promise<TurnsView> {
  const { projects, secrets } = core;
  const [calls, turns, veil] = await Promise.all([
    turnsOf(core, head),
    latestTurns(projects.records, head.id),
    veilOf(projects.contents(head.id), head),
  ]);
  const masked = (part: TranscriptPart) => ({ ...part, text: maskKeys(veil.hide(part.text), secrets) });
  return {
    calls: calls.slice(-LISTED_CALLS).map(({ persona, model, promptTokens, completionTokens, ms, cost, ending }) => ({
      persona,
      model,
      prompt: promptTokens,
      completion: completionTokens,
      ms,
      cost,
      ending,
    })),
    more: Math.max(0, calls.length - LISTED_CALLS),
    transcripts: turns.map(({ persona, entries }) => ({
      persona,
      parts: entries
        .flatMap(partsOf)
        .filter(({ text }) => text)
        .map(masked),
    })),
  };
}

function partsOf(entry: JournalEntry): TranscriptPart[] {
  if (entry.kind === "results") return entry.results.map(({ text }) => ({ kind: "result", text }));
  return [
    { kind: "instructions", text: entry.told.system ?? "" },
    { kind: "told", text: entry.told.user ?? "" },
    { kind: "reply", text: entry.reply.text },
    ...entry.reply.calls.map((call) => ({ kind: "call" as const, tool: call.name, text: call.arguments })),
  ];
}
