import { posix } from "node:path";
import picomatch from "picomatch";
import { parse } from "smol-toml";
import { z } from "zod";
import type { FileTree } from "../../../files/file-tree.ts";
import { readManifest } from "../../packages/ecosystem.ts";
import { Poetry } from "./poetry.ts";
import { canonical } from "./requirements.ts";

const strings = z.array(z.string()).default([]);
const lists = <T>(item: z.ZodType<T>) => z.record(z.string(), z.array(item)).default({});
const Source = z.looseObject({ path: z.string().optional() });
const Uv = z.object({
  package: z.boolean().optional(),
  workspace: z.object({ members: strings, exclude: strings }).prefault({}),
  sources: z
    .record(
      z.string(),
      z.preprocess((given) => [given].flat(), z.array(Source)),
    )
    .default({}),
  "default-groups": z.union([z.literal("all"), strings]).default([]),
  "dev-dependencies": strings,
  "constraint-dependencies": strings,
  "override-dependencies": strings,
});
const Pyproject = z.object({
  project: z
    .object({
      name: z.string().optional(),
      version: z.string().optional(),
      "requires-python": z.string().optional(),
      dynamic: strings,
      dependencies: strings,
      "optional-dependencies": lists(z.string()),
    })
    .optional(),
  "build-system": z.object({ requires: strings }).optional(),
  "dependency-groups": lists(z.union([z.string(), z.object({ "include-group": z.string() })])),
  tool: z
    .looseObject({
      poetry: Poetry.optional(),
      uv: Uv.prefault({}),
      pdm: z.object({ "dev-dependencies": lists(z.string()) }).prefault({}),
      hatch: z
        .object({
          envs: z
            .record(z.string(), z.object({ dependencies: strings, "extra-dependencies": strings, features: strings }))
            .default({}),
        })
        .prefault({}),
      pytest: z.record(z.string(), z.unknown()).optional(),
    })
    .prefault({}),
});
export type Pyproject = z.infer<typeof Pyproject>;

/** A requirements file for the program or its tests, and the folder that it belongs to. */
export const REQUIREMENTS =
  /^(?:(.*?)\/)??(?:(?:tests?\/)?requirements(?:[-_.](?:dev|tests?|testing))?|(?:dev|tests?)[-_.]requirements|requirements\/(?:base|common|main|dev|development|local|tests?|testing))\.txt$/;
const PACKAGING = /^(?:(.*)\/)?(?:pyproject\.toml|setup\.py)$/;
const ASIDE =
  /(^|\/)(examples?|samples?|demos?|docs?|docs_src|tests?|testing|testdata|fixtures|benchmarks?|templates?|_?vendor|third_party|node_modules|site-packages|\.[^/]+|(?=[^/]*\{\{)[^/]+)\//;
export const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests?)\.py$/;

export const isWithin = (folder: string, path: string) => folder === "." || path.startsWith(`${folder}/`);
export const isAside = (folder: string) => ASIDE.test(`${folder}/`);

export function pyprojectIn(files: FileTree, folder: string): Pyproject {
  return readManifest(files, posix.join(folder, "pyproject.toml"), parse, Pyproject) ?? Pyproject.parse({});
}

export function nameOf({ project, tool }: Pyproject): string | undefined {
  const name = project?.name ?? tool.poetry?.name;
  return name && canonical(name);
}

export const hasSetupScript = (files: FileTree, folder: string) =>
  /\b(setuptools|distutils|skbuild)\b/.test(files.text(posix.join(folder, "setup.py")) ?? "");

/** The folders that the uv workspace in `root` names. */
export function workspaceMembers(files: FileTree, root: string): string[] {
  const { members, exclude } = pyprojectIn(files, root).tool.uv.workspace;
  if (members.length === 0) return [];
  const globs = (patterns: string[]) => patterns.map((pattern) => posix.join(root, pattern).replace(/\/$/, ""));
  const isMember = picomatch(globs(members), { ignore: globs(exclude) });
  const folders = files.paths.filter((path) => path.endsWith("/pyproject.toml")).map((path) => posix.dirname(path));
  return folders.filter((folder) => isMember(folder));
}

/** The folders with a manifest that matter to the program or its tests, outermost first. */
export function projectFolders(files: FileTree): string[] {
  const found = files.paths.map((path) => REQUIREMENTS.exec(path) ?? PACKAGING.exec(path));
  const all = [...new Set(found.flatMap((match) => (match ? [match[1] ?? "."] : [])))];
  const folders = all.filter((folder) => !isAside(folder));
  const tests = files.paths.filter((path) => TEST_FILE.test(path));
  const isOwn = (folder: string) =>
    folder === "." || !folders.includes(".") || tests.some((path) => isWithin(folder, path));
  const own = folders.filter(isOwn).flatMap((root) => [root, ...workspaceMembers(files, root)]);
  return [...new Set(own)].sort((a, b) => a.length - b.length || a.localeCompare(b));
}

/** What a pyproject.toml says that its build needs. */
export function buildRequires(pyproject: string): string[] {
  const { "build-system": system } = Pyproject.pick({ "build-system": true }).parse(parse(pyproject));
  return system?.requires ?? ["setuptools", "wheel"];
}
