import { onHost } from "../../invocation.ts";
import { checkServer } from "../../model/doctor.ts";
import { readFailure } from "../../model/failure.ts";
import { findModel, type ListedModel } from "../../model/listing.ts";
import { COPY_SUFFIX, findOllamaModel, ollamaWindow, wantedWindow, widen } from "../../model/ollama.ts";
import type { Provider } from "../../model/providers.ts";
import type { Server } from "../../model/server.ts";
import { figure } from "../../text/markdown.ts";
import { azureFrom, baseUrlFrom } from "./addresses.ts";
import type { Answers, Dialogue } from "./dialogue.ts";

const GET_OLLAMA = "Install Ollama from https://ollama.com/download, and start it with `ollama serve`.";
const GET_A_MODEL = "Ollama has no model yet. Get one in another terminal, as with `ollama pull qwen3.5`.";

/** The address, the key and the model. Undefined, once it has said why, where there is nothing to try. */
export async function askForServer(dialogue: Dialogue, provider: Provider): Promise<Answers | undefined> {
  const { baseUrl, deployment } = await askAddress(dialogue, provider);
  const server = { baseUrl, apiKey: await askKey(dialogue, provider) };
  const { finding, listed } = await checkServer(server);
  const isOllama = provider.id === "ollama";
  if (!finding.ok || (isOllama && listed.length === 0)) {
    const advice = onHost(baseUrl) ? finding.fix : isOllama ? GET_OLLAMA : "Nothing was saved.";
    dialogue.say(finding.ok ? GET_A_MODEL : `${finding.detail} ${advice}`);
    return undefined;
  }
  // Azure lists the models that could be deployed, and takes only the name of a deployment.
  const name =
    provider.id === "azure"
      ? await dialogue.text("The deployment's name:", deployment)
      : await askName(dialogue, listed, provider.model);
  const model = await withRoom(dialogue, server, findModel(listed, name));
  // Both are always given, so that no key that is left in the file goes to this address, nor this key to another.
  return { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: server.apiKey, THREADSMITH_MODEL: model ?? name };
}

async function askAddress(dialogue: Dialogue, provider: Provider): Promise<{ baseUrl: string; deployment?: string }> {
  const { id, address, host } = provider;
  const hint = `Give an address such as ${address}`;
  if (id === "azure") {
    const message = "Your resource's endpoint, or a deployment's target URI:";
    return (
      azureFrom(await dialogue.text(message, undefined, (typed) => !azureFrom(typed) && hint)) ?? { baseUrl: address }
    );
  }
  if (host) return { baseUrl: address };
  const typed = await dialogue.text("Its address:", onHost(address) ?? address, (given) => !baseUrlFrom(given) && hint);
  return { baseUrl: baseUrlFrom(typed) ?? address };
}

async function askKey(dialogue: Dialogue, { id, name, keys }: Provider): Promise<string | undefined> {
  if (id === "ollama") return undefined;
  if (!keys) return (await dialogue.secret("Its API key (Enter if it needs none):", { isOptional: true })) || undefined;
  dialogue.say(`Get a key at ${keys}`);
  return dialogue.secret(`Your ${name} API key:`);
}

function askName(dialogue: Dialogue, listed: ListedModel[], usual: string | undefined): Promise<string> {
  if (listed.length === 0) return dialogue.text("The server lists no models. The model's name:", usual);
  const names = listed.map(({ id }) => id.replace(/^models\//, ""));
  const first = usual && findModel(listed, usual) ? [usual] : [];
  return dialogue.pick("Which of its models? Type to narrow the list:", [...first, ...names]);
}

/** On Ollama, offers a copy of the model with a window that holds real work, and returns the copy's name. */
async function withRoom(
  dialogue: Dialogue,
  server: Server,
  listed: ListedModel | undefined,
): Promise<string | undefined> {
  const model = await findOllamaModel(server, listed);
  if (!model || model.name.endsWith(COPY_SUFFIX)) return undefined;
  dialogue.say("Asking Ollama for the model's context window, which may load the model...");
  // A model that does not load fails the call that follows too, which says why.
  const window = await ollamaWindow(server, model).catch(() => undefined);
  if (!window || window >= wantedWindow(model)) return undefined;
  const message = `Ollama gives it a window of only ${figure(window)} tokens. Add a copy with up to ${figure(wantedWindow(model))}? It shares the weights on disk.`;
  if (!(await dialogue.confirm(message))) return undefined;
  try {
    const copy = await widen(server, model, window);
    dialogue.say(`Added ${copy.name}, with a window of ${figure(copy.window)} tokens.`);
    return copy.name;
  } catch (error) {
    dialogue.say(`That failed (${readFailure(error, server).detail}), so the window stays as it is.`);
    return undefined;
  }
}
