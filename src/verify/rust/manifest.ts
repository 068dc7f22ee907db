import { posix } from "node:path";
import picomatch from "picomatch";
import { parse } from "smol-toml";
import { z } from "zod";
import type { FileTree } from "../../files/file-tree.ts";
import { ManifestProblem, readManifest } from "../packages/ecosystem.ts";
import { placeOf } from "../packages/skeleton.ts";

const { basename, dirname, join } = posix;
const text = z.string().optional();
const texts = z.array(z.string()).optional();
const Dependency = z.union([
  z.string(),
  z.looseObject({ package: text, path: text, git: text, registry: text, "registry-index": text }),
]);
const Dependencies = z.record(z.string(), Dependency);
const Target = z.looseObject({ name: text, path: text });
const Targets = z.array(Target).optional();
const CargoManifest = z.looseObject({
  package: z.looseObject({ name: text, workspace: text }).optional(),
  workspace: z.looseObject({ members: texts, exclude: texts, "default-members": texts }).optional(),
  features: z.record(z.string(), z.array(z.string())).optional(),
  target: z.record(z.string(), z.looseObject({})).optional(),
  patch: z.record(z.string(), Dependencies).optional(),
  replace: Dependencies.optional(),
  lib: Target.optional(),
  ...{ bin: Targets, test: Targets, bench: Targets, example: Targets },
});
export type CargoManifest = z.infer<typeof CargoManifest>;

const SAMPLES =
  /(^|\/)(examples?|samples?|fixtures|testdata|tests|fuzz|vendor|target|node_modules|third_party|\.[^/]+)\//;

export const readCargoToml = (files: FileTree, path: string) => readManifest(files, path, parse, CargoManifest);

export const lockOf = (root: string) => root.replace(/toml$/, "lock");

const manifestsIn = (files: FileTree) => files.paths.filter((path) => basename(path) === "Cargo.toml");

/** The manifests that no other lies above: one for each workspace or lone package. */
export function rootsOf(files: FileTree): string[] {
  if (files.has("Cargo.toml")) return ["Cargo.toml"];
  const all = manifestsIn(files).filter((path) => !SAMPLES.test(path));
  return all.filter((path) => !all.some((other) => other !== path && path.startsWith(`${dirname(other)}/`)));
}

/** Every dependency of any kind, by the crate's own name. */
export function dependenciesOf(manifest: CargoManifest) {
  const holders = [manifest, manifest.workspace ?? {}, ...Object.values(manifest.target ?? {})];
  const tables = holders.flatMap((holder) =>
    Object.entries(holder).flatMap(([key, table]) =>
      /^((dev|build)[-_])?dependencies$/.test(key) && typeof table === "object" ? [table as object] : [],
    ),
  );
  return [...tables, ...Object.values(manifest.patch ?? {}), manifest.replace ?? {}].flatMap((table) =>
    Object.entries(table).map(([key, given]) => {
      const fields = new Map(typeof given === "object" ? Object.entries(given) : []);
      const field = (name: string) => (fields.has(name) ? String(fields.get(name)) : undefined);
      return {
        key,
        name: field("package") ?? key,
        path: field("path"),
        elsewhere: field("git") ?? field("registry") ?? field("registry-index"),
        isInherited: fields.has("workspace"),
      };
    }),
  );
}

/** The folders that a manifest points to, as written. Those of `members` may be patterns. */
export function foldersNamedBy(manifest: CargoManifest): string[] {
  const { members = [], "default-members": defaults = [] } = manifest.workspace ?? {};
  const paths = [manifest.package?.workspace, ...dependenciesOf(manifest).map(({ path }) => path)];
  return [...members, ...defaults, ...paths.filter((path) => path !== undefined)];
}

/** The manifests that Cargo reads when it starts from the roots. */
export function manifestsOf(files: FileTree): Map<string, CargoManifest> {
  const [all, pending, found] = [manifestsIn(files), new Set(rootsOf(files)), new Map<string, CargoManifest>()];
  for (const path of pending) {
    const manifest = readCargoToml(files, path) ?? {};
    found.set(path, manifest);
    const excluded = (manifest.workspace?.exclude ?? []).map((folder) => join(dirname(path), folder, "/"));
    for (const place of foldersNamedBy(manifest).flatMap((folder) => placeOf(path, folder) ?? [])) {
      const [exact, matches] = [join(place, "Cargo.toml"), picomatch(join(place, "Cargo.toml"), { dot: true })];
      const isMember = (each: string) => matches(each) && !excluded.some((folder) => each.startsWith(folder));
      for (const each of all) if (each === exact || isMember(each)) pending.add(each);
    }
  }
  return found;
}

/** The baseline's, or none if one cannot be read: the Coder may have been asked to mend it. */
export function originalManifests(baseline: FileTree): Map<string, CargoManifest> {
  try {
    return manifestsOf(baseline);
  } catch (error) {
    if (error instanceof ManifestProblem) return new Map();
    throw error;
  }
}
