import { findModel, LIST_TIMEOUT_MS, type ListedModel, listIfAny } from "./listing.ts";
import { type Model, ModelError, type Sampling } from "./model.ts";
import { providerAt } from "./providers.ts";
import { addressOf, connect, type Server } from "./server.ts";
import { FIRST_TOKEN_MS } from "./watchdog.ts";
import { SMALLEST_WINDOW_FOR_TOOLS, USUAL_WINDOW } from "./window.ts";

// Ollama's OpenAI route neither states nor sets the window, and samples at 1.0 whatever the model's maker chose.
// Its own routes make up for that.

export interface OllamaModel {
  name: string;
  sampling: Sampling;
  /** The window that the model was trained for. */
  longest: number | undefined;
  /** The window, where that does not depend on the server's settings. */
  fixed: number | undefined;
}

interface Shown {
  parameters?: string;
  model_info?: Record<string, unknown>;
  details?: object;
  remote_host?: string;
}

export const COPY_SUFFIX = "-threadsmith";
/** For a model whose maker chose nothing. Code wants the likeliest token. */
const FOR_CODE = { temperature: 0.2, topP: 0.9 };

async function call<T>(server: Server, route: string, body?: object, timeoutMs = LIST_TIMEOUT_MS): Promise<T> {
  const { client } = await connect(server);
  const method = route === "delete" ? "delete" : body ? "post" : "get";
  const path = `${addressOf(server).replace(/\/v1$/, "")}/api/${route}`;
  return client.request<T>({ method, path, body, signal: AbortSignal.timeout(timeoutMs) });
}

/** What Ollama says of a model. Undefined on any other server. */
export async function findOllamaModel(
  server: Server,
  listed: ListedModel | undefined,
): Promise<OllamaModel | undefined> {
  // Ollama lists each name with a tag, and with no window.
  if (!listed?.id.includes(":") || listed.window || providerAt(server.baseUrl)) return undefined;
  const shown = await call<Shown>(server, "show", { model: listed.id }).catch(() => undefined);
  if (!shown?.details) return undefined;
  const { parameters = "", model_info: info, remote_host: host } = shown;
  const isInCloud = host || /[:-]cloud$/.test(listed.id);
  const parameter = (name: string) => {
    const value = new RegExp(`^${name} +(\\S+)`, "m").exec(parameters)?.[1];
    return value === undefined ? undefined : Number(value);
  };
  const longest = Number(info?.[`${info["general.architecture"]}.context_length`]) || undefined;
  const own = parameter("num_ctx");
  return {
    name: listed.id,
    sampling: {
      temperature: parameter("temperature") ?? FOR_CODE.temperature,
      topP: parameter("top_p") ?? FOR_CODE.topP,
    },
    longest,
    fixed: isInCloud ? (longest ?? USUAL_WINDOW) : own && Math.min(own, longest ?? own),
  };
}

/** Generates nothing. Throws where the model does not fit in memory. */
function load(server: Server, model: string): Promise<unknown> {
  return call(server, "generate", { model, stream: false }, FIRST_TOKEN_MS);
}

/** The server's default shows only on a model that is loaded, so this may load it. */
export async function ollamaWindow(server: Server, { name, fixed }: OllamaModel): Promise<number | undefined> {
  if (fixed) return fixed;
  await load(server, name);
  const { models } = await call<{ models: { name: string; context_length?: number }[] }>(server, "ps");
  return models.find((running) => running.name === name)?.context_length;
}

export const wantedWindow = ({ longest = USUAL_WINDOW }: OllamaModel) => Math.min(longest, USUAL_WINDOW);

/** Adds a copy of the model, which shares its weights, with the largest window above `present` that the server loads. */
export async function widen(
  server: Server,
  model: OllamaModel,
  present: number,
): Promise<{ name: string; window: number }> {
  const name = model.name + COPY_SUFFIX;
  for (let window = wantedWindow(model); ; window = Math.floor(window / 2)) {
    await call(server, "create", { model: name, from: model.name, parameters: { num_ctx: window }, stream: false });
    try {
      await load(server, name);
      return { name, window };
    } catch (error) {
      if (window / 2 >= SMALLEST_WINDOW_FOR_TOOLS && window / 2 > present) continue;
      await call(server, "delete", { model: name });
      throw error;
    }
  }
}

/** On Ollama, sends each model's own sampling with its calls. A temperature that is set still wins. */
export function withOwnSampling(model: Model, server: Server): Model {
  const known = new Map<string, Promise<OllamaModel | undefined>>();
  const find = async (name: string) => findOllamaModel(server, findModel(await listIfAny(server), name));
  return {
    async complete(request) {
      const finding = known.get(request.model) ?? find(request.model).catch(() => void known.delete(request.model));
      known.set(request.model, finding);
      const own = (await finding)?.sampling;
      return model
        .complete({ ...request, ...own, temperature: request.temperature ?? own?.temperature })
        .catch((error) => {
          // The model may be pulled, and the call made again.
          if (error instanceof ModelError && error.fault === "setup") known.delete(request.model);
          throw error;
        });
    },
  };
}
