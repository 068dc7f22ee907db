import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { readFailure } from "../../../src/model/failure.ts";
import { estimateTokens } from "../../../src/text/tokens.ts";
import { createBudget } from "./budget.ts";
import { type Call, faultOf, type Heard, readCall, wordsOf } from "./faults.ts";

export interface Upstream {
  baseUrl: string;
  model: string;
  apiKey?: string;
  /** It replaces each arm's own choice. */
  temperature: number;
  /** A cap on every reply. */
  outputTokens?: number;
  /** The attempt's budget. */
  tokens?: number;
  /** Such a model takes no temperature, and its cap under another name. */
  reasoning?: boolean;
}

const UNLIMITED = Number.POSITIVE_INFINITY;
const OUT_OF_TOKENS = { error: { message: "The attempt's tokens are spent.", code: "insufficient_quota" } };

function rewritten({ max_tokens, max_completion_tokens, ...body }, cap: number, upstream: Upstream) {
  const { model, temperature, reasoning } = upstream;
  return {
    ...body,
    model,
    temperature: reasoning ? undefined : temperature,
    ...(body.stream && { stream_options: { include_usage: true } }),
    ...(cap < UNLIMITED && { [reasoning ? "max_completion_tokens" : "max_tokens"]: cap }),
  };
}

/** The server's own count. A reply that was ended early has none, so it is estimated, at the rate of those that had. */
function createCounter() {
  const known = { counted: 0, estimated: 0 };
  return (prompt: number, reply: string): number => {
    const estimate = prompt + estimateTokens(wordsOf(reply));
    const reported = [...reply.matchAll(/"total_tokens":\s*(\d+)/g)].at(-1);
    if (!reported) return Math.round(estimate * (known.counted / known.estimated || 1));
    known.counted += Number(reported[1]);
    known.estimated += estimate;
    return Number(reported[1]);
  };
}

/** Stands between one attempt and the model: it alone knows the key, and it counts and limits every arm's tokens alike. */
export async function startProxy(upstream: Upstream) {
  const tally = { calls: 0, rejected: 0 };
  const calls: Call[] = [];
  const url = new URL(`${upstream.baseUrl.replace(/\/$/, "")}/chat/completions`);
  const [budget, tokensOf, spent] = [
    createBudget(upstream.tokens ?? UNLIMITED),
    createCounter(),
    new AbortController(),
  ];
  const transcript: { messages: unknown; reply: string; tokens: number }[] = [];
  const underWay: Promise<void>[] = [];

  /** Adds to `heard` as the reply comes, so that a broken one is counted too. */
  async function relay(body: object, response: ServerResponse, heard: Heard) {
    const headers = { "content-type": "application/json", authorization: `Bearer ${upstream.apiKey ?? "none"}` };
    const outgoing = (url.protocol === "https:" ? https : http).request(url, { method: "POST", headers });
    response.once("close", () => outgoing.destroy());
    const [answer] = await once(outgoing.end(JSON.stringify(body)), "response");
    heard.status = answer.statusCode;
    response.writeHead(answer.statusCode, { "content-type": answer.headers["content-type"] ?? "" });
    for await (const chunk of answer.setEncoding("utf8")) {
      heard.reply += chunk;
      response.write(chunk);
    }
    heard.isWhole = true;
    response.end();
  }

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await json(request);
    const prompt = estimateTokens(JSON.stringify([body.messages, body.tools]));
    const wanted = Math.min(
      body.max_tokens ?? body.max_completion_tokens ?? UNLIMITED,
      upstream.outputTokens ?? UNLIMITED,
    );
    const grant = spent.signal.aborted ? undefined : await budget.reserve(prompt, wanted);
    if (!grant) {
      response.writeHead(402, { "content-type": "application/json" }).end(JSON.stringify(OUT_OF_TOKENS));
      return spent.abort();
    }
    if (request.socket.destroyed) return grant.settle(0);
    const heard: Heard = { reply: "" };
    try {
      await relay(rewritten(body, grant.output, upstream), response, heard);
    } finally {
      const call = heard.status ? readCall(heard, body.stream, upstream) : { isAnswered: false };
      calls.push(call);
      const isRejected = !call.isAnswered && call.failure !== undefined;
      const tokens = heard.status && !isRejected ? tokensOf(prompt, heard.reply) : 0;
      grant.settle(tokens);
      if (heard.status) {
        tally.calls++;
        if (call.failure) tally.rejected++;
        transcript.push({ messages: body.messages, reply: call.failure ? heard.reply : wordsOf(heard.reply), tokens });
      }
    }
  }

  const server = http.createServer((request, response) => {
    if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();
    const forwarded = forward(request, response).catch((error) => {
      if (!request.socket.destroyed) calls.push({ isAnswered: false, failure: readFailure(error, upstream) });
      response.destroy();
    });
    underWay.push(forwarded);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    /** Aborts when a call is first refused for want of tokens. */
    spent: spent.signal,
    /** `fault` is set if the attempt says nothing about its arm. */
    async close() {
      server.close().closeAllConnections();
      await Promise.all(underWay);
      const fault = faultOf(calls, upstream);
      return { ...tally, fault, tokens: budget.spent(), outOfTokens: spent.signal.aborted, transcript };
    },
  };
}
