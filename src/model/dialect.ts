import { type CallFailure, minuteLimit } from "./failure.ts";
import type { ModelRequest } from "./model.ts";
import { estimatePrompt, picturesIn } from "./reply.ts";
import { isOpenAi, type Server } from "./server.ts";
import { SMALLEST_REPLY } from "./window.ts";

/** What the settings ask for. */
export interface Wishes {
  api?: "auto" | "chat" | "responses";
  /** The effort. */
  reasoning?: string;
}

/** What a model accepts, as learnt from its rejections. */
export interface Dialect {
  api: "chat" | "responses";
  /** A server may send us to Responses, and turn out not to have it at this address. */
  otherApi: "untried" | "onTrial" | "none";
  stream: boolean;
  capField: "max_tokens" | "max_completion_tokens";
  largestCap: number;
  temperature: boolean;
  streamOptions: boolean;
  systemRole: boolean;
  images: boolean;
  /** The effort to ask for. */
  reasoning: string | undefined;
  /** DeepSeek wants its reasoning back, even an empty one, and its older model forbids that. */
  reasoningContent: "asGiven" | "always" | "never";
  /** Ollama calls it `reasoning`, which some servers send and do not take back. */
  reasoningField: boolean;
  encryptedReasoning: boolean;
  /** Whether every call needs a signature, as with Gemini. */
  signatures: boolean;
  /** Mistral takes no user's message right after a tool's. */
  userAfterTool: boolean;
  cacheMarks: boolean;
}

const UNSUPPORTED = /unsupported|not supported|unrecogni[sz]ed|unknown|unexpected|not permitted|not allowed|extra_/i;

export function firstDialect(server: Server, model: string, { api = "auto", reasoning }: Wishes): Dialect {
  return {
    api: api === "auto" ? (isOpenAi(server) ? "responses" : "chat") : api,
    otherApi: api === "auto" && !isOpenAi(server) ? "untried" : "none",
    stream: true,
    // Ollama ignores the newer field without a word, while a server that dislikes the older one says so.
    capField: isOpenAi(server) ? "max_completion_tokens" : "max_tokens",
    largestCap: Number.POSITIVE_INFINITY,
    temperature: true,
    streamOptions: true,
    systemRole: true,
    images: true,
    reasoning,
    reasoningContent: "asGiven",
    reasoningField: true,
    encryptedReasoning: true,
    signatures: false,
    userAfterTool: true,
    cacheMarks: /claude/i.test(model),
  };
}

export function capOf(request: ModelRequest, dialect: Dialect): number {
  return Math.min(request.maxTokens, dialect.largestCap);
}

/** What to change so that the server takes the request, if the rejection is of a known kind. */
export function adapt(request: ModelRequest, dialect: Dialect, failure: CallFailure): Partial<Dialect> | undefined {
  const { status = 0 } = failure;
  const said = `${failure.labels} ${failure.detail}`;
  if ([400, 404].includes(status)) {
    if (dialect.otherApi === "untried" && /v1\/responses/.test(said)) return { api: "responses", otherApi: "onTrial" };
    if (dialect.encryptedReasoning && /encrypted.content|Item with id 'rs_/i.test(said))
      return { encryptedReasoning: false };
    if (dialect.otherApi === "onTrial" && status === 404) return { api: "chat", otherApi: "none" };
  }
  // llama.cpp answers 500 to what its chat template or its model cannot take.
  if (![400, 422, 500].includes(status)) return undefined;
  const unsupported = UNSUPPORTED.test(said);

  if (/max_(completion_|new_|output_)?tokens/.test(said) && !/context/.test(said)) {
    const largestCap = statedLimit(failure.detail, capOf(request, dialect));
    if (largestCap) return { largestCap };
  }
  if (unsupported && said.includes(dialect.capField)) {
    return { capField: dialect.capField === "max_tokens" ? "max_completion_tokens" : "max_tokens" };
  }
  if (dialect.temperature && request.temperature !== undefined && /temperature/i.test(said)) {
    return { temperature: false };
  }
  if (dialect.streamOptions && /stream_options|include_usage/.test(said)) return { streamOptions: false };
  if (dialect.stream && status !== 500 && refusesStream(failure)) return { stream: false };
  if (dialect.images && picturesIn(request) > 0 && /image|vision|multi-?modal/i.test(said)) return { images: false };
  if (dialect.cacheMarks && /cache_control/.test(said)) return { cacheMarks: false };
  if (!dialect.signatures && /thought.?signature/i.test(said)) return { signatures: true };
  if (dialect.userAfterTool && /role 'user' after role 'tool'/i.test(said)) return { userAfterTool: false };
  if (dialect.reasoningContent !== "never" && /reasoning_content/.test(said)) {
    return { reasoningContent: dialect.reasoningContent === "asGiven" ? "always" : "never" };
  }
  if (dialect.reasoning && /reasoning.effort|support thinking/i.test(said) && !rejectsTools(request, failure)) {
    return { reasoning: undefined };
  }
  const hasEchoed = request.exchanges?.some(({ echo }) => echo?.fields?.reasoning);
  if (dialect.reasoningField && hasEchoed && /\breasoning\b/.test(said)) return { reasoningField: false };
  if (dialect.systemRole && ((unsupported && /\bsystem\b/i.test(said)) || /roles must alternate/.test(said))) {
    return { systemRole: false };
  }
  return undefined;
}

/** OpenAI streams some models only to verified organizations. A proxy passes on its words without the parameter. */
function refusesStream({ labels, detail }: CallFailure): boolean {
  return /\bstream\b/.test(labels) || /verified to stream|['"`]stream['"`]/.test(detail);
}

/** Each server words it and numbers it differently: llama.cpp without `--jinja` answers 500, and OpenRouter 404. */
export function rejectsTools({ tools, exchanges = [] }: ModelRequest, failure: CallFailure): boolean {
  const hasCalled = exchanges.some(({ calls }) => calls.length > 0);
  const isAboutTools = /\btools?\b|tool_choice|function.call/i.test(`${failure.labels} ${failure.detail}`);
  return !!tools && !hasCalled && [400, 404, 422, 500, 501].includes(failure.status ?? 0) && isAboutTools;
}

/** Servers word their limit in many ways, but it is always the largest number in the message below the cap. */
function statedLimit(detail: string, cap: number): number | undefined {
  const numbers = (detail.match(/(?<![\w-])\d+(?![\w-])/g) ?? []).map(Number);
  const limit = Math.max(...numbers.filter((number) => number < cap));
  return limit >= 512 ? limit : undefined;
}

/** A smaller cap for this request, where the prompt alone would be taken. */
export function capThatFits(request: ModelRequest, dialect: Dialect, failure: CallFailure): number | undefined {
  const cap = capOf(request, dialect);
  const room = roomFor(request, cap, failure) ?? 0;
  return room >= SMALLEST_REPLY && room < cap ? room : undefined;
}

function roomFor(request: ModelRequest, cap: number, failure: CallFailure): number | undefined {
  const minute = minuteLimit(failure);
  if (minute) return cap - (minute.requested - minute.limit);
  // OpenRouter wants credit for the whole cap.
  const affordable = /can only afford (\d+)/.exec(failure.detail)?.[1];
  if (affordable) return Number(affordable);
  const window = /maximum context length is (\d+)/.exec(failure.detail)?.[1];
  const counted = /(?<!at least )\b(\d+) (?:input tokens|in the messages|of text input)/.exec(failure.detail)?.[1];
  return window ? Number(window) - Number(counted ?? estimatePrompt(request)) : undefined;
}
