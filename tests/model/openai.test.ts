import { describe, expect, onTestFinished, test } from "vitest";
import { ModelError } from "../../src/model/model.ts";
import { createOpenAiModel } from "../../src/model/openai.ts";
import { startModelServer } from "../support/model-server.ts";

const KEY = "sk-test-0123456789";
const never = new Promise(() => {});
const delta = (fields) => ({ choices: [{ delta: fields }] });
const inTurn =
  (...replies) =>
  () =>
    replies.shift();

async function setUp(respond, { timeouts, path = "/v1", ...serverOptions } = {}) {
  const server = await startModelServer(typeof respond === "function" ? respond : () => respond, serverOptions);
  onTestFinished(server.close);
  const logged = [];
  const write = (fields) => logged.push(fields);
  const log = { debug: write, info: write, warn: write, error: write };
  const model = createOpenAiModel({ apiKey: KEY, baseUrl: server.url.replace("/v1", path), log, timeouts });
  const usual = { model: "m", system: "Be brief.", user: "Hi", maxTokens: 1000, signal: new AbortController().signal };
  const ask = (request = {}) => model.complete({ ...usual, ...request });
  async function fail(request = {}) {
    const error = await ask(request).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ModelError);
    return error;
  }
  return { server, requests: server.requests, logged, ask, fail };
}

describe("a whole reply", () => {
  test("streams, with the server's usage and alternating roles", async () => {
    const { ask, requests } = await setUp({ text: "Hello, world", usage: { prompt: 9, completion: 3, cached: 4 } });
    const seen = [];
    expect(await ask({ onText: (text) => void seen.push(text), images: [new Uint8Array([1])] })).toMatchObject({
      text: "Hello, world",
      calls: [],
      usage: { promptTokens: 9, completionTokens: 3, cachedTokens: 4, estimated: false },
      stopped: false,
    });
    expect(seen).toEqual(["He", "Hell", "Hello,", "Hello, w", "Hello, wor", "Hello, world"]);
    expect(requests[0]).toMatchObject({ system: "Be brief.", user: "Hi", images: 1, maxTokens: 1000 });
    expect(requests[0].body.messages.map(({ role }) => role)).toEqual(["system", "user"]);
    expect(requests[0].body).not.toHaveProperty("temperature");
  });

  test.each([
    ["odd chunks", { before: [{}, { choices: [] }, { choices: [{}] }, delta({ role: "", content: null })] }],
    ["reasoning fields", { before: [delta({ reasoning_content: "hm" }), delta({ reasoning: "hm" })] }],
    ["reasoning parts", { before: [delta({ content: [{ type: "thinking", thinking: [{ text: "hm" }] }] })] }],
    ["think tags", { text: "<think>hm</think>\n\nWhole", chunkSize: 1 }],
    ["one JSON body", { plain: true }],
    ["another word for stop", { finish: "eos" }],
  ])("survives %s", async (_, quirk) => {
    const { ask } = await setUp({ text: "Whole", ...quirk });
    expect((await ask()).text).toBe("Whole");
  });

  test.each([null, { prompt: 0, completion: 0 }])("has estimated usage where the server sends %j", async (usage) => {
    const { ask } = await setUp({ text: "123456789", usage });
    expect((await ask()).usage).toEqual({ promptTokens: 4, completionTokens: 3, cachedTokens: 0, estimated: true });
  });

  test("ends where onText says stop, and hangs up", async () => {
    const { ask, requests } = await setUp({ text: "one two six ten ", chunkSize: 4, hold: never });
    expect(await ask({ onText: () => "stop" })).toMatchObject({ text: "one ", stopped: true });
    await requests[0].closed;
  });
});

describe("a reply that is not whole", () => {
  test.each([
    ["length", /limit of 1,000 tokens/, { text: "x".repeat(5000) }],
    ["length", /on reasoning/, { text: "", finish: "length", usage: { prompt: 5, completion: 1000 } }],
    ["length", /4,096 tokens.*ctx-size/, { text: "def", finish: "length", usage: { prompt: 4000, completion: 96 } }],
    ["empty", /empty/, { text: " \n" }],
    ["empty", /empty/, { text: "<think>only this" }],
    ["refused", /I cannot/, { text: "", before: [delta({ refusal: "I cannot." })] }],
    ["refused", /filter/, { text: "def", finish: "content_filter" }],
    ["interrupted", /ended early/, { text: "def", finish: null }],
    ["interrupted", /broke off/, { text: "def main():", reset: true }],
    ["interrupted", /overloaded/, { text: "def", after: [{ error: { message: "overloaded" } }] }],
    ["interrupted", /insufficient_system/, { text: "def", finish: "insufficient_system_resource" }],
  ])("is the fault %s, says %s, costs tokens and is not retried", async (fault, message, reply) => {
    const { fail, requests } = await setUp(reply);
    const error = await fail();
    expect(error).toMatchObject({ fault, message: expect.stringMatching(message) });
    expect(error.usage.promptTokens).toBeGreaterThan(0);
    expect(requests).toHaveLength(1);
  });

  test.each([
    ["unreachable", /sent nothing.*CONCURRENCY=1/, () => never, { firstTokenMs: 50 }],
    ["interrupted", /stalled/, { text: "half and half", hold: never }, { idleMs: 50 }],
    ["unreachable", /did not finish/, () => never, { totalMs: 50 }],
  ])("times out as %s: %s", async (fault, message, reply, timeouts) => {
    const { fail } = await setUp(reply, { timeouts });
    expect(await fail()).toMatchObject({ fault, message: expect.stringMatching(message) });
  });

  test("is aborted in mid-stream, at the cost of what came", async () => {
    const { fail, requests } = await setUp({ text: "abcdefghijkl", chunkSize: 6, hold: never });
    const controller = new AbortController();
    const error = await fail({ signal: controller.signal, onText: () => void controller.abort() });
    expect(error).toMatchObject({ fault: "aborted", usage: { promptTokens: 4, completionTokens: 2, estimated: true } });
    await requests[0].closed;
  });

  test("is never asked for once aborted", async () => {
    const { fail, requests } = await setUp("Hi");
    expect(await fail({ signal: AbortSignal.abort() })).toMatchObject({ fault: "aborted", usage: { promptTokens: 0 } });
    expect(requests).toEqual([]);
  });
});

describe("a rejected request", () => {
  test.each([
    ["setup", /OPENAI_API_KEY/, 401, `Incorrect API key provided: ${KEY}`],
    ["setup", /\[key\] is banned/, 403, `${KEY} is banned`],
    ["setup", /no model "m".*THREADSMITH_MODEL/, 404, 'model "m" not found, try pulling it first'],
    ["setup", /credit/, 402, "Insufficient Balance"],
    ["setup", /credit/, 429, { message: "Quota", type: "insufficient_quota" }],
    ["setup", /credit/, 429, { message: "Quota", code: "project_spend_limit_exceeded" }],
    ["window", /THREADSMITH_CONTEXT_TOKENS/, 400, { message: "Too long", code: "context_length_exceeded" }],
    ["window", /ctx-size/, 400, { message: "Too long", type: "exceed_context_size_error" }],
    ["window", /4096/, 400, "maximum context length is 4096 tokens. You requested 6000 (5000 in the messages)"],
    ["refused", /Reword/, 400, { message: "Filtered", code: "content_filter" }],
  ])("is the fault %s, says %s, is free and is not retried", async (fault, message, status, error) => {
    const { fail, requests } = await setUp({ status, error });
    const thrown = await fail();
    expect(thrown).toMatchObject({ fault, message: expect.stringMatching(message), usage: { promptTokens: 0 } });
    expect(thrown.message).not.toContain(KEY);
    expect(requests).toHaveLength(1);
  });

  test("names a missing /v1", async () => {
    const { fail } = await setUp("Hi", { path: "" });
    expect((await fail()).message).toMatch(/ends in \/v1/);
  });

  test("names a server that is down", async () => {
    const { fail, server } = await setUp("Hi");
    await server.close();
    const error = await fail();
    expect(error).toMatchObject({ fault: "unreachable", usage: { promptTokens: 0 } });
    expect(error.message).toContain(`${server.url} could not be reached (connect ECONNREFUSED`);
  });

  test("is retried while nothing was generated, and the log holds no key", async () => {
    const throttled = { status: 429, error: `Slow down, ${KEY}`, headers: { "retry-after": "0" } };
    const failsInside = { text: "", before: [{ error: { code: 502, message: "Upstream" } }] };
    const { ask, logged } = await setUp(inTurn({ status: 503, error: "Loading" }, throttled, failsInside, "Hello"));
    expect((await ask()).text).toBe("Hello");
    expect(logged).toHaveLength(3);
    expect(JSON.stringify(logged)).not.toContain(KEY);
  });

  test("reports a long Retry-After instead of sleeping", async () => {
    const { fail } = await setUp({ status: 429, error: "Slow down", headers: { "retry-after": "3600" } });
    expect((await fail()).message).toMatch(/Try again in 3600 seconds/);
  });

  test("can be aborted while it waits", async () => {
    const { fail, logged } = await setUp({ status: 429, error: "Slow down", headers: { "retry-after": "59" } });
    const controller = new AbortController();
    const failing = fail({ signal: controller.signal });
    await expect.poll(() => logged).toHaveLength(1);
    controller.abort();
    expect(await failing).toMatchObject({ fault: "aborted", usage: { promptTokens: 0 } });
  });
});

describe("server differences", () => {
  test("are learnt one by one, and remembered per model", async () => {
    const { ask, requests } = await setUp(({ body, images }) => {
      const error = [
        body.max_tokens && "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        body.temperature && "Unsupported value: 'temperature' does not support 0.2 with this model.",
        body.stream_options && "Unrecognized request argument supplied: stream_options",
        body.messages.length > 1 && "System role not supported",
        images && "image input is not supported",
      ].find(Boolean);
      return error ? { status: 400, error } : "Hello";
    });
    const request = { temperature: 0.2, images: [new Uint8Array([1])] };
    expect(await ask(request)).toMatchObject({ text: "Hello", lostPictures: true });
    expect(requests.at(-1)).toMatchObject({ maxTokens: 1000, user: "Be brief.\n\nHi" });
    expect(requests).toHaveLength(6);
    await ask(request);
    expect(requests).toHaveLength(7);
    await ask({ ...request, model: "other" });
    expect(requests[7].body).toMatchObject({ temperature: 0.2, max_tokens: 1000 });
  });

  test("end in an error where both names of the cap are rejected", async () => {
    const { fail } = await setUp({ status: 400, error: "Unsupported: max_tokens, max_completion_tokens" });
    expect((await fail()).fault).toBe("setup");
  });

  test.each([
    [8192, "max_tokens is too large: 16000. This model supports at most 8192 completion tokens."],
    [8192, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"],
    [8192, "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens for big-20241022"],
    [
      7192,
      "'max_tokens' is too large: 16000. The maximum context length is 8192 tokens and you have 1000 input tokens",
    ],
    [7192, "This model's maximum context length is 8192 tokens. You requested 17000 (1000 in the messages)"],
  ])("lower the cap to %i after: %s", async (cap, error) => {
    const { ask, requests } = await setUp(({ maxTokens }) => (maxTokens > cap ? { status: 400, error } : "Hello"));
    await ask({ maxTokens: 16000 });
    expect(requests.map(({ maxTokens }) => maxTokens)).toEqual([16000, cap]);
  });

  test("leave the cap in force on a server that knows only max_tokens", async () => {
    const { fail } = await setUp("word".repeat(100), { onlyMaxTokens: true });
    expect(await fail({ maxTokens: 10 })).toMatchObject({ fault: "length", usage: { completionTokens: 10 } });
  });

  test("leave the cap in force on a server that ignores it", async () => {
    const endless = { text: "word".repeat(1000), chunkSize: 4, hold: never };
    const { fail, requests } = await setUp(inTurn({ status: 400, error: "Unknown field max_tokens" }, endless), {
      onlyMaxTokens: true,
    });
    expect((await fail({ maxTokens: 10 })).fault).toBe("length");
    await requests[1].closed;
  });
});

describe("a server that cuts prompts silently", () => {
  test("is named, with the remedy", async () => {
    const { ask } = await setUp({ text: "Hello", usage: { prompt: 4096, completion: 1 } });
    const { warning } = await ask({ user: "total = total + price(item)\n".repeat(1200) });
    expect(warning).toMatch(/only 4,096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  });

  test.each([
    ["prose", "The quick brown fox jumps over the lazy dog. ", 10],
    ["indented code", `${" ".repeat(24)}return value\n`, 4],
    ["Russian", "Программа должна показывать время. ", 6],
  ])("is not suspected over %s", async (_, line, tokens) => {
    const { ask } = await setUp({ text: "Hello", usage: { prompt: tokens * 1000, completion: 1 } });
    expect(await ask({ user: line.repeat(1000) })).not.toHaveProperty("warning");
  });
});
