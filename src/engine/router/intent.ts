import { type Press, readButton } from "../../chat/buttons.ts";
import { type Invocation, parseCommand } from "../../chat/parse.ts";
import type { Input } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { code } from "../../text/markdown.ts";

export type Intent =
  | { kind: "command"; command: Invocation }
  | { kind: "press"; press: Press }
  | { kind: "reply"; text: string }
  /** It is meant for people. */
  | { kind: "none" };

/** What a person means. In a project's thread, most text is a reply; elsewhere, only a mention or a command is for us. */
export function intentOf(input: Input, inProject: boolean): Intent {
  if (input.kind === "button") return { kind: "press", press: readButton(input.id) };
  if (input.kind === "command") return { kind: "command", command: input };
  if (input.kind === "typed") {
    const command = parseCommand(input.line);
    if (!command)
      throw new Refusal(`There is no command ${code(input.line.trim().split(/\s/)[0] ?? "")}. \`!help\` lists them.`);
    return { kind: "command", command };
  }

  const text = input.text.trim();
  if (input.opensWith === "person" || /^!\s*aside\b/i.test(text)) return { kind: "none" };
  const mentioned = input.opensWith === "bot";
  const command = /^[!/]/.test(text)
    ? parseCommand(text.slice(1))
    : mentioned
      ? spokenCommand(text, inProject)
      : undefined;
  if (command?.options.project !== undefined && inProject)
    throw new Refusal("`!next` takes nothing after it. Send feedback as a reply of its own.");
  if (command) return { kind: "command", command };
  if (inProject) return { kind: "reply", text: input.text };
  return mentioned
    ? { kind: "command", command: parseCommand(`newproject ${text}`) ?? { name: "help", options: {} } }
    : { kind: "none" };
}

/** Whether it asks for a new project, were it sent outside any. */
export function mayFound(input: Input): boolean {
  try {
    const intent = intentOf(input, false);
    return intent.kind === "command" && intent.command.name === "newproject";
  } catch {
    return false;
  }
}

/** `@bot next` is a command. `@bot help me sort these` and `@bot test the edge cases` are not. */
function spokenCommand(text: string, inProject: boolean): Invocation | undefined {
  try {
    const command = parseCommand(text);
    if (!command || Object.keys(command.options).length === 0) return command;
    const isSentence = inProject
      ? ["test", "next"].includes(command.name)
      : !["newproject", "resume"].includes(command.name);
    return isSentence ? undefined : command;
  } catch {
    return undefined;
  }
}
