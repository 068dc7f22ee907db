import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { specsOf } from "../../src/agent/tools.ts";
import { createOpenAiModel } from "../../src/model/openai.ts";
import { startModelServer } from "../support/model-server.ts";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const delta = (fields) => ({ choices: [{ delta: fields }] });
const LS = '{"command":"ls"}';
const PWD = '{"command":"pwd"}';
const piece = (fields, args = LS) =>
  delta({ tool_calls: [{ function: { name: "bash", arguments: args }, ...fields }] });
const bad = (error, status = 400) => ({ status, error });

/** Two calls of one turn: the second carries the first reply and its results. */
function turnOn(baseUrl, options = {}) {
  const client = createOpenAiModel({ baseUrl, log, ...options });
  const ask = (request = {}) =>
    client.complete({
      model: "m",
      system: "S",
      user: "U",
      tools: specsOf(true),
      maxTokens: 999,
      signal: new AbortController().signal,
      ...request,
    });
  const goOn = (first, request = {}, remark = undefined) =>
    ask({
      exchanges: [{ ...first, results: first.calls.map((_, at) => ({ text: `result ${at}` })), remark }],
      ...request,
    });
  return { ask, goOn };
}

/** `check` may reject a request that holds an earlier reply. */
async function serve(first, check = () => undefined) {
  const server = await startModelServer(({ body }) => {
    const said = body.messages.find(({ role }) => role === "assistant");
    return said ? (check(said, body) ?? "Done.") : first;
  });
  onTestFinished(server.close);
  return { ...turnOn(server.url), requests: server.requests };
}

describe("function calling on chat completions", () => {
  test("calls stream in pieces, and go back with their results", async () => {
    const { ask, goOn, requests } = await serve({
      text: "Looking.",
      calls: [
        ["bash", LS],
        ["read", { path: "a" }],
      ],
    });
    const first = await ask();
    expect(first.calls.map((call) => [call.name, call.arguments])).toEqual([
      ["bash", LS],
      ["read", '{"path":"a"}'],
    ]);
    expect((await goOn(first, { mustAnswer: true }, "Finish.")).text).toBe("Done.");
    const { messages, tools, tool_choice } = requests[1].body;
    expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "tool", "user"]);
    expect(messages[4]).toEqual({ role: "tool", tool_call_id: first.calls[1].id, content: "result 1" });
    expect([tools.map((tool) => tool.function.name), tool_choice]).toEqual([["bash", "read", "edit", "write"], "none"]);
  });

  test.each([
    ["Gemini: no index, no id, and it finishes with stop", [piece({ id: "" }), piece({ id: "" }, PWD)]],
    ["Ollama: every call has index 0", [piece({ id: "a", index: 0 }), piece({ id: "b", index: 0 }, PWD)]],
    ["index 0 and no id", [piece({ index: 0 }), piece({ index: 0 }, PWD)]],
    ["arguments as an object", [piece({ id: "a" }, { command: "ls" }), piece({ id: "b" }, { command: "pwd" })]],
    [
      "pieces of two calls in turns",
      [
        piece({ id: "a", index: 0 }, '{"command":'),
        piece({ id: "b", index: 1 }, '{"command":'),
        delta({ tool_calls: [{ index: 0, function: { arguments: '"ls"}' } }] }),
        delta({ tool_calls: [{ index: 1, function: { arguments: '"pwd"}' } }] }),
      ],
    ],
  ])("%s", async (_, before) => {
    const { calls } = await (await serve({ text: "", before, finish: "stop" })).ask();
    expect(calls.map((call) => call.arguments)).toEqual([LS, PWD]);
    expect(new Set(calls.map(({ id }) => id || "")).size).toBe(2);
  });

  const SIGNED = { google: { thought_signature: "sig" } };
  const needsSignature = (said) =>
    said.tool_calls[0].extra_content ? undefined : bad("Function call is missing a thought_signature");
  test.each([
    ["with the call", [piece({ id: "a", extra_content: SIGNED })]],
    ["in a delta of its own", [piece({ id: "a" }), delta({ tool_calls: [{ extra_content: SIGNED }] })]],
    ["beside the message", [piece({ id: "a" }), delta({ extra_content: SIGNED })]],
  ])("Gemini's signature goes back when it came %s, and never to another model", async (_, before) => {
    const { ask, goOn, requests } = await serve({ text: "", before }, needsSignature);
    const first = await ask();
    await goOn(first);
    expect(requests.map(({ body }) => body.messages[2]?.tool_calls[0].extra_content)).toEqual([undefined, SIGNED]);
    await goOn(first, { model: "other" });
    expect(requests.at(-1).body.messages[2].tool_calls[0].extra_content.google.thought_signature).toMatch(/^skip_/);
  });

  test.each([
    ["returns", ["Let me ", "look."], (said) => said.reasoning_content === "Let me look.", 2],
    ["returns even when there was none", [], (said) => said.reasoning_content === "", 3],
    ["is left out where it is forbidden", ["Hm."], (said) => !("reasoning_content" in said), 4],
  ])("DeepSeek's reasoning %s", async (_, parts, isRight, count) => {
    const before = [...parts.map((reasoning_content) => delta({ reasoning_content })), piece({ id: "a" })];
    const { ask, goOn, requests } = await serve({ text: "", before }, (said) =>
      isRight(said) ? undefined : bad("Bad `reasoning_content` in a message"),
    );
    expect((await goOn(await ask())).text).toBe("Done.");
    expect(requests).toHaveLength(count);
  });

  test.each([
    ["goes back", "Hm.", 2],
    ["is left out where it is refused", undefined, 3],
  ])("Ollama's reasoning %s", async (_, wanted, count) => {
    const before = [delta({ reasoning: "H" }), delta({ reasoning: "m." }), piece({ id: "a" })];
    const { ask, goOn, requests } = await serve({ text: "", before }, (said) =>
      said.reasoning === wanted ? undefined : bad("property 'reasoning' is unsupported"),
    );
    expect((await goOn(await ask())).text).toBe("Done.");
    expect(requests).toHaveLength(count);
  });

  test("OpenRouter's reasoning details go back whole", async () => {
    const text = (fields) => delta({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const sealed = { type: "reasoning.encrypted", data: "xyz", index: 1 };
    const before = [
      text({ text: "a" }),
      text({ text: "b" }),
      text({ signature: "s" }),
      delta({ reasoning_details: [sealed] }),
      piece({ id: "a" }),
    ];
    const { ask, goOn, requests } = await serve({ text: "", before });
    await goOn(await ask());
    expect(requests[1].body.messages[2].reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "ab", signature: "s" },
      sealed,
    ]);
  });

  test("Mistral gets no user's message right after a tool's, and broken arguments never go back", async () => {
    const order = (_, { messages }) =>
      messages.at(-2).role === "tool" ? bad("Unexpected role 'user' after role 'tool'") : undefined;
    const { ask, goOn, requests } = await serve({ text: "", calls: [["bash", '{"command": "l']] }, order);
    expect((await goOn(await ask(), {}, "Finish.")).text).toBe("Done.");
    expect(requests.at(-1).body.messages[2].tool_calls[0].function.arguments).toBe("{}");
  });

  test("Claude's cache is marked at the opening and at the end, unless the server objects", async () => {
    let objects = false;
    const check = (_, body) =>
      objects && JSON.stringify(body).includes("cache_control") ? bad("Unknown field cache_control") : undefined;
    const { ask, goOn, requests } = await serve({ text: "", calls: [["bash", LS]] }, check);
    const marks = () => requests.at(-1).body.messages.map(({ content }) => !!content?.at(-1).cache_control);
    const model = "anthropic/claude-sonnet-5";
    const first = await ask({ model });
    await goOn(first, { model });
    expect(marks()).toEqual([false, true, false, true]);
    await goOn(first);
    expect(marks()).not.toContain(true);
    objects = true;
    expect((await goOn(first, { model })).text).toBe("Done.");
  });

  test.each([
    bad("tools param requires --jinja flag", 500),
    bad("registry.ollama.ai/library/gemma:2b does not support tools"),
    bad('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    bad("No endpoints found that support tool use.", 404),
    bad("Function tools with reasoning_effort are not supported for gpt-5.6-terra in /v1/chat/completions."),
  ])("a server with no function calling is asked once: $error", async (rejection) => {
    const { ask, requests } = await serve(rejection);
    await expect(ask()).rejects.toMatchObject({ fault: "tools" });
    expect(requests).toHaveLength(1);
  });
});

describe("the Responses API", () => {
  const usage = { input_tokens: 90, output_tokens: 9, input_tokens_details: { cached_tokens: 64 } };
  const THOUGHT = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" };
  const CALL = { type: "function_call", id: "fc_1", call_id: "call_1", name: "bash", arguments: LS };
  const completed = (...output) => [
    ...output.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { output, usage } },
  ];
  const saying = (text) => [
    { type: "response.output_text.delta", delta: text },
    ...completed({ type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text }] }),
  ];

  async function serveResponses(...replies) {
    const bodies = [];
    const server = createServer(async (request, response) => {
      bodies.push({ url: request.url, ...(await json(request)) });
      const reply = replies.shift();
      if (!Array.isArray(reply)) {
        return response
          .writeHead(reply.error ? 400 : 200, { "content-type": "application/json" })
          .end(JSON.stringify(reply));
      }
      const events = [{ type: "response.created", response: {} }, ...reply];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    return {
      bodies,
      ...turnOn(`http://127.0.0.1:${server.address().port}/v1`, { api: "responses", reasoning: "high" }),
      auto: turnOn(`http://127.0.0.1:${server.address().port}/v1`),
    };
  }

  test("stores nothing, and carries the reasoning and the calls itself", async () => {
    const { ask, goOn, bodies } = await serveResponses(completed(THOUGHT, CALL), saying("Done."));
    const first = await ask();
    expect(first).toMatchObject({
      calls: [{ id: "call_1", name: "bash", arguments: LS }],
      usage: { promptTokens: 90, cachedTokens: 64 },
    });
    expect((await goOn(first)).text).toBe("Done.");
    expect(bodies[1]).toMatchObject({
      url: "/v1/responses",
      store: false,
      instructions: "S",
      include: ["reasoning.encrypted_content"],
      reasoning: { effort: "high" },
      max_output_tokens: 999,
    });
    expect(bodies[1].tools[0]).toMatchObject({ type: "function", name: "bash" });
    expect(bodies[1].input.slice(1)).toEqual([
      THOUGHT,
      { ...CALL, id: undefined },
      { type: "function_call_output", call_id: "call_1", output: "result 0" },
    ]);
  });

  test("a model that does not reason is asked again without, and one body is as good as a stream", async () => {
    const { ask, bodies } = await serveResponses(
      { error: { message: "Encrypted content is not supported with this model.", param: "include" } },
      { error: { message: "Unsupported parameter: 'reasoning.effort' is not supported with this model." } },
      saying("Hi").at(-1).response,
    );
    expect((await ask()).text).toBe("Hi");
    expect(Object.keys(bodies[2])).not.toEqual(expect.arrayContaining(["include"]));
    expect(bodies[2].reasoning).toBeUndefined();
  });

  const message = (text, phase) => ({
    type: "message",
    role: "assistant",
    phase,
    content: [{ type: "output_text", text }],
  });
  const streamed = (...items) => [
    ...items.flatMap((item) => [
      { type: "response.output_item.added", item: { ...item, content: [] } },
      ...(item.content ?? []).map(({ text }) => ({ type: "response.output_text.delta", delta: text })),
    ]),
    ...completed(...items),
  ];

  test.each([
    ["ANSWER: Yes.", [message("Let me see.", "commentary"), message("ANSWER: Yes.", "final_answer")]],
    ["Let me see.", [message("Let me see.", "commentary"), CALL]],
    ["One.\n\nTwo.", [message("One."), message("Two.")]],
  ])("several messages read %j, in a stream and in one body, and go back with their phase", async (text, items) => {
    const { ask, goOn, bodies } = await serveResponses(streamed(...items), { output: items }, saying("Done."));
    const first = await ask();
    expect([first.text, (await ask()).text]).toEqual([text, text]);
    await goOn(first);
    expect(bodies[2].input[1]).toEqual(JSON.parse(JSON.stringify(items[0])));
  });

  test.each([
    { code: "invalid_encrypted_content", message: "The encrypted content for item rs_1 could not be verified." },
    { message: "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false." },
  ])("reasoning that the server will not take back is left out: $message", async (error) => {
    const { ask, goOn, bodies } = await serveResponses(completed(THOUGHT, CALL), { error }, saying("Done."));
    expect((await goOn(await ask())).text).toBe("Done.");
    expect(bodies[2].input.slice(1).map(({ type }) => type)).toEqual(["function_call", "function_call_output"]);
  });

  test("an organization that may not stream gets its calls in one body", async () => {
    const error = { message: "Your organization must be verified to stream this model.", param: "stream" };
    const { ask, bodies } = await serveResponses({ error }, { status: "completed", output: [THOUGHT, CALL], usage });
    expect(await ask()).toMatchObject({ calls: [{ id: "call_1" }], usage: { completionTokens: 9 } });
    expect(bodies.map(({ stream }) => stream)).toEqual([true, false]);
  });

  test("is taken up where chat completions send tools there", async () => {
    const error = {
      message: "Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead.",
    };
    const { auto, bodies } = await serveResponses({ error }, completed(CALL), completed(CALL));
    expect([(await auto.ask()).calls.length, (await auto.ask()).calls.length]).toEqual([1, 1]);
    expect(bodies.map(({ url }) => url)).toEqual(["/v1/chat/completions", "/v1/responses", "/v1/responses"]);
  });

  test("is given up again where that address has none", async () => {
    const { ask, requests } = await serve(
      bad("Function tools are not supported here. Please use /v1/responses instead."),
    );
    await expect(ask()).rejects.toMatchObject({ fault: "tools" });
    expect(requests).toHaveLength(2);
  });

  test.each([
    ["refused", { output: [{ type: "message", content: [{ type: "refusal", refusal: "No." }] }] }],
    ["interrupted", { status: "incomplete", output: [message("Half")] }],
    ["refused", [{ type: "response.failed", response: { error: { code: "bio_policy", message: "No." } } }]],
    ["setup", [{ type: "error", error: { code: "insufficient_quota", message: "You exceeded your quota." } }]],
    ["setup", [{ type: "response.failed", response: { error: { code: "data_residency_mismatch", message: "No." } } }]],
    [
      "length",
      [
        {
          type: "response.incomplete",
          response: {
            output: [],
            usage: { ...usage, output_tokens: 999 },
            incomplete_details: { reason: "max_output_tokens" },
          },
        },
      ],
    ],
    ["refused", [{ type: "response.refusal.delta", delta: "No." }, ...completed()]],
    [
      "interrupted",
      [saying("Half")[0], { type: "response.failed", response: { error: { code: "server_error", message: "Oops" } } }],
    ],
    ["interrupted", [saying("Half")[0]]],
    ["window", [{ type: "error", code: "context_length_exceeded", message: "Your input exceeds the context window" }]],
  ])("a reply that is not whole is the fault %s", async (fault, events) => {
    await expect((await serveResponses(events)).ask()).rejects.toMatchObject({ fault });
  });
});
