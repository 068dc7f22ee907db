import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import OpenAI from "openai";
import { quote } from "shell-quote";
import { assetPath } from "../../../src/assets.ts";
import type { Files } from "../../../src/files/files.ts";
import { prepareAider, WITHOUT_GIT } from "../support/aider.ts";
import { type Env, folderWith, type Program, startProgram, THREADSMITH, UNCAPPED } from "../support/programs.ts";
import { asBytes, type Judge } from "./judge.ts";
import type { Task } from "./task.ts";

export interface Attempt {
  task: Task;
  /** The loopback proxy in front of the model. */
  url: string;
  /** Aborts at the time limit. What the arm has by then is scored. */
  signal: AbortSignal;
  judge: Judge;
  contextTokens: number;
  outputTokens?: number;
  editFormat: string;
}

/** `claimsPass`: it told its user that the tests pass. */
type Arm = (attempt: Attempt) => Promise<{ files: Files; claimsPass: boolean }>;

const GRACE_MS = 15_000;

function filesIn(dir: string): Files {
  const paths = existsSync(dir) ? readdirSync(dir, { recursive: true, encoding: "utf8" }) : [];
  const files = paths.filter((path) => statSync(join(dir, path)).isFile());
  return new Map(files.map((path) => [path, readFileSync(join(dir, path))]));
}

async function runOut(tool: Program, signal: AbortSignal): Promise<number | null> {
  const stop = () => {
    tool.child.kill("SIGTERM");
    setTimeout(tool.kill, GRACE_MS).unref();
  };
  signal.addEventListener("abort", stop);
  return tool.finish().finally(() => signal.removeEventListener("abort", stop));
}

const threadsmith =
  (settings: Env): Arm =>
  async ({ task, url, signal, contextTokens, outputTokens }) => {
    const [given, dir] = [folderWith([...task.files, ...task.visibleTests]), folderWith()];
    const tool = startProgram(
      [...THREADSMITH, "run", "--file", given, "--out", "out", "--json", "--", task.text],
      dir,
      {
        ...UNCAPPED,
        ...settings,
        OPENAI_BASE_URL: url,
        THREADSMITH_MODEL: "benchmark",
        THREADSMITH_CONTEXT_TOKENS: String(contextTokens),
        THREADSMITH_OUTPUT_TOKENS: outputTokens?.toString(),
      },
    );
    await runOut(tool, signal);
    const verdict = /"verdict":"(\w+)"/.exec(tool.output.stdout)?.[1];
    if (!verdict && !signal.aborted) throw new Error(`Threadsmith gave no verdict:\n${tool.lastWords()}`);
    return { files: filesIn(join(dir, "out")), claimsPass: verdict === "PASS" };
  };

/** Aider's test command only asks this server, which runs the visible tests on `dir` in the sandbox. */
async function serveTests({ task, judge }: Attempt, dir: string) {
  let lastPassed = false;
  const server = createServer(async (_, response) => {
    const { passed, log } = await judge(task, filesIn(dir), task.visibleTests);
    lastPassed = passed;
    response.writeHead(passed ? 200 : 422).end(log);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const script = `require("http").get("http://127.0.0.1:${server.address().port}", (reply) => {
    process.exitCode = reply.statusCode === 200 ? 0 : 1;
    reply.pipe(process.stdout);
  });`;
  const command = quote([process.execPath, join(folderWith([["run-tests.cjs", script]]), "run-tests.cjs")]);
  return { command, lastPassed: () => lastPassed, close: () => server.close().closeAllConnections() };
}

const aider: Arm = async (attempt) => {
  const { task, url, signal, contextTokens, editFormat } = attempt;
  const dir = folderWith([...task.files, ...task.visibleTests]);
  const { command, env, home, python } = prepareAider(url, editFormat, contextTokens);
  const tests = await serveTests(attempt, dir);
  // It writes to any path that the model names, so the rest of the disk is read-only to it.
  const writable = [dir, home].flatMap((folder) => ["--bind", folder, folder]);
  const fence = ["bwrap", ..."--ro-bind / / --dev /dev --unshare-pid --proc /proc --die-with-parent".split(" ")];
  // Its own rules, but without -I a flake8.py from the model would be run.
  const flake8 = `${quote([python])} -I -m flake8 --select=E9,F821,F823,F831,F406,F407,F701,F702,F704,F706 --show-source --isolated`;
  const args = [
    ...WITHOUT_GIT,
    // In a small window it would spend its time limit on summaries for a next message that never comes.
    ...["--max-chat-history-tokens", String(contextTokens)],
    ...["--lint-cmd", `python: ${flake8}`],
    ...(task.visibleTests.size > 0 ? ["--auto-test", "--test-cmd", tests.command] : []),
    ...[...task.visibleTests.keys()].flatMap((path) => ["--read", path]),
    ...[`--message=${task.text}`, ...task.files.keys()],
  ];
  const tool = startProgram([...fence, ...writable, ...command, ...args], dir, { ...env, TMPDIR: home });
  const status = await runOut(tool, signal).finally(tests.close);
  if (status !== 0 && !signal.aborted) throw new Error(`Aider ended with status ${status}:\n${tool.lastWords()}`);
  return { files: filesIn(dir), claimsPass: tests.lastPassed() };
};

const bare: Arm = async ({ task, url, signal }) => {
  const shown = [...task.files, ...task.visibleTests].map(([path, text]) => `${path}\n\`\`\`\n${text}\n\`\`\``);
  const content = [task.text, ...shown, `Reply with the whole of ${task.entry} in one fenced block.`].join("\n\n");
  const client = new OpenAI({ baseURL: url, apiKey: "none", timeout: 2 ** 31 - 1 });
  let reply = "";
  try {
    const request = { model: "benchmark", messages: [{ role: "user" as const, content }], stream: true as const };
    for await (const { choices } of await client.chat.completions.create(request, { signal }))
      reply += choices[0]?.delta?.content ?? "";
  } catch (error) {
    // A refused prompt is a task unsolved, and the proxy notes the server's own faults.
    if (!(error instanceof OpenAI.APIError)) throw error;
  }
  const answer = reply.replace(/^[\s\S]*<\/think>/, "");
  const blocks = [...answer.matchAll(/^```.*\n([\s\S]*?)^```\s*$/gm)].map(([, code]) => code);
  const [longest = answer] = blocks.sort((a, b) => b.length - a.length);
  return { files: asBytes(new Map(task.files).set(task.entry, longest)), claimsPass: false };
};

/** Calls no model. It checks the harness: what it leaves unsolved cannot be scored on this machine. */
const reference: Arm = async ({ task, judge }) => {
  const files = asBytes(new Map([...task.files, ...task.reference]));
  return { files, claimsPass: task.visibleTests.size > 0 && (await judge(task, files, task.visibleTests)).passed };
};

const OURS = {
  threadsmith: threadsmith({}),
  "no-tester": threadsmith({ THREADSMITH_TESTER: "false" }),
  "no-reviewer": threadsmith({ THREADSMITH_REVIEWER: "false" }),
  candidates: threadsmith({ THREADSMITH_CANDIDATES: "3" }),
};

export const ARMS = { ...OURS, aider, bare, reference };

const BUILD = ["dist/src", "src/personas/prompts"]
  .flatMap((dir) => [...filesIn(assetPath(dir))].sort(([a], [b]) => a.localeCompare(b)))
  .reduce((hash, [, bytes]) => hash.update(bytes), createHash("sha256"))
  .digest("hex")
  .slice(0, 8);

/** A result of ours holds only for the code and prompts that made it. */
export const buildOf = (arm: string) => (arm in OURS ? BUILD : undefined);
