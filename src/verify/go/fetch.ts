import { link, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { hold } from "../../sandbox/cache.ts";
import { ManifestProblem, Unavailable } from "../packages/ecosystem.ts";
import { keepChanges, writeTexts } from "../packages/skeleton.ts";
import { runTool } from "../packages/tool.ts";
import { GO } from "./manifest.ts";

export interface GoModule {
  folder: string;
  /** The go.work that uses it. */
  work?: string;
  /** The modules that it requires from the registry. */
  required: string[];
  refused: string[];
  /** Whether go.mod and go.sum are the baseline's. */
  isSettled: boolean;
}

export interface GoFetch {
  texts: Map<string, string>;
  modules: GoModule[];
  /** Only from the modules that it requires: Go would fetch any other by itself, with nobody's approval. */
  importsOf(module: GoModule): string[];
  cacheDir: string;
}

/** A list of the standard packages that the fetched ones import. */
export const STANDARD_IMPORTS = "standard.txt";

/** The operator's proxies without `direct`, which would contact whatever host a module's name holds. */
async function proxies(folder: string, signal: AbortSignal): Promise<string> {
  const env = { GOTOOLCHAIN: "local", GOWORK: "off" };
  const setting = await runTool(GO, ["env", "GOPROXY"], { folder, signal, env });
  const kept = setting.trim().replace(/(^|[,|])(direct|off)([,|].*|$)/, "");
  if (!kept) throw new Unavailable("Go modules are fetched only through a proxy. Name one in GOPROXY.");
  return kept;
}

/** A module cache's downloads are laid out as a proxy is. A link appears whole or not at all. */
async function keepDownloads(from: string, to: string): Promise<void> {
  const paths = await readdir(from, { recursive: true }).catch(() => []);
  for (const path of paths.filter((each) => /\.(zip|mod|info)$/.test(each))) {
    await mkdir(dirname(join(to, path)), { recursive: true });
    await link(join(from, path), join(to, path)).catch(() => undefined);
  }
}

function unlessManifest(error: unknown): string {
  if (error instanceof ManifestProblem) return "";
  throw error;
}

export async function fetchModules(job: GoFetch, folder: string, signal: AbortSignal): Promise<void> {
  const [project, downloads] = [join(folder, "project"), resolve(job.cacheDir, "downloads", "go")];
  await hold(downloads, { grows: true });
  const common = {
    GOPROXY: `${pathToFileURL(downloads)},${await proxies(folder, signal)}`,
    GONOPROXY: "none",
    GOVCS: "*:off",
    GOTOOLCHAIN: "local",
    GOFLAGS: "-modcacherw -buildvcs=false",
    GOPATH: join(project, ".go"),
    GOCACHE: join(project, ".go", "cache"),
    GOMODCACHE: join(folder, "mod"),
  };
  await mkdir(common.GOMODCACHE);
  await writeTexts(project, job.texts);
  let standard = "";
  for (const module of job.modules) {
    const go = (work: string | undefined, ...args: string[]) => {
      const env = { ...common, GOWORK: work ? join(project, work) : "off" };
      return runTool(GO, args, { folder: join(project, module.folder), signal, env });
    };
    const { work, required, refused, isSettled } = module;
    const stub = ["package imports", ...job.importsOf(module).map((path) => `import _ "${path}"`)];
    await writeFile(join(project, module.folder, "imports.go"), stub.join("\n"));
    const listing = ["-e", "-deps", "-f", "{{if .Standard}}{{.ImportPath}}{{end}}", "."];
    for (const name of refused) await go(undefined, "mod", "edit", `-droprequire=${name}`);
    // Adds what the new imports need, and removes nothing. A member of a workspace may not resolve by itself.
    if (!isSettled) await go(undefined, "list", "-mod=mod", ...listing).catch(work ? unlessManifest : undefined);
    await go(work, "mod", "download").catch(work ? unlessManifest : undefined);
    // Only a module that is named gets its missing sum written.
    if (required.length > 0) await go(work, "mod", "download", "--", ...required);
    standard += await go(work, "list", ...listing).catch(unlessManifest);
  }
  const followers = job.modules.flatMap(({ folder: at, work }) => [
    ...["go.mod", "go.sum"].map((name) => posix.join(at, name)),
    ...(work ? [`${work}.sum`] : []),
  ]);
  await keepChanges(folder, project, [...new Set(followers)], job.texts);
  await writeFile(join(folder, STANDARD_IMPORTS), standard);
  await keepDownloads(join(common.GOMODCACHE, "cache", "download"), downloads);
  await rm(project, { recursive: true });
}
