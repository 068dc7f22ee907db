import { confirm, input, password, search, select } from "@inquirer/prompts";
import { wrap } from "../../../adapters/terminal/markup.ts";
import { readSettings, type Settings } from "../../settings.ts";

/** Settings by name. An undefined one is to be unset. */
export type Answers = Record<string, string | undefined>;

export interface TerminalStreams {
  input: NodeJS.ReadableStream & { isTTY?: boolean };
  output: NodeJS.WritableStream & { columns?: number };
}

const GLUE = "\u00a0";

/** The kinds of question that the set-up asks. */
export class Dialogue {
  readonly #terminal: TerminalStreams;
  readonly #environment: Answers;
  /** What was typed at each question, which is its default when it comes again. Secrets are not kept. */
  readonly #earlier = new Map<string, string>();

  constructor(terminal: TerminalStreams, environment: Answers) {
    this.#terminal = terminal;
    this.#environment = environment;
  }

  /** The settings as they would be with these answers. */
  settings(answers: Answers = {}): Settings {
    return readSettings({ ...this.#environment, ...answers });
  }

  say(...lines: string[]): void {
    const { output } = this.#terminal;
    // A command stays on one row, so that it can be copied.
    const glued = lines.join("\n").replace(/`[^`\n]*`/g, (command) => command.replaceAll(" ", GLUE));
    const rows = glued.split("\n").flatMap((line) => wrap(line, (output.columns || Number.POSITIVE_INFINITY) - 1));
    output.write(`${rows.join("\n").replaceAll(GLUE, " ")}\n`);
  }

  confirm(message: string, usually = true): Promise<boolean> {
    return confirm({ message, default: usually }, this.#terminal);
  }

  choose<const Value>(message: string, choices: [name: string, value: Value][], usually?: Value): Promise<Value> {
    const shown = choices.map(([name, value]) => ({ name, value }));
    return select(
      { message, choices: shown, pageSize: shown.length, ...(usually && { default: usually }) },
      this.#terminal,
    );
  }

  /** One of these names, or one that is typed: a server may take names that it does not list. */
  pick(message: string, names: string[]): Promise<string> {
    const source = (given = "") => {
      const typed = given.trim();
      const found = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
      const exact = found.filter((name) => name === typed);
      return [...new Set([...exact, ...found, ...(typed ? [typed] : [])])];
    };
    return search<string>({ message, source }, this.#terminal);
  }

  /** `problem` says what is wrong with an answer, if anything is. */
  async text(message: string, usually?: string, problem = (typed: string): string | false => !typed && "Give a name.") {
    const validate = (typed: string) => problem(typed.trim()) || true;
    const question = `${message} ${usually}`;
    const given = await input({ message, default: this.#earlier.get(question) ?? usually, validate }, this.#terminal);
    this.#earlier.set(question, given.trim());
    return given.trim();
  }

  async secret(message: string, { prefix = "", isOptional = false } = {}): Promise<string> {
    const validate = (given: string) => {
      const typed = given.trim();
      if (!typed) return isOptional || "Paste it here.";
      if (!/^[!-~]+$/.test(typed)) return "Paste it alone, with no other words.";
      return typed.startsWith(prefix) || `This one starts with ${prefix}`;
    };
    return (await password({ message, mask: true, validate }, this.#terminal)).trim();
  }
}
