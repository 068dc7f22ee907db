import { setTimeout as sleep } from "node:timers/promises";
import { isOperator } from "../../chat/platform.ts";
import { type Completion, type Model, ModelError, type Usage } from "../../model/model.ts";
import type { Head } from "../../project/head.ts";
import type { Persona } from "../../project/schema.ts";
import { maskKnown } from "../../secrets/mask.ts";
import { IMAGE_TOKENS, type Question } from "../../steps/context.ts";
import { estimateTokens } from "../../text/tokens.ts";
import type { Core } from "../core.ts";
import { durableModel } from "../durable.ts";
import { FairGate } from "../gate.ts";
import { BudgetSpent, type Reservation } from "../store/ledger.ts";
import { outwait } from "./outage.ts";

export interface ModelOptions {
  model: Model;
  names: Record<Persona, string>;
  concurrency: number;
  maxOutputTokens: number;
  temperature?: number;
}

/** Whom a call is for. */
export interface Caller {
  head: Head;
  /** Says why the call is held up. */
  tell(progress: string): void;
  notice(text: string): void;
}

/** What a chat template adds around the two messages. */
const FRAMING_TOKENS = 32;
const HOLD_PATIENCE_MS = 120_000;
const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, cachedTokens: 0, estimated: true };

/** The only way to a model: every call takes its turn, is paid for in advance, and is recorded however it ends. */
export class Meter {
  private readonly core: Core;
  readonly options: ModelOptions;
  private readonly gate: FairGate;
  private hasAnswered = false;

  constructor(core: Core, options: ModelOptions) {
    this.core = core;
    this.options = { ...options, model: durableModel(core.projects.records.store, options.model) };
    this.gate = new FairGate(options.concurrency);
  }

  ask(caller: Caller, question: Question, signal: AbortSignal): Promise<Completion> {
    const inTurn = () => this.inTurn(caller, question, signal);
    const { head, tell } = caller;
    return head.loop
      ? outwait(inTurn, { tell, signal, isInDoubt: isOperator(head.thread) && !this.hasAnswered })
      : inTurn();
  }

  private inTurn(caller: Caller, question: Question, signal: AbortSignal): Promise<Completion> {
    const onWait = () => caller.tell("Waiting for the model, which is busy with other projects");
    return this.gate.run(caller.head.actor.id, signal, onWait, async () => {
      try {
        return await this.call(caller, question, signal);
      } catch (error) {
        if (!(error instanceof ModelError) || error.fault !== "interrupted") throw error;
        return this.call(caller, question, signal);
      }
    });
  }

  private async call({ head, notice }: Caller, question: Question, signal: AbortSignal): Promise<Completion> {
    const { persona, images = [], onText } = question;
    const { names, temperature } = this.options;
    const system = maskKnown(question.system, this.core.secrets);
    const user = maskKnown(question.user, this.core.secrets);
    const promptTokens = estimateTokens(system + user) + images.length * IMAGE_TOKENS + FRAMING_TOKENS;
    const reservation = await this.reserve(head, promptTokens, signal);
    const maxTokens = reservation.outputTokens;

    const at = Date.now();
    let [usage, ending] = [NO_USAGE, "failed"];
    try {
      const request = { model: names[persona], system, user, images, maxTokens, temperature, signal, onText };
      const completion = await this.options.model.complete(request);
      [usage, ending] = [completion.usage, completion.stopped ? "stopped" : "complete"];
      this.hasAnswered = true;
      if (completion.warning) notice(completion.warning);
      return completion;
    } catch (error) {
      if (error instanceof ModelError) [usage, ending] = [error.usage, error.fault];
      throw (ending === "length" && reservation.shortage) || this.shownIn(head, error);
    } finally {
      const call = {
        at,
        step: head.counts.steps,
        persona,
        model: names[persona],
        ...usage,
        ms: Date.now() - at,
        ending,
      };
      this.core.measure({ kind: "call", call });
      for (const warning of await reservation.settle(call)) notice(warning);
    }
  }

  /** The operator gets the whole error: at the terminal, or else in the log. */
  private shownIn({ id, thread }: Head, error: unknown): unknown {
    if (!(error instanceof ModelError) || isOperator(thread) || error.forThread === error.message) return error;
    this.core.log.warn({ project: id, error: error.message }, "A model call failed");
    return new ModelError(error.fault, error.forThread, error.usage, error);
  }

  private async reserve(head: Head, promptTokens: number, signal: AbortSignal): Promise<Reservation> {
    const output = Math.min(this.options.maxOutputTokens, this.core.contextTokens - promptTokens);
    const giveUpAt = Date.now() + HOLD_PATIENCE_MS;
    for (let { tokenCap } = head; ; ) {
      try {
        return await this.core.ledger.reserve({ ...head, tokenCap }, promptTokens, output);
      } catch (error) {
        if (!(error instanceof BudgetSpent)) throw error;
        // The cap may have been raised since the step began.
        const latest = (await this.core.projects.head(head.id))?.tokenCap;
        if (latest !== tokenCap) tokenCap = latest;
        else if (error.onlyHeld && Date.now() < giveUpAt) await sleep(250, undefined, { signal });
        else throw error;
      }
    }
  }
}
