import { estimateTokens } from "../text/tokens.ts";

export const WINDOW_REMEDY =
  "Start the server with a larger window (Ollama: OLLAMA_CONTEXT_LENGTH=32768; llama.cpp: --ctx-size; " +
  "vLLM: --max-model-len), or set THREADSMITH_CONTEXT_TOKENS to the window that it has.";

/** Less room than this holds no useful reply. */
export const SMALLEST_REPLY = 256;

/** OpenAI advises at least 25,000 for reasoning and answer together. */
export const USUAL_REPLY = 32_000;
/** Assumed where nothing states the window. */
export const USUAL_WINDOW = 32_768;
/** A smaller window has no room for what tools bring. */
export const SMALLEST_WINDOW_FOR_TOOLS = 8_192;

const SMALLEST_WINDOW = 2048;
/** Words, numbers and runs of punctuation: tokenizers spend at least one token on each. */
const PIECE = /[^\s\p{L}\p{N}]?[\p{L}\p{M}]{1,10}|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;

/** Ollama drops what does not fit and reports no error. Only its count of prompt tokens gives it away. */
export function truncationWarning(prompt: string, tokensRead: number): string | undefined {
  const estimate = estimateTokens(prompt);
  if (estimate < SMALLEST_WINDOW || tokensRead > estimate * 0.6) return undefined;
  // The estimate alone would accuse the server over indented code, or over any script but Latin.
  const atLeast = prompt.match(PIECE)?.length ?? 0;
  if (tokensRead > atLeast * 0.9) return undefined;
  const read = tokensRead.toLocaleString("en");
  return `The model server read only ${read} tokens of a longer prompt, so its context window seems too small. ${WINDOW_REMEDY}`;
}

/** The models' context window: the setting, else the smallest that is known of them, else a cautious guess. */
export class ContextWindow {
  tokens: number;
  /** How much a prompt may fill before any tool is called. A large window is no reason for a dear prompt. */
  readonly opening: number;
  #ask: (() => Promise<number | undefined>) | undefined;
  #asking: Promise<void> | undefined;

  constructor(guess: number, ask?: () => Promise<number | undefined>) {
    this.tokens = guess;
    this.opening = guess;
    this.#ask = ask;
  }

  /** For a plan that lets one request hold less than the model could. */
  limitTo(tokens: number): void {
    this.tokens = Math.min(this.tokens, tokens);
  }

  /** A server that cannot be reached is asked again the next time. */
  learn(): Promise<void> | undefined {
    this.#asking ??= this.#ask?.().then(
      (stated) => {
        this.tokens = stated ?? this.tokens;
      },
      () => {
        this.#asking = undefined;
      },
    );
    return this.#asking;
  }
}
