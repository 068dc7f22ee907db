import { Refusal } from "../errors.ts";
import { COMMANDS, type CommandName, type CommandOption, isCommandName } from "./commands.ts";

export interface Invocation {
  name: CommandName;
  options: Record<string, string>;
}

const NAMED = /^(\w+):[ \t]*(?:"([^"]*)"|[“„«]([^”“»]*)[”“»]|(\S+))\s*/;
const WORD: Partial<Record<CommandOption["type"], RegExp>> = {
  word: /^(\S+)\s*/,
  number: /^(?:drop\s+)?v?(\d{1,9})(?:\s+|$)/i,
  user: /^(?:<@!?(\w+)(?:\|[^>]*)?>)\s*/,
};

/** Reads `diff 2 3`, in any letter case. Undefined if the first word is no command; a Refusal for bad arguments. */
export function parseCommand(line: string): Invocation | undefined {
  const [, word = "", typed = ""] = /^\s*([a-z]+)(?:[.!]*\s*$|\s+([\s\S]*))/i.exec(line) ?? [];
  const name = word.toLowerCase();
  if (!isCommandName(name)) return undefined;
  const { options: declared, usage } = COMMANDS[name];
  const options: Record<string, string> = {};
  let rest = typed.trim();

  for (let match = NAMED.exec(rest); match; match = NAMED.exec(rest)) {
    const key = match[1]?.toLowerCase();
    const option = declared.find((candidate) => candidate.name === key && ["named", "text"].includes(candidate.type));
    if (!option) break;
    if (option.type === "named") options[option.name] = match[2] ?? match[3] ?? match[4] ?? "";
    rest = rest.slice(option.type === "named" ? match[0].length : option.name.length + 1).trimStart();
  }
  for (const option of declared) {
    const [taken = "", value] = option.type === "text" ? [rest, rest] : (WORD[option.type]?.exec(rest) ?? []);
    if (value) options[option.name] = value;
    rest = rest.slice(taken.length);
  }
  // Slack delivers no slash command in a thread, so there `/next` may name its project.
  if (rest && name === "next") return { name, options: { project: rest } };
  if (rest && !(name === "help" && isCommandName(rest.replace(/^[!/]/, "").toLowerCase())))
    throw new Refusal(
      usage
        ? `That is not how \`${name}\` is written. Use \`!${name} ${usage}\`.`
        : `\`!${name}\` takes nothing after it.`,
    );
  return { name, options };
}

/** What is quoted, the text for standard input, or a dash that starts a word. */
const TYPOGRAPHY =
  /"[^"]*"|(?<!\p{L})'[^']*'|[“„«]([^”“»„«]*)[”“»]|[‘‚]([^’‘‚]*)[’‘](?!\p{L})|<<<.*|(?<=^|\s)([—–])/gsu;

/** A phone turns `--` into a dash, and curls quotation marks. In a command line, they are turned back. */
export function straightened({ name, options }: Invocation): Invocation {
  const straighten = (line: string) =>
    line.replace(TYPOGRAPHY, (part, double?: string, single?: string, dash?: string) =>
      double !== undefined ? `"${double}"` : single !== undefined ? `'${single}'` : dash ? "--" : part,
    );
  const lines = COMMANDS[name].options.flatMap(({ name: key, isShell }) =>
    isShell && options[key] ? [[key, straighten(options[key])]] : [],
  );
  return { name, options: { ...options, ...Object.fromEntries(lines) } };
}
