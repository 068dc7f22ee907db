import { MIB } from "../files/limits.ts";
import { isPictureName } from "../files/pictures.ts";
import type { FileRef, RunData } from "../project/schema.ts";
import type { StepOf } from "../project/step.ts";
import { overlay, pathsOf } from "../project/tree.ts";
import { lines, some } from "../text/markdown.ts";
import { lastLines } from "../verify/output.ts";
import type { ProgramRun } from "../verify/verifier.ts";
import { readArguments } from "./arguments.ts";
import { programOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";

// People keep what a `run` hands them, such as a database. A version that cannot open it has lost their data.

const MOST = { files: 20, bytes: 8 * MIB };

/** What a run that went well has written, with the files that it was given. */
export async function dataOf(
  { head, contents }: StepContext,
  step: StepOf<"run">,
  ran: ProgramRun,
): Promise<RunData | undefined> {
  const written = new Map([...ran.written].filter(([path]) => !isPictureName(path)));
  const size = [...written.values()].reduce((sum, { length }) => sum + length, 0);
  const isKept =
    written.size > 0 && written.size <= MOST.files && size <= MOST.bytes && ran.exitCode === 0 && !ran.crashed;
  if (!isKept || !head.version) return undefined;
  const isStored = await contents.checkFits(written, size, "").then(
    () => true,
    () => false,
  );
  return isStored
    ? {
        version: head.version.number,
        args: step.args,
        files: overlay(step.files, await contents.saveAll(written, "coder")),
      }
    : undefined;
}

/** A crash counts only if the data causes it, and the version that wrote the data has none. */
export async function faultOnData(context: StepContext, files: FileRef[]): Promise<string | undefined> {
  const { head, contents, verifier, signal } = context;
  const { runData: data, version } = head;
  if (!data || data.version === version?.number) return undefined;
  const own = new Set(pathsOf(files));
  const kept = data.files.filter(({ path }) => !own.has(path));

  async function crashOf(program: FileRef[], given: FileRef[]): Promise<ProgramRun | undefined> {
    const bare = await programOf(context, program);
    const job = { ...bare, files: bare.files.with(await contents.read(given)) };
    const ran = await verifier.run({ ...job, ...readArguments(data?.args ?? "", job) }, signal);
    return ran.kind === "ran" && ran.crashed ? ran : undefined;
  }

  const written = kept.filter(({ owner }) => owner !== "manager");
  const crash = written.length > 0 && (await crashOf(files, kept).catch(() => undefined));
  if (
    !crash ||
    (await crashOf(
      files,
      kept.filter((file) => !written.includes(file)),
    ))
  )
    return undefined;
  const writer = await contents.version(head.history, data.version);
  if (!writer || (await crashOf(writer.files, kept))) return undefined;
  return lines(
    `It fails on the data that version ${data.version} wrote in the manager's last run: ${some(pathsOf(written))}. It must open or migrate such data.`,
    crash.faults ?? lastLines(crash.stderr),
  );
}
