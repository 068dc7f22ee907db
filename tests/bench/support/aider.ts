import { join } from "node:path";
import { loopbackOnly, LITELLM_MODEL as MODEL } from "./litellm.ts";
import { folderWith } from "./programs.ts";
import { install } from "./python.ts";

const VERSION = "0.86.2";
export const AIDER = `Aider ${VERSION}`;

const QUIET = `--no-analytics --no-check-update --no-show-release-notes --no-detect-urls --disable-playwright
  --no-show-model-warnings --no-suggest-shell-commands --yes-always`.split(/\s+/);
/** Its output is read through a pipe. */
const PLAIN = ["--no-pretty", "--no-fancy-input"];
export const WITHOUT_GIT = ["--no-git", "--map-tokens", "0"];

export const installAider = () => install(`aider-${VERSION}`, [`aider-chat==${VERSION}`]);

/** Installs Aider if need be, and says how to start it so that it speaks to the loopback server at `url` alone. */
export function prepareAider(url: string, editFormat: string, contextTokens: number) {
  const bin = join(installAider(), "bin");
  // With this entry it does not download its table of models.
  const model = { max_input_tokens: contextTokens, litellm_provider: "openai", mode: "chat" };
  const home = folderWith([[".aider.model.metadata.json", JSON.stringify({ [MODEL]: model })]]);
  const env = { ...loopbackOnly(url), HOME: home, BROWSER: "true" };
  const histories = ["chat", "input"].flatMap((kind) => [`--${kind}-history-file`, join(home, `${kind}.history`)]);
  const command = [join(bin, "aider"), "--model", MODEL, "--edit-format", editFormat, ...QUIET, ...PLAIN, ...histories];
  return { command, env, home, python: join(bin, "python") };
}
