import { availableParallelism } from "node:os";
import type { Head } from "../../project/head.ts";
import type { Step } from "../../project/step.ts";
import type { Tools } from "../../steps/context.ts";
import { FairGate } from "../gate.ts";
import { isOperator } from "../router/access.ts";
import type { Runs } from "../store/runs.ts";

/** These cost no tokens, so only the quota of runs bounds them. */
const FREE_STEPS: Step["kind"][] = ["prepare", "test", "run"];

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
        run: (job, signal) => inTurn(signal, () => verifier.run(job, signal)),
        relock: (program, signal) => inTurn(signal, () => verifier.relock(program, signal)),
      },
      prepare: (recipe, files, signal) => inTurn(signal, () => tools.prepare(recipe, files, signal)),
    };
  }

  /** A step that is redone after a crash has been counted. */
  private async count({ thread, actor, turn }: Head, step: Step): Promise<void> {
    if (isOperator(thread) || (turn?.claims ?? 1) > 1) return;
    await this.runs.take(thread.platform, actor.id, { owed: !FREE_STEPS.includes(step.kind) });
  }
}
