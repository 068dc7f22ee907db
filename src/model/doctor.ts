import type { Finding } from "../chat/platform.ts";
import { diagnose, readFailure } from "./failure.ts";
import { addressOf, findModel, type ListedModel, listModels, type Server } from "./server.ts";
import { WINDOW_REMEDY } from "./window.ts";

interface Options extends Server {
  models: string[];
  /** Compared with each model's window, where the server states it. */
  contextTokens?: number;
}

const MOST_NAMES_SHOWN = 12;

/** Checks the server, the key and the models' names, spending no tokens. */
export async function checkModel({ models, contextTokens = 0, ...server }: Options): Promise<Finding[]> {
  const { finding, listed } = await checkServer(server);
  if (!finding.ok) return [finding];
  return [finding, ...[...new Set(models)].map((name) => checkName(name, listed, contextTokens))];
}

export async function checkServer(server: Server): Promise<{ finding: Finding; listed: ListedModel[] }> {
  const subject = "Model server";
  const address = addressOf(server);
  const answers = { ok: true, subject, detail: `${address} answers.` };
  try {
    return { finding: answers, listed: await listModels(server) };
  } catch (error) {
    const failure = readFailure(error, server);
    // Some servers have no list and some keys may not read it, but a 404 at a bare host means a missing /v1.
    const hasNoList = [404, 405, 501].includes(failure.status ?? 0) && /\/\/[^/]+\/./.test(address);
    if (hasNoList || /missing scopes/i.test(failure.detail)) return { finding: answers, listed: [] };
    const { cause, fix } = diagnose(failure, server);
    return { finding: { ok: false, subject, detail: cause, fix }, listed: [] };
  }
}

function checkName(name: string, listed: ListedModel[], contextTokens: number): Finding {
  const subject = `Model ${name}`;
  if (listed.length === 0)
    return { ok: true, subject, detail: "The server lists no models, so the name is unchecked." };

  const model = findModel(listed, name);
  if (!model) {
    const names = listed.slice(0, MOST_NAMES_SHOWN).map(({ id }) => id);
    const more = listed.length > names.length ? `, or ${listed.length - names.length} more` : "";
    const fix = `Set THREADSMITH_MODEL, or the persona's own setting, to one of: ${names.join(", ")}${more}.`;
    return { ok: false, subject, detail: "The server does not list it.", fix };
  }
  if (model.window && model.window < contextTokens) {
    const detail = `Its context window is ${model.window} tokens, but THREADSMITH_CONTEXT_TOKENS is ${contextTokens}.`;
    return { ok: false, subject, detail, fix: WINDOW_REMEDY };
  }
  return {
    ok: true,
    subject,
    detail: model.id === name ? "The server has it." : `The server answers with ${model.id}.`,
  };
}
