import type OpenAI from "openai";
import { OPENAI_URL } from "./defaults.ts";
import type { CallFailure } from "./failure.ts";
import type { ModelRequest } from "./model.ts";
import { estimatePrompt } from "./reply.ts";
import { addressOf, type Server } from "./server.ts";
import { SMALLEST_REPLY } from "./window.ts";

/** What a model accepts, as learnt from its rejections. */
export interface Dialect {
  capField: "max_tokens" | "max_completion_tokens";
  largestCap: number;
  temperature: boolean;
  streamOptions: boolean;
  systemRole: boolean;
  images: boolean;
}

const UNSUPPORTED = /unsupported|not supported|unrecogni[sz]ed|unknown|unexpected|not permitted|not allowed|extra_/i;

export function firstDialect(server: Server): Dialect {
  return {
    // Ollama ignores the newer field without a word, while a server that dislikes the older one says so.
    capField: addressOf(server).startsWith(OPENAI_URL) ? "max_completion_tokens" : "max_tokens",
    largestCap: Number.POSITIVE_INFINITY,
    temperature: true,
    streamOptions: true,
    systemRole: true,
    images: true,
  };
}

export function capOf(request: ModelRequest, dialect: Dialect): number {
  return Math.min(request.maxTokens, dialect.largestCap);
}

export function bodyFor(request: ModelRequest, dialect: Dialect): OpenAI.ChatCompletionCreateParamsStreaming {
  const text = dialect.systemRole ? request.user : `${request.system}\n\n${request.user}`;
  const images = (dialect.images && request.images) || [];
  const user: OpenAI.ChatCompletionUserMessageParam = {
    role: "user",
    content: images.length ? [{ type: "text", text }, ...images.map(imagePart)] : text,
  };
  return {
    model: request.model,
    messages: dialect.systemRole ? [{ role: "system", content: request.system }, user] : [user],
    stream: true,
    [dialect.capField]: capOf(request, dialect),
    ...(dialect.temperature && { temperature: request.temperature }),
    ...(dialect.streamOptions && { stream_options: { include_usage: true } }),
  };
}

function imagePart(png: Uint8Array): OpenAI.ChatCompletionContentPart {
  return { type: "image_url", image_url: { url: `data:image/png;base64,${Buffer.from(png).toString("base64")}` } };
}

/** What to change so that the server takes the request, if the rejection is of a known kind. */
export function adapt(request: ModelRequest, dialect: Dialect, failure: CallFailure): Partial<Dialect> | undefined {
  // llama.cpp answers 500 to what its chat template or its model cannot take.
  if (![400, 422, 500].includes(failure.status ?? 0)) return undefined;
  const said = `${failure.labels} ${failure.detail}`;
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
  if (dialect.images && request.images?.length && /image|vision|multi-?modal/i.test(said)) return { images: false };
  if (dialect.systemRole && ((unsupported && /\bsystem\b/i.test(said)) || /roles must alternate/.test(said))) {
    return { systemRole: false };
  }
  return undefined;
}

/** Servers word their limit in many ways, but it is always the largest number in the message below the cap. */
function statedLimit(detail: string, cap: number): number | undefined {
  const numbers = (detail.match(/(?<![\w-])\d+(?![\w-])/g) ?? []).map(Number);
  const limit = Math.max(...numbers.filter((number) => number < cap));
  return limit >= 512 ? limit : undefined;
}

/** A smaller cap for this request, where the prompt fits the window but prompt and cap together do not. */
export function capThatFits(request: ModelRequest, { detail }: CallFailure): number | undefined {
  const window = /maximum context length is (\d+)/.exec(detail)?.[1];
  if (!window) return undefined;
  const counted = /(?<!at least )\b(\d+) (?:input tokens|in the messages|of text input)/.exec(detail)?.[1];
  const room = Number(window) - Number(counted ?? estimatePrompt(request));
  return room >= SMALLEST_REPLY && room < request.maxTokens ? room : undefined;
}
