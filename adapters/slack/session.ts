import type { WebClient } from "@slack/web-api";
import type { Log } from "../../src/log.ts";
import type { SlackAccess } from "./api.ts";
import type { Identity } from "./setup.ts";

/** What the parts of a started adapter share. */
export interface Session {
  access: SlackAccess;
  client: WebClient;
  bot: Identity;
  log: Log;
  /** Aborted when the adapter stops. */
  signal: AbortSignal;
}
