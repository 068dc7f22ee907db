import { join } from "node:path";
import type { ModelOptions } from "../engine/worker/meter.ts";
import { SetupError } from "../errors.ts";
import type { Log } from "../log.ts";
import { DEFAULT_MODEL, DEFAULT_MODEL_TOKENS } from "../model/defaults.ts";
import type { Model } from "../model/model.ts";
import { createEmbedder, createOpenAiModel } from "../model/openai.ts";
import { findModel, isOpenAi, listModels, type Server } from "../model/server.ts";
import { ContextWindow } from "../model/window.ts";
import type { Persona } from "../project/schema.ts";
import type { Settings } from "../settings.ts";
import { announce } from "./logger.ts";

export const LOCAL = "local";

export function contextTokensOf(settings: Settings): number {
  return settings.THREADSMITH_CONTEXT_TOKENS ?? (settings.THREADSMITH_MODEL === LOCAL ? 16_384 : 32_768);
}

const serverOf = (settings: Settings): Server => ({
  apiKey: settings.OPENAI_API_KEY,
  baseUrl: settings.OPENAI_BASE_URL,
});

export function windowOf(settings: Settings): ContextWindow {
  const guess = contextTokensOf(settings);
  if (settings.THREADSMITH_CONTEXT_TOKENS) return new ContextWindow(guess);
  return new ContextWindow(guess, async () => {
    const [server, names] = [serverOf(settings), Object.values(modelNames(settings))];
    const isListed = !isOpenAi(server) && names.some((name) => name !== LOCAL);
    const listed = isListed ? await listModels(server).catch(unlessUnreachable) : [];
    const stated = (name: string) => (name === LOCAL ? undefined : findModel(listed, name)?.window);
    const known = (name: string) => (name === DEFAULT_MODEL ? DEFAULT_MODEL_TOKENS.window : guess);
    return Math.min(...names.map((name) => stated(name) ?? known(name)));
  });
}

/** A server that answers with no list will have none later either. */
function unlessUnreachable(error: { status?: number }): [] {
  if (error.status === 503 || (error.status === undefined && error instanceof Error && "cause" in error)) throw error;
  return [];
}

export function modelNames(settings: Settings): Record<Persona, string> {
  const nameOf = (own: string | undefined) => {
    const name = own ?? settings.THREADSMITH_MODEL ?? (isOpenAi(serverOf(settings)) ? DEFAULT_MODEL : undefined);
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

/** The server that the settings name, and the built-in model for any persona whose model is `local`. */
export async function openModels(settings: Settings, log: Log): Promise<ModelOptions> {
  const names = modelNames(settings);
  const {
    THREADSMITH_API: api,
    THREADSMITH_REASONING: reasoning,
    THREADSMITH_TOOLS: tools,
    THREADSMITH_EMBEDDING_MODEL: embedding,
  } = settings;
  const server = createOpenAiModel({ ...serverOf(settings), api, reasoning, log });
  const isDefault = Object.values(names).every((name) => name === DEFAULT_MODEL);
  const local = Object.values(names).includes(LOCAL) ? await openLocal(settings) : server;
  return {
    model: { complete: (request) => (request.model === LOCAL ? local : server).complete(request) },
    names,
    concurrency: settings.THREADSMITH_MODEL_CONCURRENCY,
    maxOutputTokens: settings.THREADSMITH_OUTPUT_TOKENS ?? (isDefault ? DEFAULT_MODEL_TOKENS.reply : 16_000),
    tools: (name) => (tools === "auto" && name === LOCAL ? "off" : tools),
    takesPictures: (name) => settings.THREADSMITH_IMAGES && name !== LOCAL,
    turnCalls: settings.THREADSMITH_TURN_CALLS,
    embedder: embedding === undefined ? undefined : createEmbedder(embedding, serverOf(settings)),
    temperature: settings.THREADSMITH_TEMPERATURE,
  };
}

async function openLocal(settings: Settings): Promise<Model> {
  const { createLocalModel } = await import("../model/local.ts");
  const model = createLocalModel({
    weights: settings.THREADSMITH_LOCAL_WEIGHTS,
    dir: join(settings.THREADSMITH_CACHE_DIR, "local-model"),
    contextTokens: contextTokensOf(settings),
    announce,
  });
  await model.prepare();
  return model;
}
