import { setTimeout as sleep } from "node:timers/promises";
import { App, SocketModeReceiver } from "@slack/bolt";
import type { Host } from "../../src/chat/platform.ts";
import { messageOf } from "../../src/errors.ts";
import { clientOptions } from "./api.ts";
import { sdkLogger } from "./logger.ts";
import type { Session } from "./session.ts";
import { isTokenRefused, tokenError } from "./setup.ts";

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 30_000;

/** The Socket Mode connection. It reconnects by itself, as the SDK would give up with an unhandled rejection. */
export class SocketConnection {
  readonly app: App;
  readonly #session: Session;
  readonly #host: Host;
  #up = false;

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
