import { Refusal } from "../errors.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON schema. */
  parameters: Record<string, unknown>;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, if the model got it right. */
  arguments: string;
  /** Gemini's `extra_content`, which signs the call. */
  extra?: unknown;
}

export interface ToolResult {
  text: string;
  /** A `data:` address. */
  picture?: string;
}

/** What a server wants back with a reply, such as its reasoning. It means nothing to any other model. */
export interface Echo {
  model: string;
  /** Of a chat message. */
  fields?: Record<string, unknown>;
  /** The output of the Responses API. */
  items?: Record<string, unknown>[];
}

/** A reply, and what the model was told in return. */
export interface Exchange extends Pick<Completion, "text" | "calls" | "echo"> {
  /** One for each call. For a reply with none, they are of the calls in its text. */
  results: ToolResult[];
  remark?: string;
}

export interface Sampling {
  temperature?: number;
  topP?: number;
}

export interface ModelRequest extends Sampling {
  model: string;
  /** The opening: one system and one user message, so that roles always alternate. */
  system: string;
  user: string;
  /** PNG pictures that go with the user message. */
  images?: Uint8Array[];
  /** All that has followed the opening. */
  exchanges?: Exchange[];
  tools?: ToolSpec[];
  /** The tools are still described, as the exchanges need, and may not be called. */
  mustAnswer?: boolean;
  maxTokens: number;
  /** What kept `maxTokens` below the setting, if anything did. */
  cappedBy?: "window" | "server";
  signal: AbortSignal;
  /** Gets the visible reply so far, without reasoning. Returning "stop" ends the call with that much. */
  onText?(text: string): "stop" | undefined;
}

export interface Usage {
  promptTokens: number;
  completionTokens: number;
  cachedTokens: number;
  /** The server reported none, so these come from `estimateTokens`. */
  estimated: boolean;
}

export interface Completion {
  /** Without reasoning. Empty only beside calls, or after earlier exchanges. */
  text: string;
  calls: ToolCall[];
  echo?: Echo;
  usage: Usage;
  /** Whether `onText` ended it. */
  stopped: boolean;
  /** The server rejected the pictures, so the model answered without them. */
  lostPictures?: boolean;
  /** Something that the manager should know, such as a server that seems to cut prompts short. */
  warning?: string;
}

export interface Model {
  /** Resolves only for a reply that is whole or was stopped on purpose. Throws ModelError, also when aborted. */
  complete(request: ModelRequest): Promise<Completion>;
}

export interface Embedder {
  name: string;
  /** Throws ModelError. `tokens` is the server's count, if it gives one. */
  embed(texts: string[], signal: AbortSignal): Promise<{ vectors: number[][]; tokens?: number }>;
}

export type ModelFault =
  | "aborted"
  /** A wrong key or model name, or no credit. */
  | "setup"
  | "unreachable"
  /** The stream broke or stalled after it began. Worth another call. */
  | "interrupted"
  /** The reply hit the output cap. */
  | "length"
  | "empty"
  | "refused"
  /** The server or the model has no function calling. */
  | "tools"
  /** The prompt does not fit the server's window. */
  | "window";

type Extras = Pick<ModelError, "forThread" | "parts" | "retryAfterMs" | "unconnected" | "beforeCut">;

export class ModelError extends Refusal {
  readonly fault: ModelFault;
  /** What the call cost all the same. */
  readonly usage: Usage;
  /** The message without the server's address and its own words, which are for the operator alone. */
  readonly forThread: string;
  /** The message in two, for a request that the server did not take. */
  readonly parts: { cause: string; fix: string } | undefined;
  /** How long the server has asked to be left alone. */
  readonly retryAfterMs: number | undefined;
  /** Nothing answered at that address. */
  readonly unconnected: boolean;
  /** The finished lines of a reply that hit the cap, unless it had begun a call. */
  readonly beforeCut: string | undefined;

  constructor(fault: ModelFault, message: string, usage: Usage, more: Partial<Extras> = {}) {
    super(message);
    this.forThread = more.forThread ?? message;
    this.parts = more.parts;
    this.retryAfterMs = more.retryAfterMs;
    this.unconnected = more.unconnected ?? false;
    this.beforeCut = more.beforeCut;
    this.fault = fault;
    this.usage = usage;
  }
}
