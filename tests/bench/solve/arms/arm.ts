import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import type { FileTree } from "../../../../src/files/file-tree.ts";
import type { Program } from "../../support/programs.ts";
import type { Judge } from "../judge.ts";
import type { Task } from "../task.ts";

export interface Attempt {
  task: Task;
  /** The loopback proxy in front of the model. */
  url: string;
  /** These abort at the limits on time and on tokens. What the arm has by then is scored. */
  timeUp: AbortSignal;
  spent: AbortSignal;
  judge: Judge;
  contextTokens: number;
  outputTokens?: number;
  editFormat: string;
}

export interface Delivery {
  files: FileTree;
  /** It told its user that the work is done, or that the tests pass. */
  claimsPass: boolean;
  /** What it printed. */
  output?: string;
}

export type Arm = (attempt: Attempt) => Promise<Delivery>;

/** In place of a client's own limit on one call, which would be a limit on time. */
export const PATIENCE_SECONDS = 86_400;
const GRACE_MS = 15_000;

/** Waits for the program's end, which the first of these signals brings about. */
export async function runOut(tool: Program, ...signals: AbortSignal[]) {
  const stop = () => {
    tool.child.kill("SIGTERM");
    setTimeout(tool.kill, GRACE_MS).unref();
  };
  const signal = AbortSignal.any(signals);
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  const status = await tool.finish().finally(() => signal.removeEventListener("abort", stop));
  return { status, wasStopped: signal.aborted, output: tool.output.stdout + tool.output.stderr };
}

/** A loopback server through which a fenced tool has something run in the sandbox. `close` throws what `answer` threw. */
export async function serve(answer: (body: string) => Promise<object>) {
  const underWay: Promise<unknown>[] = [];
  let fault: unknown;
  const server = createServer((request, response) => {
    const answered = text(request)
      .then(answer)
      .then((reply) => response.end(JSON.stringify(reply)));
    underWay.push(
      answered.catch((error) => {
        fault ??= error;
        response.destroy();
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all(underWay);
      if (fault) throw fault;
    },
  };
}
