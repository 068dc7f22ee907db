import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { stringify } from "smol-toml";
import type { FileTree } from "../../files/file-tree.ts";
import { keepChanges, writeTexts } from "../packages/skeleton.ts";
import { runTool, type Tool } from "../packages/tool.ts";
import { type CargoManifest, dependenciesOf, lockOf } from "./manifest.ts";

export interface CargoFetch {
  files: FileTree;
  manifests: Map<string, CargoManifest>;
  roots: string[];
  /** The manifests and lock files as they stand. */
  given: Map<string, string>;
  /** The keys of the dependencies to do without. */
  refused: string[];
  /** The sandbox's. */
  rustVersion: string;
  cacheDir: string;
}

const CARGO: Tool = {
  program: "cargo",
  settings: /^(CARGO_(HTTP_\w+|NET_RETRY|REGISTRIES_\w+_(INDEX|PROTOCOL))|RUSTUP_(HOME|TOOLCHAIN))$/,
  outage: /spurious network error|failed to download|download of \S+ failed/,
  mistake:
    /no matching package|failed to select a version|failed to (parse|load|read) (manifest|lock|`)|checksum for|cyclic package|workspace|patch for/,
  remedy: "Install Rust (`sudo apt install cargo`).",
};

/** Cargo finds targets by these names, and refuses a package that has none. */
const TARGET = /^(build|src\/(lib|main)|(src\/bin|tests|benches|examples)\/[^/]+(\/main)?)\.rs$/;
/** Cargo looks for a workspace in the folders above, but not past one of this name. */
export const PROJECT = "target/package/project";

/** The manifest without these dependencies, nor the features' mentions of them. */
function without(keys: string[], value: unknown, name = ""): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  const isKept = (mention: string) => !keys.includes(mention.replace(/^dep:|\??\/.*/g, ""));
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => !name.endsWith("dependencies") || isKept(key))
      .map(([key, inner]) => [key, name === "features" ? inner.filter(isKept) : without(keys, inner, key)]),
  );
}

/** Empty stand-ins for the files by which Cargo finds each package's targets. */
function standIns(manifests: Map<string, CargoManifest>, files: FileTree): [string, string][] {
  const sources = files.paths.filter((path) => path.endsWith(".rs"));
  return [...manifests].flatMap(([path, { lib, bin }]) => {
    const folder = path.slice(0, -"Cargo.toml".length);
    const found = sources.filter((each) => each.startsWith(folder) && TARGET.test(each.slice(folder.length)));
    const hasOwn = lib?.path || bin?.length || found.some((each) => each.startsWith(`${folder}src/`));
    return [...found, ...(hasOwn ? [] : [`${folder}src/lib.rs`])].map((each): [string, string] => [each, ""]);
  });
}

/** With no lock file, Cargo is to choose the newest versions that the sandbox's Rust can build. */
function resolvedFor(version: string, manifest: CargoManifest): CargoManifest {
  const plain = /^\d+\.\d+\.\d+/.exec(version)?.[0];
  return plain && manifest.package
    ? { ...manifest, package: { ...manifest.package, "rust-version": plain } }
    : manifest;
}

/** The operator's mirror and its credentials. Downloads go to a home of our own. */
function operatorSettings(): string[] {
  const home = resolve(process.env.CARGO_HOME || join(homedir(), ".cargo"));
  const paths = ["config.toml", "config", "credentials.toml"].map((name) => join(home, name));
  return paths.filter((path) => existsSync(path)).flatMap((path) => ["--config", path]);
}

export async function vendorCrates(job: CargoFetch, folder: string, signal: AbortSignal): Promise<void> {
  const { files, manifests, roots, given, refused } = job;
  const isPruned = (manifest: CargoManifest) => dependenciesOf(manifest).some(({ key }) => refused.includes(key));
  const isPinned = (path: string) =>
    roots.some((root) => given.has(lockOf(root)) && path.startsWith(root.slice(0, -"Cargo.toml".length)));
  const rewritten = [...manifests].map(([path, manifest]) => {
    const resolvable = isPinned(path) ? manifest : resolvedFor(job.rustVersion, manifest);
    return [path, stringify(isPruned(manifest) ? without(refused, resolvable) : resolvable)] as const;
  });
  const project = join(folder, PROJECT);
  await writeTexts(project, [...standIns(manifests, files), ...given, ...rewritten]);
  await mkdir(join(folder, "vendor"));
  const named = roots.map((root, at) => `${at === 0 ? "--manifest-path" : "--sync"}=${join(project, root)}`);
  const env = {
    CARGO_HOME: resolve(job.cacheDir, "downloads", "cargo"),
    CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS: "fallback",
  };
  const args = [...operatorSettings(), "vendor", "--respect-source-config", ...named, "vendor"];
  await runTool(CARGO, args, { folder, signal, env });
  const pruned = [...manifests].flatMap(([path, manifest]) => (isPruned(manifest) ? path : []));
  await keepChanges(folder, project, [...roots.map(lockOf), ...pruned], given);
  await rm(join(folder, "target"), { recursive: true });
}
