import { spawn } from "node:child_process";
import { once } from "node:events";
import { Duplex, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Launch } from "./launcher.ts";
import { DONE } from "./wire.ts";

/** How long a sandbox may take to end once told to. */
const GRACE_MS = 5_000;

export type Jobs = "one" | "many" | "live";

export interface Supervisor {
  /** Sends a job, and resolves to what was said until `isWhole`, or else until the supervisor ended. */
  ask(request: Iterable<Uint8Array>, isWhole: (answer: Buffer) => boolean): Promise<Buffer>;
  /** Sends a live job, and returns the line to it. */
  connect(request: Iterable<Uint8Array>): Duplex;
  /** Resolves to its standard error, once it and all its processes have ended. */
  ended: Promise<Buffer>;
  close(): Promise<Buffer>;
}

export function startSupervisor(launch: Launch, jobs: Jobs): Supervisor {
  // In a group of its own, so that Ctrl-C reaches the bot alone, which then ends the run in order.
  const child = spawn(launch.program, launch.args, { env: launch.env, detached: true, windowsHide: true });
  const ended = Promise.all([buffer(child.stderr), once(child, "close")])
    .finally(launch.release)
    .then(([said]) => said);
  ended.catch(() => {});
  // A sandbox that cannot start closes its input unread. Its standard error says why.
  child.stdin.on("error", () => {}).write(`${jobs}\n`);
  let heard = (_chunk?: Buffer) => {};
  let isOver = false;
  if (jobs !== "live") child.stdout.on("data", (chunk) => heard(chunk));
  child.on("close", () => {
    isOver = true;
    heard();
  });
  let closing: Promise<Buffer> | undefined;

  async function hangUp(): Promise<Buffer> {
    child.stdin.destroy();
    if (jobs === "live") child.stdout.destroy();
    const force = setTimeout(async () => {
      await launch.destroy?.();
      child.kill("SIGKILL");
    }, GRACE_MS);
    return ended.finally(() => clearTimeout(force));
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
    connect(request) {
      Readable.from(request)
        .on("error", () => child.stdin.destroy())
        .pipe(child.stdin, { end: false });
      return Duplex.from({ readable: child.stdout, writable: child.stdin }).on("error", () => {});
    },
    ended,
    close: () => (closing ??= hangUp()),
  };
}
