import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkModels } from "../../src/cli/doctor-services.ts";
import { clientOf, modelNames, windowOf } from "../../src/cli/models.ts";
import { PROVIDERS, providerAt } from "../../src/model/providers.ts";
import { readSettings } from "../../src/settings.ts";
import { startModelServer } from "../support/model-server.ts";
import { anthropic, azure, datedAzure, gemini, KEY, ollama, perMinute } from "../support/providers.ts";
import { startSession } from "../support/session.ts";

const log = { debug() {}, info() {}, warn() {}, error() {} };

async function setUp(options = {}, env = {}, respond = () => "Hello") {
  const server = await startModelServer(respond, options);
  onTestFinished(server.close);
  const settingsWith = (more = {}) =>
    readSettings({ OPENAI_BASE_URL: server.url, OPENAI_API_KEY: KEY, THREADSMITH_MODEL: "m", ...env, ...more });
  const usual = { system: "S", user: "U", maxTokens: 16_000, signal: new AbortController().signal };
  const client = clientOf(settingsWith(), log);
  return {
    ...server,
    ask: (request = {}) => client.complete({ ...usual, model: settingsWith().THREADSMITH_MODEL, ...request }),
    /** The last finding, which is the model's unless the server failed. */
    doctor: async (more = {}) => (await checkModels(settingsWith(more))).at(-1),
    async window() {
      const window = windowOf(settingsWith());
      await window.learn();
      return window.tokens;
    },
  };
}

describe("the table of providers", () => {
  test.each(PROVIDERS)("has $name in the docs as it is", ({ name, address, keys, model }) => {
    const row = readFileSync("docs/models.md", "utf8")
      .split("\n")
      .find((line) => line.startsWith(`| ${name} |`));
    for (const fact of [address, keys, model].filter(Boolean)) expect(row).toContain(fact);
  });

  test("knows each host by its address, and no lookalike", () => {
    for (const provider of PROVIDERS) expect(providerAt(provider.address)).toBe(provider.host && provider);
    expect(providerAt("https://api.openai.com.example.org/v1")).toBeUndefined();
  });

  test("gives a provider's address its own default model", () => {
    expect(modelNames(readSettings({ OPENAI_BASE_URL: "https://api.anthropic.com/v1/" })).coder).toMatch(/^claude/);
  });
});

describe("Gemini", () => {
  test("is charged for its thinking, which only the total shows", async () => {
    const planner = () => ({ text: "ANSWER: Yes.", usage: { prompt: 500, completion: 100, total: 9_600 } });
    const { say } = await startSession({ planner });
    await say("/newproject Add two numbers");
    expect(await say("/budget")).toContain("9,600 of 2,000,000");
  });

  test("is cut off by the cap when it thinks too long, and the window is not blamed", async () => {
    const reply = { text: "def", finish: "length", usage: { prompt: 500, completion: 640, total: 16_500 } };
    const { ask } = await setUp(gemini, {}, () => reply);
    await expect(ask()).rejects.toMatchObject({
      message: expect.stringMatching(/limit of 16,000 tokens.*THREADSMITH_OUTPUT_TOKENS=32000/),
      usage: { completionTokens: 16_000 },
    });
  });

  test("has a wrong key named, though it answers 400", async () => {
    const { doctor } = await setUp(gemini, { THREADSMITH_MODEL: "gemini-flash-latest" });
    expect((await doctor()).ok).toBe(true);
    expect(await doctor({ OPENAI_API_KEY: "sk-wrong" })).toMatchObject({
      detail: expect.stringContaining("rejected the API key (API key not valid."),
      fix: expect.stringContaining("OPENAI_API_KEY"),
    });
  });

  test("names its wait in the body", async () => {
    const error = { code: 429, message: "Quota", details: [{ violations: [] }, { retryDelay: "90s" }] };
    const { ask } = await setUp(gemini, {}, () => ({ status: 429, error, inList: true }));
    await expect(ask()).rejects.toMatchObject({ retryAfterMs: 90_000 });
  });
});

describe("a server that refuses to stream", () => {
  const message = "Your organization must be verified to stream this model.";
  test.each([{ message, param: "stream", code: "unsupported_value" }, { message }])(
    "is asked without from then on: %j",
    async (error) => {
      const reply = { text: "Hello", calls: [["bash", "{}"]], usage: { prompt: 9, completion: 3 } };
      const { ask, requests } = await setUp({}, {}, ({ body }) => (body.stream ? { status: 400, error } : reply));
      expect(await ask()).toMatchObject({ text: "Hello", calls: [{ name: "bash" }], usage: { promptTokens: 9 } });
      await ask();
      expect(requests.map(({ body }) => [body.stream, "stream_options" in body])).toEqual([
        [true, true],
        [false, false],
        [false, false],
      ]);
    },
  );
});

describe("the output cap", () => {
  const spendsAll = ({ maxTokens }) => ({ text: "", finish: "length", usage: { prompt: 9, completion: maxTokens } });

  test("leaves the 25,000 that OpenAI advises, and its setting is named when reasoning uses it up", async () => {
    const { say } = await startSession({ planner: spendsAll }, { THREADSMITH_CONTEXT_TOKENS: "200000" });
    expect(await say("/newproject Add")).toMatch(/32,000 tokens on reasoning.*REASONING=low.*OUTPUT_TOKENS=64000/);
  });

  test("names the window where that is what held it down", async () => {
    const { say } = await startSession({ planner: spendsAll }, { THREADSMITH_CONTEXT_TOKENS: "16000" });
    const said = await say("/newproject Add");
    expect(said).toContain("THREADSMITH_CONTEXT_TOKENS");
    expect(said).not.toContain("THREADSMITH_OUTPUT_TOKENS");
  });

  test("shrinks to what OpenRouter's credit covers, and no setting is then offered", async () => {
    const error =
      "This request requires more credits, or fewer max_tokens. You requested up to 16000 tokens, but can only afford 3920.";
    const { ask } = await setUp({}, {}, (asked) =>
      asked.maxTokens > 3920 ? { status: 402, error } : spendsAll(asked),
    );
    await expect(ask()).rejects.toThrow(/3,920 tokens.*server allows no more/);
  });
});

describe("Anthropic", () => {
  test.each([
    { status: 401, error: { type: "authentication_error", message: "Invalid bearer token" } },
    { status: 400, error: { type: "invalid_request_error", message: "anthropic-version: header is required" } },
  ])("has a valid key accepted and a wrong one named, where its list answers $status", async (refusal) => {
    const { doctor, window, requests } = await setUp(anthropic(refusal), { THREADSMITH_MODEL: "claude-sonnet-5-5" });
    expect([(await doctor()).ok, await window(), requests]).toEqual([true, 1_000_000, []]);
    expect((await doctor({ OPENAI_API_KEY: "sk-wrong" })).detail).toContain("rejected the API key");
  });

  test("has an empty account named, though it answers 400", async () => {
    const error = "Your credit balance is too low to access the Anthropic API.";
    const { ask } = await setUp(anthropic(), {}, () => ({ status: 400, error }));
    await expect(ask()).rejects.toThrow(/out of credit/);
  });
});

describe("a plan with few tokens a minute", () => {
  test.each([413, 429])("gets a cap that fits after a %i", async (status) => {
    const { ask, requests } = await setUp(perMinute(status));
    expect((await ask()).text).toBe("Hello");
    expect(requests[0].maxTokens).toBeGreaterThan(7_900);
  });

  test("is named, with the setting, where the prompt alone is too much", async () => {
    const { ask } = await setUp(perMinute());
    await expect(ask({ user: "word ".repeat(8000) })).rejects.toThrow(/8,000 tokens a minute.*CONTEXT_TOKENS=8000/);
  });

  test("becomes the window of later prompts", async () => {
    const { say, app } = await startSession({}, { THREADSMITH_CONTEXT_TOKENS: "" }, perMinute());
    expect(await say("/newproject Add two numbers")).not.toContain("tokens a minute");
    expect(app.core.window.tokens).toBe(8000);
  });
});

describe("Azure", () => {
  test.each(["", "/", "/chat/completions"])("takes an address with a query after %j", async (route) => {
    const { doctor, url, requests } = await setUp(datedAzure);
    expect((await doctor({ OPENAI_BASE_URL: `${url}${route}?api-version=2024-10-21` })).ok).toBe(true);
    expect(requests).toHaveLength(1);
  });

  test("has a wrong date or deployment fail in doctor", async () => {
    const { doctor, url } = await setUp(datedAzure);
    expect((await doctor({ OPENAI_BASE_URL: `${url}?api-version=1999` })).ok).toBe(false);
    const other = `${url.replace("mine", "other")}?api-version=2024-10-21`;
    expect((await doctor({ OPENAI_BASE_URL: other })).fix).toContain("name of a deployment");
  });

  test("has a deployment pass, which its list leaves out", async () => {
    const { doctor } = await setUp(azure, { THREADSMITH_MODEL: "mine" });
    expect((await doctor()).ok).toBe(true);
  });
});

describe("Ollama", () => {
  const CODER = { THREADSMITH_MODEL: "coder" };

  test.each([
    ["a cool default", {}, {}, [0.2, 0.9]],
    ["the model's own", { temperature: 0.6, top_p: 0.95 }, {}, [0.6, 0.95]],
    ["the setting", { temperature: 0.6, top_p: 0.95 }, { temperature: 0 }, [0, 0.95]],
  ])("samples by %s, and not at 1.0", async (_, parameters, request, expected) => {
    const { ask, requests } = await setUp(ollama(parameters), CODER);
    await ask(request);
    expect([requests[0].body.temperature, requests[0].body.top_p]).toEqual(expected);
  });

  test("is not mistaken for another server whose names have a tag", async () => {
    const { ask, requests, window } = await setUp({ models: ["coder:latest"] }, CODER);
    await ask();
    expect([requests[0].body.temperature, await window()]).toEqual([undefined, 32_768]);
  });

  test("has its real window learnt, and doctor says how to get a larger one", async () => {
    const { window, doctor, requests } = await setUp(ollama(), CODER);
    expect(await window()).toBe(4096);
    expect(await doctor()).toMatchObject({
      ok: false,
      fix: expect.stringMatching(/setup.*OLLAMA_CONTEXT_LENGTH=32768/),
    });
    expect(requests).toEqual([]);
    const roomy = await setUp(ollama({ num_ctx: 16_384 }), CODER);
    expect([await roomy.window(), (await roomy.doctor()).ok]).toEqual([16_384, true]);
  });

  test("has a model that does not fit in memory named", async () => {
    const { doctor } = await setUp(ollama({}, 0), CODER);
    expect(await doctor()).toMatchObject({ ok: false, detail: expect.stringContaining("more system memory") });
  });
});
