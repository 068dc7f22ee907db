import { parse } from "shell-quote";
import { Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { toBytes } from "../files/files.ts";
import type { Head } from "../project/head.ts";
import { code } from "../text/markdown.ts";
import type { Example, Program, RunJob } from "../verify/verifier.ts";

/** In capitals, so that an argument such as `width=3` stays one. */
const VARIABLE = /^([A-Z_][A-Z\d_]*)=(.*)$/s;
/** The harness runs in the same environment. */
const RESERVED = /^(PATH|HOME|OUT|ENTRY|RUNNER|SCRATCH|SHIMS|LAYOUT|EVENTS|APP_START|PLAY|PLAYWRIGHT)$/;

/** Reads `[NAME=VALUE]... [ARGS]`. After a leading `--`, all are arguments. */
export function readArguments(line: string, { files, env }: Program): Pick<RunJob, "args" | "stdin" | "env"> {
  const { args: words, stdin } = split(line, files);
  const firstArgument = words.findIndex((word) => !VARIABLE.test(word));
  const variables = words
    .slice(0, firstArgument < 0 ? undefined : firstArgument)
    .map((word) => VARIABLE.exec(word)?.slice(1) ?? []);
  const [reserved] = variables.find(([name = ""]) => RESERVED.test(name)) ?? [];
  if (reserved) throw new Refusal(`${code(reserved)} is the sandbox's own variable, and cannot be set.`);
  const rest = words.slice(variables.length);
  const args = rest[0] === "--" && VARIABLE.test(rest[1] ?? "") ? rest.slice(1) : rest;
  return { args, stdin, env: { ...env, ...Object.fromEntries(variables) } };
}

/** The plan's example, unless it needs a file that only the manager has. */
export function exampleOf({ plan, version }: Head, program: Program): Example | undefined {
  try {
    const { args, stdin } = readArguments(plan?.example ?? "", program);
    return { args, stdin, variables: version?.directions?.variables.filter((name) => !RESERVED.test(name)) ?? [] };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Splits as a shell would, but no shell runs: only `< FILE` and `<<< TEXT` mean anything, and give standard input. */
function split(line: string, files: FileTree): { args: string[]; stdin?: Uint8Array } {
  const [before = "", ...typed] = line.replace(/[“”]/g, '"').split(/(?<=^|\s)<<<\s*/);
  // To a person, # starts no comment, and a lone apostrophe no quotation.
  const literal = before.replace(/"[^"]*"|(?<!\p{L})'[^']*'|[#']/gu, (part) =>
    part.length === 1 ? `\\${part}` : part,
  );
  const words = parse(literal, (variable) => `$${variable}`).map((word) => {
    if (typeof word === "string") return word;
    return "pattern" in word ? word.pattern : "op" in word ? word : "";
  });
  const from = words.findIndex((word) => typeof word !== "string" && word.op === "<");
  const [, path] = from < 0 ? [] : words.splice(from, 2);
  const args = words.map((word) => (typeof word === "string" ? word : word.op));
  if (typed.length > 0)
    return {
      args,
      stdin: toBytes(
        `${typed
          .join("<<< ")
          .replace(/^(["'])(.*)\1$/s, "$2")
          .replaceAll("\\n", "\n")}\n`,
      ),
    };
  if (from < 0) return { args };
  const stdin = files.bytes(String(path));
  if (!stdin)
    throw new Refusal(
      `There is no file ${code(typeof path === "string" ? path : "")} to read from. Attach it to the command.`,
    );
  return { args, stdin };
}
