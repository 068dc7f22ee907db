import { stripVTControlCharacters } from "node:util";
import { parse } from "shell-quote";
import { NoRoom, Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { type Files, toBytes } from "../files/files.ts";
import type { Outcome } from "../project/outcome.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { FileRef } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { block, code, count, lines, paragraphs, some } from "../text/markdown.ts";
import type { ProgramRun } from "../verify/verifier.ts";
import { programOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";

const SHOWN_CHARS = 1_400;
const PROMPT_CHARS = 4_000;
const MAX_FILES = 20;

export async function run(context: StepContext, step: StepOf<"run">): Promise<Outcome> {
  const { head, contents, verifier, signal } = context;
  const version = requireVersion(head);
  const program = await programOf(context, version.files);
  const files = program.files.with(await contents.read(step.files));
  const start = step.isShell ? { shell: step.args, args: [] } : readArguments(step.args, files);
  const ran = await verifier.run({ ...program, files, ...start }, signal);
  if (ran.kind === "needsApproval") return ran;
  if (ran.kind === "unavailable") throw new Refusal(`The program cannot be run here. ${ran.advice}`);

  const output = stripVTControlCharacters(lines(ran.stdout.trimEnd(), ran.stderr.trimEnd()));
  const written = [...ran.written];
  const attached = new Map([
    ...ran.pictures.map(({ name, bytes }) => [name, bytes] as const),
    ...written.slice(0, MAX_FILES),
    ...(output.length > SHOWN_CHARS ? [["output.txt", toBytes(`${output}\n`)] as const] : []),
  ]);
  const { files: kept, refusal } = await attachAll(context, attached);
  const [typed, named] = [step.args && code(step.args.slice(0, 200)), `**Version ${version.number}**`];
  const what = step.isShell ? `${named}: ${typed}` : typed ? `${named} with ${typed}` : named;
  const told = (chars: number) => paragraphs(`${what} ${endingOf(ran, output)}`, output && block(ends(output, chars)));
  const text = paragraphs(
    `▶️ ${told(SHOWN_CHARS)}`,
    written.length > 0 && `It wrote ${some(written.map(([path]) => path))}.`,
    !refusal && written.length > MAX_FILES && `Only the first ${MAX_FILES} files are attached.`,
    leftOut(ran),
    refusal,
  );
  return { kind: "shown", text, files: kept, run: told(PROMPT_CHARS) };
}

function ends(output: string, chars: number): string {
  return output.length > chars ? `${output.slice(0, chars / 2)}\n…\n${output.slice(-chars / 2)}` : output;
}

async function attachAll({ contents }: StepContext, all: Files): Promise<{ files: FileRef[]; refusal?: string }> {
  const size = [...all].reduce((sum, [, bytes]) => sum + bytes.length, 0);
  try {
    await contents.checkFits(all, size, "Its files are not attached");
  } catch (error) {
    if (error instanceof NoRoom) return { files: [], refusal: error.message };
    throw error;
  }
  const files: FileRef[] = [];
  for (const [path, bytes] of all) files.push(await contents.attach(path, bytes));
  return { files };
}

function leftOut({ skipped, unnamed = 0 }: ProgramRun): string | undefined {
  if (skipped.length > 0) return `Left out: ${some(skipped, 5, unnamed)}.`;
  return unnamed > 0 ? `Left out: ${count(unnamed, "file")}.` : undefined;
}

function endingOf({ problem, exitCode, pictures }: ProgramRun, output: string): string {
  if (problem) return `did not finish. ${problem}`;
  if (exitCode !== 0) return `ended with status ${exitCode}.`;
  return output || pictures.length > 0 ? "ran." : "ran, and printed nothing.";
}

/** Splits as a shell would, but no shell runs: only `< FILE` and `<<< TEXT` mean anything, and give standard input. */
function readArguments(line: string, files: FileTree): { args: string[]; stdin?: Uint8Array } {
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
