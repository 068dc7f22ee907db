import { estimateTokens } from "../text/tokens.ts";
import { type Completion, ModelError, type ModelFault, type ModelRequest, type Usage } from "./model.ts";
import { ReasoningFilter } from "./reasoning.ts";

export const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, cachedTokens: 0, estimated: false };
export const ABORTED = "The model call was stopped.";

const TOKENS_PER_IMAGE = 1000;

export function estimatePrompt({ system, user, images = [] }: ModelRequest): number {
  return estimateTokens(system + user) + images.length * TOKENS_PER_IMAGE;
}

/** A reply as it arrives: what is visible, what it has cost, and how it ends. */
export class ModelReply {
  /** Whether `onText` asked to end it. */
  stopped = false;
  /** The server's own count. */
  reported?: Usage;
  readonly #request: ModelRequest;
  readonly #filter = new ReasoningFilter();
  #generated = "";

  constructor(request: ModelRequest) {
    this.#request = request;
  }

  /** Characters generated so far, reasoning included. */
  get size(): number {
    return this.#generated.length;
  }

  get usage(): Usage {
    return (
      this.reported ?? {
        promptTokens: estimatePrompt(this.#request),
        completionTokens: Math.min(estimateTokens(this.#generated), this.#request.maxTokens),
        cachedTokens: 0,
        estimated: true,
      }
    );
  }

  addText(piece: string): void {
    if (!piece || this.stopped) return;
    this.#generated += piece;
    this.#filter.push(piece);
    if (this.#filter.text) this.stopped = this.#request.onText?.(this.#filter.text) === "stop";
  }

  addReasoning(piece: string): void {
    if (!piece) return;
    this.#generated += piece;
    this.#filter.noteSeparateReasoning();
  }

  error(fault: ModelFault, message: string, forThread?: string): ModelError {
    return new ModelError(fault, message, this.usage, { forThread });
  }

  cutOff(cap: number): ModelError {
    const limit = `its limit of ${cap.toLocaleString("en")} tokens`;
    return this.error(
      "length",
      this.#filter.text
        ? `The model's reply was cut off at ${limit}, so it was not used. Ask for less at a time.`
        : `The model spent ${limit} on reasoning and was cut off before it answered. Ask for less at a time, or choose a model that reasons less.`,
    );
  }

  /** For a reply that is whole or was stopped on purpose. */
  complete(warnings: (string | undefined)[]): Completion {
    this.#filter.end();
    const { text } = this.#filter;
    const warning = warnings.filter(Boolean).join(" ");
    if (!text.trim()) {
      throw this.error("empty", `The model's reply was empty. ${warning || "Try again, or choose another model."}`);
    }
    return { text, usage: this.usage, stopped: this.stopped, ...(warning && { warning }) };
  }
}
