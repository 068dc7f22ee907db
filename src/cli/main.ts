#!/usr/bin/env node
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError, InvalidArgumentError } from "commander";
import { Refusal, SetupError } from "../errors.ts";
import { recoverOptions } from "./npm-options.ts";

// On a large machine V8 lets garbage grow to three times what is live, which a large project turns into hundreds of MB.
setFlagsFromString("--heap-growing-percent=190");

const { version, description } = createRequire(import.meta.url)("threadsmith/package.json");
const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function positive(typed: string): number {
  if (!/^[1-9]\d*$/.test(typed)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(typed);
}

let status = 0;

/** Each subcommand's file is loaded only when it runs, and returns the exit status. */
function action<Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<number>>) {
  return async (...args: Args) => {
    status = await (await load())(...args);
  };
}

const program = new Command("threadsmith")
  .description(description)
  .version(version)
  .exitOverride()
  .hook("preAction", (_, command) => recoverOptions(command))
  .showHelpAfterError("See threadsmith --help.");

program
  .command("start")
  .description("serve each platform that has tokens, or with none, chat in the terminal (the default)")
  .action(action(async () => (await import("./start.ts")).start));

program
  .command("chat")
  .description("hold the conversation in the terminal")
  .option("--json", "print one line of JSON per finished message")
  .action(action(async () => (await import("./chat.ts")).chat));

program
  .command("run")
  .description("plan, approve and iterate to a verdict, with no chat")
  .argument("<request...>", "what to build")
  .option("--name <name>", "the project's name")
  .option("--recipe <recipe>", "the kind of project")
  .option("--file <path>", "a file, folder or zip to start from (repeatable)", collect)
  .option("--test <command>", "another test command")
  .option("--setup <command>", "a command to run in the sandbox before the tests")
  .option("--out <dir>", "where to write the delivered version")
  .option("--json", "end with a line of JSON")
  .action(action(async () => (await import("./run.ts")).run));

program
  .command("apply")
  .description("apply a model's reply, on standard input, to a folder: all of it or none")
  .option("--dir <dir>", "the folder (default: this one)")
  .option("--path <file>", "the file meant where the reply names none")
  .action(action(async () => (await import("./apply.ts")).apply));

program
  .command("evolve")
  .description("improve a git repository in rounds, with a commit for each kept one on a new branch")
  .argument("<dir>", "the repository")
  .option("--rounds <count>", "how many improvements to try", positive, 3)
  .option("--goal <text>", "what to aim for")
  .option("--test <command>", "another test command")
  .option("--protect <glob>", "paths that may not be edited (repeatable)", collect)
  .option("--restart", "on Threadsmith's own checkout: each round is written by the last kept build")
  .action(action(async () => (await import("./evolve.ts")).evolve));

program
  .command("list")
  .description("list the projects")
  .option("--json", "as a JSON array")
  .option("--sizes", "with what each stores, the largest first")
  .action(action(async () => (await import("./list.ts")).list));

program
  .command("delete")
  .description("erase a project for good, and give its space back")
  .argument("<name>", "the project's name or id")
  .action(action(async () => (await import("./delete.ts")).deleteProject));

program
  .command("trace")
  .description("show the tokens and time of a project's turns")
  .argument("[name]", "the project (default: the newest)")
  .option("-n <count>", "only the last so many turns", positive)
  .option("--json", "as JSON")
  .action(action(async () => (await import("./trace.ts")).trace));

program
  .command("export")
  .description("write a project's versioned files to a folder")
  .argument("<name>", "the project")
  .argument("<dir>", "a new or empty folder")
  .option("--git", "as a repository with a commit per version")
  .action(action(async () => (await import("./export.ts")).exportProject));

program
  .command("import")
  .description("read an exported folder, or AutoGen IterativeCoding's projects")
  .argument("<dir>", "the folder")
  .option("--owner <who>", "who may resume it: discord:SERVER:USER or slack:WORKSPACE:USER (default: the terminal)")
  .action(action(async () => (await import("./import.ts")).importProjects));

program
  .command("recipes")
  .description("list the kinds of project")
  .action(action(async () => (await import("./recipes.ts")).recipes));

program
  .command("prepare")
  .description("run a recipe's preparation alone, with no model")
  .argument("<recipe>", "the recipe")
  .requiredOption("--file <path>", "a file, folder or zip (repeatable)", collect)
  .option("--out <dir>", "where to write what it makes (default: this folder)")
  .action(action(async () => (await import("./prepare.ts")).prepare));

program
  .command("setup")
  .description("choose a model, and set up Discord or Slack")
  .action(action(async () => (await import("./setup.ts")).setup));

program
  .command("doctor")
  .description("check the set-up, and say how to mend it")
  .action(action(async () => (await import("./doctor.ts")).doctor));

program
  .command("dashboard")
  .description("serve the web page on this machine")
  .action(action(async () => (await import("./dashboard.ts")).dashboard));

program
  .command("worker")
  .description("run turns and sandboxes for a cluster")
  .action(action(async () => (await import("./worker.ts")).worker));

program
  .command("migrate")
  .description("move the SQLite store to PostgreSQL")
  .action(action(async () => (await import("./migrate.ts")).migrate));

try {
  await program.parseAsync(process.argv.length > 2 ? process.argv : [...process.argv, "start"]);
} catch (error) {
  if (error instanceof CommanderError) {
    status = error.exitCode === 0 ? 0 : 2;
  } else {
    console.error(error instanceof Refusal ? error.message : error);
    status = error instanceof SetupError ? 2 : 1;
  }
}
// The platforms' SDKs may hold sockets open, so the process ends itself once its output has left.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write("", flushed))),
);
process.exit(status);
