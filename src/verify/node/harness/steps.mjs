// Runs the steps of a script one by one, so that a failed linter hides no test. A step that holds no runner and no
// other script is a test itself, judged by its exit status.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, mkdtempSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { finish, layout, pathOf } from "./events.cjs";

const TAIL_CHARS = 3000;
/** A step may leave a server running, which keeps its output open. */
const LINGER_MS = 300;

/** Passes on what the command prints, and returns the end of it. */
export function run(command, { cwd, env } = {}) {
  const child = spawn("sh", ["-c", command], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["inherit", "pipe", "pipe"],
  });
  let tail = "";
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (chunk) => {
      process[name].write(chunk);
      tail = (tail + chunk).slice(-TAIL_CHARS);
    });
  }
  return new Promise((resolve) => {
    const end = (code, signal) => resolve({ status: code ?? 128 + constants.signals[signal], tail });
    child.on("close", end);
    child.on("exit", (...how) => {
      setTimeout(() => {
        for (const name of ["stdout", "stderr"]) child[name].unref();
        end(...how);
      }, LINGER_MS).unref();
    });
  });
}

/** Returns why it failed, or nothing. A runner or a script within it leaves a file, with its own reasons in it. */
export async function runStep(command, { cwd = ".", env, test } = {}) {
  const mark = join(mkdtempSync(join(process.env.SCRATCH, "step-")), "inner");
  const { status, tail } = await run(command, { cwd, env: { ...env, SCRIPT_STEP: mark } });
  const reason = status === 0 ? "" : `${tail.trimEnd()}\n\`${command}\` ended with status ${status}.\n`;
  if (existsSync(mark)) return readFileSync(mark, "utf8") + reason;
  const manifest = pathOf(join(cwd, "package.json"));
  const files = command.split(/\s+/).map((word) => pathOf(join(cwd, word)));
  const file = files.find((path) => layout.tests.includes(path)) ?? manifest;
  finish(test ?? { id: `${manifest}::${command}`, file }, status === 0 ? "passed" : "failed", reason);
  return reason;
}

/** Within another step the failure is handed up, so that the manager goes on to the next script. */
export function conclude(reasons) {
  if (process.env.SCRIPT_STEP) return appendFileSync(process.env.SCRIPT_STEP, reasons);
  // Said again, since the end of the output is what the thread is shown.
  process.stderr.write(reasons);
  process.exitCode = reasons ? 1 : 0;
}
