import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { estimateTokens } from "../../../src/text/tokens.ts";

export interface Upstream {
  baseUrl: string;
  model: string;
  apiKey?: string;
  /** Where set, these two replace each arm's own choice. */
  temperature?: number;
  outputTokens?: number;
}

/** Faults of the server or its key, which say nothing about an arm. */
const isServersFault = (status: number) => [401, 402, 403, 404, 429].includes(status) || status >= 502;

function rewritten(body, { model, temperature, outputTokens }: Upstream) {
  return {
    ...body,
    model,
    ...(body.stream && { stream_options: { include_usage: true } }),
    ...(temperature !== undefined && { temperature }),
    ...(outputTokens && { max_tokens: outputTokens, max_completion_tokens: undefined }),
  };
}

/** What the model wrote, whether the reply was streamed, whole or cut off. */
function wordsOf(reply: string): string {
  const pieces = reply.matchAll(/"(?:content|reasoning\w*)":\s*("(?:[^"\\]|\\.)*")/g);
  return [...pieces].map(([, quoted]) => JSON.parse(quoted)).join("");
}

/** The server's own count. A reply that was cut off has none, so it is estimated. */
function tokensOf(messages: unknown, reply: string): number {
  const reported = [...reply.matchAll(/"total_tokens":\s*(\d+)/g)].at(-1);
  return reported ? Number(reported[1]) : estimateTokens(JSON.stringify(messages) + wordsOf(reply));
}

/** Stands between one attempt and the model: it alone knows the key, and it counts every arm's tokens alike. */
export async function startProxy(upstream: Upstream) {
  const tally = { calls: 0, tokens: 0, fault: undefined as string | undefined };
  const url = new URL(`${upstream.baseUrl.replace(/\/$/, "")}/chat/completions`);
  const transcript: { messages: unknown; reply: string }[] = [];
  const underWay: Promise<void>[] = [];

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = rewritten(await json(request), upstream);
    const headers = { "content-type": "application/json", authorization: `Bearer ${upstream.apiKey ?? "none"}` };
    const outgoing = (url.protocol === "https:" ? https : http).request(url, { method: "POST", headers });
    response.once("close", () => outgoing.destroy());
    const [answer] = await once(outgoing.end(JSON.stringify(body)), "response");
    tally.fault = isServersFault(answer.statusCode) ? `it answered ${answer.statusCode}` : undefined;
    response.writeHead(answer.statusCode, { "content-type": answer.headers["content-type"] ?? "" });
    let reply = "";
    try {
      for await (const chunk of answer.setEncoding("utf8")) {
        reply += chunk;
        response.write(chunk);
      }
      response.end();
    } finally {
      tally.calls++;
      transcript.push({ messages: body.messages, reply: wordsOf(reply) });
      if (answer.statusCode === 200) tally.tokens += tokensOf(body.messages, reply);
    }
  }

  const server = http.createServer((request, response) => {
    if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();
    const forwarded = forward(request, response).catch((error) => {
      if (!request.socket.destroyed) tally.fault = error.message;
      response.destroy();
    });
    underWay.push(forwarded);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    /** `fault` is set if the last call failed through the server's fault. */
    async close() {
      server.close().closeAllConnections();
      await Promise.all(underWay);
      return { ...tally, transcript };
    },
  };
}
