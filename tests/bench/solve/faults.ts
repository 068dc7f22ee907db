// Tells what an arm achieved from what the server, its key or the options did to it.
import { APIError } from "openai";
import { z } from "zod";
import { type CallFailure, diagnose, minuteLimit, readFailure } from "../../../src/model/failure.ts";
import { addressOf, type Server } from "../../../src/model/server.ts";
import { jsonIn } from "../../../src/text/json.ts";

/** As much of a reply as came. */
export interface Heard {
  status?: number;
  reply: string;
  isWhole?: boolean;
}

/** A call that its arm ended early may have neither an answer nor a failure. */
export interface Call {
  isAnswered: boolean;
  failure?: CallFailure;
}

const OF_THE_ACCOUNT_OR_ADDRESS = [401, 402, 403, 404, 429];
const CHECK_ADDRESS = "Check --base-url, which usually ends in /v1.";

/** What the model wrote, its calls of tools too, whether the reply was streamed, whole or cut off. */
export function wordsOf(reply: string): string {
  const pieces = reply.matchAll(/"(?:content|reasoning\w*|arguments)":\s*("(?:[^"\\]|\\.)*")/g);
  return [...pieces].map(([, quoted]) => JSON.parse(quoted)).join("");
}

/** An error may also come with status 200, as the body or as an event of the stream. */
export function readCall({ status, reply, isWhole }: Heard, wantsStream: boolean, server: Server): Call {
  const events = [...reply.matchAll(/^data:(.*)/gm)].map(([, data]) => data);
  const bodies = (events.length > 0 ? events : [reply]).flatMap((text) => jsonIn(text, z.any()) ?? []);
  const error = bodies.find((body) => body?.error)?.error;
  const failure = (code: number | undefined, said: object | undefined, text = reply) =>
    readFailure(new APIError(code, said, text, undefined), server);
  if (status !== 200) return { isAnswered: false, failure: failure(status, error ?? bodies[0]) };

  const choices = bodies.flatMap((body) => body?.choices ?? []);
  const isAnswered =
    choices.length > 0 && (wordsOf(reply) !== "" || (!error && choices.some((one) => one.finish_reason)));
  if (error) return { isAnswered, failure: failure(undefined, error) };
  // The SDKs would read it as an empty reply.
  if (isAnswered && wantsStream && events.length === 0)
    return { isAnswered: false, failure: failure(status, undefined, "one body, where a stream was asked for") };
  return { isAnswered, failure: isWhole && !isAnswered ? failure(status, undefined) : undefined };
}

/** An account's tokens for one minute are no window. */
const isTooLarge = (failure: CallFailure) => diagnose(failure, {}).fault === "window" && !minuteLimit(failure);

/** No prompt would have fitted beside the cap on the reply. */
const capFillsWindow = ({ detail }: CallFailure, cap = 0) =>
  Number(/maximum context length is (\d+)/.exec(detail)?.[1]) <= cap;

/** Once the model has answered, another rejection may come from what the arm or the model wrote. */
function cannotBeTheArms(failure: CallFailure): boolean {
  const { status, detail } = failure;
  if (status === undefined || status < 400 || status >= 502) return true;
  // Anthropic answers 400 when the credit is spent, and Groq 413 at the account's limit.
  return (
    OF_THE_ACCOUNT_OR_ADDRESS.includes(status) || /credit balance|usage limit/i.test(detail) || !!minuteLimit(failure)
  );
}

function hintFor(failure: CallFailure): string {
  const { status, detail } = failure;
  if (status === undefined) return `Check that it is running. ${CHECK_ADDRESS}`;
  if (status === 403 || diagnose(failure, {}).isKeyWrong) return "Check the key in OPENAI_API_KEY.";
  if (isTooLarge(failure)) return "Give its window as --context-tokens, or lower --output-tokens.";
  if (/unsupported|not support/i.test(detail) && /max_completion_tokens|temperature/.test(detail))
    return "A reasoning model needs --reasoning, and others may not take it.";
  if (/max_(completion_)?tokens/.test(detail)) return "Check --output-tokens and --reasoning.";
  if (status < 400) return `That is no model's answer. ${CHECK_ADDRESS}`;
  return [400, 404, 405].includes(status) ? "Check --model, and --base-url, which usually ends in /v1." : "";
}

/** Why an attempt with these calls says nothing about its arm, if so. A prompt that is too large is the arm's own doing. */
export function faultOf(calls: Call[], server: Server & { outputTokens?: number }): string | undefined {
  const subject = `The server at ${addressOf(server)}`;
  const failure = calls.findLast((call) => call.isAnswered || call.failure)?.failure;
  const isUnanswered = calls.length > 0 && !calls.some((call) => call.isAnswered);
  if (!failure)
    return isUnanswered ? `${subject} gave no answer in the attempt's time. Check it, or raise --seconds.` : undefined;
  const isFault = isTooLarge(failure)
    ? capFillsWindow(failure, server.outputTokens)
    : isUnanswered || cannotBeTheArms(failure);
  const what = failure.status ? `answered ${failure.status}` : "failed";
  return isFault ? `${subject} ${what}: ${failure.detail}\n${hintFor(failure)}`.trim() : undefined;
}
