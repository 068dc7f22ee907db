import { formatBytes, LIMITS, RUN_LIMITS } from "../files/limits.ts";
import type { Limit } from "./sandbox.ts";

export const MIB = 1024 * 1024;

/** Totals for one run. Threads count as processes. */
export interface RunLimits {
  seconds: number;
  memoryMb: number;
  diskMb: number;
  processes: number;
  outputBytes: number;
}

export const DEFAULT_LIMITS = { memoryMb: 1024, diskMb: 1024, processes: 400, outputBytes: 4 * MIB } as const;

/** Added to the size of a job's file systems for its base, of which each file fills whole pages. */
export const BASE_ROOM_MB = Math.ceil((2 * (LIMITS.projectBytes + 4096 * LIMITS.projectFiles)) / MIB);

/** Where the kernel refuses to fork. It lies above the limit, so that the supervisor sees the limit passed. */
export function processCap(limits: RunLimits): number {
  return limits.processes + 16;
}

export function reasonFor(limit: Limit, limits: RunLimits): string {
  const reasons: Record<Limit, string> = {
    time: `was still running after ${limits.seconds} s`,
    memory: `used more than ${limits.memoryMb} MiB of memory`,
    processes: `started more than ${limits.processes} processes and threads`,
    disk: `filled its ${limits.diskMb} MiB of disk`,
    output: `printed more than ${formatBytes(limits.outputBytes)}`,
  };
  return `The program ${reasons[limit]}, and was stopped.`;
}

/** By the supervisor's word for each. */
export const SKIP_REASONS: Record<string, string> = {
  link: "a symbolic link",
  special: "not a regular file",
  name: "its name is too long or not plain text",
  large: `larger than ${formatBytes(RUN_LIMITS.fileBytes)}`,
  many: `beyond the ${RUN_LIMITS.files} files or ${formatBytes(RUN_LIMITS.bytes)} that one run may write`,
};
