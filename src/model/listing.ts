import type OpenAI from "openai";
import { readFailure } from "./failure.ts";
import { connect, type Server } from "./server.ts";

export interface ListedModel {
  id: string;
  /** Its context window, where the server states one. */
  window?: number;
  /** llama.cpp answers with the model that it has loaded, whatever name is asked for. */
  answersToAnyName: boolean;
}

type WindowField = "max_model_len" | "context_length" | "context_window" | "max_context_length" | "max_input_tokens";
type Listing = OpenAI.Model & Partial<Record<WindowField, number | null>> & { meta?: { n_ctx?: number } };

export const LIST_TIMEOUT_MS = 10_000;

export async function listModels(server: Server): Promise<ListedModel[]> {
  const { client } = await connect(server);
  const signal = AbortSignal.timeout(LIST_TIMEOUT_MS);
  const page = await client.models.list({ signal }).catch((error) => {
    // Anthropic takes OpenAI's form for a call, and only its own for the list, which it sends 20 at a time.
    if (!/anthropic-version|invalid bearer token/i.test(readFailure(error, server).detail)) throw error;
    const headers = { authorization: null, "x-api-key": server.apiKey, "anthropic-version": "2023-06-01" };
    return client.models.list({ signal, headers, query: { limit: 1000 } });
  });
  return page.data.map((model: Listing) => ({
    id: model.id,
    window:
      model.max_model_len ||
      model.context_length ||
      model.context_window ||
      model.max_context_length ||
      model.max_input_tokens ||
      model.meta?.n_ctx,
    answersToAnyName: model.owned_by === "llamacpp" && page.data.length === 1,
  }));
}

/** Throws only where asking again may help: a server that answers with no list will have none later either. */
export function listIfAny(server: Server): Promise<ListedModel[]> {
  return listModels(server).catch((error) => {
    if (error.status === 503 || (error.status === undefined && "cause" in error)) throw error;
    return [];
  });
}

export function findModel(listed: ListedModel[], name: string): ListedModel | undefined {
  // Ollama adds a tag and Gemini a folder; OpenRouter takes a routing suffix that it does not list.
  const spellings = [name, `${name}:latest`, `models/${name}`, name.replace(/:(nitro|floor|online)$/, "")];
  return listed.find(({ id, answersToAnyName }) => answersToAnyName || spellings.includes(id));
}
