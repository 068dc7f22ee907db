import type { APIPromise, OpenAI } from "openai";
import type { Dialect } from "./dialect.ts";
import type { Echo, Exchange, ModelRequest, Usage } from "./model.ts";

// What the two APIs have in common: chat.ts and responses.ts each turn a request into a stream of fragments.

/** A piece of a tool call. Servers leave out any field. */
export interface CallPiece {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
  extra_content?: unknown;
}

/** One chunk of a reply, the same from every server. */
export interface Fragment extends Omit<Echo, "model"> {
  text?: string;
  reasoning?: string;
  refusal?: string;
  calls?: CallPiece[];
  /** The server is at work, with nothing to show yet. */
  isBusy?: boolean;
  finish?: string;
  usage?: Usage;
}

export type Api = (
  client: OpenAI,
  request: ModelRequest,
  dialect: Dialect,
  signal: AbortSignal,
) => AsyncGenerator<Fragment>;

export interface UserTurn {
  text: string;
  /** As `data:` addresses. */
  pictures: string[];
}

export function openingOf({ system, user, images = [] }: ModelRequest, dialect: Dialect): UserTurn {
  const pictures = images.map((png) => `data:image/png;base64,${Buffer.from(png).toString("base64")}`);
  return { text: dialect.systemRole ? user : `${system}\n\n${user}`, pictures: dialect.images ? pictures : [] };
}

/** What follows an exchange as the user's words: all that a tool's own message cannot hold. */
export function sequelOf({ calls, results, remark }: Exchange, dialect: Dialect): UserTurn | undefined {
  const pictures = dialect.images ? results.flatMap(({ picture }) => picture ?? []) : [];
  const texts = [...(calls.length === 0 ? results.map(({ text }) => text) : []), ...(remark ? [remark] : [])];
  return texts.length + pictures.length > 0 ? { text: texts.join("\n\n") || "The picture:", pictures } : undefined;
}

export function samplingOf({ temperature, topP }: ModelRequest, dialect: Dialect): object {
  return dialect.temperature ? { temperature, top_p: topP } : {};
}

/** Gemini leaves its thinking out of the output's count, and bills it as output. It shows in the total alone. */
export function outputOf(prompt: number, output: number | undefined, total: number | undefined): number {
  return Math.max(output ?? 0, (total ?? 0) - prompt);
}

/** The chunks of a stream, or the one body of a server that does not stream. */
export async function* chunksOf<Chunk, Whole = Chunk>(
  call: APIPromise<AsyncIterable<Chunk>>,
  dialect: Dialect,
  asChunk: (whole: Whole) => Chunk,
): AsyncGenerator<Chunk> {
  const response = await call.asResponse();
  const { APIError } = await import("openai");
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("text/html")) {
    await response.body?.cancel();
    throw new APIError(404, undefined, "it sent a web page, not a model's reply", undefined);
  }
  if (dialect.stream && !type.includes("application/json")) return yield* await call;
  const whole = (await response.json()) as Whole & { error?: object };
  if (whole.error) throw new APIError(undefined, whole.error, undefined, response.headers);
  yield asChunk(whole);
}
