import { NoRoom, Refusal } from "../errors.ts";
import { type Files, textFiles, toBytes } from "../files/files.ts";
import { animate } from "../files/pictures.ts";
import { heldFiles } from "../project/held.ts";
import type { Outcome } from "../project/outcome.ts";
import { requireVersion } from "../project/rules/turn.ts";
import type { FileRef } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { block, code, count, lines, paragraphs, printable, some } from "../text/markdown.ts";
import { readSteps } from "../verify/browser/steps.ts";
import type { ProgramRun } from "../verify/verifier.ts";
import { readArguments } from "./arguments.ts";
import { programOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";
import { dataOf } from "./run-data.ts";

const SHOWN_CHARS = 1_400;
const PROMPT_CHARS = 4_000;
const TELLING_CHARS = 8;
const MAX_FILES = 20;
const SECRET_VALUE = /\b([A-Z_]{0,60}(?:KEY|TOKEN|SECRET|PASSWORD)[A-Z_]{0,60}=)(?:"[^"]*"|'[^']*'|\S+)/g;
const UNREACHABLE =
  /\b(Connection refused|name resolution|Name or service|Network is unreachable|E(CONNREFUSED|AI_AGAIN|NOTFOUND))\b/i;

export async function run(context: StepContext, step: StepOf<"run">): Promise<Outcome> {
  const { head, contents, verifier, signal } = context;
  const version = requireVersion(head);
  const program = await programOf(context, version.files);
  const files = program.files.with(await contents.read(step.files));
  const start = step.isShell
    ? { shell: step.args, args: [] }
    : step.isPlay
      ? { play: readSteps(step.args), args: [] }
      : readArguments(step.args, { ...program, files });
  const ran = await verifier.run({ ...program, files, ...start }, signal);
  if (ran.kind === "needsApproval") return ran;
  if (ran.kind === "unavailable")
    throw new Refusal(`The program cannot be ${step.isPlay ? "played" : "run here"}. ${ran.advice}`);

  // A server's log is of no interest while all is well.
  const isQuiet =
    (step.isPlay || (ran.served && ran.pictures.length > 0)) && !ran.faults && !ran.problem && ran.exitCode === 0;
  const output = isQuiet ? "" : printable(lines(ran.stdout.trimEnd(), ran.stderr.trimEnd()));
  const written = step.isPlay ? [] : [...ran.written];
  const film = await animate(ran.frames ?? []);
  const attached = new Map([
    ...(film
      ? [[`play_v${version.number}.gif`, film] as const]
      : ran.pictures.map(({ name, bytes }) => [name, bytes] as const)),
    ...written.slice(0, MAX_FILES),
    ...(output.length > SHOWN_CHARS ? [["output.txt", toBytes(`${output}\n`)] as const] : []),
  ]);
  const { files: kept, refusal } = await attachAll(context, attached);
  const [typed, named] = [
    step.args && code(step.args.replace(SECRET_VALUE, "$1…").slice(0, 200)),
    `**Version ${version.number}**`,
  ];
  const what = step.isShell ? `${named}: ${typed}` : typed ? `${named} with ${typed}` : named;
  const told = (chars: number) =>
    paragraphs(
      `${what} ${endingOf(ran, output, step)}`,
      ran.faults && block(ran.faults.slice(0, chars / 2)),
      output && block(ends(output, chars)),
    );
  const text = paragraphs(
    `▶️ ${told(SHOWN_CHARS)}`,
    UNREACHABLE.test(output) && "The sandbox has no network, so a call to another machine works only on your own.",
    written.length > 0 && `It wrote ${some(written.map(([path]) => path))}.`,
    !refusal && written.length > MAX_FILES && `Only the first ${MAX_FILES} files are attached.`,
    leftOut(ran),
    ran.served && !step.isPlay && "_`!preview` gives a link to it, and `!play STEPS` films it in use._",
    refusal,
  );
  return {
    kind: "shown",
    text,
    files: kept,
    run: await withoutHeldLines(context, told(PROMPT_CHARS)),
    data: step.isShell || step.isPlay ? undefined : await dataOf(context, step, ran),
  };
}

/** The Coder is shown this, and a command may have printed the held tests. */
async function withoutHeldLines({ head, contents }: StepContext, text: string): Promise<string> {
  const held = heldFiles(head.tests);
  const sources = textFiles(await contents.read(head.tests.files.filter(({ path }) => held.includes(path))));
  const telling = [...sources.values()].flatMap((source) => source.split("\n")).map((line) => line.trim());
  const marks = [...held, ...telling.filter((line) => line.length >= TELLING_CHARS)];
  return text
    .split("\n")
    .filter((line, index) => index === 0 || !marks.some((mark) => line.includes(mark)))
    .join("\n");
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

function endingOf(
  { problem, exitCode, pictures, served, faults }: ProgramRun,
  output: string,
  { isPlay }: StepOf<"run">,
): string {
  if (problem) return `did not finish. ${problem}`;
  if (faults) return "showed a fault.";
  if (isPlay && exitCode === 0)
    return pictures.length > 0 ? "ran, and is filmed here." : "ended before it showed anything.";
  if (served) return "started and answered, and was then stopped.";
  if (exitCode !== 0) return `ended with status ${exitCode}.`;
  return output || pictures.length > 0 ? "ran." : "ran, and printed nothing.";
}
