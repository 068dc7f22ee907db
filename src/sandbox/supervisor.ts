import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Launch } from "./launcher.ts";
import { DONE } from "./wire.ts";

/** How long a sandbox may take to end once told to. */
const GRACE_MS = 5_000;

export interface Supervisor {
  /** Sends a job, and resolves to what was said until `isWhole`, or else until the supervisor ended. */
  ask(request: Iterable<Uint8Array>, isWhole: (answer: Buffer) => boolean): Promise<Buffer>;
  /** Resolves to its standard error, once it and all its processes have ended. */
  close(): Promise<string>;
}

export function startSupervisor(launch: Launch, jobs: "one" | "many"): Supervisor {
  // In a group of its own, so that Ctrl-C reaches the bot alone, which then ends the run in order.
  const child = spawn(launch.program, launch.args, { env: launch.env, detached: true, windowsHide: true });
  const ended = Promise.all([text(child.stderr), once(child, "close")]).finally(launch.release);
  ended.catch(() => {});
  // A sandbox that cannot start closes its input unread. Its standard error says why.
  child.stdin.on("error", () => {}).write(`${jobs}\n`);
  let heard = (_chunk?: Buffer) => {};
  let isOver = false;
  child.stdout.on("data", (chunk) => heard(chunk));
  child.on("close", () => {
    isOver = true;
    heard();
  });
  let closing: Promise<string> | undefined;

  async function hangUp(): Promise<string> {
    child.stdin.destroy();
    const force = setTimeout(async () => {
      await launch.destroy?.();
      child.kill("SIGKILL");
    }, GRACE_MS);
    return (await ended.finally(() => clearTimeout(force)))[0];
  }

  return {
    ask: (request, isWhole) =>
      new Promise((resolve, reject) => {
        const chunks: Buffer[] = [];
        heard = (chunk) => {
          if (chunk) chunks.push(chunk);
          const mayBeWhole = Buffer.concat(chunks.slice(-2)).subarray(-DONE.length).equals(DONE);
          if (!chunk || (mayBeWhole && isWhole(Buffer.concat(chunks)))) resolve(Buffer.concat(chunks));
        };
        if (isOver) heard();
        else Readable.from(request).on("error", reject).pipe(child.stdin, { end: false });
      }),
    close: () => (closing ??= hangUp()),
  };
}
