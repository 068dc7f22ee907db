import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { bwrapLauncher } from "./bwrap.ts";
import { containerLauncher, type ImageOptions } from "./container.ts";
import { hostLauncher } from "./host.ts";
import type { Launcher } from "./launcher.ts";
import { DEFAULT_LIMITS, type RunLimits } from "./limits.ts";
import type { MountOptions } from "./mounts.ts";
import { remedyFor } from "./remedies.ts";
import type { Sandbox, SandboxKind } from "./sandbox.ts";
import { supervisedSandbox } from "./supervised.ts";
import type { ToolchainOptions } from "./toolchains.ts";

export interface SandboxOptions extends ImageOptions, MountOptions, ToolchainOptions {
  choice: "auto" | SandboxKind | "off";
  seconds: number;
  /** In place of the default limits. */
  limits?: Partial<Omit<RunLimits, "seconds">>;
  log: Log;
}

function candidates(choice: "auto" | SandboxKind): SandboxKind[] {
  if (choice !== "auto") return [choice];
  return process.platform === "linux" ? ["bwrap", "docker", "podman"] : ["docker", "podman"];
}

function launcherFor(kind: SandboxKind, options: SandboxOptions): Promise<Launcher> {
  if (kind === "bwrap") return bwrapLauncher(options);
  return kind === "host" ? hostLauncher(options) : containerLauncher(kind, options);
}

/** An installed tool proves little: kernels and security profiles refuse namespaces. So a job is run. */
async function probe(kind: SandboxKind, options: SandboxOptions): Promise<Sandbox> {
  const limits = { ...DEFAULT_LIMITS, ...options.limits, seconds: options.seconds };
  const sandbox = supervisedSandbox(await launcherFor(kind, options), limits);
  const result = await sandbox.run({ files: new Map(), command: ["true"], seconds: 30 }, new AbortController().signal);
  if (result.exitCode !== 0) throw new Error(result.exceeded?.reason ?? result.stderr);
  return sandbox;
}

function causeOf(error: unknown): string {
  // Docker ends with a pointer to its help.
  const lines = messageOf(error)
    .split("\n")
    .filter((line) => line.trim() && !line.includes(" --help'"));
  return /^spawn \S+ ENOENT$/.test(messageOf(error)) ? "not installed" : (lines.at(-1) ?? "").slice(0, 300);
}

/** The first sandbox of the choice that works, or what to do about there being none. */
export async function openSandbox(options: SandboxOptions): Promise<{ sandbox: Sandbox } | { advice: string }> {
  const { choice, log } = options;
  if (choice === "off") return { advice: "The sandbox is off. Set THREADSMITH_SANDBOX=auto to have programs tested." };
  const failures: string[] = [];
  for (const kind of candidates(choice)) {
    try {
      const sandbox = await probe(kind, options);
      if (kind === "host") {
        log.warn(
          {},
          "THREADSMITH_SANDBOX=host: generated code runs with this user's files and network. Nothing isolates it.",
        );
      }
      return { sandbox };
    } catch (error) {
      log.debug({ kind, error: messageOf(error) }, "This sandbox does not work here.");
      failures.push(`- ${kind} (${causeOf(error)}): ${remedyFor(kind, error, options.cacheDir)}`);
    }
  }
  return { advice: ["No sandbox works on this machine, so programs are not run.", ...failures].join("\n") };
}
