import { posix } from "node:path";
import { stringify } from "yaml";
import { staysInside } from "../../../files/file-tree.ts";
import type { Wants } from "../../packages/ecosystem.ts";
import type { Choice } from "./choice.ts";
import {
  ifReadable,
  manifestIn,
  manifestPath,
  type PackageJson,
  pick,
  readableManifest,
  settingsIn,
  TABLES,
} from "./manifest.ts";
import type { Project } from "./projects.ts";
import type { Sources } from "./sources.ts";

/** All that a manager sees of a project: its manifests, less whatever names code to run or a place to fetch from. */
export type Skeleton = Map<string, string | Uint8Array>;

/** In a manifest, the project's folder that it stands for. */
export const STANDS_FOR = "threadsmithFolder";

const FIELDS =
  /^(name|version|private|license|funding|os|cpu|bin|workspaces|overrides|resolutions|installConfig|(\w+D|d)ependencies(Meta)?)$/;
/** Settings that decide which versions are taken and where they lie. */
const LAYOUT =
  /^(legacyPeerDeps|installStrategy|shamefullyHoist|(public)?hoist(Pattern|WorkspacePackages)?|autoInstallPeers|(link|prefer|inject)WorkspacePackages|dedupe\w+|resolutionMode|resolvePeersFromWorkspaceRoot|excludeLinksFromLockfile|peersSuffixMaxLength|peerDependencyRules|packageExtensions|patchedDependencies|allow(NonApplied|Unused)Patches|ignoredOptionalDependencies|(never|only)BuiltDependencies|nmHoistingLimits|nmSelfReferences|compressionLevel|enableTransparentWorkspaces)$/i;
const WISHES = /^(packages|overrides|catalogs?)$/;

function npmrc(text = ""): string {
  const isKept = (line: string) =>
    LAYOUT.test(line.split(/[=[\s]/)[0]?.replaceAll("-", "") ?? "") || /^node-linker *= *hoisted/.test(line);
  return text
    .split(/[\r\n]+/)
    .filter((line) => isKept(line) && !line.includes("${"))
    .join("\n");
}

function bare(manifest: PackageJson, owners: PackageJson | undefined, folder: string, refused: readonly string[]) {
  const tables = TABLES.filter((table) => manifest[table]).map((table) => [
    table,
    Object.fromEntries(Object.entries(manifest[table] ?? {}).filter(([name]) => !refused.includes(name))),
  ]);
  const hooks = Object.keys(pick(manifest.scripts, /^(pre|post)?install$/));
  return {
    ...pick(manifest, FIELDS),
    ...Object.fromEntries(tables),
    // npm's lock file records these two.
    ...(manifest.engines && { engines: pick(manifest.engines, /^(?!pnpm$|runtime$)/) }),
    scripts: Object.fromEntries(hooks.map((name) => [name, "exit 0"])),
    pnpm: { ...pick(owners?.pnpm, LAYOUT), ...pick(manifest.pnpm, WISHES) },
    [STANDS_FOR]: folder,
  };
}

export function skeletonOf({ root }: Project, sources: Sources, { kind }: Choice, wants: Wants): Skeleton {
  const { files, baseline, refused } = wants;
  const skeleton: Skeleton = new Map();
  for (const folder of sources.folders) {
    const manifest = manifestIn(files, folder) ?? {};
    // A manager links only those programs that it finds.
    for (const bin of typeof manifest.bin === "string" ? [manifest.bin] : Object.values(manifest.bin ?? {})) {
      const path = posix.join(folder, bin);
      const isProgram = staysInside(path) && !/(^|\/)(\.|node_modules\/)|\.(json|ya?ml|lock)$|\/$/.test(path);
      if (isProgram) skeleton.set(path, /^#!.*\n/.exec(files.text(path) ?? "")?.[0] ?? "#!/usr/bin/env node\n");
    }
    skeleton.set(
      manifestPath(folder),
      JSON.stringify(bare(manifest, readableManifest(baseline, folder), folder, refused)),
    );
  }

  const settings = (name: string) => {
    const owners = ifReadable(() => settingsIn(baseline, root, name));
    const hoisted = kind === "pnpm" && owners?.nodeLinker === "hoisted" && { nodeLinker: "hoisted" };
    return { ...pick(owners, LAYOUT), ...hoisted, ...pick(settingsIn(files, root, name), WISHES) };
  };
  const at = (name: string) => posix.join(root, name);
  skeleton.set(at(".npmrc"), npmrc(baseline.text(at(".npmrc"))));
  if (kind === "berry") skeleton.set(at(".yarnrc.yml"), stringify(settings(".yarnrc.yml")));
  const workspace: Record<string, unknown> = kind === "pnpm" ? settings("pnpm-workspace.yaml") : {};
  // Always written, or pnpm would look for one above the cache.
  if (kind === "pnpm") skeleton.set(at("pnpm-workspace.yaml"), stringify({ packages: ["."], ...workspace }));

  const patches = [workspace, readableManifest(baseline, root)?.pnpm].flatMap((from) =>
    Object.values(from?.patchedDependencies ?? {}).map((path) => at(String(path))),
  );
  for (const path of [...patches, ...sources.attachments].filter((each) => /\.(patch|diff|tgz|tar|gz)$/.test(each))) {
    const bytes = baseline.bytes(path);
    if (bytes) skeleton.set(path, bytes);
  }
  return skeleton;
}
