import { SetupError } from "../../errors.ts";
import { isInContainer, typed } from "../../invocation.ts";
import { PROVIDERS, type Provider, waysToSetAModel } from "../../model/providers.ts";
import { readSettings, type Settings } from "../../settings.ts";
import { type Answers, Dialogue, type TerminalStreams } from "./dialogue.ts";
import { readEnvFile, saveEnvFile } from "./env-file.ts";
import { askForModel } from "./model.ts";
import { askForPlatform } from "./platform.ts";

interface Options {
  envPath: string;
  /** The environment with the file's settings in it. It gets the answers too. */
  environment: Answers;
  hasModel: boolean;
  offerPlatform: boolean;
  terminal?: TerminalStreams;
  providers?: Provider[];
}

/** These describe one server's models, and mean nothing to the next. */
const OF_THE_OLD_MODEL: Answers = {
  THREADSMITH_PLANNER_MODEL: undefined,
  THREADSMITH_CODER_MODEL: undefined,
  THREADSMITH_TESTER_MODEL: undefined,
  THREADSMITH_REVIEWER_MODEL: undefined,
  THREADSMITH_EMBEDDING_MODEL: undefined,
  THREADSMITH_CONTEXT_TOKENS: undefined,
};

/** Under Compose the bot serves it, and a container that is run by hand publishes no port. */
const wayToDashboard = () =>
  isInContainer()
    ? "set THREADSMITH_DASHBOARD_TOKEN in the .env beside compose.yaml, and open the address in the bot's log"
    : `run ${typed("dashboard")}`;

/** Asks for a model and then for a platform, and saves each in the .env file once it is checked. */
export async function runWizard(options: Options): Promise<Settings> {
  const { envPath, environment, hasModel, offerPlatform, providers = PROVIDERS } = options;
  const { terminal = { input: process.stdin, output: process.stderr } } = options;
  if (!terminal.input.isTTY) {
    const why = hasModel ? "There is no terminal to ask at." : "No model is set, and there is no terminal to ask at.";
    throw new SetupError(
      `${why} Run ${typed("setup")} at one, or put one of these in the environment or in .env:\n${waysToSetAModel()}`,
    );
  }
  const dialogue = new Dialogue(terminal, environment);

  async function save(answers: Answers): Promise<void> {
    const before = await readEnvFile(envPath);
    const isShadowed = (name: string) =>
      environment[name] && ![before[name], answers[name]].includes(environment[name]);
    const shadowed = Object.keys(answers).filter(isShadowed);
    await saveEnvFile(envPath, answers);
    for (const [name, value = ""] of Object.entries(answers)) environment[name] = value;
    dialogue.say(`Saved in ${envPath}. To change it, edit that file or run ${typed("setup")}.`);
    if (shadowed.length > 0)
      dialogue.say(`The environment wins over that file, so unset ${shadowed.join(", ")} there.`);
    dialogue.say("");
  }

  try {
    if (!hasModel || (await dialogue.confirm("A model is set. Choose another?", false))) {
      const stale = hasModel ? OF_THE_OLD_MODEL : {};
      await save({ ...stale, ...(await askForModel(dialogue, providers)) });
    }
    const { DISCORD_TOKEN, SLACK_BOT_TOKEN } = dialogue.settings();
    const isFirstStartOfBot = !hasModel && (DISCORD_TOKEN || SLACK_BOT_TOKEN);
    if (offerPlatform && !isFirstStartOfBot) {
      const tokens = await askForPlatform(dialogue);
      if (tokens) await save(tokens);
      else dialogue.say(`To talk to it in a browser, ${wayToDashboard()}.`, "");
    }
  } catch (error) {
    const wasInterrupted = error instanceof Error && error.name === "ExitPromptError";
    throw wasInterrupted ? new SetupError(`Stopped. ${typed("setup")} asks again.`) : error;
  }
  return readSettings(environment);
}
