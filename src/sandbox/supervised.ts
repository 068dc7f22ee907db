import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { buffer, text } from "node:stream/consumers";
import type { Launch, Launcher } from "./launcher.ts";
import { BASE_ROOM_MB, type RunLimits } from "./limits.ts";
import type { Sandbox, SandboxJob, SandboxResult } from "./sandbox.ts";
import { checkJob, decodeCensus, decodeResult, encodeJob } from "./wire.ts";

/** How long a sandbox may take beyond the job's own time, and to end once told to. */
const OVERTIME_MS = 60_000;
const GRACE_MS = 5_000;
/** No variable has such a name, so it is never one of the job's own. */
const BASE = "project-base";

/** Sends a job to a new supervisor, and resolves once that and all its processes have ended. */
async function exchange(launch: Launch, request: Uint8Array[], stop: AbortSignal) {
  // In a group of its own, so that Ctrl-C reaches the bot alone, which then ends the run in order.
  const child = spawn(launch.program, launch.args, { env: launch.env, detached: true, windowsHide: true });
  let force: NodeJS.Timeout | undefined;
  const hangUp = () => {
    child.stdin.destroy();
    force = setTimeout(async () => {
      await launch.destroy?.();
      child.kill("SIGKILL");
    }, GRACE_MS);
  };
  // A sandbox that cannot start closes its input unread. Its standard error says why.
  child.stdin.on("error", () => {});
  if (stop.aborted) hangUp();
  else for (const bytes of request) child.stdin.write(bytes);
  stop.addEventListener("abort", hangUp);
  try {
    const [answer, complaint] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, "close")]);
    return { answer, complaint };
  } finally {
    clearTimeout(force);
    stop.removeEventListener("abort", hangUp);
  }
}

/** A job's base is lent like any other folder. */
async function prepare(launcher: Launcher, { base, ...job }: SandboxJob, limits: RunLimits) {
  if (base && !existsSync(base.folder)) base.check?.({ files: 0, bytes: 0, changedAt: 0 });
  const launch = await launcher.launch(
    { ...job.lend, ...(base && { [BASE]: base.folder }) },
    { ...limits, diskMb: limits.diskMb + (base ? BASE_ROOM_MB : 0) },
  );
  const { [BASE]: folder = "", ...lent } = launch.lent;
  const inside = { ...job, base: base && { ...base, folder }, env: { ...job.env, ...lent } };
  return { launch, request: encodeJob(inside, limits) };
}

async function runJob(launcher: Launcher, job: SandboxJob, limits: RunLimits, signal: AbortSignal) {
  const started = performance.now();
  const { launch, request } = await prepare(launcher, job, limits);
  const overdue = AbortSignal.timeout(Math.ceil(limits.seconds * 1000) + OVERTIME_MS);
  const { answer, complaint } = await exchange(launch, request, AbortSignal.any([signal, overdue])).finally(
    launch.release,
  );
  signal.throwIfAborted();
  const census = decodeCensus(answer);
  if (census) job.base?.check?.(census);
  const result = decodeResult(answer, limits);
  if (result) return { ...result, ms: Math.round(performance.now() - started) };
  const cause = overdue.aborted ? "it stopped answering" : complaint.trim().slice(-500) || "it was killed";
  throw new Error(`The ${launcher.kind} sandbox failed: ${cause}`);
}

export function supervisedSandbox(launcher: Launcher, defaults: RunLimits): Sandbox {
  return {
    kind: launcher.kind,
    async run(job, signal): Promise<SandboxResult> {
      signal.throwIfAborted();
      checkJob(job);
      const { seconds = defaults.seconds, memoryMb = defaults.memoryMb, diskMb = defaults.diskMb } = job;
      return runJob(launcher, job, { ...defaults, seconds, memoryMb, diskMb }, signal);
    },
  };
}
