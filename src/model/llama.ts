// The part of node-llama-cpp that the built-in model uses. The package is installed on first use, so its own
// types are not at hand.

export interface Runtime {
  getLlama(options: { build: "never"; progressLogs: false; logLevel: "disabled" }): Promise<{
    cpuMathCores: number;
    maxThreads: number;
    loadModel(options: { modelPath: string }): Promise<Weights>;
  }>;
  LlamaChat: new (options: { contextSequence: unknown }) => Chat;
  resolveModelFile(address: string, options: { directory: string; download: false }): Promise<string>;
  createModelDownloader(options: {
    modelUri: string;
    dirPath: string;
    deleteTempFileOnCancel: boolean;
    onProgress(status: { totalSize: number; downloadedSize: number }): void;
  }): Promise<{ totalSize: number; download(): Promise<string> }>;
}

interface Weights {
  trainContextSize: number;
  tokenizer: unknown;
  dispose(): Promise<void>;
  createContext(options: { contextSize: { max: number } }): Promise<{ getSequence(): unknown }>;
}

export type ChatHistory = ({ type: "system" | "user"; text: string } | { type: "model"; response: string[] })[];

export interface Chat {
  model: Weights;
  context: { contextSize: number };
  chatWrapper: {
    generateContextState(state: { chatHistory: ChatHistory }): {
      contextText: { tokenize(tokenizer: unknown): unknown[] };
    };
  };
  generateResponse(
    history: ChatHistory,
    options: {
      maxTokens: number;
      temperature?: number;
      repeatPenalty: false;
      contextShift: { size: number };
      signal: AbortSignal;
      stopOnAbortSignal: true;
      onResponseChunk(chunk: { type?: "segment"; text: string; tokens: unknown[] }): void;
    },
  ): Promise<{ metadata: { stopReason: string } }>;
}
