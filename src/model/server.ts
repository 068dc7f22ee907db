import type OpenAI from "openai";
import { OPENAI_URL, providerAt } from "./providers.ts";

export interface Server {
  apiKey?: string;
  baseUrl?: string;
}

export interface ServerAccess extends Server {
  client: OpenAI;
}

export async function connect({ apiKey, baseUrl }: Server): Promise<ServerAccess> {
  const { OpenAI } = await import("openai");

  class Client extends OpenAI {
    /** The SDK reads only a body's `error` field. vLLM and Mistral send none, and Gemini sends a list. */
    protected override makeStatusError(status: number, given: unknown, text: string | undefined, headers: Headers) {
      const body = Array.isArray(given) ? given[0] : given;
      const wrapped = body instanceof Object && "error" in body ? body : { error: body };
      return super.makeStatusError(status, wrapped, text, headers);
    }
  }

  // The SDK appends a route to the address as text, which would put it inside the query.
  const { searchParams } = new URL(baseUrl || OPENAI_URL);
  const client = new Client({
    // The SDK insists on a key, which servers on one's own machine ignore.
    apiKey: apiKey || "none",
    baseURL: withoutRoute(baseUrl || OPENAI_URL),
    defaultQuery: Object.fromEntries(searchParams),
    // Azure's dated API reads the key from a header of its own.
    defaultHeaders: searchParams.has("api-version") ? { "api-key": apiKey } : {},
    maxRetries: 0,
    logLevel: "off",
  });
  return { apiKey, baseUrl, client };
}

/** Portals show the address of one route, with its query, and people paste that. */
export function withoutRoute(address: string): string {
  return address.replace(/\?.*/, "").replace(/(\/chat\/completions|\/responses)?\/{0,9}$/, "");
}

/** The server's address, without a password or query that it may hold. */
export function addressOf({ baseUrl }: Server): string {
  return withoutRoute(baseUrl || OPENAI_URL).replace(/\/\/[^/]*@/, "//");
}

export function isOpenAi({ baseUrl }: Server): boolean {
  return providerAt(baseUrl)?.id === "openai";
}
