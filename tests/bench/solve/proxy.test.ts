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
