import type { Rejected, ServerOptions } from "./model-server.ts";

// Options that make the loopback model server answer as a provider is reported to.

export const KEY = "sk-right-0123456789";

/** Its list takes only its own headers: github.com/Jeffser/Alpaca/issues/727. */
export function anthropic(refusal: Rejected = { status: 401, error: "Invalid bearer token" }): ServerOptions {
  const models = ["claude-opus-5-5", "claude-sonnet-5-5"].map((id) => ({ id, max_input_tokens: 1_000_000 }));
  return {
    apiKey: KEY,
    intercept({ path, headers }) {
      if (path !== "/v1/models") return undefined;
      if (headers.authorization || !headers["anthropic-version"]) return refusal;
      return headers["x-api-key"] === KEY ? { json: { data: models } } : { status: 401, error: "invalid x-api-key" };
    },
  };
}

/** A wrong key is a 400, and errors come in a list. */
export const gemini: ServerOptions = {
  base: "/v1beta/openai",
  models: ["models/embedding-001", "models/gemini-flash-latest"],
  intercept({ headers }) {
    const error = { code: 400, message: "API key not valid. Please pass a valid API key.", status: "INVALID_ARGUMENT" };
    return headers.authorization === `Bearer ${KEY}` ? undefined : { status: 400, error, inList: true };
  },
};

const NO_DEPLOYMENT = { code: "DeploymentNotFound", message: "The API deployment for this resource does not exist." };

/** It lists models, and takes only the deployment "mine". */
export const azure: ServerOptions = {
  base: "/openai/v1",
  apiKey: KEY,
  models: ["gpt-4o"],
  intercept: ({ body }) => (body.model && body.model !== "mine" ? { status: 404, error: NO_DEPLOYMENT } : undefined),
};

/** One deployment, with no list, that needs its date and its own header. */
export const datedAzure: ServerOptions = {
  base: "/openai/deployments/mine",
  intercept({ path, query, headers }) {
    if (headers["api-key"] !== KEY) return { status: 401, error: "Unauthorized. Access token is missing" };
    if (!path.includes("/mine/")) return { status: 404, error: NO_DEPLOYMENT };
    const isRight = query.get("api-version") === "2024-10-21" && !path.endsWith("/models");
    return isRight ? undefined : { status: 404, error: "Resource not found" };
  },
};

/** Counts the cap against 8,000 tokens a minute: github.com/zeeyado/koassistant.koplugin/issues/106. */
export function perMinute(status = 413): ServerOptions {
  return {
    models: [{ id: "test-model", context_window: 131_072 }],
    intercept({ body }) {
      const requested = Math.ceil(JSON.stringify(body.messages ?? "").length / 4) + Number(body.max_tokens ?? 0);
      const message = `Request too large for model \`m\` in organization \`org_01\` service tier \`on_demand\` on tokens per minute (TPM): Limit 8000, Requested ${requested}, please reduce your message size and try again.`;
      return requested > 8000 ? { status, error: { message, type: "tokens", code: "rate_limit_exceeded" } } : undefined;
    },
  };
}

/** As Ollama 0.24 answers. Its one model gets a window of 4,096, and none loads with more than `fits`. */
export function ollama(parameters: Record<string, number> = {}, fits = 131_072) {
  const held = new Map([["coder:latest", parameters]]);
  const models = [...held.keys()];
  const windowOf = (name: string) => held.get(name)?.num_ctx ?? 4096;
  let loaded: string[] = [];
  const routes = {
    "/api/show": ({ model }) => ({
      parameters: Object.entries(held.get(model))
        .map(([name, value]) => `${name.padEnd(30)} ${value}`)
        .join("\n"),
      details: { format: "gguf" },
      model_info: { "general.architecture": "granite", "granite.context_length": 131_072 },
    }),
    "/api/create": ({ model, from, parameters: more }) => {
      if (!held.has(model)) models.push(model);
      held.set(model, { ...held.get(from), ...more });
    },
    "/api/delete": ({ model }) => void (held.delete(model) && models.pop()),
    "/api/generate": ({ model }) => {
      loaded = [model];
    },
    "/api/ps": () => ({ models: loaded.map((name) => ({ name, context_length: windowOf(name) })) }),
  };
  return {
    held,
    models,
    intercept({ path, body }) {
      if (path === "/api/generate" && windowOf(body.model) > fits) {
        return { status: 500, error: "model requires more system memory (9 GiB) than is available (7 GiB)" };
      }
      return routes[path] && { json: routes[path](body) ?? {} };
    },
  };
}
