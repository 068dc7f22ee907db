import { setTimeout as sleep } from "node:timers/promises";
import type { MeteredReply, Question, ToolForm } from "../../agent/voice.ts";
import { isOperator } from "../../chat/platform.ts";
import { type Completion, type Embedder, type Model, ModelError, type Usage } from "../../model/model.ts";
import { estimatePrompt, MESSAGE_TOKENS } from "../../model/reply.ts";
import { SMALLEST_REPLY, SMALLEST_WINDOW_FOR_TOOLS } from "../../model/window.ts";
import type { Head } from "../../project/head.ts";
import type { Persona } from "../../project/schema.ts";
import { maskKnown } from "../../secrets/mask.ts";
import { figure } from "../../text/markdown.ts";
import { estimateTokens } from "../../text/tokens.ts";
import type { Core } from "../core.ts";
import { durableModel } from "../durable.ts";
import { FairGate } from "../gate.ts";
import { BudgetSpent, type Reservation } from "../store/ledger.ts";
import { reworded } from "../veiling.ts";
import { outwait } from "./outage.ts";

export interface ModelOptions {
  model: Model;
  names: Record<Persona, string>;
  concurrency: number;
  maxOutputTokens: number;
  temperature?: number;
  /** The setting, for a model of this name. */
  tools(model: string): ToolForm | "auto";
  takesPictures(model: string): boolean;
  turnCalls: number;
  embedder: Embedder | undefined;
}

/** Whom a call is for. */
export interface Caller {
  head: Head;
  /** Says why the call is held up. */
  tell(progress: string): void;
  notice(text: string): void;
}

/** About what a call's results and the next reply add to a turn. */
const GROWTH_TOKENS = 4_000;
const HOLD_PATIENCE_MS = 120_000;
const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, cachedTokens: 0, estimated: true };

/** The only way to a model: every call takes its turn, is paid for in advance, and is recorded however it ends. */
export class Meter {
  private readonly core: Core;
  readonly options: ModelOptions;
  private readonly gate: FairGate;
  /** The models whose server has rejected function calling, and pictures. */
  private readonly withoutTools = new Set<string>();
  private readonly withoutPictures = new Set<string>();
  private hasAnswered = false;

  constructor(core: Core, options: ModelOptions) {
    this.core = core;
    this.options = { ...options, model: durableModel(core.projects.records.store, options.model) };
    this.gate = new FairGate(options.concurrency);
  }

  seesPictures(persona: Persona): boolean {
    const model = this.options.names[persona];
    return this.options.takesPictures(model) && !this.withoutPictures.has(model);
  }

  formFor(persona: Persona): ToolForm {
    const model = this.options.names[persona];
    const setting = this.options.tools(model);
    if (setting !== "auto") return setting;
    if (this.core.window.tokens < SMALLEST_WINDOW_FOR_TOOLS) return "off";
    return this.withoutTools.has(model) ? "text" : "native";
  }

  ask(caller: Caller, question: Question, signal: AbortSignal): Promise<MeteredReply> {
    const inTurn = () => this.inTurn(caller, question, signal);
    const { head, tell } = caller;
    return head.loop
      ? outwait(inTurn, { tell, signal, isInDoubt: isOperator(head.thread) && !this.hasAnswered })
      : inTurn();
  }

  private inTurn(caller: Caller, question: Question, signal: AbortSignal): Promise<MeteredReply> {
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

  private async call(caller: Caller, given: Question, signal: AbortSignal): Promise<MeteredReply> {
    const { names, temperature, maxOutputTokens, model: server } = this.options;
    const { persona, ...question } = reworded(given, (text) => maskKnown(text, this.core.secrets));
    const model = names[persona];
    const prompt = estimatePrompt(question) + 2 * MESSAGE_TOKENS;
    const window = this.core.window.tokens;
    const output = Math.min(maxOutputTokens, window - prompt);
    if (output < SMALLEST_REPLY) {
      const message = `The model's window of ${figure(window)} tokens is full. Try again, or ask for less at a time.`;
      throw new ModelError("window", message, NO_USAGE);
    }
    const cappedBy = output < maxOutputTokens ? "window" : undefined;
    const { value, left, charged } = await this.paid(
      caller,
      { persona, model, prompt, output },
      signal,
      async (maxTokens) => {
        const completion = await server
          .complete({ ...question, model, maxTokens, cappedBy, temperature, signal })
          .catch((error) => {
            if (error instanceof ModelError && error.fault === "tools") this.withoutTools.add(model);
            throw error;
          });
        this.hasAnswered = true;
        if (completion.lostPictures) this.withoutPictures.add(model);
        if (completion.warning) caller.notice(completion.warning);
        return completion;
      },
    );
    return { ...value, affords: Math.floor((left - prompt - GROWTH_TOKENS) / (charged + GROWTH_TOKENS / 4)) + 1 };
  }

  async embed(
    caller: Caller,
    persona: Persona,
    embedder: Embedder,
    given: string[],
    signal: AbortSignal,
  ): Promise<number[][]> {
    const texts = given.map((text) => maskKnown(text, this.core.secrets));
    const prompt = estimateTokens(texts.join("")) + 2 * texts.length;
    const { id, tokenCap = this.core.caps.project } = caller.head;
    if ((await this.core.ledger.spent(id)) + prompt > tokenCap / 2)
      throw new Error("The rest of the budget is kept for the personas");
    const { value } = await this.paid(
      caller,
      { persona, model: embedder.name, prompt, output: 0 },
      signal,
      async () => {
        const { vectors, tokens } = await embedder.embed(texts, signal);
        return { vectors, stopped: false, usage: { ...NO_USAGE, promptTokens: tokens ?? prompt, estimated: !tokens } };
      },
    );
    return value.vectors;
  }

  /** Reserves a call in full, makes it, and books what it really cost. */
  private async paid<T extends Pick<Completion, "usage" | "stopped">>(
    { head, notice }: Caller,
    { persona, model, prompt, output }: { persona: Persona; model: string; prompt: number; output: number },
    signal: AbortSignal,
    make: (maxTokens: number) => Promise<T>,
  ) {
    const reservation = await this.reserve(head, prompt, output, signal);
    const at = Date.now();
    const settle = async (usage: Usage, ending: string) => {
      const call = { at, step: head.counts.steps, persona, model, ...usage, ms: Date.now() - at, ending };
      this.core.measure({ kind: "call", call });
      const settled = await reservation.settle(call);
      for (const warning of settled.warnings) notice(warning);
      return settled;
    };
    const value = await make(reservation.outputTokens).catch(async (error) => {
      const { usage, fault } = error instanceof ModelError ? error : { usage: NO_USAGE, fault: "failed" };
      await settle(usage, fault);
      throw (fault === "length" && reservation.shortage) || this.shownIn(head, error);
    });
    return { value, ...(await settle(value.usage, value.stopped ? "stopped" : "complete")) };
  }

  /** The operator gets the whole error: at the terminal, or else in the log. */
  private shownIn({ id, thread }: Head, error: unknown): unknown {
    if (!(error instanceof ModelError) || isOperator(thread) || error.forThread === error.message) return error;
    this.core.log.warn({ project: id, error: error.message }, "A model call failed");
    return new ModelError(error.fault, error.forThread, error.usage, error);
  }

  private async reserve(head: Head, promptTokens: number, output: number, signal: AbortSignal): Promise<Reservation> {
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
