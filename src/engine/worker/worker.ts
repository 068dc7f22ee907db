import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { BadReply, OutOfTokens } from "../../agent/voice.ts";
import { isOperator } from "../../chat/platform.ts";
import { messageOf, Refusal } from "../../errors.ts";
import { ModelError } from "../../model/model.ts";
import { type Head, runningStep, runningTurn } from "../../project/head.ts";
import type { Outcome, StepResult } from "../../project/outcome.ts";
import { decide } from "../../project/rules/decide.ts";
import { STEPS } from "../../project/step.ts";
import { retry } from "../../retry.ts";
import type { RunStep, Tools } from "../../steps/context.ts";
import { type Core, commit } from "../core.ts";
import { keys } from "../store/keys.ts";
import { Meter, type ModelOptions } from "./meter.ts";
import { SandboxTurns } from "./sandbox-turns.ts";
import { stepContext } from "./step-context.ts";

/** A step that brings the process down must not do so for ever. */
const MAX_CLAIMS = 8;
/** How long cancelled steps get to wind up. One that waits for a lost database never would. */
const WIND_UP_MS = 10_000;

// The steps bring the merger and the prompts with them, which the terminal's first prompt need not wait for.
const runUsualStep: RunStep = async (step, context) => (await import("../../steps/steps.ts")).runStep(step, context);

interface Job {
  token: string;
  cancel: AbortController;
  /** The head, once it holds the token. */
  claimed: Promise<Head | undefined>;
}

/** Takes steps from the queue, runs them, and commits what they return while it still holds the token. */
export class Worker {
  private readonly core: Core;
  private readonly turns: SandboxTurns;
  private readonly meter: Meter;
  private readonly runStep: RunStep;
  private readonly running = new Map<string, Job>();
  private readonly closing = new AbortController();

  /** `runStep` is for a command that does more around each step. */
  constructor(core: Core, tools: Tools, models: ModelOptions, runStep = runUsualStep) {
    this.runStep = runStep;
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
      await job.claimed;
      if (runningTurn(await this.core.projects.head(id))?.token !== job.token) job.cancel.abort();
    } catch {
      // The step runs on, and its commit checks the token again.
    }
  }

  private async work(id: string): Promise<void> {
    const { core } = this;
    const token = randomUUID();
    const job = { token, cancel: new AbortController(), claimed: this.persist(() => this.claim(id, token)) };
    // Before the claim has ended, so that a stop which follows it at once is heard.
    this.running.set(id, job);
    const result = await this.perform(job).finally(() => this.running.delete(id));
    if (!result || this.closing.signal.aborted) return;

    const applyResult = () =>
      commit(core, id, (current, circumstances) =>
        current && runningTurn(current)?.token === token
          ? decide(current, { kind: "result", result }, circumstances)
          : undefined,
      );
    if (await this.persist(applyResult)) return;
    if (await core.projects.sweep(id)) return;
    // An earlier try may have committed without getting as far as the bus and the queue.
    core.bus.publish({ kind: "changed", project: id });
    // A step that has a token is another worker's now.
    if (!runningTurn(await core.projects.head(id))?.token) await core.queue.push(id);
  }

  /** Outlasts a full disk or a database restart. The task must be safe to repeat. A Refusal is final. */
  private persist<T>(task: () => Promise<T>): Promise<T> {
    return retry(task, {
      signal: this.closing.signal,
      shouldRetry: ({ error }) => {
        if (!(error instanceof Refusal))
          this.core.log.error({ error: error.message }, "The store failed; trying again");
        return !(error instanceof Refusal);
      },
    });
  }

  private claim(id: string, token: string): Promise<Head | undefined> {
    return this.core.projects.records.update(keys.head(id), (head) => {
      const turn = runningTurn(head);
      return head && turn && { ...head, turn: { ...turn, token, claims: turn.claims + Number(turn.token !== token) } };
    });
  }

  /** Undefined if there was no step to claim. */
  private async perform({ claimed, cancel: { signal } }: Job): Promise<StepResult | undefined> {
    const head = await claimed;
    const step = head && runningStep(head);
    if (!head || !step) return undefined;
    // A worker that lost its lease may still be at it.
    if (runningTurn(head)?.claims !== 1) this.core.bus.publish({ kind: "changed", project: head.id });

    const started = Date.now();
    const extras: Omit<StepResult, "outcome"> = { notices: [] };
    let outcome: Outcome;
    try {
      if ((runningTurn(head)?.claims ?? 0) > MAX_CLAIMS)
        throw new Refusal(`This step was interrupted ${MAX_CLAIMS} times, so I gave it up.`);
      if (!STEPS[step.kind].needsNoRoom) await this.core.projects.room.checkNotFull(head.id);
      const { core, turns, meter } = this;
      const context = await stepContext({ core, turns, meter }, { head, step, signal }, extras);
      context.show("");
      outcome = await this.core.projects.checkouts.during(head.id, () => this.runStep(step, context));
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
    const canGoOn =
      error instanceof OutOfTokens ||
      (error instanceof ModelError && ["unreachable", "interrupted", "setup"].includes(error.fault));
    if (error instanceof Refusal) return { kind: "failed", reason: error.message, badReply, canGoOn };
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
