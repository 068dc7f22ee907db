import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Finding } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import { typed } from "../invocation.ts";
import { checkModel } from "../model/doctor.ts";
import { LOCAL } from "../model/providers.ts";
import type { Settings } from "../settings.ts";
import { loadRepositories, type Repository } from "../transfer/repositories.ts";
import { hasModel } from "./environment.ts";
import { createLog } from "./logger.ts";
import { clientOf, modelNames, serverOf } from "./models.ts";

const REPOSITORY_WAIT_MS = 20_000;

const NO_MODEL: Finding = {
  ok: false,
  subject: "Model",
  detail: "None is set.",
  fix: `Run ${typed("setup")}. Or set OPENAI_API_KEY; or OPENAI_BASE_URL and THREADSMITH_MODEL; or THREADSMITH_MODEL=local (docs/models.md).`,
};

export async function checkModels(settings: Settings): Promise<Finding[]> {
  if (!hasModel(settings)) return [NO_MODEL];
  const names = Object.values(modelNames(settings));
  const models = names.filter((name) => name !== LOCAL);
  const server = serverOf(settings);
  const findings = names.includes(LOCAL) ? [checkLocal(settings.THREADSMITH_LOCAL_WEIGHTS)] : [];
  if (models.length === 0) return findings;
  if (!server.apiKey && !server.baseUrl) {
    return [...findings, { ...NO_MODEL, detail: `No server is set for ${[...new Set(models)].join(", ")}.` }];
  }
  const client = clientOf(settings, createLog("silent", []));
  return [
    ...findings,
    ...(await checkModel({ ...server, client, models, contextTokens: settings.THREADSMITH_CONTEXT_TOKENS })),
  ];
}

function checkLocal(weights: string | undefined): Finding {
  const subject = "Model local";
  if (weights && !/^(hf|https?):/.test(weights) && !existsSync(weights)) {
    const fix = "Set THREADSMITH_LOCAL_WEIGHTS to a GGUF file or an hf: address.";
    return { ok: false, subject, detail: `There are no weights at ${resolve(weights)}.`, fix };
  }
  return { ok: true, subject, detail: "Not loaded by this check. Whatever it lacks is downloaded at its first use." };
}

export async function checkRepositories(settings: Settings): Promise<Finding[]> {
  return Promise.all(loadRepositories(settings.THREADSMITH_REPOSITORIES).map(checkRepository));
}

/** Lists its branches, and downloads nothing. */
async function checkRepository(repository: Repository): Promise<Finding> {
  const { name, branch, users, roles } = repository;
  const subject = `Repository ${name}`;
  const fix = "Correct its entry in the file that THREADSMITH_REPOSITORIES names (docs/transfer.md).";
  const { refOf, withRemote } = await import("../transfer/remote.ts");
  try {
    const signal = AbortSignal.timeout(REPOSITORY_WAIT_MS);
    if (!(await withRemote(repository, signal, (remote) => remote.tipOf(refOf(repository))))) {
      return { ok: false, subject, detail: `It has no ${branch ? `branch ${branch}` : "default branch"}.`, fix };
    }
  } catch (error) {
    return { ok: false, subject, detail: messageOf(error), fix };
  }
  if (users.length + roles.length > 0) return { ok: true, subject, detail: "It can be read." };
  return { ok: true, subject, detail: "It can be read, but nobody may use it.", fix: "List its users or roles." };
}
