import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { Refusal } from "../../errors.ts";
import type { LiveApp } from "./live-app.ts";

export interface Gateway {
  port: number;
  close(): Promise<void>;
}

type Find = (token: string) => { app(): Promise<LiveApp>; touch(): void } | undefined;

/** Frameworks trust this host, and check that a form or a socket comes from it. */
const INSIDE = "localhost";
const OWN_HEADERS = { "referrer-policy": "same-origin", "x-robots-tag": "noindex", "cache-control": "no-store" };
const GONE = "This preview has ended, or never was. Ask for a new link with the preview command.";

function inward({ host = "", ...headers }: IncomingHttpHeaders): IncomingHttpHeaders {
  const own = (address: string | undefined) =>
    address?.replace(/^https?:\/\/([^/]+)/, (all, name) => (name === host ? `http://${INSIDE}` : all));
  const changed = { ...headers, host: INSIDE, origin: own(headers.origin), referer: own(headers.referer) };
  return Object.fromEntries(
    Object.entries(changed).filter(([name, value]) => value && !/^(x-forwarded-|forwarded$|cf-)/.test(name)),
  );
}

/** A cookie for a whole domain would reach other projects' previews. */
function outward(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const { location, "set-cookie": cookies } = headers;
  return {
    ...headers,
    ...OWN_HEADERS,
    ...(location && { location: location.replace(/^http:\/\/(localhost|127\.0\.0\.1)(:\d+)?(\/+|$)/, "/") }),
    ...(cookies && { "set-cookie": cookies.map((cookie) => cookie.replace(/; {0,9}domain *=[^;]*/gi, "")) }),
  };
}

function refuse(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else
    response
      .writeHead(status, {
        ...OWN_HEADERS,
        "content-type": "text/plain; charset=utf-8",
        "x-content-type-options": "nosniff",
      })
      .end(`${text}\n`);
}

/** Listens on loopback, and passes each request and WebSocket to the app that its host's first label names. */
export async function openGateway(port: number, find: Find, address = "127.0.0.1"): Promise<Gateway> {
  const previewFor = ({ headers }: IncomingMessage) => find(headers.host?.split(".")[0]?.toLowerCase() ?? "");

  async function pass(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const app = await previewFor(incoming)?.app();
    if (!app) return refuse(response, 404, GONE);
    if (app.home && incoming.url === "/") return void response.writeHead(302, { location: app.home }).end();
    const headers = { ...inward(incoming.headers), connection: "close" };
    const outgoing = request({ createConnection: app.connect, method: incoming.method, path: incoming.url, headers });
    response.on("close", () => outgoing.destroy());
    incoming.pipe(outgoing.on("error", () => {}));
    const [answer] = (await once(outgoing, "response")) as [IncomingMessage];
    const { connection: _, ...said } = outward(answer.headers);
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, said), () => {});
  }

  async function upgrade(incoming: IncomingMessage, socket: Duplex, early: Buffer): Promise<void> {
    const preview = previewFor(incoming);
    const app = await preview?.app();
    if (!preview || !app) return void socket.end("HTTP/1.1 404 Not Found\r\n\r\n");
    const inner = app.connect();
    const headers = Object.entries(inward(incoming.headers)).map(([name, value]) => `${name}: ${value}\r\n`);
    inner.write(`${incoming.method} ${incoming.url} HTTP/1.1\r\n${headers.join("")}\r\n`, "latin1");
    inner.write(early);
    inner.on("error", () => {}).on("close", () => socket.end());
    socket.on("close", () => inner.destroy()).on("data", preview.touch);
    socket.pipe(inner).pipe(socket);
  }

  const server = createServer((incoming, response) => {
    pass(incoming, response).catch((error) =>
      refuse(response, 502, error instanceof Refusal ? error.message : "The app did not answer. Reload to try again."),
    );
  });
  server.on("upgrade", (incoming, socket, early) => {
    socket.on("error", () => {});
    upgrade(incoming, socket, early).catch(() => socket.destroy());
  });
  await once(server.listen(port, address), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
    },
  };
}
