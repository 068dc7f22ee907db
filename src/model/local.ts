import { availableParallelism, totalmem } from "node:os";
import PQueue from "p-queue";
import { messageOf, SetupError } from "../errors.ts";
import { paragraphs } from "../text/markdown.ts";
import { type InstallPlace, install } from "./install.ts";
import type { Chat, ChatHistory } from "./llama.ts";
import { type Completion, type Model, ModelError, type ModelRequest } from "./model.ts";
import { ABORTED, ModelReply, NO_USAGE } from "./reply.ts";
import { defaultWeights } from "./weights.ts";
import { SMALLEST_REPLY } from "./window.ts";

interface Options extends InstallPlace {
  /** A GGUF file's path or an hf: address. */
  weights?: string;
  contextTokens: number;
}

/** Kept free, because node-llama-cpp silently drops the start of a prompt once the window is full. */
const SPARE_TOKENS = 16;

export interface LocalModel extends Model {
  prepare(): Promise<void>;
  /** Gives its memory back. */
  close(): Promise<void>;
}

/** The built-in model. It runs in this process and answers one call at a time. */
export function createLocalModel(options: Options): LocalModel {
  const queue = new PQueue({ concurrency: 1 });
  let loading: Promise<Chat> | undefined;

  function loaded(): Promise<Chat> {
    loading ??= load(options).catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  }

  return {
    async prepare() {
      await loaded();
    },

    async close() {
      await (await loading)?.model.dispose();
      loading = undefined;
    },

    async complete(request) {
      const reply = new ModelReply(request);
      reply.reported = NO_USAGE;
      try {
        return await queue.add(async () => generate(await loaded(), request, reply), { signal: request.signal });
      } catch (error) {
        if (request.signal.aborted) throw reply.error("aborted", ABORTED);
        if (error instanceof ModelError) throw error;
        if (error instanceof SetupError) {
          throw reply.error(
            "setup",
            error.message,
            "The built-in model could not be loaded. The operator's log says why.",
          );
        }
        throw reply.error(
          "interrupted",
          `The built-in model failed (${messageOf(error)}). Try again.`,
          "The built-in model failed. Try again.",
        );
      }
    },
  };
}

async function load({ weights, contextTokens, ...place }: Options): Promise<Chat> {
  const { runtime, modelPath } = await install(weights ? { address: weights } : defaultWeights(totalmem()), place);
  try {
    const llama = await runtime.getLlama({ build: "never", progressLogs: false, logLevel: "disabled" });
    // Its threads spin while they wait for each other, so one that has no core to itself stalls them all.
    llama.maxThreads = Math.max(1, Math.min(llama.cpuMathCores, availableParallelism() - 1));
    const model = await llama.loadModel({ modelPath });
    const context = await model.createContext({
      contextSize: { max: Math.min(contextTokens, model.trainContextSize) },
    });
    return new runtime.LlamaChat({ contextSequence: context.getSequence() });
  } catch (error) {
    throw new SetupError(
      `The built-in model could not load ${modelPath} (${messageOf(error)}). It needs a whole GGUF file that fits in memory: choose other weights, or use a model server.`,
    );
  }
}

async function generate(chat: Chat, request: ModelRequest, reply: ModelReply): Promise<Completion> {
  request.signal.throwIfAborted();
  if (request.tools)
    throw reply.error("tools", "The built-in model calls no functions. Set THREADSMITH_TOOLS to auto or text.");
  const chatHistory: ChatHistory = [
    { type: "system", text: request.system },
    { type: "user", text: request.user },
    ...(request.exchanges ?? []).flatMap(
      ({ text, results, remark }): ChatHistory => [
        { type: "model", response: [text] },
        { type: "user", text: paragraphs(...results.map((result) => result.text), remark) },
      ],
    ),
    { type: "model", response: [] },
  ];
  const { contextText } = chat.chatWrapper.generateContextState({ chatHistory });
  const promptTokens = contextText.tokenize(chat.model.tokenizer).length;
  const maxTokens = capWithin(chat.context.contextSize, promptTokens, request.maxTokens);
  const usage = { ...NO_USAGE, promptTokens };
  reply.reported = usage;

  const stop = new AbortController();
  const { metadata } = await chat.generateResponse(chatHistory, {
    maxTokens,
    temperature: request.temperature,
    // Code repeats its names and indentation, and a penalty would bend them.
    repeatPenalty: false,
    contextShift: { size: 1 },
    signal: AbortSignal.any([request.signal, stop.signal]),
    stopOnAbortSignal: true,
    onResponseChunk({ type, text, tokens }) {
      if (request.signal.aborted) return;
      usage.completionTokens += tokens.length;
      if (type === "segment") reply.addReasoning(text);
      else reply.addText(text);
      if (reply.stopped) stop.abort();
    },
  });

  request.signal.throwIfAborted();
  if (metadata.stopReason === "maxTokens" && !reply.stopped) throw reply.cutOff(maxTokens);
  return reply.complete();
}

function capWithin(window: number, promptTokens: number, wanted: number): number {
  const room = window - promptTokens - SPARE_TOKENS;
  if (room >= Math.min(wanted, SMALLEST_REPLY)) return Math.min(wanted, room);
  throw new ModelError(
    "window",
    `The prompt takes ${promptTokens} tokens, which leaves no room in the built-in model's context window of ${window}. Set THREADSMITH_CONTEXT_TOKENS to ${window}, or choose a model with a larger window.`,
    NO_USAGE,
  );
}
