import type { Finding } from "../chat/platform.ts";
import { typed } from "../invocation.ts";
import { diagnose, readFailure } from "./failure.ts";
import { findModel, type ListedModel, listModels } from "./listing.ts";
import { type Model, ModelError } from "./model.ts";
import { findOllamaModel, ollamaWindow, wantedWindow } from "./ollama.ts";
import { addressOf, type Server } from "./server.ts";
import { SMALLEST_WINDOW_FOR_TOOLS, USUAL_REPLY, USUAL_WINDOW, WINDOW_REMEDY } from "./window.ts";

interface Options extends Server {
  /** Makes the call for a name that the server's list does not vouch for. */
  client: Model;
  models: string[];
  /** Compared with each model's window, where the server states it. */
  contextTokens?: number;
}

const MOST_NAMES_SHOWN = 12;
const BY_SETUP = `Run ${typed("setup")} and choose Ollama, which adds a copy of the model with a larger window.`;

/** Checks the server, the key and the models. Only a name that the server does not list costs tokens. */
export async function checkModel(options: Options): Promise<Finding[]> {
  const { finding, listed } = await checkServer(options);
  if (!finding.ok) return [finding];
  const findings = [finding];
  // In turn, since Ollama may have room for one model at a time.
  for (const name of new Set(options.models)) findings.push(await checkName(name, listed, options));
  return findings;
}

/** Some servers have no list, and some keys may not read it. Whether those work shows only in a call. */
export async function checkServer(server: Server): Promise<{ finding: Finding; listed: ListedModel[] }> {
  const subject = "Model server";
  const answers = { ok: true, subject, detail: `${addressOf(server)} answers.` };
  try {
    return { finding: answers, listed: await listModels(server) };
  } catch (error) {
    const failure = readFailure(error, server);
    const { cause, fix, isKeyWrong } = diagnose(failure, server);
    const isSettled = isKeyWrong || failure.status === undefined;
    return { finding: isSettled ? { ok: false, subject, detail: cause, fix } : answers, listed: [] };
  }
}

/** One small call. It names the cap of a real one, which some plans refuse, and hangs up at the first word. */
export async function tryModel(client: Model, model: string, maxTokens = USUAL_REPLY): Promise<Finding> {
  const subject = `Model ${model}`;
  try {
    await client.complete({
      model,
      system: "Answer with one word.",
      user: "Say OK.",
      maxTokens,
      signal: new AbortController().signal,
      onText: (text) => (text.trim() ? "stop" : undefined),
    });
    return { ok: true, subject, detail: "It answered a small call." };
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    return { ok: false, subject, detail: error.parts?.cause ?? error.message, fix: error.parts?.fix };
  }
}

async function checkName(name: string, listed: ListedModel[], options: Options): Promise<Finding> {
  const model = findModel(listed, name);
  if (!model) {
    // Azure lists no deployments, and Anthropic no aliases.
    const tried = await tryModel(options.client, name);
    if (tried.ok || listed.length === 0) return tried;
    const names = listed.slice(0, MOST_NAMES_SHOWN).map(({ id }) => id);
    const more = listed.length > names.length ? `, and ${listed.length - names.length} more` : "";
    return { ...tried, detail: `${tried.detail} It lists ${names.join(", ")}${more}.` };
  }
  return { subject: `Model ${name}`, ...(await checkWindow(name, model, options)) };
}

async function checkWindow(name: string, model: ListedModel, options: Options): Promise<Omit<Finding, "subject">> {
  const { contextTokens = 0 } = options;
  const ollama = await findOllamaModel(options, model);
  let { window } = model;
  try {
    if (ollama) window = await ollamaWindow(options, ollama);
  } catch (error) {
    const detail = `Ollama could not load it (${readFailure(error, options).detail}).`;
    return { ok: false, detail, fix: "Free some memory, or set THREADSMITH_MODEL to a smaller model." };
  }
  const byServer = ` Or start Ollama with OLLAMA_CONTEXT_LENGTH=${Math.max(USUAL_WINDOW, contextTokens)}.`;
  const widening = ollama?.fixed ? BY_SETUP : BY_SETUP + byServer;
  if (window && window < contextTokens) {
    const detail = `Its context window is ${window} tokens, but THREADSMITH_CONTEXT_TOKENS is ${contextTokens}.`;
    return {
      ok: false,
      detail,
      fix: ollama ? `Remove THREADSMITH_CONTEXT_TOKENS. For more room: ${widening}` : WINDOW_REMEDY,
    };
  }
  if (ollama && window) {
    const detail = `Ollama gives it a window of ${window} tokens`;
    if (window >= Math.min(SMALLEST_WINDOW_FOR_TOOLS, wantedWindow(ollama))) return { ok: true, detail: `${detail}.` };
    return { ok: false, detail: `${detail}, which is too small for tools and for most code.`, fix: widening };
  }
  return { ok: true, detail: model.id === name ? "The server has it." : `The server answers with ${model.id}.` };
}
