import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { quote } from "shell-quote";
import { installAider, prepareAider, WITHOUT_GIT } from "../../support/aider.ts";
import { startFenced, withItsPython } from "../../support/fence.ts";
import { folderWith } from "../../support/programs.ts";
import { startOf } from "../task.ts";
import { type Arm, PATIENCE_SECONDS, runOut, serve } from "./arm.ts";
import { folderOf, treeIn } from "./folder.ts";

/** Its test command only asks the harness, which runs the tests in the sandbox. */
const ASK_FOR_TESTS = `require("http").get(process.argv[2], { agent: false }, async (reply) => {
  const { passed, log } = await require("stream/consumers").json(reply);
  process.exitCode = passed ? 0 : 1;
  console.log(log);
});`;
/** Its own rules, but without -I a flake8.py from the model would be run. */
const FLAKE8 = "-I -m flake8 --select=E9,F821,F823,F831,F406,F407,F701,F702,F704,F706 --show-source --isolated";

/** It finds a repository's files by its map, which needs git. The one commit is new, so the history holds no fix. */
function commitAll(dir: string): void {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const steps = [
    "init -q",
    "config user.name bench",
    "config user.email bench@localhost",
    "add -Af",
    "commit -qm Start",
  ];
  for (const step of steps) execFileSync("git", step.split(" "), { cwd: dir, env, stdio: "pipe" });
}

export const aider: Arm = async ({ task, url, timeUp, spent, judge, contextTokens, editFormat }) => {
  const start = startOf(task);
  const dir = folderOf(start);
  if (task.repository) commitAll(dir);
  const work = () => treeIn(dir, (path) => start.has(path) || !/^\.(git$|aider\.)/.test(path));
  let claimsPass = false;
  const tests = await serve(async () => {
    const ruling = await judge.check(task, work());
    claimsPass = ruling.passed;
    return ruling;
  });

  const { command, env, home, python } = prepareAider(url, editFormat, contextTokens);
  const script = join(folderWith([["run-tests.cjs", ASK_FOR_TESTS]]), "run-tests.cjs");
  const hasTests = task.repository || task.visibleTests.size > 0;
  const args = [
    ...(task.repository ? ["--no-auto-commits", "--no-gitignore"] : WITHOUT_GIT),
    // In a small window it would spend its limit on summaries for a next message that never comes.
    ...["--max-chat-history-tokens", String(contextTokens), "--timeout", String(PATIENCE_SECONDS)],
    ...["--lint-cmd", `python: ${quote([python])} ${FLAKE8}`],
    ...(hasTests ? ["--auto-test", "--test-cmd", quote([process.execPath, script, tests.url])] : []),
    ...[...task.visibleTests.keys()].flatMap((path) => ["--read", path]),
    ...[`--message=${task.text}`, ...(task.repository ? [] : task.files.paths)],
  ];
  const readable = [...withItsPython(installAider()), script];
  const tool = await startFenced([...command, ...args], { dir, home, readable, urls: [url, tests.url], env });
  const { status, wasStopped, output } = await runOut(tool, timeUp, spent).finally(tests.close);
  if (status !== 0 && !wasStopped) throw new Error(`Aider ended with status ${status}:\n${tool.lastWords()}`);
  return { files: work(), claimsPass: claimsPass && !wasStopped, output };
};
