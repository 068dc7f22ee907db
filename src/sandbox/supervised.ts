import { existsSync } from "node:fs";
import type { Launcher } from "./launcher.ts";
import { BASE_ROOM_MB, type RunLimits } from "./limits.ts";
import type { LiveJob, Sandbox, SandboxJob, SandboxResult, SessionNeeds } from "./sandbox.ts";
import { type Jobs, startSupervisor } from "./supervisor.ts";
import { checkJob, decodeCensus, decodeResult, encodeJob } from "./wire.ts";

/** How long a sandbox may take beyond the job's own time. */
const OVERTIME_MS = 60_000;
/** No variable has such a name, so it is never one of the job's own. */
const BASE = "project-base";

async function start(launcher: Launcher, defaults: RunLimits, needs: SessionNeeds, jobs: Jobs) {
  const { lend = {}, memoryMb = defaults.memoryMb, diskMb = defaults.diskMb } = needs;
  const room = jobs !== "one" || BASE in lend ? BASE_ROOM_MB : 0;
  const launch = await launcher.launch(lend, { ...defaults, memoryMb, diskMb: diskMb + room });
  const { [BASE]: folder = "", ...lent } = launch.lent;
  const supervisor = startSupervisor(launch, jobs);

  const limitsOf = ({ seconds = defaults.seconds }: SandboxJob) => ({ ...defaults, memoryMb, diskMb, seconds });
  const encoded = (job: SandboxJob) =>
    encodeJob({ ...job, base: job.base && { ...job.base, folder }, env: { ...job.env, ...lent } }, limitsOf(job));
  const hangUp = () => void supervisor.close().catch(() => {});

  function live(job: SandboxJob, signal: AbortSignal): LiveJob {
    if (signal.aborted) hangUp();
    signal.addEventListener("abort", hangUp);
    const line = supervisor.connect(encoded(job)).on("close", hangUp);
    return { line, ended: supervisor.ended.then((said) => decodeResult(said, limitsOf(job))) };
  }

  async function run(job: SandboxJob, signal: AbortSignal): Promise<SandboxResult> {
    const started = performance.now();
    const limits = limitsOf(job);
    const overdue = AbortSignal.timeout(Math.ceil(limits.seconds * 1000) + OVERTIME_MS);
    const stop = AbortSignal.any([signal, overdue]);
    if (stop.aborted) hangUp();
    stop.addEventListener("abort", hangUp);
    const answer = await supervisor
      .ask(encoded(job), (said) => jobs === "many" && decodeResult(said, limits) !== undefined)
      .finally(() => stop.removeEventListener("abort", hangUp));
    const result = decodeResult(answer, limits);
    const complaint = result ? "" : String(await supervisor.close());
    signal.throwIfAborted();
    const census = decodeCensus(answer);
    if (census) job.base?.check?.(census);
    if (result) return { ...result, ms: Math.round(performance.now() - started) };
    const cause = overdue.aborted ? "it stopped answering" : complaint.trim().slice(-500) || "it was killed";
    throw new Error(`The ${launcher.kind} sandbox failed: ${cause}`);
  }
  return { run, live, close: async () => void (await supervisor.close()) };
}

export function supervisedSandbox(launcher: Launcher, defaults: RunLimits): Sandbox {
  return {
    kind: launcher.kind,
    async run(job, signal) {
      signal.throwIfAborted();
      checkJob(job);
      const { base } = job;
      if (base && !existsSync(base.folder)) base.check?.({ files: 0, bytes: 0, changedAt: 0 });
      // A job's base is lent like any other folder.
      const lend = { ...job.lend, ...(base && { [BASE]: base.folder }) };
      const { run, close } = await start(launcher, defaults, { ...job, lend }, "one");
      return run(job, signal).finally(close);
    },
    async live(job, signal) {
      checkJob(job);
      return (await start(launcher, defaults, job, "live")).live(job, signal);
    },
    async open(needs) {
      const { run, close } = await start(launcher, defaults, needs, "many");
      return {
        async run(job, signal) {
          checkJob(job);
          return run(job, signal);
        },
        close,
      };
    },
  };
}
