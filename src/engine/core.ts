import type { Log } from "../log.ts";
import type { ContextWindow } from "../model/window.ts";
import type { Head } from "../project/head.ts";
import { runningTurn } from "../project/head.ts";
import type { Circumstances } from "../project/rules/change.ts";
import type { Decision } from "../project/rules/decide.ts";
import type { Call } from "../project/trace.ts";
import type { Prices } from "../settings.ts";
import type { Previews } from "./previews/previews.ts";
import type { Bus, Queue } from "./queue.ts";
import { keys } from "./store/keys.ts";
import type { Caps, Ledger } from "./store/ledger.ts";
import type { Projects } from "./store/projects.ts";
import type { Runs } from "./store/runs.ts";

/** What the engine counts for an operator's metrics. */
export type Measurement =
  | { kind: "event"; platform: string }
  | { kind: "step"; step: string; outcome: string; ms: number }
  | { kind: "call"; call: Call }
  | { kind: "post"; platform: string; result: string };

/** What the dispatchers and the workers have in common. */
export interface Core {
  projects: Projects;
  ledger: Ledger;
  runs: Runs;
  previews: Previews;
  queue: Queue;
  bus: Bus;
  log: Log;
  caps: Caps;
  window: ContextWindow;
  prices: Prices;
  /** The bot's own tokens and keys, which are masked wherever they turn up. */
  secrets: string[];
  measure(measurement: Measurement): void;
}

/**
 * The one way in which a project moves on. Everything that the new head points at is written first, so a crash
 * leaves either the old state or the new. Resolves to undefined if `decideOn` declines.
 */
export async function commit(
  core: Core,
  id: string,
  decideOn: (head: Head | undefined, circumstances: Circumstances) => Decision | undefined,
): Promise<Head | undefined> {
  const { projects, caps, window } = core;
  const spent = await core.ledger.spent(id);
  const head = await projects.records.update(keys.head(id), async (before) => {
    const now = Date.now();
    const decision = decideOn(before, { now, spent, defaultTokenCap: caps.project, contextTokens: window.tokens });
    if (!decision) return undefined;
    const entries = decision.facts.map((fact) => ({ fact, at: now, step: before?.counts.steps ?? 0 }));
    await projects.index(decision.head, before);
    return { ...decision.head, history: await projects.contents(id).append(decision.head.history, entries) };
  });
  if (!head) return undefined;
  core.bus.publish({ kind: "changed", project: id });
  if (runningTurn(head) && !runningTurn(head)?.token) await core.queue.push(id);
  return head;
}
