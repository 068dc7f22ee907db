import { posix } from "node:path";
import type { FileTree } from "../../../files/file-tree.ts";
import { declaredIn, type Metadata } from "./declared.ts";
import { isWithin, nameOf, projectFolders, pyprojectIn } from "./projects.ts";
import { canonical, ForeignSource, folderAt, type Requirement, requirement } from "./requirements.ts";

export interface Needs {
  requirements: Requirement[];
  constraints: Requirement[];
  overrides: Requirement[];
  /** The project's own packages. One that something asks for is installed even if it names no way to build it. */
  locals: { folder: string; name: string | undefined; isAskedFor: boolean }[];
}

/** Follows the manifests through workspaces and path dependencies, down to what the registry must give. */
export async function needsOf(
  files: FileTree,
  metadataOf: (folder: string) => Promise<Metadata | undefined>,
): Promise<Needs> {
  const needs: Needs = { requirements: [], constraints: [], overrides: [], locals: [] };
  const roots = projectFolders(files);
  const visited = new Set<string>();

  async function localAt(folder: string) {
    const name = nameOf(pyprojectIn(files, folder)) ?? (await metadataOf(folder))?.name;
    const known = needs.locals.find((each) => each.folder === folder);
    const local = known ?? { folder, name: name && canonical(name), isAskedFor: false };
    if (!known) needs.locals.push(local);
    return local;
  }

  function folderOf({ name }: Requirement, from: string): string | undefined {
    for (const folder of [from, ...roots.filter((root) => isWithin(root, from))]) {
      const { sources } = pyprojectIn(files, folder).tool.uv;
      const [source] = Object.entries(sources).find(([key]) => canonical(key) === name)?.[1] ?? [];
      const found = source?.path && folderAt(files, folder, source.path);
      if (found) return found;
      if (source?.path || source?.git || source?.url)
        throw new ForeignSource(posix.join(folder, "pyproject.toml"), name);
    }
    return needs.locals.find((local) => local.name === name)?.folder;
  }

  async function visit(folder: string, extras: string[], tested: boolean): Promise<void> {
    const key = JSON.stringify([folder, extras, tested]);
    if (visited.has(key)) return;
    visited.add(key);
    const { dependencies, constraints } = declaredIn(files, folder, {
      extras,
      tested,
      metadata: await metadataOf(folder),
    });
    needs.constraints.push(...constraints);
    for (const each of dependencies) if ("folder" in each) await localAt(each.folder);
    for (const each of dependencies) {
      const other = "folder" in each ? each.folder : folderOf(each, folder);
      if (other !== undefined) {
        (await localAt(other)).isAskedFor ||= other !== folder || "folder" in each;
        await visit(other, each.extras, false);
      } else if ("name" in each) needs.requirements.push(each);
    }
  }

  for (const folder of roots) await localAt(folder);
  for (const folder of roots) {
    const { uv } = pyprojectIn(files, folder).tool;
    const read = (lines: string[]) => lines.map((line) => requirement(posix.join(folder, "pyproject.toml"), line));
    needs.constraints.push(...read(uv["constraint-dependencies"]));
    needs.overrides.push(...read(uv["override-dependencies"]));
    await visit(folder, [], true);
  }
  const isLocal = ({ name }: Requirement) => needs.locals.some((local) => local.name === name);
  return { ...needs, requirements: needs.requirements.filter((each) => !isLocal(each)) };
}
