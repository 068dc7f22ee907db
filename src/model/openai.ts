import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../log.ts";
import { attempt } from "./attempt.ts";
import { chat } from "./chat.ts";
import { adapt, capThatFits, type Dialect, firstDialect, rejectsTools } from "./dialect.ts";
import { diagnose, readFailure } from "./failure.ts";
import { type Completion, type Embedder, type Model, ModelError, type ModelRequest } from "./model.ts";
import { ABORTED, NO_USAGE } from "./reply.ts";
import { responses } from "./responses.ts";
import { connect, isOpenAi, type Server, type ServerAccess } from "./server.ts";
import type { Timeouts } from "./watchdog.ts";

interface Options extends Server {
  log: Log;
  api?: "auto" | "chat" | "responses";
  /** The effort to ask for. */
  reasoning?: string;
  timeouts?: Timeouts;
}

/** Enough to learn a whole dialect; a server that rejects both names of the cap would otherwise be asked for ever. */
const MOST_ADAPTATIONS = 12;
const LONGEST_PAUSE_MS = 60_000;

/** Any server that speaks OpenAI's chat completions, or its Responses API. */
export function createOpenAiModel({ log, api = "auto", reasoning, timeouts = {}, ...server }: Options): Model {
  const speak = api === "responses" || (api === "auto" && isOpenAi(server)) ? responses : chat;
  const dialects = new Map<string, Dialect>();
  let connection: Promise<ServerAccess> | undefined;

  async function complete(original: ModelRequest): Promise<Completion> {
    connection ??= connect(server);
    const connected = await connection;
    const { model, signal } = original;
    let request = original;
    let dialect = dialects.get(model) ?? firstDialect(server, model, reasoning);
    let adaptations = 0;
    let retries = 0;

    while (!signal.aborted) {
      const outcome = await attempt(speak, connected, request, dialect, timeouts);
      if (!("failure" in outcome)) return outcome;
      const { failure } = outcome;

      const maxTokens = capThatFits(request, failure);
      const change = adapt(request, dialect, failure);
      if ((maxTokens || change) && adaptations++ < MOST_ADAPTATIONS) {
        log.debug({ model, maxTokens, change }, "adapting the request to the model");
        request = { ...request, maxTokens: maxTokens ?? request.maxTokens };
        dialect = { ...dialect, ...change };
        dialects.set(model, dialect);
        continue;
      }

      if (rejectsTools(request, failure)) {
        const remedy = "Set THREADSMITH_TOOLS to auto or text.";
        throw new ModelError("tools", `${model} takes no tools here (${failure.detail}). ${remedy}`, NO_USAGE, {
          forThread: `The model server takes no tools. ${remedy}`,
        });
      }
      const { fault, what, cause, fix, pausesMs } = diagnose(failure, server, model);
      const usual = pausesMs?.[retries++];
      // The jitter keeps projects that were throttled together from returning together.
      const pauseMs = usual && (failure.retryAfterMs ?? Math.round(usual * (0.75 + Math.random() / 2)));
      if (pauseMs === undefined || pauseMs > LONGEST_PAUSE_MS) {
        throw new ModelError(fault, `${cause} ${fix}`, NO_USAGE, {
          forThread: `The model server ${what}. ${fix}`,
          retryAfterMs: failure.retryAfterMs,
          unconnected: failure.status === undefined,
        });
      }
      log.info({ model, cause, pauseMs }, "retrying the model call");
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
    throw new ModelError("aborted", ABORTED, NO_USAGE);
  }

  return { complete };
}

/** A model of the server's `/embeddings`. Ranking does without it, so nothing is tried twice. */
export function createEmbedder(name: string, server: Server): Embedder {
  let connection: Promise<ServerAccess> | undefined;
  return {
    name,
    async embed(input, signal) {
      connection ??= connect(server);
      const { client } = await connection;
      try {
        // The SDK's own choice is base64, which some servers ignore.
        const body = { model: name, input, encoding_format: "float" } as const;
        const { data, usage } = await client.embeddings.create(body, {
          signal: AbortSignal.any([signal, AbortSignal.timeout(LONGEST_PAUSE_MS)]),
        });
        if (data.length !== input.length) throw new Error(`${data.length} vectors came for ${input.length} texts`);
        const vectors = data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding);
        return { vectors, tokens: usage?.prompt_tokens || undefined };
      } catch (error) {
        const { fault, cause } = diagnose(readFailure(error, server), server, name);
        throw new ModelError(fault, cause, NO_USAGE);
      }
    },
  };
}
