import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";
import { assetPath } from "../assets.ts";
import { messageOf } from "../errors.ts";
import type { Log } from "../log.ts";
import { type Launcher, SCRATCH, SUPERVISOR_FOLDER, supervisorArgs } from "./launcher.ts";
import { MIB, processCap, type RunLimits } from "./limits.ts";
import { jobMounts, lentTargets, type Mount, type MountOptions, masksFor, SUPERVISOR_TARGET } from "./mounts.ts";
import { readableMounts } from "./readable.ts";

export type Engine = "docker" | "podman";

export interface ImageOptions {
  /** In place of the Containerfile's base: a Debian image with Node. */
  baseImage?: string;
  /** The apt packages to install. Empty for a base that has all that is needed. */
  imagePackages?: string[];
}

/** The engine works, and the image could not be built. */
export class BuildFailure extends Error {}

const CONTAINERFILE = assetPath("src", "sandbox", "Containerfile");
const SUPERVISOR_MB = 256;

const ask = (engine: Engine, args: string[], timeout = 30_000) =>
  promisify(execFile)(engine, args, { timeout, maxBuffer: 64 * MIB });

/** The tag derives from the definition, so a changed one is built anew. */
async function ensureImage(engine: Engine, { baseImage, imagePackages }: ImageOptions, log: Log): Promise<string> {
  const buildArgs = [
    ...(baseImage ? ["--build-arg", `BASE_IMAGE=${baseImage}`] : []),
    ...(imagePackages ? ["--build-arg", `PACKAGES=${imagePackages.join(" ")}`] : []),
  ];
  const hash = createHash("sha256").update(await readFile(CONTAINERFILE));
  const image = `localhost/threadsmith-sandbox:${hash.update(buildArgs.join("\n")).digest("hex").slice(0, 12)}`;
  const { stdout } = await ask(engine, ["images", "--quiet", image]);
  if (stdout.trim()) return image;
  log.warn({ engine, image }, "Building the sandbox's image. This happens once, and takes some minutes.");
  await ask(
    engine,
    ["build", ...buildArgs, "--tag", image, "--file", CONTAINERFILE, dirname(CONTAINERFILE)],
    3_600_000,
  ).catch((error) => {
    throw new BuildFailure(messageOf(error));
  });
  return image;
}

/** The engines read this option as a line of CSV, and a path may hold a comma. */
function bind({ source, target }: Mount): string[] {
  return ["--mount", `type=bind,"source=${source.replaceAll('"', '""')}",target=${target},readonly`];
}

/** The supervisor holds the limits and names them. These lie just beyond, where the kernel holds them too. */
function backstops(limits: RunLimits): string[] {
  const memory = `${limits.memoryMb + limits.diskMb + SUPERVISOR_MB}m`;
  return [
    ...["--memory", memory, "--memory-swap", memory, "--pids-limit", String(processCap(limits))],
    ...["--ulimit", "nofile=4096:4096", "--ulimit", "nproc=16384:16384"],
    ...SCRATCH.flatMap((folder) => ["--tmpfs", `${folder}:rw,exec,nosuid,nodev,mode=1777,size=${limits.diskMb}m`]),
  ];
}

export async function containerLauncher(
  engine: Engine,
  options: ImageOptions & MountOptions & { log: Log },
): Promise<Launcher> {
  const image = await ensureImage(engine, options, options.log);
  // Hidden folders are covered with this one. Podman would fill a tmpfs with the files that it covers.
  const empty = resolve(options.cacheDir, "empty");
  await mkdir(empty, { recursive: true });
  return {
    kind: engine,
    async launch(lend, limits) {
      const name = `threadsmith-${randomUUID()}`;
      const wanted = await jobMounts(SUPERVISOR_FOLDER, lend);
      const masks = await masksFor(options.hidden ?? [], wanted);
      const { mounts, release } = await readableMounts(wanted, options.cacheDir);
      const args = [
        ...["run", "--rm", "--interactive", "--name", name, "--pull", "never", "--log-driver", "none"],
        ...["--network", "none", "--read-only", "--user", "65534:65534", "--init=false"],
        // The supervisor forbids new privileges itself, since a Docker that is a snap starts nothing with that option.
        // SELinux would deny reading the mounts, and relabelling them would change the owner's files.
        ...["--cap-drop", "ALL", "--security-opt", "label=disable"],
        // Podman would add writable folders of no fixed size, and hand on the proxy's address.
        ...(engine === "podman" ? ["--read-only-tmpfs=false", "--http-proxy=false"] : []),
        ...backstops(limits),
        ...mounts.flatMap(bind),
        ...masks.flatMap(({ target, isFolder }) => bind({ source: isFolder ? empty : "/dev/null", target })),
        ...["--entrypoint", "python3", image, ...supervisorArgs(SUPERVISOR_TARGET, engine)],
      ];
      const destroy = async () => {
        await ask(engine, ["kill", name]).catch(() => options.log.debug({ name }, "The container had ended."));
      };
      return { program: engine, args, env: process.env, lent: lentTargets(lend), destroy, release };
    },
  };
}
