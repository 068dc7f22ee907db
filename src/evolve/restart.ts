import { BadReply, type Question } from "../agent/voice.ts";
import { unshownIn } from "../context/texts.ts";
import { checkRoomFor } from "../edits/paths.ts";
import { messageOf, Refusal } from "../errors.ts";
import { FileTree } from "../files/file-tree.ts";
import type { Read } from "../personas/form.ts";
import { type Proposal, readProposal } from "../personas/read-plan.ts";
import { roundOf } from "../project/head.ts";
import { Locks } from "../project/locks/locks.ts";
import { provesPass } from "../project/verdict.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { type CodeTask, code } from "../steps/code.ts";
import type { RunStep, StepContext } from "../steps/context.ts";
import { type ProposalTask, propose } from "../steps/plan.ts";
import type { Written } from "../steps/write-files.ts";
import { lines } from "../text/markdown.ts";
import { isProjectPath } from "../transfer/paths.ts";
import { BuildFault, Builds } from "./builds.ts";

type Answer = (question: Question) => Promise<string>;

const REHEARSAL = {
  path: "rehearsal/greeting.py",
  before: 'def greet():\n    return "helo"\n',
  after: 'def greet():\n    return "hello"\n',
  planner: "PROPOSAL: Mend the greeting\n\n1. Correct the spelling in greet, in rehearsal/greeting.py.",
  coder:
    'rehearsal/greeting.py\n```python\n<<<<<<< SEARCH\n    return "helo"\n=======\n    return "hello"\n>>>>>>> REPLACE\n```',
};

const UNFINISHED = "gave a build that cannot finish a round";

/** `--restart`: the build of the last kept version proposes and writes each round. The tests and the verdict stay here. */
export function restarting(sandbox: Sandbox, usual: RunStep): RunStep {
  const builds = new Builds(sandbox);
  return async (step, context) => {
    const ask: Answer = async (question) => (await context.ask(question)).text;
    try {
      if (step.kind === "propose")
        return await propose(context, step, (_, task) => proposeBy(builds, context, task, ask));
      if (step.kind === "code") return await code(context, step, (_, task) => codeBy(builds, context, task, ask));
    } catch (error) {
      if (!(error instanceof BuildFault)) throw error;
      const hasKept = context.head.rounds.some(({ keptAs }) => keptAs);
      if (!hasKept) throw new Refusal(`The build of HEAD cannot finish a round. ${error.message}`);
      context.notice(`The last kept build failed, so its round is taken back. ${error.message}`);
      return { kind: "recanted", reason: lines(UNFINISHED, error.message) };
    }
    const outcome = await usual(step, context);
    if (outcome.kind !== "tested" || !roundOf(context.head) || !provesPass(outcome.evidence)) return outcome;
    const fault = await rehearse(builds, context);
    return fault ? { ...outcome, evidence: { ...outcome.evidence, problem: `It ${UNFINISHED}. ${fault}` } } : outcome;
  };
}

async function proposeBy(
  builds: Builds,
  context: StepContext,
  { ground: _, ...task }: ProposalTask,
  answer: Answer,
): Promise<Proposal & Read> {
  const move = await builds.play(context, { ...task, kind: "propose", files: [...task.files] }, answer);
  if (!("proposal" in move)) throw new BuildFault("It returned no proposal.");
  const { title, steps, misfit } = move.proposal;
  return { ...readProposal(`PROPOSAL: ${title}\n${steps}`), ...(misfit && { misfit }) };
}

async function codeBy(builds: Builds, context: StepContext, task: CodeTask, answer: Answer): Promise<Written> {
  const { locks, files, signal: _, ground: __, pictures: ___, ...plain } = task;
  const locked = [...locks.paths, ...unshownIn(files).keys()];
  const move = await builds.play(context, { ...plain, kind: "code", files: [...files], locked }, answer);
  if (!("written" in move)) throw new BuildFault("It returned no change.");
  const changes = move.written.changes && new Map(move.written.changes);
  for (const path of changes?.keys() ?? []) checkChange(path, task, [...(changes?.keys() ?? [])]);
  return { ...move.written, changes };
}

/** Throws unless the Coder may write there. A build is trusted with nothing that the bot's own reading of a reply checks. */
export function checkChange(
  path: string,
  { files, locks }: Pick<CodeTask, "files" | "locks">,
  changed: string[],
): void {
  const unshown = unshownIn(files);
  try {
    const refusal = isProjectPath(path) ? (unshown.get(path) ?? locks.refusal("coder", path)) : "not a plain path";
    if (refusal) throw new Refusal(`${path} is ${refusal}.`);
    if (!files.has(path)) checkRoomFor(path, [...files.keys(), ...unshown.keys(), ...changed]);
  } catch (error) {
    throw new BuildFault(`It returned a change that is not allowed: ${messageOf(error)}`);
  }
}

/** Plays a whole round with fixed answers, so that a broken build costs no tokens. Resolves to what went wrong. */
async function rehearse(builds: Builds, context: StepContext): Promise<string | undefined> {
  const { path, before, after, planner, coder } = REHEARSAL;
  const head = { ...context.head, loop: context.head.loop && { ...context.head.loop, protect: [] } };
  const task = { head, files: new Map([[path, before]]), conventions: undefined, extra: undefined };
  const locks = new Locks({ baseline: new FileTree() });
  try {
    const { misfit } = await proposeBy(builds, context, task, async () => planner);
    const { changes } = await codeBy(
      builds,
      context,
      { ...task, step: { kind: "code" }, locks, open: [path] },
      async () => coder,
    );
    return misfit || changes?.size !== 1 || changes.get(path) !== after ? "It did not apply a plain edit." : undefined;
  } catch (error) {
    if (error instanceof BuildFault || error instanceof BadReply) return error.message;
    throw error;
  }
}
