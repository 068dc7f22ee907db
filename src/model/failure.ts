import { messageOf } from "../errors.ts";
import type { ModelFault } from "./model.ts";
import { addressOf, type Server } from "./server.ts";
import { WINDOW_REMEDY } from "./window.ts";

/** What went wrong, in terms that do not depend on the SDK. */
export interface CallFailure {
  /** The HTTP status. A broken connection has none. */
  status?: number;
  /** The error's code, type and parameter, for matching. */
  labels: string;
  /** The server's own words, on one line and without the key. */
  detail: string;
  retryAfterMs?: number;
}

export interface Diagnosis {
  fault: ModelFault;
  /** Completes "The model server ...". */
  what: string;
  fix: string;
  /** The waits before each further try. */
  pausesMs?: number[];
}

interface ApiError extends Error {
  status?: number;
  code?: unknown;
  type?: unknown;
  param?: unknown;
  headers?: Headers;
}

const WHILE_DOWN = [250, 750, 1500];
const WHILE_THROTTLED = [1000, 2000, 4000, 8000];
const LONGEST_DETAIL = 400;
/** A shorter key is a placeholder, and masking it would garble ordinary words. */
const SHORTEST_KEY = 4;

const NO_CREDIT = /insufficient_quota|credit_balance|(spend|usage)_limit_exceeded/;
const TOO_LONG = /context[ _](length|size|window)|(prompt|input) is too long|maximum model length/i;
const FILTERED = /content_(filter|policy)|invalid_prompt|moderation/i;
const NO_SUCH_MODEL = /model_not_found|\bmodel\b.*(not found|not exist)|(invalid|unknown|not a valid) model/i;

export function readFailure(thrown: unknown, { apiKey = "", baseUrl }: Server): CallFailure {
  const error: ApiError = thrown instanceof Error ? thrown : new Error(messageOf(thrown));
  let detail = rootCause(error).replace(/^\d{3} /, "");
  if (apiKey.length >= SHORTEST_KEY) detail = detail.replaceAll(apiKey.trim(), "[key]");
  if (baseUrl) detail = detail.replaceAll(baseUrl, addressOf({ baseUrl }));
  // OpenRouter reports errors inside a 200, with the true status as the code.
  const innerStatus = typeof error.code === "number" && error.code >= 400 ? error.code : undefined;
  return {
    status: error.status ?? innerStatus,
    labels: [error.code, error.type, error.param].join(" "),
    detail: detail.replace(/\s+/g, " ").slice(0, LONGEST_DETAIL),
    retryAfterMs: readRetryAfter(error.headers?.get("retry-after")),
  };
}

function rootCause(error: Error): string {
  const cause = error instanceof AggregateError ? error.errors[0] : error.cause;
  return cause instanceof Error ? rootCause(cause) : error.message;
}

function readRetryAfter(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

/** Explains a request that failed before anything was generated. */
export function diagnose(failure: CallFailure, server: Server, model?: string): Diagnosis & { cause: string } {
  const diagnosis = classify(failure, server, model);
  // Servers echo parts of a key that they reject.
  const words = failure.status === 401 ? "" : ` (${failure.detail})`;
  return { ...diagnosis, cause: `The model server at ${addressOf(server)} ${diagnosis.what}${words}.` };
}

function classify(failure: CallFailure, server: Server, model: string | undefined): Diagnosis {
  const { status, labels, detail, retryAfterMs } = failure;
  const says = (pattern: RegExp) => pattern.test(`${labels} ${detail}`);

  if (status === 401) {
    const what = server.apiKey ? "rejected the API key" : "needs an API key";
    return { fault: "setup", what, fix: "Set OPENAI_API_KEY to a valid key for that server." };
  }
  if (status === 402 || says(NO_CREDIT)) {
    const fix = "Add credit or raise the spending limit with the provider, then try again.";
    return { fault: "setup", what: "says that the account is out of credit", fix };
  }
  if (status === 429) {
    const wait = retryAfterMs ? `${Math.ceil(retryAfterMs / 1000)} seconds` : "a minute";
    const what = "is limiting the rate of requests";
    return { fault: "unreachable", what, fix: `Try again in ${wait}.`, pausesMs: WHILE_THROTTLED };
  }
  if (status === 413 || says(TOO_LONG)) {
    return { fault: "window", what: "has too small a context window for the prompt", fix: WINDOW_REMEDY };
  }
  if (says(FILTERED)) return { fault: "refused", what: "refused the prompt", fix: "Reword the request." };
  if (model && says(NO_SUCH_MODEL)) {
    const fix = "Set THREADSMITH_MODEL to one that it has; `threadsmith doctor` lists them.";
    return { fault: "setup", what: `has no model "${model}"`, fix };
  }
  if (status === 404 || status === 405) {
    const fix = "Check OPENAI_BASE_URL, which usually ends in /v1, and THREADSMITH_MODEL.";
    return { fault: "setup", what: `answered ${status}`, fix };
  }
  if (status === undefined) {
    const fix = "Check that it is running and that OPENAI_BASE_URL is right, then try again.";
    // A connection that timed out has used up the user's patience already.
    const pausesMs = says(/timed? ?out/i) ? [] : WHILE_DOWN;
    return { fault: "unreachable", what: "could not be reached", fix, pausesMs };
  }
  if (status >= 500 || status === 408 || status === 409) {
    const what = `failed with status ${status}`;
    return { fault: "unreachable", what, fix: "Try again in a moment.", pausesMs: WHILE_DOWN };
  }
  const fix = "Check OPENAI_API_KEY and THREADSMITH_MODEL with `threadsmith doctor`.";
  return { fault: "setup", what: `rejected the request with status ${status}`, fix };
}
