import { join } from "node:path";
import type { ModelOptions } from "../engine/worker/meter.ts";
import { SetupError } from "../errors.ts";
import type { Log } from "../log.ts";
import { DEFAULT_MODEL, OPENAI_URL } from "../model/defaults.ts";
import type { Model } from "../model/model.ts";
import { createOpenAiModel } from "../model/openai.ts";
import type { Persona } from "../project/schema.ts";
import type { Settings } from "../settings.ts";
import { announce } from "./logger.ts";

export const LOCAL = "local";

export function contextTokensOf(settings: Settings): number {
  return settings.THREADSMITH_CONTEXT_TOKENS ?? (settings.THREADSMITH_MODEL === LOCAL ? 16_384 : 32_768);
}

export function modelNames(settings: Settings): Record<Persona, string> {
  const isOpenAi = (settings.OPENAI_BASE_URL ?? OPENAI_URL).startsWith(OPENAI_URL);
  const nameOf = (own: string | undefined) => {
    const name = own ?? settings.THREADSMITH_MODEL ?? (isOpenAi ? DEFAULT_MODEL : undefined);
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
  const server = createOpenAiModel({ apiKey: settings.OPENAI_API_KEY, baseUrl: settings.OPENAI_BASE_URL, log });
  const local = Object.values(names).includes(LOCAL) ? await openLocal(settings) : server;
  return {
    model: { complete: (request) => (request.model === LOCAL ? local : server).complete(request) },
    names,
    concurrency: settings.THREADSMITH_MODEL_CONCURRENCY,
    maxOutputTokens: settings.THREADSMITH_OUTPUT_TOKENS,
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
