import { realpath, stat } from "node:fs/promises";
import { relative, sep } from "node:path";

/** A host path, shown read-only at `target`. */
export interface Mount {
  source: string;
  target: string;
}

/** A place inside that is covered, so that what lies under it cannot be seen. */
export interface Mask {
  target: string;
  isFolder: boolean;
}

export interface MountOptions {
  cacheDir: string;
  /** Host paths that stay invisible even under a mounted folder: the data folder, the bot's working folder. */
  hidden?: string[];
}

export const SUPERVISOR_TARGET = "/supervisor";

export function lentTargets(lend: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.keys(lend).map((name) => [name, `/lent/${name}`]));
}

export async function jobMounts(supervisor: string, lend: Record<string, string>): Promise<Mount[]> {
  const lent = Object.entries(lend).map(async ([name, folder]) => ({
    source: await realpath(folder),
    target: `/lent/${name}`,
  }));
  return [{ source: supervisor, target: SUPERVISOR_TARGET }, ...(await Promise.all(lent))];
}

/** Covers each hidden path that one of the mounts would show. Looked up per run, as the path may be made later. */
export async function masksFor(hidden: readonly string[], mounts: readonly Mount[]): Promise<Mask[]> {
  const masks: Mask[] = [];
  for (const given of hidden) {
    const path = await realpath(given).catch(() => undefined);
    if (!path) continue;
    for (const { source, target } of mounts.filter((mount) => path.startsWith(mount.source + sep))) {
      const inner = relative(source, path).replaceAll(sep, "/");
      masks.push({ target: `${target}/${inner}`, isFolder: (await stat(path)).isDirectory() });
    }
  }
  return masks.filter((mask) => !masks.some((other) => mask.target.startsWith(`${other.target}/`)));
}
