export interface CommandOption {
  name: string;
  description: string;
  /** `word` takes one word, `text` the rest of the line, and `named` is typed as `name:value`. */
  type: "word" | "text" | "named" | "number" | "user" | "file";
  required?: boolean;
  suggest?: "project" | "recipe";
  /** It is a command line, in which a phone's dashes and quotation marks are put right. */
  isShell?: true;
}

export interface Command {
  summary: string;
  /** How its arguments are typed. */
  usage: string;
  options: CommandOption[];
  /** Whether it also works outside a project's thread. */
  anywhere?: boolean;
}

const version = (name: string, description: string): CommandOption => ({ name, description, type: "number" });
const isShell = true;
const file: CommandOption = { name: "file", description: "A file or a zip to go with it", type: "file" };

const table = {
  newproject: {
    summary: "Open a thread and start planning",
    usage: '[name:N] [recipe:R] [repo:R] [test:"COMMAND"] REQUEST',
    anywhere: true,
    options: [
      { name: "request", description: "What should be built?", type: "text", required: true },
      { name: "name", description: "A name for the project", type: "named" },
      { name: "recipe", description: "The kind of project", type: "named", suggest: "recipe" },
      { name: "repo", description: "A repository that the operator lists, to start from, or none", type: "named" },
      { name: "test", description: "The test command, if not the project's usual one", type: "named", isShell },
      file,
    ],
  },
  next: {
    summary: "Advance to the next phase",
    usage: "",
    options: [],
  },
  resume: {
    summary: "Return to a project, or list yours",
    usage: "[NAME]",
    anywhere: true,
    options: [{ name: "name", description: "The project", type: "text", suggest: "project" }],
  },
  stop: { summary: "Cancel the running turn or loop, and end the preview", usage: "", options: [] },
  done: { summary: "Finish now, whatever the verdict", usage: "", options: [] },
  auto: { summary: "Iterate unattended until the tests and the Reviewer pass it", usage: "", options: [] },
  evolve: {
    summary: "Propose and try small improvements, keeping those that hold",
    usage: "[ROUNDS] [GOAL]",
    options: [
      { name: "rounds", description: "How many improvements to try", type: "number" },
      { name: "goal", description: "What to aim for", type: "text" },
    ],
  },
  run: {
    summary: "Run the current version in the sandbox",
    usage: "[NAME=VALUE]... [ARGS] [< FILE] [<<< TEXT]",
    options: [
      {
        name: "args",
        description: "Variables and arguments; end with < FILE or <<< TEXT for standard input",
        type: "text",
        isShell,
      },
      file,
    ],
  },
  sh: {
    summary: "Run a shell command in the sandbox on the current version, changing nothing",
    usage: "COMMAND",
    options: [
      { name: "command", description: "The command, such as grep -rn TODO", type: "text", required: true, isShell },
      file,
    ],
  },
  play: {
    summary: "Do some steps in the page or window, and post an animated picture",
    usage: "[STEPS]",
    options: [{ name: "steps", description: "Such as: click #start; key Space; wait 2; type #name Ada", type: "text" }],
  },
  preview: { summary: "Get a private link to the running app", usage: "", options: [] },
  diff: {
    summary: "Compare two versions, by default the last two",
    usage: "[A] [B]",
    options: [version("from", "The older version"), version("to", "The newer version")],
  },
  rollback: {
    summary: "Make an earlier version current, as a new version",
    usage: "[N]",
    options: [version("version", "The version to return to")],
  },
  files: {
    summary: "Get a version as a zip, or with git, every version as a repository",
    usage: "[N | git]",
    options: [{ name: "version", description: "A version's number, or git", type: "word" }],
  },
  progress: { summary: "Show where the project stands", usage: "", options: [] },
  trace: { summary: "Show each turn's tokens and time, and attach the latest transcripts", usage: "", options: [] },
  budget: {
    summary: "Show or raise the project's cap on tokens",
    usage: "[TOKENS]",
    options: [{ name: "tokens", description: "The new cap, such as 2000000 or 2m", type: "word" }],
  },
  notes: {
    summary: "List the notes kept from your feedback, or drop one",
    usage: "[drop N]",
    options: [{ name: "drop", description: "The note to drop", type: "number" }],
  },
  test: {
    summary: "Run the tests again, from now on with COMMAND if given",
    usage: "[COMMAND | default]",
    options: [{ name: "command", description: "Another test command, or default", type: "text", isShell }],
  },
  publish: { summary: "Push the versions as a branch, or get them as a patch", usage: "", options: [] },
  pr: {
    summary: "Push the change as one commit, and open or update a pull request",
    usage: "[TITLE]",
    options: [{ name: "title", description: "The pull request's title", type: "text" }],
  },
  sync: { summary: "Take in the repository's new commits, and test again", usage: "", options: [] },
  fork: {
    summary: "Try another direction in a new thread, from a version",
    usage: "[N]",
    options: [version("version", "The version to start from")],
  },
  invite: {
    summary: "Let another person steer this project",
    usage: "@USER",
    options: [{ name: "user", description: "The new manager", type: "user", required: true }],
  },
  delete: { summary: "Erase the project, after a confirmation", usage: "", options: [] },
  usage: { summary: "Show today's spending by user, for admins", usage: "", anywhere: true, options: [] },
  help: { summary: "Explain how Threadsmith works", usage: "", anywhere: true, options: [] },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof table;

/** Drives Discord's registration, Slack's manifest, the terminal, `help` and the docs. */
export const COMMANDS: Record<CommandName, Command> = table;
export const COMMAND_NAMES = Object.keys(table) as CommandName[];

export function isCommandName(word: string): word is CommandName {
  return Object.hasOwn(table, word);
}
