import type OpenAI from "openai";
import { OPENAI_URL } from "./defaults.ts";

export interface Server {
  apiKey?: string;
  baseUrl?: string;
}

export interface ServerAccess extends Server {
  client: OpenAI;
}

export interface ListedModel {
  id: string;
  /** Its context window, where the server states one. */
  window?: number;
  /** llama.cpp answers with the model that it has loaded, whatever name is asked for. */
  answersToAnyName: boolean;
}

type Listing = OpenAI.Model &
  Partial<Record<"max_model_len" | "context_length" | "context_window" | "max_context_length", number>> & {
    meta?: { n_ctx?: number };
  };

const LIST_TIMEOUT_MS = 10_000;

export async function connect({ apiKey, baseUrl }: Server): Promise<ServerAccess> {
  const { OpenAI } = await import("openai");

  class Client extends OpenAI {
    /** The SDK discards an error body with no `error` field, which is what vLLM and Mistral send. */
    protected override makeStatusError(status: number, body: unknown, text: string | undefined, headers: Headers) {
      const wrapped = body instanceof Object && "error" in body ? body : { error: body };
      return super.makeStatusError(status, wrapped, text, headers);
    }
  }

  // The SDK insists on a key, which servers on one's own machine ignore.
  const client = new Client({
    apiKey: apiKey || "none",
    baseURL: baseUrl || OPENAI_URL,
    maxRetries: 0,
    logLevel: "off",
  });
  return { apiKey, baseUrl, client };
}

export async function listModels(server: Server): Promise<ListedModel[]> {
  const { client } = await connect(server);
  const page = await client.models.list({ signal: AbortSignal.timeout(LIST_TIMEOUT_MS) });
  return page.data.map((model: Listing) => ({
    id: model.id,
    window:
      model.max_model_len ??
      model.context_length ??
      model.context_window ??
      model.max_context_length ??
      model.meta?.n_ctx,
    answersToAnyName: model.owned_by === "llamacpp" && page.data.length === 1,
  }));
}

export function findModel(listed: ListedModel[], name: string): ListedModel | undefined {
  // Ollama adds a tag and Gemini a folder; OpenRouter takes a routing suffix that it does not list.
  const spellings = [name, `${name}:latest`, `models/${name}`, name.replace(/:(nitro|floor|online)$/, "")];
  return listed.find(({ id, answersToAnyName }) => answersToAnyName || spellings.includes(id));
}

/** The server's address, without a password or query that it may hold. */
export function addressOf({ baseUrl }: Server): string {
  return (baseUrl || OPENAI_URL).replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "");
}

export function isOpenAi(server: Server): boolean {
  return addressOf(server).startsWith(OPENAI_URL);
}
