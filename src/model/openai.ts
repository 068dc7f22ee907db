import type { Log } from "../log.ts";
import { retry } from "../retry.ts";
import { attempt } from "./attempt.ts";
import { adapt, capThatFits, type Dialect, firstDialect, rejectsTools, type Wishes } from "./dialect.ts";
import { type CallFailure, diagnose, minuteLimit } from "./failure.ts";
import { type Completion, type Model, ModelError, type ModelRequest } from "./model.ts";
import { ABORTED, NO_USAGE } from "./reply.ts";
import { connect, type Server, type ServerAccess } from "./server.ts";
import type { Timeouts } from "./watchdog.ts";

export interface ClientOptions extends Server, Wishes {
  log: Log;
  timeouts?: Timeouts;
  /** Told the most that one request may hold, where the account's plan allows less than the model's window. */
  onLimit?(tokens: number): void;
}

/** Enough to learn a whole dialect; a server that rejects both names of the cap would otherwise be asked for ever. */
const MOST_ADAPTATIONS = 16;
const LONGEST_PAUSE_MS = 60_000;

/** A failure that may pass. `retry` waits for as long as it says. */
class Setback extends Error {
  readonly retryAfterMs: number;

  constructor(retryAfterMs: number) {
    super("The model call is to be made again");
    this.retryAfterMs = retryAfterMs;
  }
}

/** Any server that speaks OpenAI's chat completions, or its Responses API. */
export function createOpenAiModel({ log, api, reasoning, timeouts = {}, onLimit, ...server }: ClientOptions): Model {
  const dialects = new Map<string, Dialect>();
  let connection: Promise<ServerAccess> | undefined;

  /** Asks, and asks again at once for as long as each rejection says what to change. */
  async function negotiate(original: ModelRequest): Promise<Completion | { failure: CallFailure }> {
    connection ??= connect(server);
    const { model } = original;
    let request = original;
    let dialect = dialects.get(model) ?? firstDialect(server, model, { api, reasoning });
    for (let adaptations = 0; ; adaptations++) {
      const outcome = await attempt(await connection, request, dialect, timeouts);
      if (!("failure" in outcome)) return outcome;
      const limit = minuteLimit(outcome.failure)?.limit;
      if (limit) onLimit?.(limit);
      const maxTokens = capThatFits(request, dialect, outcome.failure);
      const change = adapt(request, dialect, outcome.failure);
      if (!(maxTokens || change) || adaptations === MOST_ADAPTATIONS) return outcome;
      log.debug({ model, maxTokens, change }, "adapting the request to the model");
      if (maxTokens) request = { ...request, maxTokens, cappedBy: "server" };
      dialect = { ...dialect, ...change };
      dialects.set(model, dialect);
    }
  }

  async function tryOnce(request: ModelRequest, attemptNumber: number): Promise<Completion> {
    const outcome = await negotiate(request);
    if (!("failure" in outcome)) return outcome;
    const { failure } = outcome;
    const { model } = request;
    if (rejectsTools(request, failure)) {
      const remedy = "Set THREADSMITH_TOOLS to auto or text.";
      throw new ModelError("tools", `${model} takes no tools here (${failure.detail}). ${remedy}`, NO_USAGE, {
        forThread: `The model server takes no tools. ${remedy}`,
      });
    }
    const { fault, what, cause, fix, pausesMs } = diagnose(failure, server, model);
    const usual = pausesMs?.[attemptNumber - 1];
    // The jitter keeps projects that were throttled together from returning together.
    const pauseMs = usual && (failure.retryAfterMs ?? Math.round(usual * (0.75 + Math.random() / 2)));
    if (pauseMs === undefined || pauseMs > LONGEST_PAUSE_MS) {
      throw new ModelError(fault, `${cause} ${fix}`, NO_USAGE, {
        forThread: `The model server ${what}. ${fix}`,
        parts: { cause, fix },
        retryAfterMs: failure.retryAfterMs,
        unconnected: failure.status === undefined,
      });
    }
    log.info({ model, cause, pauseMs }, "retrying the model call");
    throw new Setback(pauseMs);
  }

  return {
    complete: (request) =>
      retry((attemptNumber) => tryOnce(request, attemptNumber), {
        signal: request.signal,
        minTimeout: 0,
        shouldRetry: ({ error }) => error instanceof Setback,
      }).catch((error) => {
        const wasWaiting = request.signal.aborted && !(error instanceof ModelError);
        throw wasWaiting ? new ModelError("aborted", ABORTED, NO_USAGE) : error;
      }),
  };
}
