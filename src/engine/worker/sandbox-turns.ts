import { availableParallelism } from "node:os";
import { isOperator } from "../../chat/platform.ts";
import type { Head } from "../../project/head.ts";
import { runningTurn } from "../../project/head.ts";
import type { Step } from "../../project/step.ts";
import { STEPS } from "../../project/step.ts";
import type { Tools } from "../../steps/context.ts";
import { FairGate } from "../gate.ts";
import type { Runs } from "../store/runs.ts";

/** The only way to the sandbox: people take turns, and each step that runs something counts towards their quota. */
export class SandboxTurns {
  private readonly gate = new FairGate(availableParallelism(), 1);
  private readonly tools: Tools;
  private readonly runs: Runs;

  constructor(tools: Tools, runs: Runs) {
    this.tools = tools;
    this.runs = runs;
  }

  toolsFor(head: Head, step: Step, onTurn: (isWaiting: boolean) => void): Tools {
    const { tools } = this;
    const { verifier } = tools;
    let counted: Promise<void> | undefined;
    const inTurn = async <T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> => {
      if (!("sandbox" in (await tools.sandbox()))) return work();
      counted ??= this.count(head, step);
      await counted;
      let waited = false;
      const onWait = () => {
        waited = true;
        onTurn(true);
      };
      return this.gate.run(head.actor.id, signal, onWait, () => {
        if (waited) onTurn(false);
        return work();
      });
    };
    return {
      ...tools,
      verifier: {
        obstacle: (entry) => verifier.obstacle(entry),
        test: (job, signal) => inTurn(signal, () => verifier.test(job, signal)),
        prove: (job, signal) => inTurn(signal, () => verifier.prove(job, signal)),
        run: (job, signal) => inTurn(signal, () => verifier.run(job, signal)),
        async open(job, signal) {
          const shell = await inTurn(signal, () => verifier.open(job, signal));
          if (shell.kind !== "open") return shell;
          return { ...shell, run: (command, stop) => inTurn(stop, () => shell.run(command, stop)) };
        },
        serve: (program, signal) => verifier.serve(program, signal),
        relock: (program, signal) => inTurn(signal, () => verifier.relock(program, signal)),
      },
      prepare: (recipe, files, signal) => inTurn(signal, () => tools.prepare(recipe, files, signal)),
    };
  }

  /** A step that is redone after a crash has been counted. */
  private async count(head: Head, step: Step): Promise<void> {
    const { thread, actor } = head;
    if (isOperator(thread) || (runningTurn(head)?.claims ?? 1) > 1) return;
    await this.runs.take(thread.platform, actor.id, { owed: STEPS[step.kind].by !== "bot" });
  }
}
