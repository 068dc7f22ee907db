import { readFile } from "node:fs/promises";
import { assetPath } from "../assets.ts";
import { toText } from "../files/files.ts";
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

const SQLITE = "SQLite format 3";
const LACKING_COLUMNS = assetPath("src", "verify", "python", "harness", "lacking_columns.py");

/** A crash counts only if the data causes it, and the version that wrote the data has none. */
export async function faultOnData(context: StepContext, files: FileRef[]): Promise<string | undefined> {
  const { head, contents, verifier, signal } = context;
  const { runData: data, version } = head;
  if (!data || data.version === version?.number) return undefined;
  const own = new Set(pathsOf(files));
  const kept = data.files.filter(({ path }) => !own.has(path));
  const written = kept.filter(({ owner }) => owner !== "manager");
  if (written.length === 0) return undefined;

  async function runOn(program: FileRef[], given: FileRef[]): Promise<ProgramRun | undefined> {
    const bare = await programOf(context, program);
    const job = { ...bare, files: bare.files.with(await contents.read(given)) };
    const ran = await verifier.run({ ...job, ...readArguments(data?.args ?? "", job) }, signal);
    return ran.kind === "ran" ? ran : undefined;
  }

  const onData = await runOn(files, kept).catch(() => undefined);
  const databases = [...(await contents.read(written))].filter(([, bytes]) => toText(bytes.slice(0, 15)) === SQLITE);
  if (!onData || (!onData.crashed && databases.length === 0)) return undefined;
  const fresh = await runOn(
    files,
    kept.filter((file) => !written.includes(file)),
  );
  if (!fresh || fresh.crashed) return undefined;
  const lead = `It fails on the data that version ${data.version} wrote in the manager's last run: ${some(pathsOf(written))}. It must open or migrate such data.`;
  if (onData.crashed) {
    const writer = await contents.version(head.history, data.version);
    const isOwnFault = writer && !(await runOn(writer.files, kept))?.crashed;
    return isOwnFault ? lines(lead, onData.faults ?? lastLines(onData.stderr)) : undefined;
  }
  for (const [path, bytes] of databases) {
    const lacking = await columnsLacking(context, onData.written.get(path) ?? bytes, fresh.written.get(path));
    if (lacking) return lines(lead, `After a run, ${path} still lacks what a new one has: ${lacking}`);
  }
  return undefined;
}

/** An app may open an old database well, and fail only at its first write. */
async function columnsLacking(
  { contents, verifier, signal }: StepContext,
  kept: Uint8Array,
  fresh: Uint8Array | undefined,
): Promise<string | undefined> {
  if (!fresh) return undefined;
  const baseline = await contents.tree([]);
  const files = baseline.with([
    [".kept.db", kept],
    [".fresh.db", fresh],
    ["columns.py", await readFile(LACKING_COLUMNS)],
  ]);
  const ran = await verifier.run({ files, baseline, entry: "columns.py", allowedPackages: [], args: [] }, signal);
  return ran.kind === "ran" && ran.exitCode === 0 ? ran.stdout : undefined;
}
