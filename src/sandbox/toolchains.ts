import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Mount } from "./mounts.ts";

export interface Toolchains {
  mounts: Mount[];
  /** Links to make inside, as pairs of destination and place. */
  links: [string, string][];
  /** Folders for the front of PATH. */
  bins: string[];
}

/** Asking the tool sees through version managers, whose shims would not work inside. */
async function rootOf(program: string, ...args: string[]): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(program, args, { cwd: "/", timeout: 20_000 });
    return await realpath(stdout.trim());
  } catch {
    return undefined;
  }
}

export interface ToolchainOptions {
  /** Commands that each print the folder of a toolchain. */
  toolchainRoots?: [program: string, ...args: string[]][];
  /** Programs that the bot may have a copy of, each of which finds its path. Its whole folder goes on the PATH. */
  programs?: Record<string, () => string | undefined>;
}

/** The folders of the toolchains that this machine has, other than /usr itself. */
export async function rootsOf({ toolchainRoots = [] }: ToolchainOptions): Promise<{ name: string; root: string }[]> {
  const roots = await Promise.all(toolchainRoots.map((command) => rootOf(...command)));
  return toolchainRoots.flatMap(([name], index) => {
    const root = roots[index];
    return root && root !== "/usr" ? [{ name, root }] : [];
  });
}

/** The Node that runs the bot. Only the program and npm: Node's prefix may be a folder such as ~/.local, which holds much else. */
async function node(): Promise<Toolchains> {
  const program = await realpath(process.execPath);
  if (dirname(program) === "/usr/bin") return { mounts: [], links: [], bins: [] };
  const found: Toolchains = {
    mounts: [{ source: program, target: "/opt/node/bin/node" }],
    links: [],
    bins: ["/opt/node/bin"],
  };
  const npm = join(program, "../../lib/node_modules/npm");
  if (existsSync(npm)) {
    found.mounts.push({ source: npm, target: "/opt/node/npm" });
    for (const name of ["npm", "npx"]) found.links.push([`../npm/bin/${name}-cli.js`, `/opt/node/bin/${name}`]);
  }
  return found;
}

/** The toolchains, wherever this machine keeps them. */
export async function findToolchains(options: ToolchainOptions): Promise<Toolchains> {
  const [found, roots] = await Promise.all([node(), rootsOf(options)]);
  for (const { name, root } of roots) {
    // A toolchain under /usr is visible already, and may lean on links to its neighbours.
    const target = root.startsWith("/usr/") ? root : `/opt/${name}`;
    if (target !== root) found.mounts.push({ source: root, target });
    found.bins.push(`${target}/bin`);
  }
  for (const [name, find] of Object.entries(options.programs ?? {})) {
    const program = find();
    if (!program) continue;
    found.mounts.push({ source: dirname(program), target: `/opt/${name}` });
    found.bins.push(`/opt/${name}`);
  }
  return found;
}
