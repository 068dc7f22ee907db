import { estimateTokens } from "../text/tokens.ts";
import { type Completion, ModelError, type ModelFault, type ModelRequest, type Usage } from "./model.ts";
import { ReasoningFilter } from "./reasoning.ts";

export const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, cachedTokens: 0, estimated: false };
export const ABORTED = "The model call was stopped.";

/** A generous allowance for one picture. */
export const IMAGE_TOKENS = 1_500;
/** What a chat template adds around a message. */
export const MESSAGE_TOKENS = 16;

type Prompted = Pick<ModelRequest, "system" | "user" | "images" | "exchanges" | "tools">;

/** All that a server is sure to read. */
export function promptText({ system, user, exchanges = [] }: Prompted): string {
  const parts = exchanges.flatMap(({ text, calls, results, remark }) => [
    text,
    ...calls.map((call) => call.arguments),
    ...results.map((result) => result.text),
    remark,
  ]);
  return [system, user, ...parts].join("");
}

export function picturesIn({ images = [], exchanges = [] }: Prompted): number {
  return images.length + exchanges.flatMap(({ results }) => results).filter(({ picture }) => picture).length;
}

export function estimatePrompt(request: Prompted): number {
  const { tools, exchanges = [] } = request;
  const reasoning = exchanges.map(({ echo }) => [
    echo?.fields,
    echo?.items?.filter(({ type }) => type === "reasoning"),
  ]);
  const unseen = [...(tools ?? []), ...reasoning].map((part) => JSON.stringify(part)).join("");
  const messages = exchanges.reduce((sum, { results }) => sum + results.length + 1, 0);
  return estimateTokens(promptText(request) + unseen) + messages * MESSAGE_TOKENS + picturesIn(request) * IMAGE_TOKENS;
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
  #hasCalled = false;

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

  addArguments(piece: string): void {
    this.#hasCalled = true;
    this.#generated += piece;
  }

  addReasoning(piece: string): void {
    if (!piece) return;
    this.#generated += piece;
    this.#filter.noteSeparateReasoning();
  }

  error(fault: ModelFault, message: string, forThread?: string): ModelError {
    const { text } = this.#filter;
    const beforeCut = fault === "length" && !this.#hasCalled ? text.slice(0, text.lastIndexOf("\n") + 1) : undefined;
    return new ModelError(fault, message, this.usage, { forThread, beforeCut });
  }

  cutOff(cap: number): ModelError {
    const limit = `its limit of ${cap.toLocaleString("en")} tokens`;
    const { maxTokens, cappedBy = cap < maxTokens ? "server" : "setting" } = this.#request;
    const more = {
      setting: `, or allow more with THREADSMITH_OUTPUT_TOKENS=${2 * cap}`,
      window: ". The context window had no more room: if the model's is larger, set THREADSMITH_CONTEXT_TOKENS to it",
      server: ". The server allows no more",
    }[cappedBy];
    return this.error(
      "length",
      this.#filter.text || this.#hasCalled
        ? `The model's reply was cut off at ${limit}. Ask for less at a time${more}.`
        : `The model spent ${limit} on reasoning and was cut off before it answered. Set THREADSMITH_REASONING=low${more}.`,
    );
  }

  /** For a reply that is whole or was stopped on purpose. */
  complete(warning?: string, called: Pick<Completion, "calls" | "echo"> = { calls: [] }): Completion {
    this.#filter.end();
    const { text } = this.#filter;
    // A model that has done its work with tools may have nothing to add.
    if (!text.trim() && called.calls.length === 0 && !this.#request.exchanges?.length) {
      throw this.error("empty", `The model's reply was empty. ${warning || "Try again, or choose another model."}`);
    }
    return { text, ...called, usage: this.usage, stopped: this.stopped, ...(warning && { warning }) };
  }
}
