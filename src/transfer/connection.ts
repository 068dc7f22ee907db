import { Errors, type HttpClient } from "isomorphic-git";
import { messageOf, Refusal } from "../errors.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import type { Repository } from "./repositories.ts";

// More than a project may hold, because files that will be left out are downloaded too.
const MAX_DOWNLOAD_BYTES = 1.25 * LIMITS.projectBytes;
const TIMEOUT_MS = 300_000;
const ASK = "Ask the bot's operator to check its entry.";

/** How to reach a repository, in the form that isomorphic-git's fetch and push take. */
export interface Connection {
  http: HttpClient;
  url: string;
  headers: Record<string, string>;
}

/** Runs work against a repository. Any failure but a stop becomes a refusal that is free of the credential. */
export async function connect<T>(
  repository: Repository,
  signal: AbortSignal,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const { url, credentialEnv, username = "x-access-token" } = repository;
  const token = credentialEnv && process.env[credentialEnv];
  const login = token && Buffer.from(`${username}:${token}`).toString("base64");
  try {
    return await work({ http: boundedClient(signal), url, headers: login ? { Authorization: `Basic ${login}` } : {} });
  } catch (error) {
    signal.throwIfAborted();
    // A server may echo what it was sent. For the same reason the error is not kept as a cause.
    const reason = explain(error, repository.name);
    throw new Refusal(token && login ? reason.replaceAll(login, "***").replaceAll(token, "***") : reason);
  }
}

function boundedClient(signal: AbortSignal): HttpClient {
  return {
    async request({ url, method = "GET", headers = {}, body }) {
      const response = await fetch(url, {
        method,
        headers,
        body: body ? await collect(body, Number.POSITIVE_INFINITY) : null,
        redirect: "manual",
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      if (Number(response.headers.get("content-length")) > MAX_DOWNLOAD_BYTES) {
        await response.body?.cancel();
        throw tooLarge();
      }
      const bytes = await collect(response.body ?? [], MAX_DOWNLOAD_BYTES);
      return {
        url,
        statusCode: response.status,
        statusMessage: response.statusText,
        headers: Object.fromEntries(response.headers),
        body: ReadableStream.from([bytes]).values(),
      };
    },
  };
}

async function collect(chunks: AsyncIterable<Uint8Array> | Uint8Array[], limit: number) {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}

function tooLarge(): Refusal {
  return new Refusal(
    `The repository is over the download limit of ${formatBytes(MAX_DOWNLOAD_BYTES)}. Attach a zip of a part.`,
  );
}

function explain(error: unknown, name: string): string {
  if (error instanceof Refusal) return error.message;
  if (error instanceof Errors.HttpError) return `The server of ${name} ${explainStatus(error.data.statusCode)}. ${ASK}`;
  if (error instanceof Errors.SmartHttpError) return `The address of ${name} is not that of a git repository. ${ASK}`;
  if (error instanceof Errors.GitPushError) {
    const reasons = Object.values(error.data.result.refs).map((ref) => ref.error);
    return `The server of ${name} rejected the branch: ${reasons.join(", ")}. Ask whoever keeps the repository.`;
  }
  const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
  return `Could not use the repository ${name} (${cause}). Try again later. ${ASK}`;
}

function explainStatus(status: number): string {
  if (status >= 300 && status < 400) return "answered with a redirect, which is never followed";
  if (status === 401 || status === 403) return `denied access (HTTP ${status}): the credential is missing or too weak`;
  return status === 404 ? "has no such repository (HTTP 404)" : `failed (HTTP ${status})`;
}
