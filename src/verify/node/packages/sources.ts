import { posix } from "node:path";
import { type FileTree, staysInside } from "../../../files/file-tree.ts";
import { Impasse } from "../../language.ts";
import { ManifestProblem, notFromRegistry } from "../../packages/ecosystem.ts";
import { ifReadable, manifestIn, manifestPath, readableManifest, settingsIn, TABLES } from "./manifest.ts";
import type { Project } from "./projects.ts";
import { WELL_KNOWN } from "./well-known.ts";

/** One line of a manifest: a dependency, an override or an entry of a catalog. */
interface Wish {
  path: string;
  name: string;
  spec: string;
}

const NAME = /^(@[a-z0-9][\w.-]*\/)?[a-z0-9][\w.-]*$/i;
/** A range or a tag. With no colon, slash or leading dot it cannot be an address or a path. */
const RANGE = /^(?!\s*\.|.*\.(tgz|tar|gz)\s*$)[\w .^~<>=|*+-]*$/i;
const ALIAS = /^npm:((@[\w.-]+\/)?[\w.-]+@)?/;
const REFERENCE = /^(\$[\w@/.-]+|catalog:[\w.-]*|workspace:((@[\w.-]+\/)?[\w.-]+@)?[\w .^~<>=|*+-]*)$/;
const PATH = /^(?:(?:file|link|portal):|workspace:(?=\.)|(?=\.\.?(?:\/|$)))(.*)$/;
const YARN_PATCH = /^patch:(?:@[\w.-]+\/)?[\w.-]+@([^#]*)#(?:~\/)?([^:]*)/;
export const RUNNERS = /^(vitest|jest|mocha|ava|tape?|uvu|chai|expect|@(jest|vitest)\/.*)$/;

export const isFromRegistry = (spec: string) =>
  RANGE.test(spec.replace(ALIAS, "")) || /^npm:(@[\w.-]+\/)?\w[\w.-]*$/.test(spec);

export function elsewhere(path: string, entry: string): Impasse {
  const shown = entry.replace(/\/\/[^/@]*@/, "//").slice(0, 200);
  return new Impasse(
    `${path} takes ${shown} from git, an address or a folder outside the project. Packages come only from the registry.`,
    "Name a released version, or put a copy in the project and name it with `file:`, and upload that.",
  );
}

function leaves(path: string, value: unknown, key = ""): Wish[] {
  // An override's key is a path of packages, such as `a@1>b` or `**/b`, and means the last.
  const name = /(@[\w.-]{1,214}\/)?[a-z0-9][\w.-]{0,214}(?=(@[^/>]{0,200})?$)/i.exec(key)?.[0] ?? key;
  if (typeof value === "string") return [{ path, name, spec: value }];
  return Object.entries(value ?? {}).flatMap(([inner, child]) => leaves(path, child, inner === "." ? key : inner));
}

function wishesIn(files: FileTree, folder: string): Wish[] {
  const [path, manifest] = [manifestPath(folder), manifestIn(files, folder)];
  const shared = (from?: Record<string, unknown>) => [from?.overrides, from?.catalog, from?.catalogs];
  const extensions = (from?: Record<string, unknown>) => from?.packageExtensions;
  const settings = ["pnpm-workspace.yaml", ".yarnrc.yml"].flatMap((name) => {
    const found = settingsIn(files, folder, name);
    return leaves(posix.join(folder, name), [...shared(found), extensions(found)]);
  });
  return [
    ...TABLES.flatMap((table) => Object.entries(manifest?.[table] ?? {}).map(([name, spec]) => ({ path, name, spec }))),
    ...leaves(path, [
      manifest?.overrides,
      manifest?.resolutions,
      manifest?.pnpm?.overrides,
      extensions(manifest?.pnpm),
    ]),
    ...settings,
  ];
}

/** A manager would follow such a pattern out of its folder, and install there. */
function checkWorkspaces(files: FileTree, folder: string): void {
  const listed = manifestIn(files, folder)?.workspaces;
  const globs = [
    Array.isArray(listed) ? listed : listed?.packages,
    settingsIn(files, folder, "pnpm-workspace.yaml")?.packages,
  ];
  const leads = (glob: string) => /\.\.|\\|:|(^!*|[{,])\/|\.[{},]|[{},]\.[^\w/]/.test(glob.replace(/\.\{\w/g, ""));
  const outside = globs.flatMap((list) => list ?? []).find(leads);
  if (outside) throw new ManifestProblem(`${manifestPath(folder)}: the workspace ${outside} must lie below its root.`);
}

export interface Sources {
  /** Every folder whose package.json the manager reads: the members, and what they name by path. */
  folders: string[];
  /** Archives and patches of the project's own. */
  attachments: string[];
  unfamiliar: string[];
  isEmpty: boolean;
}

/** Checks where each package would come from, before any manager sees the manifests. */
export function sourcesOf(project: Project, files: FileTree, baseline: FileTree, refused: readonly string[]): Sources {
  const folders = new Set(project.members);
  const [attachments, wanted, known] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const folder of folders) {
    checkWorkspaces(files, folder);
    const owners = ifReadable(() => wishesIn(baseline, folder)) ?? [];
    for (const { name } of owners) known.add(name);
    for (const { path, name, spec } of wishesIn(files, folder)) {
      if (refused.includes(name)) continue;
      const isOwners = owners.some((wish) => wish.name === name && wish.spec === spec);
      const refusal = () => (isOwners ? elsewhere : notFromRegistry)(path, `${name}@${spec}`);
      const [, local] = PATH.exec(spec) ?? [];
      const [, patched, patch = ""] = (isOwners && YARN_PATCH.exec(spec)) || [];
      if (!isOwners && !NAME.test(name)) throw refusal();
      if (local !== undefined) {
        const target = posix.join(folder, local, ".").replace(/\/$/, "");
        if (/^[/~]/.test(local) || !(target === "." || staysInside(target))) throw refusal();
        if (!isOwners && RUNNERS.test(name)) throw refusal();
        if (files.has(target) && isOwners) attachments.add(target);
        else if (files.has(manifestPath(target))) folders.add(target);
        else if (!isOwners)
          throw new ManifestProblem(`${path}: ${name} is said to be in ${target}, which has no package.json.`);
        known.add(name);
      } else if (patched !== undefined && isFromRegistry(patched.replace(/%3A/i, ":").replace(/%5E/i, "^"))) {
        for (const base of [folder, project.root]) attachments.add(posix.join(base, patch));
      } else if (!(REFERENCE.test(spec) || (isOwners ? isFromRegistry(spec) : RANGE.test(spec)))) throw refusal();
      wanted.add(name);
    }
  }
  for (const folder of project.members.slice(1)) {
    const { name = "" } = manifestIn(files, folder) ?? {};
    if (RUNNERS.test(name) && readableManifest(baseline, folder)?.name !== name) {
      throw new ManifestProblem(`${manifestPath(folder)}: a workspace cannot be called ${name}, as a test runner is.`);
    }
    known.add(name);
  }
  return {
    folders: [...folders],
    attachments: [...attachments].filter((path) => files.has(path)),
    unfamiliar: [...wanted].filter((name) => !known.has(name) && !WELL_KNOWN.has(name)),
    isEmpty: wanted.size === 0 && folders.size === 1,
  };
}
