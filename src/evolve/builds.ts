import { messageOf, Refusal } from "../errors.ts";
import type { FileTree } from "../files/file-tree.ts";
import { toBytes, toText } from "../files/files.ts";
import type { Sandbox, SandboxResult } from "../sandbox/sandbox.ts";
import type { Question } from "../steps/context.ts";
import { estimateTokens } from "../text/tokens.ts";
import { clip } from "../verify/condense.ts";
import { parseJson } from "../verify/reports/events.ts";
import { checkChanges } from "./locks.ts";
import { ENTRY, encode, MOVE_FILE, Move } from "./protocol.ts";
import type { Attempt, Studio, Task } from "./round.ts";
import { fileTreeOf, type Tree } from "./tree.ts";

/** The build is to blame, and not the model or the machine. */
export class BuildFault extends Refusal {}

export interface BuildOptions {
  studio: Studio;
  sandbox: Sandbox;
  nodeModules: string;
  seconds: number;
  signal: AbortSignal;
}

/** A proposal, two looks at code and three replies take six. */
const MOST_QUESTIONS = 10;
const MEMORY_MB = 2048;

const REHEARSAL = {
  path: "rehearsal/greeting.py",
  before: 'def greet():\n    return "helo"\n',
  after: 'def greet():\n    return "hello"\n',
  planner: "PROPOSAL: Mend the greeting\n\n1. Correct the spelling in greet, in rehearsal/greeting.py.",
  coder:
    'rehearsal/greeting.py\n```python\n<<<<<<< SEARCH\n    return "helo"\n=======\n    return "hello"\n>>>>>>> REPLACE\n```',
};

function complaintOf({ exceeded, stdout, stderr, exitCode }: SandboxResult): string {
  const printed = `${stdout}\n${stderr}`.trim();
  const error = /^.*(\berror TS|Error:|Refusal).*$/gm;
  return exceeded?.reason ?? clip(printed.match(error)?.at(-1) ?? `It ended with status ${exitCode}. ${printed}`, 300);
}

/** The supervisor's side of `--restart`: has builds of Threadsmith write rounds in the sandbox, and trusts none. */
export class Builds {
  private readonly options: BuildOptions;
  private readonly built = new WeakMap<Tree, FileTree>();

  constructor(options: BuildOptions) {
    this.options = options;
  }

  /** Has the build of `tree` write a round. */
  async write(tree: Tree, task: Task): Promise<Attempt> {
    const attempt = await this.play(tree, task, async (question) => (await this.options.studio.ask(question)).text);
    try {
      checkChanges(attempt.changes, tree, task.locks);
    } catch (error) {
      throw new BuildFault(`It returned a change that is not allowed: ${messageOf(error)}`);
    }
    return attempt;
  }

  /** Plays a whole round with fixed answers in place of the model's, so that a broken build costs no tokens. */
  async rehearse(tree: Tree, task: Task): Promise<void> {
    const { path, before, after, planner, coder } = REHEARSAL;
    const staged = { ...task, files: new Map([...task.files, [path, before]]), locks: { ...task.locks, globs: [] } };
    const { changes } = await this.play(tree, staged, async ({ persona }) => (persona === "planner" ? planner : coder));
    if (changes.size !== 1 || changes.get(path) !== after) throw new BuildFault("It did not apply a plain edit.");
  }

  private async play(tree: Tree, task: Task, answer: (question: Question) => Promise<string>): Promise<Attempt> {
    const { contextTokens, promptTokens } = this.options.studio;
    const files = await this.build(tree);
    const answers: string[] = [];
    for (;;) {
      const result = await this.run(files, `node ${ENTRY.built}`, { task, contextTokens, promptTokens, answers });
      const move = parseJson(toText(result.out.get(MOVE_FILE) ?? new Uint8Array()) ?? "", Move);
      if (!move) throw new BuildFault(complaintOf(result));
      if ("attempt" in move) return move.attempt;
      if (answers.length === MOST_QUESTIONS) throw new BuildFault(`It asked more than ${MOST_QUESTIONS} questions.`);
      if (estimateTokens(move.question.system + move.question.user) > promptTokens) {
        throw new BuildFault("It wrote a prompt that does not fit the model's window.");
      }
      answers.push(await answer(move.question));
    }
  }

  private async build(tree: Tree): Promise<FileTree> {
    const known = this.built.get(tree);
    if (known) return known;
    const sources = fileTreeOf(tree);
    // Types are for the test command to check.
    const result = await this.run(sources, "node_modules/.bin/tsc --noCheck");
    if (result.exitCode !== 0) throw new BuildFault(complaintOf(result));
    const files = sources.with(result.written);
    this.built.set(tree, files);
    return files;
  }

  private run(files: FileTree, command: string, input = {}): Promise<SandboxResult> {
    const { sandbox, nodeModules, seconds, signal } = this.options;
    const job = {
      ...files.layers(),
      command: ["sh", "-c", `ln -s "$node_modules" node_modules && exec ${command}`],
      stdin: toBytes(encode(input)),
      lend: { node_modules: nodeModules },
      seconds,
      memoryMb: MEMORY_MB,
    };
    return sandbox.run(job, signal);
  }
}
