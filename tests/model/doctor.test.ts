import { expect, onTestFinished, test } from "vitest";
import { checkModels } from "../../src/cli/doctor-services.ts";
import { readSettings } from "../../src/settings.ts";
import { startModelServer } from "../support/model-server.ts";

const checkModel = ({ baseUrl, apiKey, models: [model, coder, tester], contextTokens = "" }) =>
  checkModels(
    readSettings({
      OPENAI_BASE_URL: baseUrl,
      OPENAI_API_KEY: apiKey,
      THREADSMITH_MODEL: model,
      THREADSMITH_CODER_MODEL: coder,
      THREADSMITH_TESTER_MODEL: tester,
      THREADSMITH_CONTEXT_TOKENS: String(contextTokens),
    }),
  );

async function serve(options) {
  const missing = { status: 404, error: { message: "No such thing", code: "model_not_found" } };
  const server = await startModelServer(({ model }) => (model === "typo" ? missing : "Hello"), options);
  onTestFinished(server.close);
  return server;
}

test("checks each name once and calls only one that is not listed", async () => {
  const server = await serve({ models: ["coder:latest", "other"] });
  const findings = await checkModel({ baseUrl: server.url, models: ["coder", "coder", "typo"] });
  expect(findings.map(({ ok }) => ok)).toEqual([true, true, false]);
  expect(findings[2].detail).toMatch(/no model "typo".*coder:latest, other/);
  expect(server.requests.map(({ model }) => model)).toEqual(["typo"]);
});

test.each([
  ["lists nothing", []],
  ["has no list", { status: 404, error: "Not found" }],
  ["takes a name that it does not list", ["other"]],
  ["keeps its list from this key", { status: 403, error: "Missing scopes: api.model.read" }],
  ["answers to any name", [{ id: "weights.gguf", owned_by: "llamacpp" }]],
])("accepts a server that %s", async (_, models) => {
  const server = await serve({ models });
  expect(await checkModel({ baseUrl: server.url, models: ["any"] })).toMatchObject([{ ok: true }, { ok: true }]);
});

test("names a window smaller than the setting", async () => {
  const server = await serve({ models: [{ id: "m", max_model_len: 4096 }] });
  const [, finding] = await checkModel({ baseUrl: server.url, models: ["m"], contextTokens: 32000 });
  expect(finding).toMatchObject({ ok: false, detail: expect.stringContaining("4096") });
});

test("names a wrong key, a missing /v1 and a server that is down", async () => {
  const server = await serve({ apiKey: "sk-right" });
  const check = async (options) => JSON.stringify(await checkModel({ baseUrl: server.url, models: ["m"], ...options }));
  expect(await check({ apiKey: "sk-wrong" })).toMatch(/"ok":false.*rejected the API key/);
  expect(await check({ apiKey: "sk-wrong" })).not.toContain("sk-wrong");
  expect(await check({ apiKey: "sk-right", baseUrl: server.url.replace("/v1", "") })).toMatch(/"ok":false.*\/v1/);
  await server.close();
  expect(await check({})).toMatch(/"ok":false.*could not be reached/);
});
