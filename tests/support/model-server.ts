import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

type Part = { type: string; text?: string; cache_control?: object };

export type Called = [name: string, args: object | string];

interface Body {
  model: string;
  messages: { role: string; content: string | Part[] | null; [field: string]: unknown }[];
  tools?: { function: { name: string } }[];
  tool_choice?: string;
  max_tokens?: number;
  max_completion_tokens?: number;
  temperature?: number;
  top_p?: number;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
}

export interface Asked {
  model: string;
  system: string;
  user: string;
  /** What the tools have returned so far. */
  results: string[];
  images: number;
  /** The cap that this server obeys; Infinity without one. */
  maxTokens: number;
  body: Body;
  /** Settles when the client hangs up or the reply ends. */
  closed: Promise<void>;
}

export interface Streamed {
  text: string;
  calls?: Called[];
  /** null sends no finish reason. */
  finish?: string | null;
  /** null sends no usage. */
  usage?: { prompt: number; completion: number; cached?: number; total?: number } | null;
  chunkDelayMs?: number;
  chunkSize?: number;
  /** Streams half of the text, then waits for this. */
  hold?: Promise<unknown>;
  /** Streams half of the text, then breaks the connection. */
  reset?: boolean;
  /** Raw chunks to send before the text. */
  before?: unknown[];
  /** Raw chunks to send after the text. */
  after?: unknown[];
  /** Answers in one JSON body, as a server that ignores `stream` does. */
  plain?: boolean;
}

export interface Rejected {
  status: number;
  /** A message, or the whole error object. */
  error: string | Record<string, unknown>;
  /** Sends the body inside a list, as Gemini does. */
  inList?: boolean;
  headers?: Record<string, string>;
}

export type Reply = string | Streamed | Rejected;

/** A model's name, or its whole entry. */
type Listed = string | Record<string, unknown>;

/** A request as it arrived, for a provider's own routes and rules. */
export interface Arrival {
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage["headers"];
  body: Record<string, unknown>;
}

export interface ServerOptions {
  /** The path under which its routes lie. */
  base?: string;
  /** Sees each request first, and may answer it. */
  intercept?: (arrival: Arrival) => Rejected | { json: unknown } | undefined;
  /** The answer to GET /models. */
  models?: Listed[] | Rejected;
  /** Refuses every request that lacks this key. */
  apiKey?: string;
  /** Ignores `max_completion_tokens`, as Ollama does. */
  onlyMaxTokens?: boolean;
  /** The answer to POST /embeddings. */
  embed?: (texts: string[]) => number[][] | Rejected;
}

const CHARS_PER_TOKEN = 4;
const tokensIn = (text: string) => Math.ceil(text.length / CHARS_PER_TOKEN);

/** An OpenAI-compatible server on loopback, whose replies come from `respond`. */
export async function startModelServer(respond: (asked: Asked) => Reply | Promise<Reply>, options: ServerOptions = {}) {
  const requests: Asked[] = [];

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { base = "/v1", intercept } = options;
    const { pathname: path, searchParams: query } = new URL(request.url ?? "", "http://localhost");
    const body = request.method === "GET" ? {} : await json(request);
    const own = intercept?.({ path, query, headers: request.headers, body });
    if (own) return "json" in own ? sendJson(response, 200, own.json) : reject(response, own);

    const key = request.headers.authorization?.replace("Bearer ", "");
    if (options.apiKey && key !== options.apiKey) {
      const error = { message: `Incorrect API key provided: ${key}`, code: "invalid_api_key" };
      return reject(response, { status: 401, error });
    }
    if (path === `${base}/models`) return listModels(response, options.models ?? ["test-model"]);
    if (path === `${base}/embeddings` && options.embed) {
      const { input } = body as { input: string[] };
      const vectors = options.embed(input);
      if (!Array.isArray(vectors)) return reject(response, vectors);
      const data = vectors.map((embedding, index) => ({ index, embedding }));
      return sendJson(response, 200, { data, usage: { prompt_tokens: tokensIn(input.join("")) } });
    }
    if (path !== `${base}/chat/completions`) return reject(response, { status: 404, error: "404 page not found" });

    const closed = new Promise<void>((resolve) => response.once("close", resolve));
    const asked = describe(body as Body, closed, options);
    requests.push(asked);
    const reply = await respond(asked);
    if (typeof reply === "string") return answer(response, asked, { text: reply });
    return "status" in reply ? reject(response, reply) : answer(response, asked, reply);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else reject(response, { status: 400, error: `The test's model server failed: ${error}` });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${options.base ?? "/v1"}`,
    requests,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function describe(body: Body, closed: Promise<void>, options: ServerOptions): Asked {
  const partsOf = (role: string): Part[] =>
    body.messages
      .filter((message) => message.role === role)
      .flatMap(({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])));
  const textOf = (role: string) => partsOf(role).reduce((all, part) => all + (part.text ?? ""), "");
  const modernCap = options.onlyMaxTokens ? undefined : body.max_completion_tokens;
  return {
    model: body.model,
    system: textOf("system"),
    user: textOf("user"),
    results: body.messages
      .filter(({ role }) => role === "tool")
      .map(({ content }) => (Array.isArray(content) ? content[0].text : content)),
    images: partsOf("user").filter((part) => part.type === "image_url").length,
    maxTokens: body.max_tokens ?? modernCap ?? Number.POSITIVE_INFINITY,
    body,
    closed,
  };
}

function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

function reject(response: ServerResponse, { status, error, headers, inList }: Rejected) {
  const body = { error: typeof error === "string" ? { message: error } : error };
  sendJson(response, status, inList ? [body] : body, headers);
}

function listModels(response: ServerResponse, models: Listed[] | Rejected) {
  if (!Array.isArray(models)) return reject(response, models);
  sendJson(response, 200, { object: "list", data: models.map((id) => (typeof id === "string" ? { id } : id)) });
}

function usageOf(asked: Asked, reply: Streamed, text: string) {
  if (reply.usage === null) return undefined;
  const counts = reply.usage ?? {
    prompt: tokensIn(asked.system + asked.user + asked.results.join("")),
    completion: tokensIn(text),
  };
  return {
    prompt_tokens: counts.prompt,
    completion_tokens: counts.completion,
    total_tokens: counts.total ?? counts.prompt + counts.completion,
    prompt_tokens_details: { cached_tokens: counts.cached ?? 0 },
  };
}

async function answer(response: ServerResponse, asked: Asked, reply: Streamed) {
  const text = reply.text.slice(0, asked.maxTokens * CHARS_PER_TOKEN);
  const { calls = [], finish = text !== reply.text ? "length" : calls.length > 0 ? "tool_calls" : "stop" } = reply;
  const usage = usageOf(asked, reply, text);
  if (reply.plain || !asked.body.stream) {
    const tool_calls = calls.map(([name, args], index) => ({
      id: `call_${index}`,
      type: "function",
      function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
    }));
    const message = { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) };
    return sendJson(response, 200, { choices: [{ index: 0, message, finish_reason: finish }], usage });
  }

  const send = (chunk: unknown) => new Promise((sent) => response.write(`data: ${JSON.stringify(chunk)}\n\n`, sent));
  const sendDelta = (delta: object, finish_reason: string | null = null) =>
    send({ object: "chat.completion.chunk", model: asked.model, choices: [{ index: 0, delta, finish_reason }] });
  const size = reply.chunkSize ?? Math.ceil(text.length / 6);
  async function sendText(part: string) {
    for (let at = 0; at < part.length && !response.destroyed; at += size) {
      await sendDelta({ content: part.slice(at, at + size) });
      if (reply.chunkDelayMs) await sleep(reply.chunkDelayMs);
    }
  }

  response.writeHead(200, { "content-type": "text/event-stream" });
  await sendDelta({ role: "assistant", content: "" });
  for (const chunk of reply.before ?? []) await send(chunk);
  const half = Math.ceil(text.length / 2);
  await sendText(text.slice(0, half));
  if (reply.reset) return void response.socket?.end();
  await Promise.race([reply.hold, asked.closed]);
  await sendText(text.slice(half));
  for (const [index, [name, args]] of calls.entries()) {
    const given = typeof args === "string" ? args : JSON.stringify(args);
    const id = `call_${asked.body.messages.length}_${index}`;
    await sendDelta({
      tool_calls: [{ index, id, type: "function", function: { name, arguments: given.slice(0, 5) } }],
    });
    await sendDelta({ tool_calls: [{ index, function: { arguments: given.slice(5) } }] });
  }
  for (const chunk of reply.after ?? []) await send(chunk);
  if (finish) await sendDelta({}, finish);
  if (usage && asked.body.stream_options?.include_usage) await send({ choices: [], usage });
  response.end("data: [DONE]\n\n");
}
