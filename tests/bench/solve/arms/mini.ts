import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unwantedPart } from "../../../../src/transfer/unwanted.ts";
import { startFenced, withItsPython } from "../../support/fence.ts";
import { LITELLM_MODEL, loopbackOnly } from "../../support/litellm.ts";
import { folderWith } from "../../support/programs.ts";
import { install } from "../../support/python.ts";
import type { Judge } from "../judge.ts";
import { startOf, type Task } from "../task.ts";
import { type Arm, PATIENCE_SECONDS, runOut, serve } from "./arm.ts";

const VERSION = "2.4.6";
/** For one command. Its own 30 s would not see a first build through. */
const COMMAND_SECONDS = 180;
const SETTINGS = {
  MSWEA_CONFIGURED: "true",
  MSWEA_SILENT_STARTUP: "1",
  MSWEA_COST_TRACKING: "ignore_errors",
  // It also repeats a call that was rejected, with minutes of waiting.
  MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT: "4",
};

export const installMini = () => install(`mini-swe-agent-${VERSION}`, [`mini-swe-agent==${VERSION}`]);

/** The model's commands run where Threadsmith's do: in the sandbox, with the same toolchains and packages. */
export async function openWorkshop(task: Task, judge: Judge) {
  const shell = await judge.shell(task, COMMAND_SECONDS);
  let files = startOf(task);
  return {
    files: () => files,
    close: shell.close,
    async run(command: string) {
      const result = await shell.run({ command, update: { files, paths: [] } }, new AbortController().signal);
      const written = [...result.written].filter(([path]) => files.has(path) || !unwantedPart(path));
      files = files.without(result.removed).with(written);
      return { output: result.output, returncode: result.exitCode, exception_info: result.problems.join("\n") };
    },
  };
}

export const mini: Arm = async ({ task, url, timeUp, spent, judge }) => {
  const venv = installMini();
  const home = folderWith([["sandboxed.py", readFileSync(join(import.meta.dirname, "sandboxed.py"))]]);
  const trajectory = join(home, "trajectory.json");
  const workshop = await openWorkshop(task, judge);
  const commands = await serve(workshop.run);
  const command = [
    ...[join(venv, "bin/mini"), "--model", LITELLM_MODEL, `--task=${task.text}`, "--output", trajectory],
    ...["--agent-class", "default", "--environment-class", "sandboxed.Sandboxed", "--cost-limit", "0"],
    ...["--config", "mini.yaml", "--config", `model.model_kwargs.timeout=${PATIENCE_SECONDS}`],
  ];
  const env = { ...loopbackOnly(url), ...SETTINGS, PYTHONPATH: home, SANDBOX_URL: commands.url };
  const fence = { dir: home, home, readable: withItsPython(venv), urls: [url, commands.url], env };
  const tool = await startFenced(command, fence);
  const { wasStopped, output } = await runOut(tool, timeUp, spent).finally(commands.close).finally(workshop.close);
  if (wasStopped) return { files: workshop.files(), claimsPass: false, output };
  // It ends with an error when the window is full, but then it has written down why.
  if (!existsSync(trajectory)) throw new Error(`mini-swe-agent did not start:\n${tool.lastWords()}`);
  const ending = JSON.parse(readFileSync(trajectory, "utf8")).info.exit_status;
  return { files: workshop.files(), claimsPass: ending === "Submitted", output: `${output}\n${ending}` };
};
