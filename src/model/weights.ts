export interface Weights {
  /** A GGUF file's path, or an address. An `hf:` address may end in `#REVISION`. */
  address: string;
  sha256?: string;
}

const SMALL_WEIGHTS = {
  name: "Qwen2.5-Coder 1.5B",
  size: "1.1 GB",
  address:
    "hf:Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/qwen2.5-coder-1.5b-instruct-q4_k_m.gguf#f86cb2c1fa58255f8052cc32aeede1b7482d4361",
  sha256: "cc324af070c2ecbfd324a30884d2f951a7ff756aba85cb811a6ec436933bb046",
};

const LARGE_WEIGHTS = {
  name: "Qwen2.5-Coder 7B",
  size: "4.7 GB",
  address:
    "hf:Qwen/Qwen2.5-Coder-7B-Instruct-GGUF/qwen2.5-coder-7b-instruct-q4_k_m.gguf#13fb94bfda8c8cf22497dc57b78f391a9acb426a",
  sha256: "509287f78cb4d4cf6b3843734733b914b2c158e43e22a7f4bf5e963800894d3c",
};

/** The built-in model for a machine with this much memory. The 3B between the two is not openly licensed. */
export function defaultWeights(memoryBytes: number) {
  return memoryBytes >= 12e9 ? LARGE_WEIGHTS : SMALL_WEIGHTS;
}

export const RUNTIME_SIZE = "up to 730 MB";
