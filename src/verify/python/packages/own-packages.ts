import { readFile, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { z } from "zod";
import type { FileTree } from "../../../files/file-tree.ts";
import { cached } from "../../../sandbox/cache.ts";
import { jsonIn } from "../../../text/json.ts";
import { ManifestProblem, manifestText, type Wants } from "../../packages/ecosystem.ts";
import type { Metadata } from "./declared.ts";
import { type Installer, WheelFailure } from "./installer.ts";
import { buildRequires, hasSetupScript, isWithin, pyprojectIn } from "./projects.ts";
import type { Requirement } from "./requirements.ts";
import type { Interpreter } from "./survey.ts";
import { inScratch } from "./tools.ts";

/** What came of building one of the project's own packages. */
export interface BuildTrial {
  tools: Requirement[];
  metadata?: Metadata;
  failure?: string;
}

const Answer = z.object({ name: z.string(), version: z.string(), requires: z.record(z.string(), z.array(z.string())) });
const READ_BY_BUILDS = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(?=[^/]*requirements)[^/]*(\/[^/]+)?\.(txt|in))$/;

/** Whether the owners install this folder. */
export function isPackage(baseline: FileTree, folder: string, isAskedFor: boolean): boolean {
  const { project, tool, "build-system": system } = pyprojectIn(baseline, folder);
  if (tool.uv.package === false || tool.poetry?.["package-mode"] === false) return false;
  const isNamed = project !== undefined || tool.poetry !== undefined || baseline.has(posix.join(folder, "setup.cfg"));
  const isBuilt = system !== undefined || (project !== undefined && (isAskedFor || tool.uv.package === true));
  return hasSetupScript(baseline, folder) || (isNamed && isBuilt);
}

/** Whether only its build can tell what it requires. */
export function isDynamic(baseline: FileTree, folder: string): boolean {
  const { project, tool } = pyprojectIn(baseline, folder);
  const isStatic = tool.poetry?.name ?? (project && !project.dynamic.some((field) => field.endsWith("dependencies")));
  return !isStatic && isPackage(baseline, folder, false);
}

/** Builds a package of `files` offline, once for each state of its manifests. The build tools are the baseline's. */
export async function tryBuild(
  files: FileTree,
  folder: string,
  { baseline, cacheDir, interpreter, installer }: Wants & { interpreter: Interpreter; installer: Installer },
): Promise<BuildTrial> {
  const manifests = (tree: FileTree) =>
    tree.paths
      .filter((path) => isWithin(folder, path) && READ_BY_BUILDS.test(path))
      .map((path) => [path, tree.text(path)]);
  const attempt = async (target: string): Promise<BuildTrial> => {
    const declared = buildRequires(manifestText(baseline, posix.join(folder, "pyproject.toml")) ?? "");
    const tools = await installer.buildTools("editable", baseline.layers(), folder, declared, target);
    const answer = (await installer.backend("metadata", files.layers(), folder, target)).get("answer.json");
    const metadata = jsonIn(new TextDecoder().decode(answer), Answer);
    if (!metadata) throw new WheelFailure("It gave no metadata.");
    return { tools, metadata };
  };
  // A failure may lie in any source, so it is remembered only for this very tree.
  const failed = failures.get(files)?.get(folder);
  if (failed) return failed;
  try {
    const key = [folder, interpreter, manifests(baseline), manifests(files)];
    const kept = await cached(join(cacheDir, "python-builds"), key, async (shelf) => {
      await writeFile(join(shelf, "trial.json"), JSON.stringify(await inScratch(attempt)));
    });
    return JSON.parse(await readFile(join(kept, "trial.json"), "utf8"));
  } catch (error) {
    if (!(error instanceof WheelFailure || error instanceof ManifestProblem)) throw error;
    const trial = { tools: [], failure: `The package in ${folder}/ does not build:\n${error.message}` };
    failures.set(files, new Map(failures.get(files)).set(folder, trial));
    return trial;
  }
}

const failures = new WeakMap<FileTree, Map<string, BuildTrial>>();
