import { Option, program } from "commander";
import { count } from "../support/figures.ts";
import { ARMS, type ArmName } from "./arms.ts";
import { kindOf } from "./kind.ts";
import { REPLAYS } from "./replay.ts";
import { SPLITS } from "./sample.ts";

export type Options = ReturnType<typeof readOptions>;

/** The defaults that follow from the kind of task. A folder is a set that others report whole. */
const KINDS = {
  problems: { arms: ["threadsmith", "aider", "bare"], split: "report", editFormat: "whole" },
  polyglot: { arms: ["threadsmith", "aider", "mini-swe-agent", "bare"], split: "all", editFormat: "whole" },
  fixes: { arms: ["threadsmith", "aider", "mini-swe-agent"], split: "all", editFormat: "diff" },
};
const USUAL_SECONDS = 600;

function between(least: number, most: number) {
  return (typed: string) =>
    Number(typed) >= least && Number(typed) <= most
      ? Number(typed)
      : program.error(`${typed} is not a number from ${least} to ${most}.`);
}

const choice = (flags: string, about: string, choices: readonly string[]) => new Option(flags, about).choices(choices);

export function readOptions() {
  const given = program
    .name("solve")
    .requiredOption(
      "--tasks <path>",
      "HumanEval, HumanEvalPlus or MbppPlus as .jsonl(.gz); a checkout of Aider-AI/polyglot-benchmark; or a folder of fixes",
    )
    .option("--base-url <url>", "an OpenAI-compatible server, such as http://127.0.0.1:8080/v1")
    .option("--model <name>", "the model's name there")
    .addOption(
      choice(
        "--replay <which>",
        "in place of a model, play each task's known solution or a wrong one",
        REPLAYS,
      ).conflicts(["baseUrl", "model"]),
    )
    .addOption(
      choice(
        "--split <name>",
        "a fixed quarter of the tasks is for tuning (default: report for a file, all for a folder)",
        SPLITS,
      ),
    )
    .option("--only <text>", "only tasks whose id holds this, such as python/", "")
    .option("--count <count>", "only the first so many tasks of a fixed shuffle", count)
    .addOption(
      new Option("--screen <count>", "first try so many with the bare model, and weight the result by that")
        .argParser(count)
        .conflicts("count"),
    )
    .option("--each <count>", "with --screen: measure so many that it failed, and as many that it solved", count, 12)
    .addOption(
      choice(
        "--arms <arms...>",
        "by default threadsmith and aider; mini-swe-agent for a folder; bare except for fixes",
        Object.keys(ARMS),
      ),
    )
    .option("--visible <percent>", "how many of an exercise's tests the arms see", between(0, 100), 33)
    .option("--tokens <count>", "the budget for one arm on one task, prompts and replies together", count)
    .option(
      "--seconds <count>",
      `the time for one arm on one task (default: ${USUAL_SECONDS}, and no limit with --tokens)`,
      count,
    )
    .option("--context-tokens <count>", "the model's window", count, 32_768)
    .option(
      "--output-tokens <count>",
      "one cap on every arm's replies (default: each its own, and a quarter of the window with --tokens)",
      count,
    )
    .option("--temperature <number>", "every arm's", between(0, 2), 0.2)
    .option(
      "--reasoning",
      "send no temperature, and the cap as max_completion_tokens, as OpenAI's reasoning models need",
    )
    .option(
      "--edit-format <format>",
      "Aider's: whole suits most models, and diff the strongest (default: whole, and diff for fixes)",
    )
    .option("--results <file>", "attempts are added to it, and those in it are not made again", "solve-results.jsonl")
    .option("--transcripts <file>", "every attempt's prompts, replies, changes and test log are added to it")
    .option("--jobs <count>", "attempts made at once", count, 1)
    .parse()
    .opts();

  const kind = kindOf(given.tasks);
  const options = { ...KINDS[kind], ...given, kind };
  const arms = [...new Set(options.arms)] as ArmName[];
  if (!given.replay && !(given.baseUrl && given.model)) program.error("Give --base-url and --model, or else --replay.");
  if (given.baseUrl && !(URL.canParse(given.baseUrl) && /^https?:/.test(given.baseUrl)))
    program.error(`--base-url ${given.baseUrl}: that is no address such as http://127.0.0.1:8080/v1.`);
  if (!given.screen && program.getOptionValueSource("each") === "cli") program.error("--each needs --screen.");
  if (kind === "fixes" && (given.screen || arms.includes("bare")))
    program.error("The bare model cannot read a repository, so fixes take neither --screen nor the arm bare.");
  return {
    ...options,
    arms,
    model: given.model ?? `the ${given.replay} replay`,
    seconds: given.seconds ?? (given.tokens ? undefined : USUAL_SECONDS),
    outputTokens: given.outputTokens ?? (given.tokens && Math.ceil(given.contextTokens / 4)),
  };
}
