import type OpenAI from "openai";
import type { Usage } from "./model.ts";

/** Servers leave out any field, and add their own. */
interface Delta {
  /** Mistral sends a list of parts. */
  content?: string | { text?: string; thinking?: { text?: string }[] }[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  refusal?: string | null;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[] | null;
  usage?: (Partial<OpenAI.CompletionUsage> & { prompt_cache_hit_tokens?: number }) | null;
}

/** One chunk of a reply, the same from every server. */
export interface Fragment {
  text: string;
  reasoning: string;
  refusal: string;
  finish?: string;
  usage?: Usage;
}

/** Sends the request and yields its reply, also from a server that answers in one body instead of a stream. */
export async function* streamPieces(
  client: OpenAI,
  body: OpenAI.ChatCompletionCreateParamsStreaming,
  signal: AbortSignal,
): AsyncGenerator<Fragment> {
  const { APIError } = await import("openai");
  const { data, response } = await client.chat.completions.create(body, { signal }).withResponse();
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("text/html")) {
    await response.body?.cancel();
    throw new APIError(404, undefined, "it sent a web page, not a model's reply", undefined);
  }
  if (type.includes("application/json")) {
    const whole = (await response.json()) as Chunk & { error?: object };
    if (whole.error) throw new APIError(undefined, whole.error, undefined, response.headers);
    yield pieceOf(whole);
    return;
  }
  for await (const chunk of data) yield pieceOf(chunk);
}

function pieceOf({ choices, usage }: Chunk): Fragment {
  const choice = choices?.[0];
  const { content, reasoning_content, reasoning, refusal } = choice?.delta ?? choice?.message ?? {};
  const parts = Array.isArray(content) ? content : [{ text: content ?? "" }];
  const textOf = (list: { text?: string }[]) => list.map((part) => part.text ?? "").join("");
  return {
    text: textOf(parts),
    reasoning: reasoning_content || reasoning || textOf(parts.flatMap((part) => part.thinking ?? [])),
    refusal: refusal ?? "",
    finish: choice?.finish_reason?.toLowerCase() || undefined,
    usage: usageOf(usage),
  };
}

/** Some proxies send zeros where they have no count. */
function usageOf(usage: Chunk["usage"]): Usage | undefined {
  if (!usage?.prompt_tokens || typeof usage.completion_tokens !== "number") return undefined;
  return {
    promptTokens: usage.prompt_tokens,
    completionTokens: usage.completion_tokens,
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    estimated: false,
  };
}
