import { CallCollector } from "./calls.ts";
import { chat } from "./chat.ts";
import { capOf, type Dialect } from "./dialect.ts";
import { type CallFailure, readFailure } from "./failure.ts";
import type { Completion, ModelRequest } from "./model.ts";
import { ABORTED, ModelReply, picturesIn, promptText } from "./reply.ts";
import { responses } from "./responses.ts";
import { addressOf, type ServerAccess } from "./server.ts";
import { startWatchdog, type Timeouts } from "./watchdog.ts";
import { truncationWarning, WINDOW_REMEDY } from "./window.ts";
import type { Fragment } from "./wire.ts";

interface Ending {
  finish?: string;
  refusal: string;
  calls: CallCollector;
  failure?: CallFailure;
}

const WHOLE = ["stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "tool_use", "function_call"];
const CAPPED = ["length", "max_tokens", "model_length"];
/** No real reply averages this much, so a server that sends more than the cap's worth is ignoring the cap. */
const MOST_CHARS_PER_TOKEN = 6;

/** One request. Returns a failure only if nothing was generated, so that another try wastes nothing. */
export async function attempt(
  connection: ServerAccess,
  request: ModelRequest,
  dialect: Dialect,
  timeouts: Timeouts,
): Promise<Completion | { failure: CallFailure }> {
  const reply = new ModelReply(request);
  const ending: Ending = { refusal: "", calls: new CallCollector() };
  const cap = capOf(request, dialect);
  const api = { chat, responses }[dialect.api];
  const watchdog = startWatchdog(timeouts);
  try {
    const signal = AbortSignal.any([request.signal, watchdog.signal]);
    for await (const piece of api(connection.client, request, dialect, signal)) {
      if (piece.text || piece.reasoning || piece.refusal || piece.calls?.length) watchdog.feed();
      else if (piece.isBusy) watchdog.wait();
      take(piece, reply, ending);
      if (reply.stopped || signal.aborted) break;
      if (!ending.finish && reply.size > cap * MOST_CHARS_PER_TOKEN) {
        ending.finish = "length";
        break;
      }
    }
  } catch (error) {
    ending.failure = readFailure(error, connection);
  } finally {
    watchdog.stop();
  }

  // An aborted stream ends as quietly as a whole one, and so does one that the server dropped.
  if (request.signal.aborted) throw reply.error("aborted", ABORTED);
  if (reply.stopped || ending.finish) return conclude(reply, ending, request, dialect);

  const who = `The model server at ${addressOf(connection)}`;
  if (watchdog.signal.aborted) {
    const hint = dialect.stream
      ? " If it answers one request at a time, set THREADSMITH_MODEL_CONCURRENCY=1."
      : " It refuses to stream, so a whole reply must come in that time. OpenAI streams once your organization is verified.";
    const what = `${watchdog.signal.reason}. Try again, or choose a faster model.${reply.size ? "" : hint}`;
    throw reply.error(reply.size ? "interrupted" : "unreachable", `${who} ${what}`, `The model server ${what}`);
  }
  const failure = ending.failure ?? { labels: "", detail: "the stream ended early" };
  if (!reply.size) return { failure };
  const message = `${who} broke off in mid-reply (${failure.detail}). Try again.`;
  throw reply.error("interrupted", message, "The model server broke off in mid-reply. Try again.");
}

function take(piece: Fragment, reply: ModelReply, ending: Ending): void {
  reply.addReasoning(piece.reasoning ?? "");
  reply.addText(piece.text ?? "");
  for (const call of piece.calls ?? []) reply.addArguments(String(call.function?.arguments ?? ""));
  ending.calls.add(piece);
  reply.reported = piece.usage ?? reply.reported;
  ending.refusal += piece.refusal ?? "";
  ending.finish ??= piece.finish;
}

function conclude(
  reply: ModelReply,
  { finish = "", refusal, calls }: Ending,
  request: ModelRequest,
  dialect: Dialect,
): Completion {
  if (refusal) throw reply.error("refused", `The model declined: "${refusal}" Reword the request.`);
  if (reply.stopped || WHOLE.includes(finish)) {
    const warning = reply.reported && truncationWarning(promptText(request), reply.reported.promptTokens);
    const completion = reply.complete(warning, reply.stopped ? undefined : calls.finish(request.model));
    return !dialect.images && picturesIn(request) > 0 ? { ...completion, lostPictures: true } : completion;
  }
  if (CAPPED.includes(finish)) throw cutOff(reply, capOf(request, dialect));
  if (finish === "content_filter") {
    throw reply.error("refused", "The provider's content filter refused the reply. Reword the request.");
  }
  const message = `The model server gave up in mid-reply (${finish}). Try again.`;
  throw reply.error("interrupted", message, "The model server gave up in mid-reply. Try again.");
}

/** A server also reports "length" when the reply fills its window, well short of the cap. */
function cutOff(reply: ModelReply, cap: number) {
  const { promptTokens, completionTokens, estimated } = reply.usage;
  if (estimated || completionTokens >= cap * 0.9) return reply.cutOff(cap);
  const total = (promptTokens + completionTokens).toLocaleString("en");
  return reply.error(
    "length",
    `The model's reply was cut off: the server's context window seems to end at ${total} tokens. ${WINDOW_REMEDY}`,
  );
}
