import type { FileTree } from "../files/file-tree.ts";
import type { Mode } from "../files/files.ts";
import { LazyFiles } from "../files/lazy-files.ts";
import type { Sandbox, SandboxSession } from "../sandbox/sandbox.ts";
import { isLockFile, isManifest } from "./conventions.ts";
import { lastLines } from "./output.ts";
import { needsOf, type Stage, setUpLines } from "./script.ts";
import type { Shell, ShellJob } from "./verifier.ts";

/** The variables that the set-up leaves. They are saved however it ends, so that a broken build can be mended. */
const SAVED = '"$HOME/.variables"';
const KEEP_SET_UP = `trap 'export -p >${SAVED}; cat "$OUT/build-failed" 2>/dev/null' EXIT`;
const DISPLAY = '. "$RUNNER/harness/display/setup.sh"; trap - EXIT; rm "$SCRATCH/display"';
/** A stale .pyc would hide an edit of the same size in the same second. */
const QUIET = { PYTHONDONTWRITEBYTECODE: "1", PAGER: "cat" };

/** Sources lie there as they are written. Of what the languages prepare, only plans and manifests are taken. */
function preparedFor({ files, shown }: ShellJob, stage: Stage): string[] {
  const isUnmasked = (path: string) => shown.files.text(path) === files.text(path);
  return stage.files
    .changedSince(files)
    .filter((path) => stage.files.has(path))
    .filter((path) => !files.has(path) || ((isManifest(path) || isLockFile(path)) && isUnmasked(path)));
}

/** Each file is sent. A lent checkout would show a command all that the folder leaves out or masks. */
export function sent(files: FileTree, paths = files.paths) {
  const modes = new Map(paths.flatMap((path) => (files.mode(path) ? [[path, files.mode(path) as Mode]] : [])));
  return { files: new LazyFiles(paths.map((path) => [path, () => files.bytes(path) as Uint8Array])), modes };
}

/** `fault` is why the stage is a bare one, if it is. */
export function shellOn(stage: Stage, job: ShellJob, sandbox: Sandbox, fault: string | undefined): Shell {
  const prepared = preparedFor(job, stage);
  const files = job.shown.files.withFrom(stage.files, prepared);
  const lend = Object.assign({}, stage.lend, ...stage.languages.map((language) => language.lendToShell?.(stage)));
  const needs = needsOf({ ...stage, lend });
  const { seconds } = job;
  let session: SandboxSession | undefined;

  async function setUp(opened: SandboxSession, signal: AbortSignal): Promise<string | undefined> {
    const [first = "", ...rest] = setUpLines({ ...stage, shows: undefined });
    const command = ["sh", "-c", ["exec 2>&1", first, KEEP_SET_UP, ...rest].join("\n")];
    const env = { ...stage.env, ...job.shown.env, ...QUIET, ENTRY: stage.entry };
    const { exitCode, stdout, exceeded } = await opened.run({ ...sent(files), command, env, seconds }, signal);
    return exitCode === 0 ? fault : `The project's set-up failed. ${exceeded?.reason ?? ""}\n${lastLines(stdout)}`;
  }

  return {
    kind: "open",
    outfit: JSON.stringify([
      needs,
      stage.env,
      stage.builds,
      fault,
      prepared.filter(isManifest).map((path) => files.text(path)),
    ]),
    async run({ command, stdin, update }, signal) {
      const isNew = !session;
      session ??= await sandbox.open(needs);
      const trouble = isNew ? await setUp(session, signal) : undefined;
      const start = `exec 2>&1; [ ! -f ${SAVED} ] || . ${SAVED}; ${stage.shows === "window" ? `${DISPLAY};` : ""}`;
      const { stdout, exceeded, ...result } = await session.run(
        {
          ...sent(
            update.files,
            update.paths.filter((path) => update.files.has(path)),
          ),
          removed: update.paths.filter((path) => !update.files.has(path)),
          command: ["sh", "-c", `${start} exec bash -c "$1"`, "sh", command],
          stdin,
          seconds,
        },
        signal,
      );
      return { ...result, output: stdout, problems: [trouble, exceeded?.reason].filter((each) => each !== undefined) };
    },
    close: async () => session?.close(),
  };
}
