import { randomInt } from "node:crypto";
import { existsSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { compiledSupervisor, SYSTEM_PYTHON } from "./compiled.ts";
import { type Launcher, SCRATCH, supervisorArgs } from "./launcher.ts";
import { MIB } from "./limits.ts";
import {
  jobMounts,
  lentTargets,
  type Mask,
  type Mount,
  type MountOptions,
  masksFor,
  SUPERVISOR_TARGET,
} from "./mounts.ts";
import { readableMounts } from "./readable.ts";
import { findToolchains, type ToolchainOptions } from "./toolchains.ts";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
/** What the linker, fonts and the browser need. The rest of /etc may hold secrets. */
const SETTINGS = [
  "/etc/alternatives",
  "/etc/ld.so.cache",
  "/etc/fonts",
  "/etc/chromium.d",
  "/etc/matplotlibrc",
  "/var/cache/fontconfig",
];
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"];
/** User ids that neither distributions nor systemd hand out. */
const SPARE_USERS = [60_600, 61_100] as const;

const ISOLATION = [
  ...["--unshare-all", "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000"],
  ...["--hostname", "sandbox", "--die-with-parent", "--new-session", "--as-pid-1", "--clearenv"],
];

const bind = ({ source, target }: Mount) => ["--ro-bind", source, target];

function cover({ target, isFolder }: Mask): string[] {
  return isFolder ? ["--tmpfs", target, "--remount-ro", target] : ["--ro-bind", "/dev/null", target];
}

async function systemView(): Promise<{ mounts: Mount[]; links: [string, string][] }> {
  const mounts: Mount[] = [];
  const links: [string, string][] = [];
  for (const path of SYSTEM.filter(existsSync)) {
    const link = await readlink(path).catch(() => undefined);
    if (link) links.push([link, path]);
    else mounts.push({ source: path, target: path });
  }
  return { mounts, links };
}

/**
 * The kernel puts no cap on root's processes, so the sandbox proper is started by a spare user. That user cannot
 * reach into a private home: an outer bubblewrap, still root, first brings those folders within its reach.
 */
function asSpareUser(system: Mount[], links: string[], own: Mount[], sandbox: (own: Mount[]) => string[]): string[] {
  const user = String(randomInt(...SPARE_USERS));
  const staged = own.map(({ source }, index) => ({ source, target: `/staged${index}` }));
  return [
    ...["--unshare-pid", "--die-with-parent", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"],
    ...system.flatMap(bind),
    ...links,
    ...staged.flatMap(bind),
    // The kernel lets the inner one mount a /proc only while an uncovered one is in sight.
    ...["--proc", "/proc", "--bind", "/proc", "/uncovered", "--dev-bind", "/dev", "/dev", "--dir", "/tmp"],
    ...["--setenv", "PATH", SYSTEM_PATH.join(":")],
    ...["setpriv", "--reuid", user, "--regid", user, "--clear-groups", "--inh-caps=-all", "bwrap"],
    ...sandbox(own.map(({ target }, index) => ({ source: `/staged${index}`, target }))),
  ];
}

export async function bwrapLauncher(options: MountOptions & ToolchainOptions): Promise<Launcher> {
  const [system, tools, supervisor] = await Promise.all([
    systemView(),
    findToolchains(options),
    compiledSupervisor(options.cacheDir),
  ]);
  const linkArgs = (links: [string, string][]) => links.flatMap((link) => ["--symlink", ...link]);
  const settings = SETTINGS.filter(existsSync).map((path) => ({ source: path, target: path }));
  const accountLinks = ["passwd", "group", "hosts"].map((name): [string, string] => [
    `${SUPERVISOR_TARGET}/etc/${name}`,
    `/etc/${name}`,
  ]);
  return {
    kind: "bwrap",
    async launch(lend, limits) {
      const own = [...settings, ...tools.mounts, ...(await jobMounts(supervisor, lend))];
      const masks = await masksFor(options.hidden ?? [], [...system.mounts, ...own]);
      const { mounts, release } = await readableMounts(own, options.cacheDir);
      const sandbox = (reachable: Mount[]) => [
        ...ISOLATION,
        ...[...system.mounts, ...reachable].flatMap(bind),
        ...linkArgs([...system.links, ...tools.links, ...accountLinks]),
        ...masks.flatMap(cover),
        ...["--proc", "/proc", "--dev", "/dev"],
        ...SCRATCH.flatMap((folder) => ["--size", String(limits.diskMb * MIB), "--tmpfs", folder]),
        ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"],
        ...["--setenv", "PATH", [...tools.bins, ...SYSTEM_PATH].join(":")],
        ...[SYSTEM_PYTHON, ...supervisorArgs(SUPERVISOR_TARGET, "bwrap")],
      ];
      const isRoot = process.getuid?.() === 0;
      return {
        program: "bwrap",
        args: isRoot ? asSpareUser(system.mounts, linkArgs(system.links), mounts, sandbox) : sandbox(mounts),
        env: { PATH: process.env.PATH },
        lent: lentTargets(lend),
        release,
      };
    },
  };
}
