import { BadReply, type Question } from "../agent/voice.ts";
import { Refusal } from "../errors.ts";
import { FileTree } from "../files/file-tree.ts";
import { modesOf, toBytes, toText } from "../files/files.ts";
import { requireVersion } from "../project/rules/turn.ts";
import { deliveredFiles } from "../project/tree.ts";
import type { Sandbox, SandboxResult } from "../sandbox/sandbox.ts";
import type { StepContext } from "../steps/context.ts";
import { jsonIn } from "../text/json.ts";
import { shorten } from "../text/markdown.ts";
import { estimateTokens } from "../text/tokens.ts";
import { ENTRY, MOVE_FILE, Move, type PlainTask, type Replay } from "./protocol.ts";

/** The build is to blame, and not the model or the machine. */
export class BuildFault extends Refusal {}

/** Two looks at code and three replies take five. */
const MOST_QUESTIONS = 10;
const MEMORY_MB = 2048;

function complaintOf({ exceeded, stdout, stderr, exitCode }: SandboxResult): string {
  const printed = `${stdout}\n${stderr}`.trim();
  const error = /^.*(\berror TS|Error:|Refusal).*$/gm;
  return (
    exceeded?.reason ?? shorten(printed.match(error)?.at(-1) ?? `It ended with status ${exitCode}. ${printed}`, 300)
  );
}

/** Builds a project's current version, which is Threadsmith, and has it play steps in the sandbox. */
export class Builds {
  private readonly sandbox: Sandbox;
  private latest: { fingerprint: string; files: FileTree } | undefined;

  constructor(sandbox: Sandbox) {
    this.sandbox = sandbox;
  }

  /** Answers the build's questions until it has written something. */
  async play(context: StepContext, task: PlainTask, answer: (question: Question) => Promise<string>): Promise<Move> {
    const { contextTokens, openingTokens: promptTokens } = context;
    const files = await this.build(context);
    const replay: Replay = { task, contextTokens, promptTokens, answers: [] };
    for (;;) {
      const result = await this.run(context, files, `node ${ENTRY.built}`, JSON.stringify(replay));
      const move = jsonIn(toText(result.out.get(MOVE_FILE) ?? new Uint8Array()) ?? "", Move);
      if (!move) throw new BuildFault(complaintOf(result));
      if ("badReply" in move) throw new BadReply(move.badReply);
      if (!("question" in move)) return move;
      if (replay.answers.length === MOST_QUESTIONS)
        throw new BuildFault(`It asked more than ${MOST_QUESTIONS} questions.`);
      // A reply that is sent back adds its form to a full prompt.
      if (estimateTokens(move.question.system + move.question.user) > (promptTokens + contextTokens) / 2) {
        throw new BuildFault("It wrote a prompt that does not fit the model's window.");
      }
      replay.answers.push(await answer(move.question));
    }
  }

  private async build(context: StepContext): Promise<FileTree> {
    // A source whose name looks like a test's is locked with the tests, and still part of the build.
    const [{ fingerprint }, files] = [requireVersion(context.head), deliveredFiles(context.head)];
    if (this.latest?.fingerprint === fingerprint) return this.latest.files;
    const sources = FileTree.of(await context.contents.read(files), modesOf(files));
    // Types are for the test command to check.
    const result = await this.run(context, sources, "node_modules/.bin/tsc --noCheck");
    if (result.exitCode !== 0) throw new BuildFault(complaintOf(result));
    this.latest = { fingerprint, files: sources.with(result.written) };
    return this.latest.files;
  }

  private run({ head, signal }: StepContext, files: FileTree, command: string, input = ""): Promise<SandboxResult> {
    const { nodeModules = "", seconds } = head.repository?.local ?? {};
    const job = {
      ...files.layers(),
      command: ["sh", "-c", `ln -s "$node_modules" node_modules && exec ${command}`],
      stdin: toBytes(input),
      lend: { node_modules: nodeModules },
      seconds,
      memoryMb: MEMORY_MB,
    };
    return this.sandbox.run(job, signal);
  }
}
