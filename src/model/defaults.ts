export const OPENAI_URL = "https://api.openai.com/v1";

/** For someone who gives only an OpenAI key. */
export const DEFAULT_MODEL = "gpt-5.6-terra";
/** OpenAI's list of models states no window. The reply has room for long reasoning. */
export const DEFAULT_MODEL_TOKENS = { window: 1_050_000, reply: 64_000 };

const SMALL_WEIGHTS = {
  name: "Qwen2.5-Coder 1.5B",
  size: "1.1 GB",
  address: "hf:Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/qwen2.5-coder-1.5b-instruct-q4_k_m.gguf",
};

const LARGE_WEIGHTS = {
  name: "Qwen2.5-Coder 7B",
  size: "4.7 GB",
  address: "hf:Qwen/Qwen2.5-Coder-7B-Instruct-GGUF/qwen2.5-coder-7b-instruct-q4_k_m.gguf",
};

/** The built-in model for a machine with this much memory. The 3B between the two is not openly licensed. */
export function defaultWeights(memoryBytes: number) {
  return memoryBytes >= 12e9 ? LARGE_WEIGHTS : SMALL_WEIGHTS;
}

export const RUNTIME_SIZE = "up to 730 MB";
