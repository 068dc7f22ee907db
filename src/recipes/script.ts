import { clip } from "../context/clip.ts";
import { Refusal } from "../errors.ts";
import { FileTree } from "../files/file-tree.ts";
import type { Files } from "../files/files.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { installPackages } from "../verify/packages/install.ts";
import { python } from "../verify/python/language.ts";
import type { PrepareScript } from "./recipe.ts";

export interface ScriptHost {
  sandbox: Sandbox;
  cacheDir: string;
  signal: AbortSignal;
}

export interface ScriptOutput {
  printed: string;
  written: Files;
  /** Why its packages are missing. The script ran all the same, since it may do without them. */
  lacking?: string | undefined;
}

/** The operator's limit on one run is meant for generated code, and may be too short for a large workbook. */
const SECONDS = 180;
const PROBLEM_TOKENS = 400;
// The project's folder is not on Python's path, so an uploaded csv.py cannot stand in for the real one.
const COMMAND =
  'if [ -n "$PYTHON_PACKAGES" ]; then export PYTHONPATH="$PYTHON_PACKAGES"; fi; ' +
  'exec python3 -B -X utf8 "$RECIPE/prepare.py"';

/** Runs a folder's `prepare.py` on the files, with each of `inputs` as JSON in the variable of that name. */
export async function runScript(
  script: PrepareScript,
  files: Files,
  inputs: Record<string, unknown>,
  host: ScriptHost,
): Promise<ScriptOutput> {
  const { lend, lacking } = await packagesFor(script.requirements, host);
  const env = Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, JSON.stringify(value)]));
  const job = {
    files,
    env,
    command: ["sh", "-c", COMMAND],
    lend: { ...lend, RECIPE: script.folder },
    seconds: SECONDS,
  };
  const result = await host.sandbox.run(job, host.signal);
  if (result.exitCode !== 0 || result.exceeded) {
    const cause = result.exceeded?.reason ?? (result.stderr.trim() || `It ended with status ${result.exitCode}.`);
    throw new Refusal(["The preparation stopped.", clip(cause, PROBLEM_TOKENS), lacking].filter(Boolean).join("\n"));
  }
  if (result.skipped.length > 0) {
    const skipped = clip(result.skipped.join("; "), PROBLEM_TOKENS);
    throw new Refusal(`The preparation wrote what a project cannot hold (${skipped}). Try with less data.`);
  }
  return { printed: result.stdout.trim(), written: result.written, lacking };
}

async function packagesFor(
  requirements: string | undefined,
  { sandbox, cacheDir, signal }: ScriptHost,
): Promise<{ lend?: Record<string, string>; lacking?: string }> {
  if (requirements === undefined) return {};
  const files = new FileTree().with([["requirements.txt", requirements]]);
  // A recipe comes from the operator, so its packages are trusted as a baseline's are.
  const wants = { files, baseline: files, allowed: [], refused: [], languages: [python], cacheDir, sandbox };
  const result = await installPackages(wants, signal);
  if (result.kind === "ready") return { lend: result.lend };
  const cause = "problem" in result ? result.problem : "advice" in result ? result.advice : result.packages.join(", ");
  return { lacking: `The recipe's packages could not be installed. ${clip(cause, PROBLEM_TOKENS / 2)}` };
}
