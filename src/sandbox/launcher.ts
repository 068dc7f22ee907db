import { assetPath } from "../assets.ts";
import type { RunLimits } from "./limits.ts";
import type { SandboxKind } from "./sandbox.ts";

/** The command that starts the supervisor for one run. */
export interface Launch {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** Each lent folder as the job sees it. */
  lent: Record<string, string>;
  /** Ends whatever a kill of the command would leave running. */
  destroy?(): Promise<void>;
  /** Removes what was set up for this run. */
  release(): Promise<void>;
}

/** All that differs between the kinds of sandbox. */
export interface Launcher {
  kind: SandboxKind;
  launch(lend: Record<string, string>, limits: RunLimits): Promise<Launch>;
}

export const SUPERVISOR_FOLDER = assetPath("src", "sandbox", "inside");

/** Where inside/usage.py expects the writable folders. */
export const SCRATCH = ["/job", "/tmp", "/dev/shm"];

/** Python's arguments. Without the `site` module it starts in half the time. */
export function supervisorArgs(folder: string, kind: SandboxKind): string[] {
  return ["-E", "-S", "-B", `${folder}/supervise.py`, kind];
}
