import type OpenAI from "openai";
import { capOf, type Dialect } from "./dialect.ts";
import type { Exchange } from "./model.ts";
import { type Api, chunksOf, type Fragment, openingOf, outputOf, samplingOf, sequelOf, type UserTurn } from "./wire.ts";

type StreamEvent = OpenAI.Responses.ResponseStreamEvent;
type WholeResponse = OpenAI.Responses.Response;

/** The Responses API. Nothing is stored on the server, so the reasoning travels back and forth, encrypted. */
export const responses: Api = async function* (client, request, dialect, signal) {
  const { APIError } = await import("openai");
  const { model, tools, mustAnswer, exchanges = [] } = request;
  const body = {
    model,
    stream: dialect.stream,
    store: false,
    ...(dialect.systemRole && { instructions: request.system }),
    input: [userItem(openingOf(request, dialect)), ...exchanges.flatMap((each) => itemsOf(each, model, dialect))],
    max_output_tokens: capOf(request, dialect),
    ...(dialect.encryptedReasoning && { include: ["reasoning.encrypted_content"] }),
    ...(tools && { tools: tools.map((tool) => ({ type: "function", ...tool, strict: false })) }),
    ...(tools && mustAnswer && { tool_choice: "none" }),
    ...(dialect.reasoning && { reasoning: { effort: dialect.reasoning } }),
    ...samplingOf(request, dialect),
  } as OpenAI.Responses.ResponseCreateParamsStreaming;
  const call = client.responses.create(body, { signal });
  const asEvent = (response: WholeResponse) => ({ type: "response.completed", response }) as StreamEvent;
  const done: WholeResponse["output"] = [];
  let hasText = false;
  let isAside = false;
  let gap = "";
  for await (const event of chunksOf(call, dialect, asEvent)) {
    const error = event.type === "error" ? event : event.type === "response.failed" && event.response.error;
    if (error) throw new APIError(undefined, error, undefined, undefined);
    if (event.type === "response.output_item.added" && event.item.type === "message") {
      isAside = event.item.phase === "commentary";
      gap = hasText ? "\n\n" : "";
    }
    if (event.type === "response.output_item.done") done.push(event.item);

    if (event.type === "response.output_text.delta" && !isAside) {
      yield { text: gap + event.delta };
      [hasText, gap] = [true, ""];
    } else if (event.type === "response.refusal.delta") {
      yield { refusal: event.delta };
      hasText = true;
    } else if ("delta" in event) yield { reasoning: event.delta };
    else if (event.type === "response.completed" || event.type === "response.incomplete") {
      yield endOf(event.response, done.length > 0 ? done : (event.response.output ?? []), hasText);
    } else yield { isBusy: true };
  }
};

function endOf({ usage, status, incomplete_details }: WholeResponse, items: WholeResponse["output"], hasText: boolean) {
  const messages = hasText ? [] : items.filter((item) => item.type === "message");
  // A reply is read by its form, so commentary must not stand before an answer. Beside calls, it is all the text.
  const answers = messages.filter(({ phase }) => phase !== "commentary");
  const parts = (answers.length > 0 ? answers : messages).map(({ content }) => content);
  const reason = incomplete_details?.reason ?? (status === "completed" ? undefined : status);
  return {
    text: parts.map((each) => each.map((part) => ("text" in part ? part.text : "")).join("")).join("\n\n"),
    refusal: parts.flat().find((part) => part.type === "refusal")?.refusal,
    calls: items.flatMap((item) => (item.type === "function_call" ? [{ id: item.call_id, function: item }] : [])),
    items: items.map((item) => ({ ...item })),
    finish: reason === "max_output_tokens" ? "length" : (reason ?? "stop"),
    usage: usage
      ? {
          promptTokens: usage.input_tokens,
          completionTokens: outputOf(usage.input_tokens, usage.output_tokens, usage.total_tokens),
          cachedTokens: usage.input_tokens_details?.cached_tokens ?? 0,
          estimated: false,
        }
      : undefined,
  } satisfies Fragment;
}

function userItem({ text, pictures }: UserTurn): object {
  const parts = pictures.map((image_url) => ({ type: "input_image", image_url, detail: "auto" }));
  return { role: "user", content: [{ type: "input_text", text }, ...parts] };
}

function itemsOf(exchange: Exchange, model: string, dialect: Dialect): object[] {
  const { text, calls, echo, results } = exchange;
  const own = echo?.model === model ? echo.items : undefined;
  // An id without the content would name what the server was told not to store.
  const said = own?.filter(
    (item) => item.type !== "reasoning" || (dialect.encryptedReasoning && item.encrypted_content),
  ) ?? [
    ...(text ? [{ role: "assistant", content: text }] : []),
    ...calls.map(({ id, name, arguments: given }) => ({ type: "function_call", call_id: id, name, arguments: given })),
  ];
  const sequel = sequelOf(exchange, dialect);
  return [
    ...said.map((item: Record<string, unknown>) => (item.type === "reasoning" ? item : { ...item, id: undefined })),
    ...calls.map(({ id }, index) => ({
      type: "function_call_output",
      call_id: id,
      output: results[index]?.text ?? "",
    })),
    ...(sequel ? [userItem(sequel)] : []),
  ];
}
