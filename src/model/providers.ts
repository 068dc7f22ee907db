/** A server that the first start offers by name. All else about it is learnt from its answers, in `dialect.ts`. */
export interface Provider {
  id: "openai" | "anthropic" | "gemini" | "openrouter" | "azure" | "ollama" | "other";
  name: string;
  /** For one with no `host`, and for Azure, an example. */
  address: string;
  /** Tells its addresses from those of others. */
  host?: RegExp;
  /** Where to get a key, for one that needs it. */
  keys?: string;
  /** Its model unless another is set. */
  model?: string;
  /** The window that its chat models have at least, where its list of models states none. */
  window?: number;
}

export const OPENAI_URL = "https://api.openai.com/v1";
export const DEFAULT_MODEL = "gpt-5.6-terra";
/** The reply has room for long reasoning. */
export const DEFAULT_MODEL_TOKENS = { window: 1_050_000, reply: 64_000 };
/** The name of the built-in model. */
export const LOCAL = "local";

export const PROVIDERS: Provider[] = [
  {
    id: "openai",
    name: "OpenAI",
    address: OPENAI_URL,
    host: /(^|\.)api\.openai\.com$/,
    keys: "https://platform.openai.com/api-keys",
    model: DEFAULT_MODEL,
    window: 128_000,
  },
  {
    id: "anthropic",
    name: "Anthropic",
    address: "https://api.anthropic.com/v1",
    host: /^api\.anthropic\.com$/,
    keys: "https://platform.claude.com/settings/keys",
    model: "claude-sonnet-5-5",
    window: 200_000,
  },
  {
    id: "gemini",
    name: "Gemini",
    address: "https://generativelanguage.googleapis.com/v1beta/openai",
    host: /^generativelanguage\.googleapis\.com$/,
    keys: "https://aistudio.google.com/apikey",
    model: "gemini-flash-latest",
    window: 128_000,
  },
  {
    id: "openrouter",
    name: "OpenRouter",
    address: "https://openrouter.ai/api/v1",
    host: /^openrouter\.ai$/,
    keys: "https://openrouter.ai/keys",
    model: "anthropic/claude-sonnet-5.5",
  },
  {
    id: "azure",
    name: "Azure OpenAI",
    address: "https://RESOURCE.openai.azure.com/openai/v1",
    host: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    keys: "https://ai.azure.com",
    window: 128_000,
  },
  { id: "ollama", name: "Ollama", address: "http://localhost:11434/v1" },
  { id: "other", name: "Another OpenAI-compatible server", address: "http://localhost:8080/v1" },
];

export function providerAt(address = OPENAI_URL): Provider | undefined {
  const { hostname } = new URL(address);
  return PROVIDERS.find(({ host }) => host?.test(hostname));
}

/** What to set for each choice, for someone who cannot be asked. */
export function waysToSetAModel(): string {
  const ways = PROVIDERS.map(({ name, address, keys, model }) => [
    name,
    address !== OPENAI_URL && `OPENAI_BASE_URL=${address}`,
    keys && `OPENAI_API_KEY=KEY  # from ${keys}`,
    !model && "THREADSMITH_MODEL=NAME",
  ]);
  const builtIn = ["The built-in model", `THREADSMITH_MODEL=${LOCAL}  # a download of a few GB, and much weaker`];
  return [...ways, builtIn].map((lines) => `  ${lines.filter(Boolean).join("\n    ")}`).join("\n");
}
