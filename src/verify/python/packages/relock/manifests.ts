import { posix } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import type { FileTree } from "../../../../files/file-tree.ts";
import { readManifest } from "../../../packages/ecosystem.ts";
import type { Metadata } from "../declared.ts";
import { folderAt } from "../requirements.ts";

const kept = <K extends string>(...keys: K[]) =>
  z.object(
    Object.fromEntries(keys.map((key) => [key, z.unknown().optional()])) as Record<K, z.ZodOptional<z.ZodUnknown>>,
  );

/** What decides a lock. The rest could name a build to run, a file to read or an address to ask. */
const Bare = z.object({
  project: kept("name", "version", "description", "requires-python", "dependencies", "optional-dependencies")
    .extend({ dynamic: z.array(z.string()).optional() })
    .optional(),
  "dependency-groups": z.unknown().optional(),
  tool: z
    .object({
      poetry: kept(
        ...["name", "version", "description", "package-mode", "source"],
        ...["dependencies", "dev-dependencies", "group", "extras"],
      ).optional(),
      uv: kept(
        ...["workspace", "sources", "package", "default-groups", "conflicts", "environments", "required-environments"],
        ...["dev", "constraint", "override", "exclude", "build-constraint"].map((kind) => `${kind}-dependencies`),
        ...["dependency-groups", "resolution", "prerelease", "fork-strategy", "exclude-newer", "exclude-newer-package"],
      ).optional(),
    })
    .prefault({}),
});
export type Bare = z.infer<typeof Bare>;
export type MetadataOf = (folder: string) => Promise<Metadata | undefined>;

/** Every string in a manifest, with the key that it is under. */
export function stringsIn(value: unknown, key = ""): [string, string][] {
  if (typeof value === "string") return [[key, value]];
  if (Array.isArray(value)) return value.flatMap((each) => stringsIn(each, key));
  return Object.entries(value ?? {}).flatMap(([name, each]) => stringsIn(each, name));
}

/** The manifests of these folders and their path dependencies. What only a build can tell is written out. */
export async function bareManifests(files: FileTree, roots: string[], metadataOf: MetadataOf) {
  const manifests = new Map<string, Bare>();
  const folders = new Set(roots);
  for (const folder of folders) {
    const manifest = readManifest(files, posix.join(folder, "pyproject.toml"), parse, Bare) ?? Bare.parse({});
    const metadata = await metadataOf(folder);
    if (metadata) {
      const { "": dependencies = [], ...extras } = metadata.requires;
      const project = { version: metadata.version, ...manifest.project, name: metadata.name };
      const dynamic = project.dynamic?.filter((field) => field === "version");
      manifest.project = { ...project, dynamic, dependencies, "optional-dependencies": extras };
    }
    manifests.set(folder, manifest);
    for (const [key, place] of stringsIn(manifest.tool)) {
      const other = key === "path" && folderAt(files, folder, place);
      if (other) folders.add(other);
    }
  }
  return manifests;
}
