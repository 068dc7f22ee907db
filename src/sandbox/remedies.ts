import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { messageOf } from "../errors.ts";
import { LOAD_PROFILE, lacksProfile, restrictsNamespaces } from "./apparmor.ts";
import { BuildFailure } from "./container.ts";
import type { SandboxKind } from "./sandbox.ts";

const USUAL: Record<SandboxKind, string> = {
  bwrap:
    "Install bubblewrap 0.8 or later and Python (`sudo apt install bubblewrap python3-pytest`), " +
    "and allow unprivileged user namespaces. In a container, give it the `security_opt` of compose.yaml.",
  docker: "Install Docker and start it.",
  podman: "Install Podman and, on macOS or Windows, run `podman machine start`.",
  host: "Install Python 3.9 or later. On Windows, use WSL.",
};

/** Every program of a snap is a link to `snap` itself. */
function isSnap(program: string): boolean {
  const path = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  return path !== undefined && basename(realpathSync(path)) === "snap";
}

function forBubblewrap(said: string): string | undefined {
  if (lacksProfile(said)) {
    return `AppArmor keeps user namespaces from bubblewrap. Allow them, on the host if this is a container: \`sudo sh -c '${LOAD_PROFILE}'\``;
  }
  // Ubuntu's own profile takes every capability from what bubblewrap starts, and so root cannot become a spare user.
  if (said.includes("setpriv:") && restrictsNamespaces()) {
    return "AppArmor keeps root from handing a run to another user. Start Threadsmith as an ordinary user.";
  }
  return said.includes("Unknown option")
    ? "This bubblewrap is older than 0.8, as in Ubuntu 22.04. Use a container instead: `sudo apt install podman`"
    : undefined;
}

function forDocker(said: string): string | undefined {
  if (/permission denied while trying to connect/i.test(said)) {
    return "This user may not use Docker. Run `sudo groupadd -f docker && sudo usermod -aG docker $USER`, restart Docker, and log in again.";
  }
  return isSnap("docker")
    ? "This Docker is a snap, which is confined and sees few of the machine's folders. Add an engine that is not: `sudo apt install podman`"
    : undefined;
}

/** What to do about a sandbox whose trial ended in this error. */
export function remedyFor(kind: SandboxKind, error: unknown, cacheDir: string): string {
  const { syscall, path } = error as NodeJS.ErrnoException;
  if (path && syscall?.startsWith("mkd") && (path.startsWith(cacheDir) || cacheDir.startsWith(path))) {
    return "The cache folder cannot be written. Set THREADSMITH_CACHE_DIR to one that can.";
  }
  const said = messageOf(error);
  const known = kind === "bwrap" ? forBubblewrap(said) : kind === "docker" ? forDocker(said) : undefined;
  const unbuilt = "Its image could not be built. Check the network, or set THREADSMITH_SANDBOX_BASE_IMAGE.";
  return known ?? (error instanceof BuildFailure ? unbuilt : USUAL[kind]);
}
