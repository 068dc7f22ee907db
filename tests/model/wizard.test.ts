import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { parse } from "dotenv";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { inviteLink } from "../../adapters/discord/permissions.ts";
import { MANIFEST } from "../../adapters/slack/manifest.ts";
import { azureFrom, baseUrlFrom } from "../../src/cli/wizard/addresses.ts";
import { runWizard } from "../../src/cli/wizard/wizard.ts";
import { SetupError } from "../../src/errors.ts";
import { DEFAULT_MODEL, PROVIDERS } from "../../src/model/providers.ts";
import { startDiscord } from "../support/discord/stage.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratch, threadsmith } from "../support/process.ts";
import { anthropic, azure, gemini, KEY, ollama, perMinute } from "../support/providers.ts";
import { startSlack } from "../support/slack/stage.ts";

const down = (times) => `${"\u001b[B".repeat(times)}\r`;
const placeOf = (id) => (id === "local" ? PROVIDERS.length : PROVIDERS.findIndex((each) => each.id === id));

/** The wizard at a pretend terminal, with every provider at one loopback server. */
async function start(
  serverOptions = {},
  { file = "", environment = {}, respond = () => "OK", columns = 0, ...options } = {},
) {
  const server = await startModelServer(respond, serverOptions);
  onTestFinished(server.close);
  const envPath = join(scratch(), ".env");
  if (file) writeFileSync(envPath, file, { mode: 0o644 });
  const input = Object.assign(new PassThrough(), { isTTY: true });
  let [screen, all] = ["", ""];
  const output = new Writable({
    write(chunk, _, done) {
      screen += chunk;
      all += chunk;
      done();
    },
  });
  output.columns = columns;
  // Each prompt ends its output when it is answered, which a real terminal ignores.
  output.end = () => output;
  async function answer(awaited, keys = "\r") {
    await expect.poll(() => screen, { timeout: 20_000, interval: 10 }).toContain(awaited);
    screen = "";
    input.write(keys);
  }
  const done = runWizard({
    envPath,
    environment: { ...parse(file), ...environment },
    hasModel: false,
    offerPlatform: false,
    terminal: { input, output },
    providers: PROVIDERS.map((provider) => ({ ...provider, address: server.url })),
    ...options,
  });
  done.catch(() => {});
  return {
    server,
    envPath,
    answer,
    done,
    choose: (id) => answer("Which model", down(placeOf(id))),
    shown: () => all,
    saved: () => done.then(() => parse(readFileSync(envPath))),
  };
}

test.each(["start", "setup"])("%s without a terminal says what to set for each choice", async (command) => {
  const { status, stderr } = await threadsmith([command], scratch());
  expect(status).toBe(2);
  for (const fact of [...PROVIDERS.map(({ name }) => name), "THREADSMITH_MODEL=local"]) expect(stderr).toContain(fact);
});

describe("the model", () => {
  test.each([
    ["openai", { apiKey: KEY, models: ["other", DEFAULT_MODEL] }],
    ["anthropic", anthropic()],
    ["gemini", gemini],
    ["openrouter", { apiKey: KEY, models: ["other", "anthropic/claude-sonnet-5.5"] }],
  ])("%s needs only a key, asks again after a wrong one, and is proved by one call", async (id, options) => {
    const { choose, answer, saved, server, shown } = await start(options);
    const { keys, model } = PROVIDERS[placeOf(id)];
    await choose(id);
    await answer("API key:", "sk-wrong\r");
    await answer("Which model");
    await answer("API key:", ` ${KEY} \r`);
    await answer(model);
    expect(await saved()).toEqual({ OPENAI_BASE_URL: server.url, OPENAI_API_KEY: KEY, THREADSMITH_MODEL: model });
    expect(server.requests.map((asked) => asked.model)).toEqual([model]);
    expect(shown()).toContain(keys);
    expect(shown()).toContain("rejected the API key");
    expect(shown()).not.toContain(KEY);
  });

  test("keeps its address after a wrong key, breaks no word, and names commands as npm takes them", async () => {
    vi.stubEnv("npm_lifecycle_event", "start");
    onTestFinished(() => void vi.unstubAllEnvs());
    const providers = PROVIDERS.map((provider) => ({ ...provider, address: "http://127.0.0.1:1/v1" }));
    const { choose, answer, saved, server, shown } = await start(
      { apiKey: KEY },
      { providers, columns: 60, offerPlatform: true },
    );
    await choose("other");
    await answer("address:", `${server.url}\r`);
    await answer("Its API key", "sk-wrong\r");
    await answer("Which model");
    await answer("address:");
    await answer("Its API key", `${KEY}\r`);
    await answer("test-model");
    await answer("Set up a bot");
    expect((await saved()).OPENAI_BASE_URL).toBe(server.url);
    expect(shown()).toContain(`${server.url} rejected the\nAPI key. Nothing was saved.`);
    expect(shown()).toMatch(/`npm start -- setup`.*`npm start -- dashboard`/s);
  });

  test("is saved privately, beside what was there", async () => {
    const { choose, answer, saved, envPath } = await start({}, { file: "# Mine\nDISCORD_TOKEN=abc\nOPENAI_API_KEY=" });
    await choose("openai");
    await answer("API key:", "sk-r#ight\r");
    await answer("test-model");
    expect(await saved()).toMatchObject({ DISCORD_TOKEN: "abc", OPENAI_API_KEY: "sk-r#ight" });
    expect(readFileSync(envPath, "utf8")).toMatch(/^# Mine\nDISCORD_TOKEN=abc\nOPENAI_BASE_URL/);
    expect(statSync(envPath).mode & 0o777).toBe(0o600);
  });

  test("on Azure is read from a deployment's target URI", async () => {
    const { choose, answer, saved, server } = await start(azure);
    await choose("azure");
    await answer("endpoint", `${new URL(server.url).origin}/openai/deployments/mine/chat/completions?api-version=1\r`);
    await answer("API key:", `${KEY}\r`);
    await answer("deployment's name");
    expect(await saved()).toMatchObject({ OPENAI_BASE_URL: server.url, THREADSMITH_MODEL: "mine" });
  });

  test("on a small plan is given the plan's limit as its window", async () => {
    const { choose, answer, saved, server } = await start(perMinute());
    await choose("other");
    await answer("address:", `${new URL(server.url).host}\r`);
    await answer("Its API key");
    await answer("test-model");
    expect(await saved()).toEqual({
      OPENAI_BASE_URL: server.url,
      THREADSMITH_MODEL: "test-model",
      THREADSMITH_CONTEXT_TOKENS: "8000",
    });
  });

  test("that fails its call can be tried again, or saved all the same", async () => {
    const respond = () => ({ status: 402, error: "Insufficient Balance" });
    const { choose, answer, saved, server, envPath, shown } = await start({ models: [] }, { respond });
    await choose("openai");
    await answer("API key:", `${KEY}\r`);
    await answer("model's name");
    await answer("Try the call again", down(1));
    await expect.poll(() => shown().match(/out of credit/g)).toHaveLength(2);
    expect([existsSync(envPath), server.requests.length]).toEqual([false, 2]);
    await answer("Save it", down(2));
    expect((await saved()).THREADSMITH_MODEL).toBe(DEFAULT_MODEL);
  });

  test.each([
    [131_072, "coder:latest-threadsmith", [undefined, 32_768]],
    [20_000, "coder:latest-threadsmith", [undefined, 16_384]],
    [4_096, "coder:latest", [undefined]],
  ])("on an Ollama with room for %i tokens is %s", async (fits, name, windows) => {
    const host = ollama({}, fits);
    const { choose, answer, saved, server } = await start(host);
    await choose("ollama");
    await answer("address:");
    await answer("coder:latest");
    await answer("Add a copy");
    expect(await saved()).toEqual({ OPENAI_BASE_URL: server.url, THREADSMITH_MODEL: name });
    expect([...host.held.values()].map(({ num_ctx }) => num_ctx)).toEqual(windows);
    expect(server.requests.map(({ body }) => [body.model, body.temperature])).toEqual([[name, 0.2]]);
  });

  test("that is built in has its size stated first, and nothing is saved after Ctrl-C", async () => {
    const { choose, answer, done, envPath } = await start();
    await choose("local");
    await answer(" GB", "\u0003");
    await expect(done).rejects.toThrow(SetupError);
    expect(existsSync(envPath)).toBe(false);
  });

  test("that is built in is tried too", async () => {
    const { choose, answer, saved, shown } = await start({}, { environment: { THREADSMITH_LOCAL_WEIGHTS: "no.gguf" } });
    await choose("local");
    await answer("Download");
    await answer("Save it", down(2));
    expect(await saved()).toEqual({ THREADSMITH_MODEL: "local" });
    expect(shown()).toContain("There are no weights at");
  });

  test("that replaces another is not sent its key, and the old settings stay as comments", async () => {
    const keys = [];
    const file = "OPENAI_API_KEY=sk-old\nTHREADSMITH_CODER_MODEL=big\nTHREADSMITH_CONTEXT_TOKENS=8000\n";
    const { choose, answer, saved, server, envPath, shown } = await start(
      { intercept: ({ headers }) => void keys.push(headers.authorization) },
      { file, hasModel: true, environment: { THREADSMITH_MODEL: "exported" } },
    );
    await answer("Choose another?", "y\r");
    await choose("other");
    await answer("address:");
    await answer("Its API key");
    await answer("test-model");
    expect(await saved()).toEqual({ OPENAI_BASE_URL: server.url, THREADSMITH_MODEL: "test-model" });
    expect(new Set(keys)).toEqual(new Set(["Bearer none"]));
    expect(readFileSync(envPath, "utf8")).toContain("# OPENAI_API_KEY=sk-old\n");
    expect(shown()).toContain("unset THREADSMITH_MODEL there");
  });
});

test.each([
  [baseUrlFrom("localhost:8080"), "http://localhost:8080/v1"],
  [baseUrlFrom("example.org/a/chat/completions?api-version=1"), "https://example.org/a?api-version=1"],
  [baseUrlFrom("ftp://example.org"), undefined],
  [azureFrom("mine").baseUrl, "https://mine.openai.azure.com/openai/v1"],
])("a typed address is completed to %s", (completed, expected) => expect(completed).toBe(expected));

describe("the bot", () => {
  async function startAt(stage, place) {
    onTestFinished(stage.close);
    const environment = Object.fromEntries(Object.entries(stage.env).filter(([name]) => name.endsWith("_URL")));
    const wizard = await start({}, { environment, offerPlatform: true });
    await wizard.choose("openai");
    await wizard.answer("API key:", `${KEY}\r`);
    await wizard.answer("test-model");
    await wizard.answer("Set up a bot", down(place));
    return wizard;
  }

  test("on Discord has its token checked, and its invite link shown", async () => {
    const discord = await startDiscord();
    const { answer, saved, shown, done } = await startAt(discord, 1);
    await answer("bot's token:", "a-wrong-token\r");
    await answer("Paste again", down(1));
    await answer("bot's token:", `${discord.env.DISCORD_TOKEN}\r`);
    await answer("Press Enter");
    expect((await saved()).DISCORD_TOKEN).toBe(discord.env.DISCORD_TOKEN);
    expect((await done).DISCORD_TOKEN).toBe(discord.env.DISCORD_TOKEN);
    expect(shown()).toContain("Discord refused DISCORD_TOKEN");
    expect(shown()).toContain(inviteLink(/client_id=(\d+)/.exec(shown())[1]));
    expect(shown()).not.toContain(discord.env.DISCORD_TOKEN);
  });

  test("on Discord can be left for later, and the model stays saved", async () => {
    const discord = await startDiscord({ messageContent: false });
    const { answer, saved, shown } = await startAt(discord, 1);
    await answer("bot's token:", `${discord.env.DISCORD_TOKEN}\r`);
    await answer("Press Enter");
    await answer("without a bot", down(3));
    expect(Object.keys(await saved())).toEqual(["OPENAI_BASE_URL", "OPENAI_API_KEY", "THREADSMITH_MODEL"]);
    expect(shown()).toContain("Message Content Intent is off");
  });

  test("on Slack is made from the manifest, and checked again once a scope is mended", async () => {
    const slack = await startSlack({ withoutScopes: ["files:write"] });
    const { SLACK_APP_TOKEN, SLACK_BOT_TOKEN } = slack.env;
    const { answer, saved, shown } = await startAt(slack, 2);
    await answer("app-level token (", `${SLACK_APP_TOKEN}\r`);
    await answer("bot's token (", `${SLACK_BOT_TOKEN}\r`);
    await expect.poll(shown, { timeout: 20_000 }).toContain("Without files:write");
    slack.world.scopes.push("files:write");
    await answer("Check again");
    expect(await saved()).toMatchObject({ SLACK_APP_TOKEN, SLACK_BOT_TOKEN });
    const link = new URL(/https:\/\/api\.slack\.com\/apps\?\S+/.exec(shown())[0]);
    expect(JSON.parse(link.searchParams.get("manifest_json"))).toEqual(MANIFEST);
  });
});
