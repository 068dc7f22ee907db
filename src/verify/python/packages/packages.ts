import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { FileTree } from "../../../files/file-tree.ts";
import { Impasse } from "../../language.ts";
import { type Ecosystem, ManifestProblem, type Wants } from "../../packages/ecosystem.ts";
import { compromise, idleTools } from "./compromise.ts";
import { Installer, type Selection } from "./installer.ts";
import { needsOf } from "./needs.ts";
import { type BuildTrial, isDynamic, isPackage, tryBuild } from "./own-packages.ts";
import { pinsIn } from "./pins.ts";
import { poetryRange } from "./poetry.ts";
import { projectFolders, pyprojectIn } from "./projects.ts";
import { relock } from "./relock.ts";
import { ForeignSource, type Requirement, requirement } from "./requirements.ts";
import { survey } from "./survey.ts";
import { inScratch } from "./tools.ts";
import { WELL_KNOWN } from "./well-known.ts";

/** What harness/environment.py finds in the lent folder, as `.threadsmith/installed.json`. */
export interface Installed {
  /** Whether the packages are all that the tests need, so that the sandbox's own stay out of sight. */
  isComplete: boolean;
  /** The baseline's direct packages. Their plugins load, and those of what they depend on. */
  trusted: string[];
  /** The folders of the project's own packages. */
  locals: string[];
  /** Those that are built. `failure` says why one did not build even in the baseline. */
  builds: { folder: string; tools: string; failure?: string }[];
}

const isUninstallable = (error: unknown) => error instanceof ManifestProblem || error instanceof Impasse;
const namesOf = (list: Requirement[]) => [...new Set(list.map(({ name }) => name))].sort();

/** The sandbox's Python, if it is one that the baseline can run on. */
async function interpreterFor({ baseline, sandbox }: Wants, signal: AbortSignal) {
  const ranges = projectFolders(baseline).map((folder) => {
    const { project, tool } = pyprojectIn(baseline, folder);
    return project?.["requires-python"] ?? poetryRange(tool.poetry?.dependencies.python?.[0]?.version ?? "").join();
  });
  const { version, platform, suits } = await survey(sandbox, [], ranges, signal);
  if (suits.every(Boolean)) return { version, platform };
  throw new Impasse(
    `The project needs Python ${ranges[suits.indexOf(false)]}, and the sandbox has ${version}.`,
    "Run the sandbox on an image or a machine that has that Python.",
  );
}

function blameOwners(error: unknown): never {
  if (!(error instanceof ForeignSource)) throw error;
  throw new Impasse(
    error.message,
    "Publish it to the operator's registry and name its version, or put it in the project.",
  );
}

/** Only a newer pytest than the sandbox's may understand these settings. */
function needsNewPytest(baseline: FileTree, folder: string): boolean {
  return Object.keys(pyprojectIn(baseline, folder).tool.pytest ?? {}).some((key) => key !== "ini_options");
}

/** Builds the project's own packages in the sandbox, to learn what their manifests do not say. */
async function builderFor(wants: Wants, signal: AbortSignal) {
  const { baseline, sandbox, cacheDir } = wants;
  const interpreter = await interpreterFor(wants, signal);
  const installer = new Installer({ sandbox, cacheDir, interpreter }, signal);
  const build = (tree: FileTree, folder: string) => tryBuild(tree, folder, { ...wants, interpreter, installer });
  const metadataIn = (tree: FileTree) => async (folder: string) => {
    if (!isDynamic(baseline, folder)) return undefined;
    const { metadata, failure } = await build(tree, folder);
    if (failure) throw new ManifestProblem(failure);
    return metadata;
  };
  return { interpreter, installer, build, metadataIn };
}

const order: Ecosystem["order"] = async (wants, signal) => {
  const { files, baseline, refused, sandbox } = wants;
  if (projectFolders(files).length === 0) return undefined;
  const { interpreter, installer, build, metadataIn } = await builderFor(wants, signal);
  const needsIn = (tree: FileTree) => needsOf(tree, metadataIn(tree));
  // The Coder may mend what is wrong with the baseline's manifests.
  const owners = await needsIn(baseline).catch((error) =>
    error instanceof ManifestProblem ? error : Promise.reject(error),
  );
  const needs = await needsIn(files).catch((error) =>
    owners instanceof Error && owners.message === error.message ? blameOwners(error) : Promise.reject(error),
  );

  const folders = needs.locals.map(({ folder }) => folder);
  const pins = pinsIn(files, folders);
  const ownersAsk = owners instanceof Error ? [] : owners.requirements;
  const trusted = namesOf(ownersAsk);
  const isComplete =
    pinsIn(baseline, folders).length > 0 ||
    trusted.some((name) => /^pytest\b/.test(name)) ||
    folders.some((folder) => needsNewPytest(baseline, folder));
  const asked = needs.requirements.filter(({ name }) => !refused.includes(name) && (isComplete || name !== "pytest"));
  const { states } = await survey(sandbox, asked, [], signal);
  const applying = asked.filter((_, at) => states[at] !== "needless");
  const lacking = asked.filter((_, at) => states[at] === "lacking");
  const selection = {
    requirements: isComplete ? [...applying, requirement("", "pytest")] : lacking,
    // A fetched package may bring its own copy of what the sandbox has, and that copy must fit the project too.
    constraints: [...needs.constraints, ...applying],
    overrides: needs.overrides,
    pins,
    omit: [
      ...needs.locals.flatMap(({ name }) => name?.match(/^[\w-]+$/) ?? []),
      ...refused.filter((name) => /^[\w-]+$/.test(name)),
    ],
  };

  const trials: ({ folder: string } & BuildTrial)[] = [];
  for (const { folder, isAskedFor } of needs.locals) {
    if (isPackage(baseline, folder, isAskedFor)) trials.push({ folder, ...(await build(baseline, folder)) });
  }
  if (selection.requirements.length === 0 && trials.length === 0 && folders.length < 2) return undefined;
  const toolSets = [...new Set(trials.map(({ tools }) => JSON.stringify(tools)))];
  const builds = trials.map(({ folder, tools, failure }) => ({
    folder,
    tools: `tools-${toolSets.indexOf(JSON.stringify(tools))}`,
    failure,
  }));
  const installed: Installed = { isComplete, trusted, locals: folders, builds };
  const unlocked = namesOf(needs.requirements).filter(
    (name) => !trusted.includes(name) && !pins.some((pin) => pin.name === name),
  );
  return {
    lendAs: "PYTHON_PACKAGES",
    unfamiliar: namesOf(lacking).filter(
      (name) => name !== "pytest" && !trusted.includes(name) && !WELL_KNOWN.has(name),
    ),
    key: [interpreter, selection, toolSets, installed, unlocked],
    async fetch(folder) {
      const install = (wanted: Selection): Promise<void> =>
        installer.install(wanted, folder).catch((error) => {
          const isShared = error instanceof ManifestProblem && folders.length > 1;
          const settled = isShared && compromise(wanted, ownersAsk, error.message);
          return settled ? install(settled) : Promise.reject(error);
        });
      await install(selection).catch(async (error) => {
        const tools = idleTools(selection, ownersAsk, files);
        if (tools.length === 0 || !isUninstallable(error)) throw error;
        // Only tools that are broken by themselves are passed over. A conflict with the Coder's choice stays one.
        const alone = inScratch((scratch) => installer.install({ requirements: tools, pins }, scratch));
        if (!(await alone.then(() => false, isUninstallable))) throw error;
        await install({ ...selection, requirements: selection.requirements.filter((each) => !tools.includes(each)) });
      });
      // A lock that lacks a new package could not follow, and another try says why.
      if (unlocked.length > 0 && !unlocked.some((name) => refused.includes(name)))
        await relock(wants, metadataIn, signal);
      await mkdir(join(folder, ".threadsmith"));
      for (const [at, tools] of toolSets.entries()) {
        await installer.install({ requirements: JSON.parse(tools) }, join(folder, ".threadsmith", `tools-${at}`));
      }
      await writeFile(join(folder, ".threadsmith", "installed.json"), JSON.stringify(installed));
    },
  };
};

export const pythonPackages: Ecosystem = {
  order,
  relock: async (wants, signal) => relock(wants, (await builderFor(wants, signal)).metadataIn, signal),
};
