import { posix } from "node:path";
import { toBytes } from "../../files/files.ts";
import { Impasse } from "../language.ts";
import { type Ecosystem, ManifestProblem, manifestText, type Order, type Wants } from "../packages/ecosystem.ts";
import { faultIn, fetched, folderWith, isNewer, keptChanges } from "../packages/skeleton.ts";
import { fetchModules, type GoModule } from "./fetch.ts";
import { checkChange, foldersNamedBy, type GoFile, readGoFile, readOriginal } from "./manifest.ts";
import { allImports, goToolchain, isFrom, modulesOf } from "./modules.ts";
import { WELL_KNOWN } from "./well-known.ts";

const { join } = posix;
const UNFETCHABLE =
  "Have the operator name a proxy that serves these modules in GOPROXY, or bring the project in with a vendor folder or a corrected go.mod and go.sum.";

/** A `toolchain` line only suggests a version, and is passed over. */
async function checkToolchain(paths: string[], wants: Wants, signal: AbortSignal): Promise<void> {
  const [present = ""] = (await goToolchain(wants.sandbox, signal)).split(/\s/);
  for (const path of paths) {
    for (const [line] of manifestText(wants.files, path)?.matchAll(/^go\s+\d\S*/gm) ?? []) {
      if (!isNewer(line, present)) continue;
      const cause = `"${line}" asks for a newer Go than the sandbox's ${present}.`;
      throw faultIn(path, line, wants, cause, "Install that version of Go where the sandbox runs, and restart.");
    }
  }
}

/** These go.mod and go.work files, and all that they point to. */
async function readAll(paths: string[], wants: Wants, signal: AbortSignal): Promise<Map<string, GoFile>> {
  const [found, pending] = [new Map<string, GoFile>(), new Set(paths)];
  for (const path of pending) {
    const file = await readGoFile(wants.files, path, signal);
    found.set(path, file);
    for (const folder of foldersNamedBy(path, file, wants)) pending.add(join(folder, "go.mod"));
  }
  return found;
}

/** The modules that the Coder brought in. One that is marked indirect counts once the Coder imports it. */
async function addedTo(all: Map<string, GoFile>, wants: Wants, signal: AbortSignal): Promise<string[]> {
  const changed = wants.files.changedSince(wants.baseline);
  const named = ({ Require, Replace }: GoFile) => [
    ...Require,
    ...Replace.flatMap(({ New }) => (New.Version ? New : [])),
  ];
  const [known, added] = [new Set<string>(), [] as GoFile["Require"]];
  for (const [path, now] of all) {
    const before = changed.includes(path) ? await readOriginal(wants.baseline, path, signal) : now;
    checkChange(path, now, before);
    for (const { Path } of named(before)) known.add(Path);
    added.push(...named(now));
  }
  const sources = changed.filter((path) => path.endsWith(".go")).map((path) => wants.files.text(path) ?? "");
  return added
    .filter(({ Path, Indirect }) => !known.has(Path) && (!Indirect || sources.some((text) => text.includes(Path))))
    .map(({ Path }) => Path);
}

async function order(wants: Wants, signal: AbortSignal): Promise<Order | undefined> {
  const { files, baseline, cacheDir } = wants;
  const own = modulesOf(files).map((folder) => join(folder, "go.mod"));
  const workOver = (path: string) => {
    const folder = folderWith("go.work", path, files);
    return folder && join(folder, "go.work");
  };
  const manifests = [...new Set([...own, ...own.flatMap((path) => workOver(path) ?? [])])];
  await checkToolchain(manifests, wants, signal);
  // With nothing to fetch or to refuse, Go need not be on the bot's own machine.
  if (!manifests.some((path) => /\b(require|replace|ignore|use)\b/.test(files.text(path) ?? ""))) return undefined;

  const all = await readAll(manifests, wants, signal);
  const added = await addedTo(all, wants, signal);
  const local = [...all.values()].flatMap(({ Module, Replace }) => [
    Module?.Path,
    ...Replace.map(({ Old, New }) => !New.Version && Old.Path),
  ]);
  const modules = own.flatMap((path): GoModule[] => {
    const [folder, above] = [posix.dirname(path), workOver(path) ?? ""];
    const work = all.get(above)?.Use.some(({ DiskPath }) => join(above, "..", DiskPath, "go.mod") === path);
    const names = (all.get(path)?.Require ?? []).map(({ Path }) => Path);
    const refused = names.filter((name) => wants.refused.includes(name));
    const required = names.filter((name) => !local.includes(name) && !refused.includes(name));
    const isSettled = files.text(path) === baseline.text(path) && baseline.has(join(folder, "go.sum"));
    const isVendored = baseline.has(join(work ? posix.dirname(above) : folder, "vendor/modules.txt"));
    return isVendored || names.length === 0
      ? []
      : [{ folder, work: work ? above : undefined, required, refused, isSettled }];
  });
  if (modules.length === 0) return undefined;

  const paths = [...all.keys()].flatMap((path) => [path, path.replace(/(\.mod)?$/, ".sum")]);
  const texts = new Map(paths.filter((path) => files.has(path)).map((path) => [path, manifestText(files, path) ?? ""]));
  const importsOf = ({ required }: GoModule) =>
    allImports(files, baseline).filter((path) => required.some((name) => isFrom(name, path)));
  const isManagers = [...all.keys()].every((path) => files.text(path) === baseline.text(path));
  return {
    lendAs: "GO_MODULES",
    unfamiliar: added.filter((name) => !local.includes(name) && !WELL_KNOWN.has(name.replace(/\/v\d+$/, ""))),
    key: [[...texts], modules.map((module) => [module, module.isSettled || importsOf(module)])],
    fetch: (folder, fetching) =>
      fetchModules({ texts, modules, importsOf, cacheDir }, folder, fetching).catch((error) => {
        throw isManagers && error instanceof ManifestProblem ? new Impasse(error.message, UNFETCHABLE) : error;
      }),
  };
}

export const goEcosystem: Ecosystem = {
  order,
  /** go.mod comes too where it lacks an indirect requirement: without that, Go refuses to build. */
  async relock(wants, signal) {
    const { files, baseline, refused } = wants;
    const changed = files.changedSince(baseline).filter((path) => posix.basename(path) === "go.mod");
    const edited = changed.filter((path) => !refused.some((name) => files.text(path)?.includes(name)));
    const found = edited.length > 0 ? await order(wants, signal) : undefined;
    const changes = await keptChanges(found && (await fetched(found, wants, signal)));
    const follows = (path: string) =>
      path.endsWith("work.sum") ? files.has(path) : edited.includes(join(path, "../go.mod"));
    return new Map(changes.filter(([path]) => follows(path)).map(([path, text]) => [path, toBytes(text)]));
  },
};
