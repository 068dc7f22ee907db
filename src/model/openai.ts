import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../log.ts";
import { attempt } from "./attempt.ts";
import { adapt, capThatFits, type Dialect, firstDialect } from "./dialect.ts";
import { diagnose } from "./failure.ts";
import { type Completion, type Model, ModelError, type ModelRequest } from "./model.ts";
import { ABORTED, NO_USAGE } from "./reply.ts";
import { connect, type Server, type ServerAccess } from "./server.ts";
import type { Timeouts } from "./watchdog.ts";

interface Options extends Server {
  log: Log;
  timeouts?: Timeouts;
}

/** Enough to learn a whole dialect; a server that rejects both names of the cap would otherwise be asked for ever. */
const MOST_ADAPTATIONS = 7;
const LONGEST_PAUSE_MS = 60_000;

/** Any server that speaks OpenAI's chat completions. */
export function createOpenAiModel({ log, timeouts = {}, ...server }: Options): Model {
  const dialects = new Map<string, Dialect>();
  let connection: Promise<ServerAccess> | undefined;

  async function complete(original: ModelRequest): Promise<Completion> {
    connection ??= connect(server);
    const connected = await connection;
    const { model, signal } = original;
    let request = original;
    let dialect = dialects.get(model) ?? firstDialect(server);
    let adaptations = 0;
    let retries = 0;

    while (!signal.aborted) {
      const outcome = await attempt(connected, request, dialect, timeouts);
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
