import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../../support/model-server.ts";
import { gate } from "../../support/team.ts";
import { startProxy } from "./proxy.ts";

/** 33 tokens by the proxy's estimate. */
const MESSAGES = [{ role: "user", content: "x".repeat(62) }];
const runsOn = () => "word".repeat(10_000);

async function start(respond, upstream) {
  const server = await startModelServer(respond);
  onTestFinished(server.close);
  const proxy = await startProxy({ baseUrl: server.url, model: "scripted", temperature: 0.2, ...upstream });
  async function ask(more = {}) {
    const body = JSON.stringify({ messages: MESSAGES, ...more });
    const response = await fetch(`${proxy.url}/chat/completions`, { method: "POST", body });
    await response.text();
    return response.status;
  }
  return { server, proxy, ask };
}

test("shortens the last reply to what is left, and then refuses", async () => {
  const { server, proxy, ask } = await start(runsOn, { tokens: 1_000, outputTokens: 400 });
  expect([await ask({ max_tokens: 300 }), await ask({ max_completion_tokens: 900 }), await ask()]).toEqual([
    200, 200, 200,
  ]);
  expect(proxy.spent.aborted).toBe(false);
  expect(await ask()).toBe(402);
  expect(server.requests.map(({ maxTokens }) => maxTokens)).toEqual([300, 400, 1_000 - 316 - 416 - 33]);
  expect(await proxy.close()).toMatchObject({ calls: 3, tokens: 983, outOfTokens: true, fault: undefined });
});

test("calls side by side stay within the budget together", async () => {
  const { proxy, ask } = await start(runsOn, { tokens: 1_000, outputTokens: 400 });
  expect((await Promise.all([ask(), ask(), ask(), ask(), ask()])).sort()).toEqual([200, 200, 200, 402, 402]);
  expect((await proxy.close()).tokens).toBe(983);
});

test("a call is not refused for what another only holds", async () => {
  const first = gate();
  const { server, proxy, ask } = await start(() => ({ text: "Done", hold: first.hold }), {
    tokens: 1_000,
    outputTokens: 950,
  });
  const both = Promise.all([ask({ stream: true }), ask({ stream: true })]);
  await expect.poll(() => server.requests.length).toBe(1);
  first.open();
  expect(await both).toEqual([200, 200]);
  expect(await proxy.close()).toMatchObject({ tokens: 34, outOfTokens: false });
});

test("a reply with no count is estimated at the rate of those that had one", async () => {
  const usages = [{ prompt: 8, completion: 2 }, null];
  const { proxy, ask } = await start(() => ({ text: "Done", usage: usages.shift() }), {});
  await ask();
  await ask();
  expect((await proxy.close()).transcript.map(({ tokens }) => tokens)).toEqual([10, 10]);
});

test("a reasoning model gets no temperature, and its cap under the newer name", async () => {
  const { server, proxy, ask } = await start(() => "Done", { reasoning: true, outputTokens: 400 });
  await ask({ temperature: 0, max_tokens: 500 });
  await proxy.close();
  expect(server.requests[0].body).toEqual({ model: "scripted", messages: MESSAGES, max_completion_tokens: 400 });
});

const refusal = (status, error) => ({ status, error });
const TOO_LONG = refusal(400, "This model's maximum context length is 4096 tokens.");

async function faultAfter(replies, upstream = {}) {
  const { proxy, ask } = await start(() => replies.shift(), upstream);
  while (replies.length > 0) await ask({ stream: true });
  return (await proxy.close()).fault;
}

test.each([
  [[refusal(401, "Wrong key sk-secret")], /401: Wrong key \[key\]\n.*OPENAI_API_KEY/],
  [[refusal(404, "model not found")], /404: model not found\n.*--model/],
  [[refusal(500, "No chat template")], /500: No chat template/],
  [[refusal(413, "Too large (TPM): Limit 6000, Requested 9000")], /413: Too large/],
  [[{ text: "", finish: "error", after: [{ error: { message: "No provider" } }] }], /500: No provider/],
  [[{ text: "Done", plain: true }], /a stream was asked for/],
  [["Done", refusal(429, "Slow down")], /429: Slow down/],
  [["Done", refusal(400, "Your credit balance is too low")], /400: Your credit/],
  [[{ text: "Half", after: [{ error: { code: 502, message: "Provider gone" } }] }], /502: Provider gone/],
])("it is the server's fault after %j", async (replies, words) => {
  expect(await faultAfter(replies, { apiKey: "sk-secret" })).toMatch(words);
});

test.each([
  [[TOO_LONG]],
  [[refusal(413, "Payload too large")]],
  [[{ text: "", finish: "length" }]],
  [[refusal(429, "Slow down"), "Done"]],
  [["Done", refusal(500, "Failed to parse the tool call")]],
])("it is the arm's result after %j", async (replies) => {
  expect(await faultAfter(replies)).toBeUndefined();
});

test("a prompt beyond the budget is the arm's result, and a cap that fills the window is not", async () => {
  const { proxy, ask } = await start(runsOn, { tokens: 40 });
  await ask();
  expect(await proxy.close()).toMatchObject({ calls: 0, outOfTokens: true, fault: undefined });
  expect(await faultAfter([TOO_LONG], { outputTokens: 8_192 })).toContain("--context-tokens");
});

test.each([
  ["<html>hello</html>", /200: <html>hello<\/html>\n.*--base-url/],
  ['{"error":"Unexpected endpoint"}', /Unexpected endpoint/],
  ["", /no model's answer/],
])("a 200 that holds %j is no answer", async (page, words) => {
  const site = createServer((_, response) => response.end(page));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => site.close().closeAllConnections());
  const { proxy, ask } = await start(runsOn, { baseUrl: `http://127.0.0.1:${site.address().port}` });
  await ask();
  expect(await proxy.close()).toMatchObject({ tokens: 0, fault: expect.stringMatching(words) });
});

test("a server that is down, or silent to the end, is at fault", async () => {
  const down = await start(runsOn, {});
  await down.server.close();
  await down.ask().catch(() => {});
  expect((await down.proxy.close()).fault).toContain("ECONNREFUSED");

  const silent = await start((asked) => asked.closed.then(runsOn), {});
  silent.ask().catch(() => {});
  await expect.poll(() => silent.server.requests.length).toBe(1);
  expect((await silent.proxy.close()).fault).toContain("gave no answer");
});
