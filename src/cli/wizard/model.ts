import { totalmem } from "node:os";
import type { Finding } from "../../chat/platform.ts";
import { tryModel } from "../../model/doctor.ts";
import { LOCAL, type Provider } from "../../model/providers.ts";
import { defaultWeights, RUNTIME_SIZE } from "../../model/weights.ts";
import { USUAL_WINDOW } from "../../model/window.ts";
import { figure } from "../../text/markdown.ts";
import { createLog } from "../logger.ts";
import { builtInOf, clientOf } from "../models.ts";
import type { Answers, Dialogue } from "./dialogue.ts";
import { askForServer } from "./server.ts";

const REMARKS: Partial<Record<Provider["id"], string>> = {
  ollama: ", on your own machine",
  other: ": llama.cpp, vLLM, Groq, DeepSeek, ...",
};

/** Asks until a choice has answered a call, or is to be saved all the same. */
export async function askForModel(dialogue: Dialogue, providers: Provider[]): Promise<Answers> {
  for (let chosen: Provider | typeof LOCAL | undefined; ; ) {
    chosen = await dialogue.choose<Provider | typeof LOCAL>(
      "Which model should write your programs?",
      [
        ...providers.map((each): [string, Provider] => [each.name + (REMARKS[each.id] ?? ""), each]),
        ["The built-in model: free and needs no server, but much weaker", LOCAL],
      ],
      chosen,
    );
    const choice = chosen === LOCAL ? await offerBuiltIn(dialogue) : await askForServer(dialogue, chosen);
    const proven = choice && (await prove(dialogue, choice));
    if (proven) return proven;
    dialogue.say("");
  }
}

async function offerBuiltIn(dialogue: Dialogue): Promise<Answers | undefined> {
  const { name, size } = defaultWeights(totalmem());
  const weights = dialogue.settings().THREADSMITH_LOCAL_WEIGHTS ?? `${name} (${size})`;
  const message = `This needs ${weights} and its runtime (${RUNTIME_SIZE}). A larger model does much better. Download what is missing?`;
  return (await dialogue.confirm(message)) ? { THREADSMITH_MODEL: LOCAL } : undefined;
}

async function prove(dialogue: Dialogue, choice: Answers): Promise<Answers | undefined> {
  for (;;) {
    const { THREADSMITH_MODEL: name } = choice;
    dialogue.say(`Trying ${name === LOCAL ? "it" : name} with one small call...`);
    const { finding, limit } = await (name === LOCAL ? tryBuiltIn : tryServer)(dialogue, choice);
    dialogue.say(finding.ok ? "It answers." : finding.detail);
    if (finding.ok && limit && limit < USUAL_WINDOW) {
      dialogue.say(
        `Your plan allows ${figure(limit)} tokens a minute, so prompts are kept within that. On a higher plan, remove THREADSMITH_CONTEXT_TOKENS.`,
      );
      return { ...choice, THREADSMITH_CONTEXT_TOKENS: String(limit) };
    }
    if (finding.ok) return choice;
    const next = await dialogue.choose("What now?", [
      ["Choose again", "choose"],
      ["Try the call again", "retry"],
      ["Save it all the same", "save"],
    ]);
    if (next !== "retry") return next === "save" ? choice : undefined;
  }
}

interface Trial {
  finding: Finding;
  /** The most that one request may hold, if the server said so. */
  limit?: number;
}

async function tryServer(dialogue: Dialogue, choice: Answers): Promise<Trial> {
  const settings = dialogue.settings(choice);
  let limit: number | undefined;
  const client = clientOf(settings, createLog("silent", []), (tokens) => {
    limit = tokens;
  });
  const finding = await tryModel(client, settings.THREADSMITH_MODEL ?? "", settings.THREADSMITH_OUTPUT_TOKENS);
  return { finding, limit };
}

async function tryBuiltIn(dialogue: Dialogue, choice: Answers): Promise<Trial> {
  const model = await builtInOf(dialogue.settings(choice));
  try {
    return { finding: await tryModel(model, LOCAL) };
  } finally {
    await model.close();
  }
}
