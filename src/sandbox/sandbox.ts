import type { Duplex } from "node:stream";
import type { Base } from "../files/file-tree.ts";
import type { Files, Modes } from "../files/files.ts";

export type SandboxKind = "bwrap" | "docker" | "podman" | "host";

export interface SandboxJob {
  /** Laid out in a fresh, writable folder, which is the command's working directory. */
  files: Files;
  modes?: Modes;
  /** In a session, what is to go from the folder first. */
  removed?: string[];
  /** Copied there too. Its files count as given, and not against the limit on disk. */
  base?: Base;
  /** Whether `written` leaves out new files, of which a build makes many. */
  changesOnly?: boolean;
  /** A program on the sandbox's PATH, and its arguments. */
  command: string[];
  /** Standard input ends after this, so that nothing waits on it. */
  stdin?: Uint8Array;
  env?: Record<string, string>;
  /**
   * Host folders to lend read-only, by name. The job finds each one's path in the variable of that name:
   * `{ RUNNER: "/some/folder" }` makes `$RUNNER` the folder as the job sees it.
   */
  lend?: Record<string, string>;
  /** In place of the operator's limit on one run. */
  seconds?: number;
  /** Counts as out of time once it has printed nothing, and added nothing to `$OUT`, for this long. */
  quietSeconds?: number;
  /** In place of the default limits on memory and disk, for compilers and browsers. */
  memoryMb?: number;
  diskMb?: number;
  /** In place of the limits on the files that it hands back. */
  outMb?: number;
}

export type Limit = "time" | "memory" | "processes" | "disk" | "output";

export interface SandboxResult {
  /** 128 plus the signal's number for a process that was killed. */
  exitCode: number;
  stdout: string;
  stderr: string;
  /** The limit that ended the run, and a plain sentence about it. */
  exceeded?: { limit: Limit; reason: string };
  /** Regular files in the working directory that are new or changed. */
  written: Files;
  /** In a session, the files that the command removed. */
  removed: string[];
  /** Regular files that the job left in the folder `$OUT`, which is outside the working directory. */
  out: Files;
  /** Outputs that were left behind, each with its reason: a link, or too large. */
  skipped: string[];
  /** How many more were left behind than `skipped` names. */
  unnamed: number;
  /** How long it had been quiet when it ended. */
  quietMs: number;
  ms: number;
}

/** One folder for many commands, one at a time. A job's files are laid over it, and its processes end with it. */
export interface SandboxSession {
  /** Rejects once aborted or broken, and the session is then closed. */
  run(job: Omit<SandboxJob, keyof SessionNeeds | "base">, signal: AbortSignal): Promise<SandboxResult>;
  close(): Promise<void>;
}

export interface LiveJob {
  line: Duplex;
  /** What it printed and the limit that ended it, where that is known. */
  ended: Promise<Pick<SandboxResult, "stdout" | "stderr" | "exceeded"> | undefined>;
}

export type SessionNeeds = Pick<SandboxJob, "lend" | "memoryMb" | "diskMb">;

export interface Sandbox {
  readonly kind: SandboxKind;
  /** Rejects with the signal's reason once aborted, with every process ended. */
  run(job: SandboxJob, signal: AbortSignal): Promise<SandboxResult>;
  open(needs: SessionNeeds): Promise<SandboxSession>;
  /** Starts a job that talks to its caller, by the descriptors `$LIVE_IN` and `$LIVE_OUT`. It must speak first. */
  live(job: Omit<SandboxJob, "base">, signal: AbortSignal): Promise<LiveJob>;
}
