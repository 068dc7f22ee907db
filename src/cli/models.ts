import { join } from "node:path";
import type { ModelOptions } from "../engine/worker/meter.ts";
import { SetupError } from "../errors.ts";
import { typed } from "../invocation.ts";
import type { Log } from "../log.ts";
import { createEmbedder } from "../model/embeddings.ts";
import { findModel, type ListedModel, listIfAny } from "../model/listing.ts";
import type { LocalModel } from "../model/local.ts";
import type { Model } from "../model/model.ts";
import { findOllamaModel, ollamaWindow, withOwnSampling } from "../model/ollama.ts";
import { createOpenAiModel } from "../model/openai.ts";
import { DEFAULT_MODEL, DEFAULT_MODEL_TOKENS, LOCAL, providerAt } from "../model/providers.ts";
import { isOpenAi, type Server } from "../model/server.ts";
import { ContextWindow, SMALLEST_WINDOW_FOR_TOOLS, USUAL_REPLY, USUAL_WINDOW } from "../model/window.ts";
import type { Persona } from "../project/schema.ts";
import type { Settings } from "../settings.ts";
import { announce } from "./logger.ts";

export function contextTokensOf(settings: Settings): number {
  return settings.THREADSMITH_CONTEXT_TOKENS ?? (settings.THREADSMITH_MODEL === LOCAL ? 16_384 : USUAL_WINDOW);
}

export const serverOf = (settings: Settings): Server => ({
  apiKey: settings.OPENAI_API_KEY,
  baseUrl: settings.OPENAI_BASE_URL,
});

export function windowOf(settings: Settings): ContextWindow {
  const guess = contextTokensOf(settings);
  if (settings.THREADSMITH_CONTEXT_TOKENS) return new ContextWindow(guess);
  return new ContextWindow(guess, async () => {
    const [server, names] = [serverOf(settings), [...new Set(Object.values(modelNames(settings)))]];
    const isListed = !isOpenAi(server) && names.some((name) => name !== LOCAL);
    const listed = isListed ? await listIfAny(server) : [];
    const windows: number[] = [];
    for (const name of names) windows.push((name !== LOCAL && (await windowOn(server, listed, name))) || guess);
    return Math.min(...windows);
  });
}

/** What the server states, or else what is known of its provider. */
async function windowOn(server: Server, listed: ListedModel[], name: string): Promise<number | undefined> {
  const model = findModel(listed, name);
  const ollama = await findOllamaModel(server, model);
  // A model that does not load fails its first call too, which says why.
  const stated = ollama ? await ollamaWindow(server, ollama).catch(() => undefined) : model?.window;
  if (ollama && stated && stated < SMALLEST_WINDOW_FOR_TOOLS) {
    announce(`Ollama gives ${name} a window of only ${stated} tokens. ${typed("setup")} makes it larger.`);
  }
  return stated ?? (name === DEFAULT_MODEL ? DEFAULT_MODEL_TOKENS.window : providerAt(server.baseUrl)?.window);
}

export function modelNames(settings: Settings): Record<Persona, string> {
  const nameOf = (own: string | undefined) => {
    const name = own ?? settings.THREADSMITH_MODEL ?? providerAt(settings.OPENAI_BASE_URL)?.model;
    if (!name)
      throw new SetupError("Set THREADSMITH_MODEL to the name of a model that the server at OPENAI_BASE_URL has.");
    return name;
  };
  return {
    planner: nameOf(settings.THREADSMITH_PLANNER_MODEL),
    coder: nameOf(settings.THREADSMITH_CODER_MODEL),
    tester: nameOf(settings.THREADSMITH_TESTER_MODEL),
    reviewer: nameOf(settings.THREADSMITH_REVIEWER_MODEL),
  };
}

/** The client of the server that the settings name. */
export function clientOf(settings: Settings, log: Log, onLimit?: (tokens: number) => void): Model {
  const server = serverOf(settings);
  const { THREADSMITH_API: api, THREADSMITH_REASONING: reasoning } = settings;
  const client = createOpenAiModel({ ...server, api, reasoning, log, onLimit });
  return providerAt(server.baseUrl) ? client : withOwnSampling(client, server);
}

export async function builtInOf(settings: Settings): Promise<LocalModel> {
  const { createLocalModel } = await import("../model/local.ts");
  return createLocalModel({
    weights: settings.THREADSMITH_LOCAL_WEIGHTS,
    dir: join(settings.THREADSMITH_CACHE_DIR, "local-model"),
    contextTokens: contextTokensOf(settings),
    announce,
  });
}

/** The server that the settings name, and the built-in model for any persona whose model is `local`. */
export async function openModels(settings: Settings, log: Log, window: ContextWindow): Promise<ModelOptions> {
  const names = modelNames(settings);
  const { THREADSMITH_TOOLS: tools, THREADSMITH_EMBEDDING_MODEL: embedding } = settings;
  const server = clientOf(settings, log, (tokens) => window.limitTo(tokens));
  const isDefault = Object.values(names).every((name) => name === DEFAULT_MODEL);
  const local = Object.values(names).includes(LOCAL) ? await builtInOf(settings) : undefined;
  await local?.prepare();
  return {
    model: { complete: (request) => (local && request.model === LOCAL ? local : server).complete(request) },
    names,
    concurrency: settings.THREADSMITH_MODEL_CONCURRENCY,
    maxOutputTokens: settings.THREADSMITH_OUTPUT_TOKENS ?? (isDefault ? DEFAULT_MODEL_TOKENS.reply : USUAL_REPLY),
    tools: (name) => (tools === "auto" && name === LOCAL ? "off" : tools),
    takesPictures: (name) => settings.THREADSMITH_IMAGES && name !== LOCAL,
    turnCalls: settings.THREADSMITH_TURN_CALLS,
    embedder: embedding === undefined ? undefined : createEmbedder(embedding, serverOf(settings)),
    temperature: settings.THREADSMITH_TEMPERATURE,
  };
}
