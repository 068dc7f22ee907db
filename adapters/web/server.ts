import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { messageOf, Refusal, SetupError } from "../../src/errors.ts";
import { formatBytes, LIMITS } from "../../src/files/limits.ts";
import type { Log } from "../../src/log.ts";

export interface Asked {
  url: URL;
  form(): Promise<FormData>;
}

/** A pattern of "METHOD /path", and what answers it, given the pattern's groups. */
export type Route = [pattern: RegExp, answer: (asked: Asked, ...groups: string[]) => Promise<Response>];

interface ServerOptions {
  /** 0 takes a free one. */
  port: number;
  address?: string;
  token: string;
  open: Route[];
  guarded: Route[];
  log: Log;
}

export class HttpRefusal extends Refusal {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const LOOPBACK = "127.0.0.1";
/** Any other name may be a site that has pointed its DNS at this machine. Any port will do, for a tunnel's sake. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const MAX_FORM_BYTES = LIMITS.attachedBytes + 1024 * 1024;

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    // Each preview is an origin of its own under localhost.
    "frame-src http://*.localhost:*",
    ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((kind) => `${kind} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

export async function listen(options: ServerOptions): Promise<{ origin: string; close(): void }> {
  const server = createServer(async (request, response) => {
    const answer = await route(request, options).catch((error) => explain(error, options.log));
    // Sending fails when the browser goes away, which is how every stream of events ends.
    await send(answer, response).catch(() => undefined);
  });
  await once(server.listen(options.port, options.address ?? LOOPBACK), "listening").catch((error) => {
    throw new SetupError(
      `The dashboard cannot listen on port ${options.port} (${messageOf(error)}). Set THREADSMITH_DASHBOARD_PORT to another, or to 0 for a free one.`,
    );
  });
  return {
    origin: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function route(request: IncomingMessage, { token, open, guarded }: ServerOptions): Promise<Response> {
  if (!LOOPBACK_HOST.test(request.headers.host ?? "")) {
    throw new HttpRefusal(403, `The dashboard answers only to localhost and ${LOOPBACK}.`);
  }
  const url = URL.parse(request.url ?? "", `http://${LOOPBACK}`);
  const method = request.method === "HEAD" ? "GET" : request.method;
  for (const entry of [...open, ...guarded]) {
    const [pattern, answer] = entry;
    const match = url && pattern.exec(`${method} ${url.pathname}`);
    if (!match) continue;
    if (guarded.includes(entry)) checkToken(request, url, token);
    return answer({ url, form: () => readForm(request) }, ...match.slice(1));
  }
  throw new HttpRefusal(404, "There is nothing at this address.");
}

/** Pictures, downloads and events can carry no header, so a request that only reads may have it in its address. */
function checkToken({ headers, method }: IncomingMessage, url: URL, token: string): void {
  const inAddress = method === "GET" ? url.searchParams.get("token") : undefined;
  const given = headers.authorization?.replace(/^Bearer /i, "") ?? inAddress ?? "";
  const digest = (text: string) => createHash("sha256").update(text).digest();
  if (!timingSafeEqual(digest(given), digest(token))) {
    throw new HttpRefusal(
      401,
      "The token is missing or out of date. Open the address that Threadsmith printed in a terminal, or add #token= and the value of THREADSMITH_DASHBOARD_TOKEN to this one.",
    );
  }
}

async function readForm(request: IncomingMessage): Promise<FormData> {
  const { "content-length": length, "content-type": type = "" } = request.headers;
  if (length === undefined) throw new HttpRefusal(411, "Send the form with its Content-Length.");
  if (Number(length) > MAX_FORM_BYTES) {
    throw new HttpRefusal(
      413,
      `One request may hold ${formatBytes(LIMITS.attachedBytes)}. Send fewer or smaller files.`,
    );
  }
  return new Response(request, { headers: { "content-type": type } }).formData().catch(() => {
    throw new Refusal("That is not a form. Send multipart/form-data, with the fields in docs/dashboard.md.");
  });
}

function explain(error: unknown, log: Log): Response {
  if (error instanceof Refusal) {
    return new Response(error.message, { status: error instanceof HttpRefusal ? error.status : 400 });
  }
  log.error({ err: error }, "The dashboard could not answer");
  return new Response("Something went wrong on the server. Its log has more.", { status: 500 });
}

async function send({ status, headers, body }: Response, response: ServerResponse): Promise<void> {
  response.writeHead(status, { ...HEADERS, ...Object.fromEntries(headers) });
  await pipeline(body ? Readable.fromWeb(body) : [], response);
}
