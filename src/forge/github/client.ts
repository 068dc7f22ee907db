import { Octokit } from "@octokit/core";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { shorten } from "../../text/markdown.ts";
import { type ForgeAddress, ForgeError } from "../forge.ts";
import { siteOf } from "../links.ts";

const TIMEOUT_MS = 30_000;
const PAGE = 100;
const MOST_PAGES = 10;
/** Polling leaves this share of the hour's requests to what people ask for. */
const RESERVE = 0.1;
const SECONDARY_WAIT_MS = 60_000;
const ASK = "`docs/pull-requests.md` tells the bot's operator what the token needs.";

type Headers = Record<string, string | number | undefined>;
type Answered = { data: unknown; headers: Headers };
export type Parameters = Record<string, unknown>;

/** GitHub counts by credential, so repositories that share one share this. */
const allowances = new Map<string, { spentUntil: number; lowUntil: number }>();
/** An answer of 304 to a conditional request is not counted. */
const answers = new LRUCache<string, Answered>({
  maxSize: 32_000_000,
  sizeCalculation: ({ data }) => JSON.stringify(data ?? null).length,
});

const forbidden = new LRUCache<string, true>({ max: 1_000, ttl: 3_600_000 });

const Failure = z.object({
  status: z.number().optional(),
  message: z.string(),
  response: z.object({ headers: z.record(z.string(), z.any()).optional() }).optional(),
});

/** One repository's calls to GitHub. A `route` is as in GitHub's reference, less `/repos/{owner}/{repo}`. */
export class Client {
  readonly owner: string;
  readonly #repo: string;
  readonly #name: string;
  readonly #token: string | undefined;
  readonly #account: string;
  readonly #octokit: Octokit;

  constructor({ name, url, credentialEnv }: ForgeAddress, api: string) {
    [this.owner = "", this.#repo = ""] = siteOf(url).split("/").slice(-2);
    this.#name = name;
    this.#token = credentialEnv && process.env[credentialEnv];
    this.#account = `${api} ${credentialEnv}`;
    const silent = { debug() {}, info() {}, warn() {}, error() {} };
    this.#octokit = new Octokit({ baseUrl: api, auth: this.#token, userAgent: "Threadsmith", log: silent });
  }

  /** For a call that nobody waits for. */
  requireSpare(): void {
    const { lowUntil = 0 } = allowances.get(this.#account) ?? {};
    if (Date.now() < lowUntil) throw limited(lowUntil);
  }

  async call(method: string, route: string, parameters: Parameters, signal: AbortSignal): Promise<Answered> {
    const path = `${method} /repos/{owner}/{repo}${route}`;
    const { request, ...own } = parameters;
    const all = { owner: this.owner, repo: this.#repo, ...own };
    const key = JSON.stringify([this.#account, path, all]);
    const known = method === "GET" ? answers.get(key) : undefined;
    const headers = {
      "x-github-api-version": "2022-11-28",
      ...(known && { "if-none-match": String(known.headers.etag) }),
    };
    return this.#guarded(signal, async (limit) => {
      const answer = await this.#octokit
        .request(path, { ...all, headers, request: { ...(request as object), signal: limit } })
        .catch((error) =>
          known && error.status === 304 ? { ...known, fresh: error.response.headers } : Promise.reject(error),
        );
      this.#note("fresh" in answer ? answer.fresh : answer.headers);
      if (method === "GET" && answer.headers.etag && !request)
        answers.set(key, { data: answer.data, headers: answer.headers });
      return answer;
    });
  }

  /** For what a token may not read, or what is not there. A refusal counts against the limit, so it is remembered. */
  async unlessHidden<T>(what: string, read: () => Promise<T>): Promise<T | undefined> {
    const key = `${this.#account} ${this.#name} ${what}`;
    if (forbidden.has(key)) return undefined;
    return read().catch((error) => {
      if (!(error instanceof ForgeError) || ![403, 404].includes(error.status ?? 0)) throw error;
      if (error.status === 403) forbidden.set(key, true);
      return undefined;
    });
  }

  async get<T>(route: string, parameters: Parameters, schema: z.ZodType<T>, signal: AbortSignal): Promise<T> {
    return this.read((await this.call("GET", route, parameters, signal)).data, schema);
  }

  /** `schema` finds the list in a page. A full page's link to the next may be as old as the page, so it goes on anyway. */
  async list<T>(route: string, parameters: Parameters, schema: z.ZodType<T[]>, signal: AbortSignal): Promise<T[]> {
    const all: T[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const { data, headers } = await this.call("GET", route, { ...parameters, per_page: PAGE, page }, signal);
      const items = this.read(data, schema);
      all.push(...items);
      if (items.length < PAGE && !String(headers.link).includes('rel="next"')) break;
    }
    return all;
  }

  graphql(query: string, variables: Parameters, signal: AbortSignal): Promise<unknown> {
    return this.#guarded(signal, (limit) => this.#octokit.graphql(query, { ...variables, request: { signal: limit } }));
  }

  read<T>(data: unknown, schema: z.ZodType<T>): T {
    const { success, data: value } = schema.safeParse(data);
    if (success) return value;
    throw new ForgeError(
      `The API of ${this.#name} does not answer as GitHub's does. Ask the bot's operator to check its \`api\`.`,
      200,
      false,
    );
  }

  async #guarded<T>(signal: AbortSignal, work: (limit: AbortSignal) => Promise<T>): Promise<T> {
    const { spentUntil = 0 } = allowances.get(this.#account) ?? {};
    if (Date.now() < spentUntil) throw limited(spentUntil);
    try {
      return await work(AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
    } catch (error) {
      signal.throwIfAborted();
      // The error holds the request, so it is not kept as a cause.
      throw this.#explain(Failure.safeParse(error).data ?? { message: String(error) });
    }
  }

  #note(headers: Headers, spentUntil = 0): void {
    const [left, limit, reset] = ["remaining", "limit", "reset"].map((name) =>
      Number(headers[`x-ratelimit-${name}`]),
    ) as [number, number, number];
    const until = Math.max(spentUntil, left === 0 ? reset * 1000 : 0);
    allowances.set(this.#account, { spentUntil: until, lowUntil: left < limit * RESERVE ? reset * 1000 : until });
  }

  #explain({ status, message, response }: z.infer<typeof Failure>): ForgeError {
    const said = shorten(
      (this.#token ? message.replaceAll(this.#token, "***") : message).replace(/ - https:\S+$/, ""),
      300,
    );
    const headers: Headers = response?.headers ?? {};
    const isLimited = headers["retry-after"] || headers["x-ratelimit-remaining"] === "0" || said.includes("rate limit");
    if (status === 429 || (status === 403 && isLimited)) {
      const wait =
        Number(headers["retry-after"]) * 1000 || (headers["x-ratelimit-remaining"] === "0" ? 0 : SECONDARY_WAIT_MS);
      this.#note(headers, Date.now() + wait);
      return limited(allowances.get(this.#account)?.spentUntil ?? 0);
    }
    if (status === undefined && response) return new ForgeError(`GitHub refused: ${said}. ${ASK}`, 200, false);
    if (!response || (status ?? 0) >= 500)
      return new ForgeError(`GitHub gave no answer (${said}). Try again later.`, undefined, true);
    const needed = headers["x-accepted-github-permissions"];
    const causes: Record<number, string> = {
      401: `GitHub does not accept the token of ${this.#name}. ${ASK}`,
      403: `GitHub forbids that for the token of ${this.#name} (${said}${needed ? `; it needs ${needed}` : ""}). ${ASK}`,
      404: `GitHub has no such thing in ${this.#name}, or hides it from the token. ${ASK}`,
    };
    return new ForgeError(causes[status ?? 0] ?? `GitHub refused: ${said}.`, status, false);
  }
}

function limited(until: number): ForgeError {
  const minutes = Math.max(1, Math.ceil((until - Date.now()) / 60_000));
  return new ForgeError(
    `GitHub's rate limit is reached. Try again in ${minutes === 1 ? "a minute" : `${minutes} minutes`}.`,
    429,
    true,
  );
}
