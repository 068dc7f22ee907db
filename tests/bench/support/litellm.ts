/** litellm fetches prices and tokenizers for names that it knows, so the model goes by one that it does not. */
export const LITELLM_MODEL = "openai/benchmark";

/** The variables with which a program that is built on litellm speaks to the loopback server at `url` alone. */
export function loopbackOnly(url: string) {
  const { origin } = new URL(url);
  return {
    OPENAI_API_BASE: url,
    OPENAI_API_KEY: "key-for-the-loopback-model",
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
    HF_HUB_OFFLINE: "1",
    // Any other request goes to the same server as its proxy, and ends there.
    ...{ http_proxy: origin, https_proxy: origin, all_proxy: origin, no_proxy: "127.0.0.1" },
  };
}
