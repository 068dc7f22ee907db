import { setTimeout as sleep } from "node:timers/promises";
import { WebAPIPlatformError, WebAPIRateLimitedError } from "@slack/web-api";
import { DeliveryError, type DeliveryFault } from "../../src/chat/platform.ts";
import { messageOf } from "../../src/errors.ts";
import { retry } from "../../src/retry.ts";

const BAD_TOKEN =
  /^(invalid_auth|not_authed|account_inactive|token_(revoked|expired)|not_allowed_token_type|user_removed_from_team|team_disabled)$/;
const THROTTLED = /^(rate_?limited|message_limit_exceeded)$/;
const FAULTS: [RegExp, DeliveryFault][] = [
  [THROTTLED, "busy"],
  [/^(service_unavailable|request_timeout|team_added_to_org|org_login_required)$/, "busy"],
  // The post keeps until the operator has mended the token.
  [BAD_TOKEN, "busy"],
  [/^(internal_error|fatal_error|unknown_error)$/, "unsure"],
  [/^(channel_not_found|not_in_channel|is_archived|thread_not_found|cannot_reply_to_message)$/, "gone"],
  [/^(restricted_action\w*|ekm_access_denied|team_access_not_granted)$/, "gone"],
  [/^\w+$/, "rejected"],
];
const ATTEMPTS = 5;
const FIRST_WAIT_MS = 50;

/** The `error` of an `ok: false` reply, or nothing for any other failure. */
export function codeOf(error: unknown): string {
  return error instanceof WebAPIPlatformError ? String(error.data.error) : "";
}

export function isBadToken(error: unknown): boolean {
  return BAD_TOKEN.test(codeOf(error));
}

/** What a failed write means to the sender. */
export function writeFault(error: unknown): DeliveryError {
  if (error instanceof DeliveryError) return error;
  if (error instanceof WebAPIRateLimitedError) {
    return new DeliveryError("busy", "Slack asks for a slower pace", error.retryAfter * 1000);
  }
  const code = codeOf(error);
  const fault = FAULTS.find(([pattern]) => pattern.test(code))?.[1];
  if (!fault) return new DeliveryError("unsure", `Slack gave no clear answer: ${messageOf(error).slice(0, 200)}`);
  return new DeliveryError(fault, `Slack answered ${code}`, THROTTLED.test(code) ? 1000 : undefined);
}

/** The same for a call that is safe to repeat, such as a read or an edit. */
export function repeatableFault(error: unknown): DeliveryError {
  const failure = writeFault(error);
  return failure.fault === "unsure" ? new DeliveryError("busy", failure.message) : failure;
}

/** For calls that no outbox repeats. Waits out every rate limit, and a few other passing failures. */
export function patiently<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  let failures = 0;
  return retry(call, {
    signal,
    minTimeout: 2 * FIRST_WAIT_MS,
    async shouldRetry({ error }) {
      const { fault, retryAfterMs } = repeatableFault(error);
      if (fault !== "busy" || isBadToken(error)) return false;
      if (retryAfterMs === undefined) return ++failures < ATTEMPTS;
      return sleep(retryAfterMs, true, { signal });
    },
    shouldConsumeRetry: ({ error }) => repeatableFault(error).retryAfterMs === undefined,
  });
}
