import type OpenAI from "openai";
import { capOf, type Dialect } from "./dialect.ts";
import type { Exchange, ModelRequest, ToolCall, Usage } from "./model.ts";
import {
  type Api,
  type CallPiece,
  chunksOf,
  type Fragment,
  openingOf,
  outputOf,
  samplingOf,
  sequelOf,
  type UserTurn,
} from "./wire.ts";

/** Servers leave out any field, and add their own. */
interface Delta {
  /** Mistral sends a list of parts. */
  content?: string | { text?: string; thinking?: { text?: string }[] }[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: unknown[] | null;
  extra_content?: unknown;
  refusal?: string | null;
  tool_calls?: CallPiece[] | null;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[] | null;
  usage?: (Partial<OpenAI.CompletionUsage> & { prompt_cache_hit_tokens?: number }) | null;
}

type ChatMessage = { role: string; content: string | object[] | null; [field: string]: unknown };

/** Gemini takes this for a call that it did not sign. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

/** Chat completions. */
export const chat: Api = async function* (client, request, dialect, signal) {
  const { tools, mustAnswer } = request;
  const body = {
    model: request.model,
    messages: messagesOf(request, dialect),
    stream: dialect.stream,
    [dialect.capField]: capOf(request, dialect),
    ...(tools && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    ...(tools && mustAnswer && { tool_choice: "none" }),
    ...(dialect.reasoning && { reasoning_effort: dialect.reasoning }),
    ...samplingOf(request, dialect),
    ...(dialect.stream && dialect.streamOptions && { stream_options: { include_usage: true } }),
  } as OpenAI.ChatCompletionCreateParamsStreaming;
  const call = client.chat.completions.create(body, { signal });
  for await (const chunk of chunksOf<Chunk>(call, dialect, (whole) => whole)) yield fragmentOf(chunk);
};

function messagesOf(request: ModelRequest, dialect: Dialect): ChatMessage[] {
  const opening = userMessage(openingOf(request, dialect));
  const rest = (request.exchanges ?? []).flatMap((exchange) => exchangeMessages(exchange, request.model, dialect));
  // Claude caches only up to a mark. The opening's outlasts the blanking of old results.
  const marked = dialect.cacheMarks ? [opening, rest.at(-1)] : [];
  const system = dialect.systemRole ? [{ role: "system", content: request.system }] : [];
  return [...system, opening, ...rest].map((message) => (marked.includes(message) ? withCacheMark(message) : message));
}

function withCacheMark({ content, ...message }: ChatMessage): ChatMessage {
  const parts = Array.isArray(content) ? content : [{ type: "text", text: content }];
  return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } }) };
}

function userMessage({ text, pictures }: UserTurn): ChatMessage {
  const parts = pictures.map((url) => ({ type: "image_url", image_url: { url } }));
  return { role: "user", content: parts.length > 0 ? [{ type: "text", text }, ...parts] : text };
}

function exchangeMessages(exchange: Exchange, model: string, dialect: Dialect): ChatMessage[] {
  const { text, calls, echo, results } = exchange;
  const isOwn = echo?.model === model;
  const {
    reasoning_content: reasoning,
    reasoning: thoughts,
    ...fields
  } = (isOwn && calls.length > 0 && echo.fields) || {};
  const toolCall = ({ id, name, arguments: given, extra }: ToolCall) => ({
    id,
    type: "function",
    // Servers parse the arguments of earlier calls, and fail on broken ones.
    function: { name, arguments: isObject(given) ? given : "{}" },
    extra_content: (isOwn ? extra : undefined) ?? (dialect.signatures ? UNSIGNED : undefined),
  });
  const sequel = sequelOf(exchange, dialect);
  return [
    {
      role: "assistant",
      content: text || (calls.length > 0 ? null : "…"),
      ...fields,
      reasoning: dialect.reasoningField && !reasoning && !fields.reasoning_details ? thoughts : undefined,
      reasoning_content: { asGiven: reasoning, always: reasoning ?? "", never: undefined }[dialect.reasoningContent],
      ...(calls.length > 0 && { tool_calls: calls.map(toolCall) }),
    },
    ...calls.map(({ id }, index) => ({ role: "tool", tool_call_id: id, content: results[index]?.text ?? "" })),
    ...(sequel && calls.length > 0 && !dialect.userAfterTool ? [{ role: "assistant", content: "…" }] : []),
    ...(sequel ? [userMessage(sequel)] : []),
  ];
}

function isObject(json: string): boolean {
  try {
    return JSON.parse(json).constructor === Object;
  } catch {
    return false;
  }
}

function fragmentOf({ choices, usage }: Chunk): Fragment {
  const choice = choices?.[0];
  const delta = choice?.delta ?? choice?.message ?? {};
  const { content, reasoning_content, reasoning, reasoning_details, extra_content } = delta;
  const parts = Array.isArray(content) ? content : [{ text: content ?? "" }];
  const textOf = (list: { text?: string }[]) => list.map((part) => part.text ?? "").join("");
  return {
    text: textOf(parts),
    reasoning: reasoning_content || reasoning || textOf(parts.flatMap((part) => part.thinking ?? [])),
    refusal: delta.refusal ?? "",
    calls: delta.tool_calls ?? [],
    fields: { reasoning, reasoning_content, reasoning_details, extra_content },
    finish: choice?.finish_reason?.toLowerCase() || undefined,
    usage: usageOf(usage),
  };
}

/** Some proxies send zeros where they have no count. */
function usageOf(usage: Chunk["usage"]): Usage | undefined {
  if (!usage?.prompt_tokens || typeof (usage.completion_tokens ?? usage.total_tokens) !== "number") return undefined;
  return {
    promptTokens: usage.prompt_tokens,
    completionTokens: outputOf(usage.prompt_tokens, usage.completion_tokens, usage.total_tokens),
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    estimated: false,
  };
}
