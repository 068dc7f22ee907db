import { setTimeout as sleep } from "node:timers/promises";
import { App, SocketModeReceiver } from "@slack/bolt";
import { z } from "zod";
import type { Host } from "../../src/chat/platform.ts";
import { messageOf } from "../../src/errors.ts";
import { jsonIn } from "../../src/text/json.ts";
import { clientOptions } from "./api.ts";
import { sdkLogger } from "./logger.ts";
import type { Session } from "./session.ts";
import { isTokenRefused, tokenError } from "./setup.ts";

const REFRESH = z.object({ type: z.literal("disconnect"), reason: z.enum(["warning", "refresh_requested"]) });
const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 30_000;

/** The Socket Mode connection. It reconnects by itself, as the SDK would give up with an unhandled rejection. */
export class SocketConnection {
  readonly app: App;
  readonly #session: Session;
  readonly #host: Host;
  #up = false;
  #isRefreshing = false;

  constructor(session: Session, host: Host) {
    this.#session = session;
    this.#host = host;
    const { access, bot, log } = session;
    const logger = sdkLogger(log);
    const receiver = new SocketModeReceiver({
      appToken: access.appToken,
      autoReconnectEnabled: false,
      installerOptions: { clientOptions: clientOptions(access.apiUrl) },
      logger,
    });
    this.app = new App({
      receiver,
      logger,
      clientOptions: clientOptions(access.apiUrl),
      authorize: async () => ({ botToken: access.botToken, botId: bot.botId, botUserId: bot.userId }),
      convoStore: false,
      ignoreSelf: false,
    });
    this.app.error(async (error) => log.error({ platform: "slack", error: error.message }, "an event failed"));
    receiver.client.on("disconnected", () => {
      if (this.#up) void this.#reconnect();
    });
    // Slack asks for a new socket every few hours. The SDK would hang up first, and miss what came in between.
    const [deliver] = receiver.client.listeners("ws_message");
    receiver.client.removeAllListeners("ws_message").on("ws_message", (data, isBinary, socket) => {
      if (this.#up && socket === receiver.client.websocket && jsonIn(String(data), REFRESH)) void this.#refresh();
      else deliver?.(data, isBinary, socket);
    });
  }

  get up(): boolean {
    return this.#up;
  }

  async open(): Promise<void> {
    await this.app.start();
    this.#up = !this.#session.signal.aborted;
  }

  async close(): Promise<void> {
    this.#up = false;
    await this.app.stop();
  }

  /** The old socket goes on delivering until Slack closes it. If no new one opens, that is an outage like any other. */
  async #refresh(): Promise<void> {
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    await this.app.start().catch((error) => {
      this.#session.log.warn({ platform: "slack", error: messageOf(error) }, "could not refresh the socket");
    });
    this.#isRefreshing = false;
  }

  async #reconnect(): Promise<void> {
    const { signal, log } = this.#session;
    this.#up = false;
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      try {
        await sleep(wait, undefined, { signal });
        await this.open();
        return this.#host.reconnected("slack");
      } catch (error) {
        if (signal.aborted) return;
        if (isTokenRefused(error)) return this.#host.failed(tokenError("app", error));
        log.warn({ platform: "slack", error: messageOf(error) }, "could not reconnect yet");
      }
    }
  }
}
