import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type WebSocket, WebSocketServer } from "ws";

/** The Socket Mode side: envelopes out, acknowledgements in. */
export class Socket {
  readonly ackMs: number[] = [];
  /** Without the many for echoes of the bot's own messages. */
  readonly commandAckMs: number[] = [];
  readonly #server: WebSocketServer;
  readonly #waiting = new Map<string, { socket: WebSocket; settle(ack?: object): void }>();
  #current: WebSocket | undefined;

  constructor(server: Server) {
    this.#server = new WebSocketServer({ server }).on("connection", (socket) => this.#accept(socket));
  }

  /** A killed bot's socket can look open for a moment, so this asks for a sign of life. */
  async connected(): Promise<void> {
    while (!(await this.#answersPing())) await sleep(10);
  }

  /** Resolves with the acknowledgement's payload, or with nothing if no bot gives one. */
  deliver(type: string, payload: object, retryAttempt = 0): Promise<object | undefined> {
    const socket = this.#current;
    if (!socket) return Promise.resolve(undefined);
    const envelope_id = randomUUID();
    const sent = performance.now();
    const retry = type === "events_api" && { retry_attempt: retryAttempt, retry_reason: retryAttempt ? "timeout" : "" };
    socket.send(JSON.stringify({ envelope_id, type, payload, accepts_response_payload: !retry, ...retry }));
    return new Promise((resolve) => {
      const settle = (ack?: object) => {
        this.#waiting.delete(envelope_id);
        if (ack) this.ackMs.push(performance.now() - sent);
        if (ack && type === "slash_commands") this.commandAckMs.push(performance.now() - sent);
        resolve(ack);
      };
      this.#waiting.set(envelope_id, { socket, settle });
    });
  }

  /** Slack's routine request for a new connection. The old one carries events until then, and is asked for once more by what this returns. */
  refresh(reason = "refresh_requested"): () => void {
    const old = this.#current;
    old?.send(JSON.stringify({ type: "disconnect", reason }));
    return () => old?.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
  }

  get count(): number {
    return this.#server.clients.size;
  }

  drop(): void {
    for (const socket of this.#server.clients) socket.terminate();
    this.#current = undefined;
  }

  #accept(socket: WebSocket): void {
    this.#current = socket;
    // The SDK gives up on a server that has pinged it once and then stays silent.
    const heartbeat = setInterval(() => socket.ping(), 5000).unref();
    socket.on("error", () => socket.terminate());
    socket.on("message", (data) => {
      const { envelope_id, payload = {} } = JSON.parse(String(data));
      this.#waiting.get(envelope_id)?.settle(payload);
    });
    socket.on("close", () => {
      clearInterval(heartbeat);
      if (this.#current === socket) this.#current = undefined;
      for (const waiting of this.#waiting.values()) if (waiting.socket === socket) waiting.settle();
    });
    socket.send(JSON.stringify({ type: "hello" }));
  }

  async #answersPing(): Promise<boolean> {
    const socket = this.#current;
    if (!socket) return false;
    const settled = new AbortController();
    socket.ping();
    const outcomes = ["pong", "close"].map((event) => once(socket, event, settled).then(() => event === "pong"));
    return Promise.race(outcomes)
      .catch(() => false)
      .finally(() => settled.abort());
  }
}
