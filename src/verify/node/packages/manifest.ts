import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import type { FileTree } from "../../../files/file-tree.ts";
import { ManifestProblem, readManifest } from "../../packages/ecosystem.ts";

export const TABLES = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] as const;

const Table = z.record(z.string(), z.string()).optional();
const Globs = z.array(z.string());
const PackageJson = z.looseObject({
  name: z.string().optional().catch(undefined),
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  peerDependencies: Table,
  scripts: Table.catch(undefined),
  engines: Table.catch(undefined),
  bin: z.union([z.string(), Table]).catch(undefined).optional(),
  packageManager: z.string().optional().catch(undefined),
  workspaces: z.union([Globs, z.looseObject({ packages: Globs.optional() })]).optional(),
  pnpm: z.record(z.string(), z.unknown()).optional(),
});
export type PackageJson = z.infer<typeof PackageJson>;

const Settings = z.looseObject({ packages: Globs.nullish() }).nullable();

export const manifestPath = (folder: string) => posix.join(folder, "package.json");

export function manifestIn(files: FileTree, folder: string): PackageJson | undefined {
  return readManifest(files, manifestPath(folder), JSON.parse, PackageJson);
}

/** For a baseline, whose broken manifest the Coder may have mended, and for samples that are broken on purpose. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ManifestProblem) return undefined;
    throw error;
  }
}

export const readableManifest = (files: FileTree, folder: string) => ifReadable(() => manifestIn(files, folder));

/** pnpm-workspace.yaml or .yarnrc.yml. */
export function settingsIn(files: FileTree, folder: string, name: string) {
  return readManifest(files, posix.join(folder, name), parseYaml, Settings) ?? undefined;
}

export function dependenciesOf(manifest: PackageJson | undefined): Record<string, string> {
  return Object.assign({}, ...TABLES.toReversed().map((table) => manifest?.[table]));
}

export function pick(from: Record<string, unknown> | undefined, keys: RegExp): Record<string, unknown> {
  return Object.fromEntries(Object.entries(from ?? {}).filter(([key]) => keys.test(key)));
}
