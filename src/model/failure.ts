import { messageOf } from "../errors.ts";
import { onHost } from "../invocation.ts";
import type { ModelFault } from "./model.ts";
import { addressOf, type Server, withoutRoute } from "./server.ts";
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
  isKeyWrong?: boolean;
  /** The waits before each further try. */
  pausesMs?: number[];
}

interface ApiError extends Error {
  status?: number;
  code?: unknown;
  type?: unknown;
  param?: unknown;
  headers?: Headers;
  /** The body's own `error`. */
  error?: { details?: unknown };
}

const WHILE_DOWN = [250, 750, 1500];
const WHILE_THROTTLED = [1000, 2000, 4000, 8000];
const LONGEST_DETAIL = 400;
/** A shorter key is a placeholder, and masking it would garble ordinary words. */
const SHORTEST_KEY = 4;

const WRONG_KEY = /API key not valid|pass a valid API key/i;
const NO_CREDIT = /insufficient_quota|credit.balance|(spend|usage)_limit_exceeded/;
const TOO_LONG = /context[ _](length|size|window)|(prompt|input) is too long|maximum model length/i;
const FILTERED = /content_(filter|policy)|bio_policy|invalid_prompt|moderation/i;
const NO_SUCH_MODEL =
  /model_not_found|DeploymentNotFound|not_found_error +model:|\bmodel\b.*(not found|not exist)|(invalid|unknown|not a valid) model/i;

export function readFailure(thrown: unknown, { apiKey = "", baseUrl }: Server): CallFailure {
  const error: ApiError = thrown instanceof Error ? thrown : new Error(messageOf(thrown));
  let detail = rootCause(error).replace(/^\d{3} /, "");
  if (apiKey.length >= SHORTEST_KEY) detail = detail.replaceAll(apiKey.trim(), "[key]");
  if (baseUrl) {
    detail = detail.replaceAll(withoutRoute(baseUrl), addressOf({ baseUrl })).replaceAll(new URL(baseUrl).search, "");
  }
  return {
    status: error.status ?? innerStatus(error),
    labels: [error.code, error.type, error.param].join(" "),
    detail: detail.replace(/\s+/g, " ").slice(0, LONGEST_DETAIL),
    retryAfterMs: readRetryAfter(error.headers?.get("retry-after") ?? retryDelayIn(error.error?.details)),
  };
}

/** The status that an error inside a 200 stands for. OpenRouter gives it as the code, and Responses gives a name. */
function innerStatus({ error, code, type }: ApiError): number | undefined {
  if (!error) return undefined;
  if (typeof code === "number" && code >= 400) return code;
  if (code === "rate_limit_exceeded") return 429;
  return /invalid_|image|_policy|_mismatch/.test(`${code} ${type}`) ? 400 : 500;
}

/** Gemini names the wait in the body, as "34s". */
function retryDelayIn(details: unknown): string | undefined {
  const delay = Array.isArray(details) ? details.find((detail) => detail?.retryDelay)?.retryDelay : undefined;
  return delay && String(Number.parseFloat(delay));
}

/** Groq and OpenAI count a request's prompt and its whole cap against the plan's tokens for one minute. */
export function minuteLimit({ detail }: CallFailure): { limit: number; requested: number } | undefined {
  const [, limit, requested] = /\(TPM\): Limit (\d+), Requested (\d+)/.exec(detail) ?? [];
  return Number(requested) > Number(limit) ? { limit: Number(limit), requested: Number(requested) } : undefined;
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

  const scopes = /Missing scopes: ([\w.]*\w)/i.exec(detail)?.[1];
  if (scopes) {
    const fix = "Give the key that permission, or set OPENAI_API_KEY to one that has it.";
    return { fault: "setup", what: `says that the API key lacks the permission ${scopes}`, fix };
  }
  // Gemini answers 400.
  if (status === 401 || says(WRONG_KEY)) {
    const what = server.apiKey ? "rejected the API key" : "needs an API key";
    return { fault: "setup", what, fix: "Set OPENAI_API_KEY to a valid key for that server.", isKeyWrong: true };
  }
  const limit = minuteLimit(failure)?.limit;
  if (limit) {
    const what = `allows this account ${limit.toLocaleString("en")} tokens a minute, which is too few for the prompt`;
    const fix = `Try again: prompts now stay within that, and THREADSMITH_CONTEXT_TOKENS=${limit} keeps them so after a restart. A higher plan allows more.`;
    return { fault: "window", what, fix };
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
    const fix = says(/deployment/i)
      ? "Set THREADSMITH_MODEL to the name of a deployment, as Azure's portal shows it."
      : "Set THREADSMITH_MODEL, or the persona's own setting, to one that it has.";
    return { fault: "setup", what: `has no model "${model}"`, fix };
  }
  if (status === 404 || status === 405) {
    const fix = "Check OPENAI_BASE_URL, which usually ends in /v1, and THREADSMITH_MODEL.";
    return { fault: "setup", what: `answered ${status}`, fix };
  }
  if (status === undefined) {
    const outside = onHost(addressOf(server));
    const fix = outside
      ? `In a container, that address is the container's own. For a server on the host, set OPENAI_BASE_URL to ${outside}. On Linux, the server must listen on Docker's bridge too.`
      : "Check that it is running and that OPENAI_BASE_URL is right, then try again.";
    // A connection that timed out has used up the user's patience already.
    const pausesMs = says(/timed? ?out/i) ? [] : WHILE_DOWN;
    return { fault: "unreachable", what: "could not be reached", fix, pausesMs };
  }
  if (status >= 500 || status === 408 || status === 409) {
    const what = `failed with status ${status}`;
    return { fault: "unreachable", what, fix: "Try again in a moment.", pausesMs: WHILE_DOWN };
  }
  const fix = "Check that OPENAI_API_KEY may use THREADSMITH_MODEL, and that this is a model for chat.";
  return { fault: "setup", what: `rejected the request with status ${status}`, fix };
}
