import { type Press, readButton } from "../../chat/buttons.ts";
import { type Invocation, parseCommand, straightened } from "../../chat/parse.ts";
import type { Input } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { code } from "../../text/markdown.ts";

export type Intent =
  | { kind: "command"; command: Invocation }
  | { kind: "press"; press: Press }
  | { kind: "reply"; text: string }
  /** It is meant for people. */
  | { kind: "none" };

/**
 * What a person means. In a project's own thread, most text is a reply. In one that people share with it, and outside
 * any, only a mention or a command is for us.
 */
export function intentOf(input: Input, here?: Pick<Head, "sharedUntil">): Intent {
  const intent = meaningOf(input, here !== undefined);
  if (intent.kind === "command") return { ...intent, command: straightened(intent.command) };
  const isAmongPeople = here?.sharedUntil !== undefined && input.kind === "text" && input.opensWith !== "bot";
  return isAmongPeople ? { kind: "none" } : intent;
}

export function isAside(text: string): boolean {
  return /^\s*!\s*aside\b/i.test(text);
}

function meaningOf(input: Input, inProject: boolean): Intent {
  if (input.kind === "button") return { kind: "press", press: readButton(input.id) };
  if (input.kind === "command") return { kind: "command", command: input };
  if (input.kind === "typed") {
    const command = parseCommand(input.line);
    if (!command)
      throw new Refusal(`There is no command ${code(input.line.trim().split(/\s/)[0] ?? "")}. \`!help\` lists them.`);
    return { kind: "command", command };
  }

  const text = input.text.trim();
  if (input.opensWith === "person" || isAside(text)) return { kind: "none" };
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
    const intent = intentOf(input);
    return intent.kind === "command" && ["newproject", "fork"].includes(intent.command.name);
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
      ? ["test", "next", "pr"].includes(command.name)
      : !["newproject", "resume"].includes(command.name);
    return isSentence ? undefined : command;
  } catch {
    return undefined;
  }
}
