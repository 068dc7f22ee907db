import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Refusal } from "../../errors.ts";
import { ModelError } from "../../model/model.ts";
import { type Head, runningStep } from "../../project/head.ts";
import { decide } from "../../project/rules/decide.ts";
import type { Outcome, Step, StepResult } from "../../project/step.ts";
import { BadReply, type Tools } from "../../steps/context.ts";
import { type Core, commit } from "../core.ts";
import { persist } from "../persist.ts";
import { isOperator } from "../router/access.ts";
import { keys } from "../store/keys.ts";
import { Meter, type ModelOptions } from "./meter.ts";
import { SandboxTurns } from "./sandbox-turns.ts";
import { stepContext } from "./step-context.ts";

/** A step that brings the process down must not do so for ever. */
const MAX_CLAIMS = 8;
/** These call no model and add no file for good, so a full project can still be run, put back and taken out. */
const NEEDING_NO_ROOM: Step["kind"][] = ["run", "publish", "restore"];
/** How long cancelled steps get to wind up. One that waits for a lost database never would. */
const WIND_UP_MS = 10_000;

/** Takes steps from the queue, runs them, and commits what they return while it still holds the token. */
export class Worker {
  private readonly core: Core;
  private readonly turns: SandboxTurns;
  private readonly meter: Meter;
  private readonly running = new Map<string, { token: string; cancel: AbortController }>();
  private readonly closing = new AbortController();

  constructor(core: Core, tools: Tools, models: ModelOptions) {
    this.core = core;
    this.turns = new SandboxTurns(tools, core.runs);
    this.meter = new Meter(core, models);
  }

  async start(): Promise<void> {
    this.core.bus.subscribe((notice) => {
      if (notice.kind !== "changed") return;
      for (const id of notice.project ? [notice.project] : this.running.keys()) void this.cancelIfReplaced(id);
    });
    await this.core.queue.work(async (id) => {
      await this.work(id).catch((error) => {
        if (!this.closing.signal.aborted)
          this.core.log.error({ project: id, error: messageOf(error) }, "A step was lost");
      });
      if (this.closing.signal.aborted) await this.core.queue.push(id);
    });
  }

  /** Lets steps finish for a while. The rest are cancelled uncommitted, for another worker or the next start. */
  async stop(graceMs: number): Promise<void> {
    const timer = setTimeout(() => {
      this.closing.abort();
      for (const { cancel } of this.running.values()) cancel.abort();
    }, graceMs);
    await Promise.race([this.core.queue.drain(), sleep(graceMs + WIND_UP_MS, undefined, { ref: false })]);
    clearTimeout(timer);
  }

  private async cancelIfReplaced(id: string): Promise<void> {
    const job = this.running.get(id);
    if (!job) return;
    try {
      if ((await this.core.projects.head(id))?.turn?.token !== job.token) job.cancel.abort();
    } catch {
      // The step runs on, and its commit checks the token again.
    }
  }

  private async work(id: string): Promise<void> {
    const { core } = this;
    const job = { token: randomUUID(), cancel: new AbortController() };
    const head = await persist(() => this.claim(id, job.token), core.log, this.closing.signal);
    const step = head && runningStep(head);
    if (!head || !step) return;
    // A worker that lost its lease may still be at it.
    if (head.turn?.claims !== 1) core.bus.publish({ kind: "changed", project: id });

    this.running.set(id, job);
    // A stop may have come between the claim and now.
    void this.cancelIfReplaced(id);
    const result = await this.perform(head, step, job.cancel.signal);
    this.running.delete(id);
    if (this.closing.signal.aborted) return;

    const applyResult = () =>
      commit(core, id, (current, circumstances) =>
        current?.turn?.token === job.token ? decide(current, { kind: "result", result }, circumstances) : undefined,
      );
    if (await persist(applyResult, core.log, this.closing.signal)) return;
    if (await core.projects.sweep(id)) return;
    // An earlier try may have committed without getting as far as the bus and the queue.
    core.bus.publish({ kind: "changed", project: id });
    // A step that has a token is another worker's now.
    if (!(await core.projects.head(id))?.turn?.token) await core.queue.push(id);
  }

  private claim(id: string, token: string): Promise<Head | undefined> {
    return this.core.projects.records.update(keys.head(id), (head) =>
      head?.turn && runningStep(head)
        ? { ...head, turn: { ...head.turn, token, claims: head.turn.claims + Number(head.turn.token !== token) } }
        : undefined,
    );
  }

  private async perform(head: Head, step: Step, signal: AbortSignal): Promise<StepResult> {
    const started = Date.now();
    const extras: Omit<StepResult, "outcome"> = { notices: [] };
    let outcome: Outcome;
    try {
      if ((head.turn?.claims ?? 0) > MAX_CLAIMS)
        throw new Refusal(`This step was interrupted ${MAX_CLAIMS} times, so I gave it up.`);
      if (!NEEDING_NO_ROOM.includes(step.kind)) await this.core.projects.room.checkNotFull(head.id);
      const { core, turns, meter } = this;
      const context = await stepContext({ core, turns, meter }, { head, step, signal }, extras);
      context.show("");
      // The steps bring the merger and the prompts with them, which the terminal's first prompt need not wait for.
      const { runStep } = await import("../../steps/steps.ts");
      outcome = await this.core.projects.checkouts.during(head.id, () => runStep(step, context));
    } catch (error) {
      outcome = this.failure(error, head, signal);
    }
    const measured = {
      step: step.kind,
      outcome: signal.aborted ? "cancelled" : outcome.kind,
      ms: Date.now() - started,
    };
    this.core.measure({ kind: "step", ...measured });
    this.core.log.info({ project: head.id, ...measured }, "Step ended");
    return { outcome, ...extras };
  }

  private failure(error: unknown, head: Head, signal: AbortSignal): Outcome {
    const badReply =
      error instanceof BadReply ||
      (error instanceof ModelError && ["length", "empty", "refused"].includes(error.fault));
    if (error instanceof Refusal) return { kind: "failed", reason: error.message, badReply };
    if (!signal.aborted) this.core.log.error({ project: head.id, err: error }, "A step failed unexpectedly");
    // It may name a host or a path of the operator's.
    const cause = isOperator(head.thread) ? `: ${messageOf(error)}` : "";
    return {
      kind: "failed",
      reason: `Something went wrong on my side${cause}. The operator's log has more.`,
      badReply,
    };
  }
}
