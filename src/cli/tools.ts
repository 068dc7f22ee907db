import { Refusal } from "../errors.ts";
import { MIB, USUAL_RUN_SECONDS } from "../files/limits.ts";
import type { Log } from "../log.ts";
import { loadRecipes, type Recipe } from "../recipes/recipes.ts";
import { Cache } from "../sandbox/cache.ts";
import type { Settings } from "../settings.ts";
import type { Tools } from "../steps/context.ts";
import { code } from "../text/markdown.ts";
import { loadRepositories } from "../transfer/repositories.ts";
import { SANDBOX_NEEDS } from "../verify/languages.ts";
import type { Program, Verifier } from "../verify/verifier.ts";

export interface Toolbox extends Tools {
  cache: Cache;
  recipes(): Promise<Map<string, Recipe>>;
}

/** A folder dropped into the recipes' folder is noticed within this time. */
const RECIPES_FRESH_MS = 2_000;

export function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

/** Nothing here is loaded or probed before its first use. `warn` takes what the operator must hear of the sandbox. */
export function createToolbox(settings: Settings, log: Log, warn = log.warn): Toolbox {
  const cacheDir = settings.THREADSMITH_CACHE_DIR;
  const cache = new Cache(cacheDir, settings.THREADSMITH_CACHE_MIB * MIB, log);
  const sandbox = once(async () => {
    const { openSandbox } = await import("../sandbox/open.ts");
    const hidden = [settings.THREADSMITH_DATA_DIR, process.cwd()];
    const aptPackages = settings.THREADSMITH_SANDBOX_APT_PACKAGES;
    return openSandbox({
      ...SANDBOX_NEEDS,
      choice: settings.THREADSMITH_SANDBOX,
      seconds: settings.THREADSMITH_RUN_SECONDS ?? USUAL_RUN_SECONDS,
      baseImage: settings.THREADSMITH_SANDBOX_BASE_IMAGE,
      ...(aptPackages.length > 0 && { imagePackages: aptPackages.filter((name) => name !== "none") }),
      cacheDir,
      hidden,
      log: { ...log, warn },
    });
  });
  const recipes = recipeShelf(settings.THREADSMITH_RECIPES_DIR, log);
  return {
    cache,
    sandbox,
    recipes,
    verifier: lazyVerifier(settings, sandbox, cache),
    repositories: loadRepositories(settings.THREADSMITH_REPOSITORIES),
    runSeconds: { byHand: settings.THREADSMITH_RUN_SECONDS, most: settings.THREADSMITH_MAX_RUN_SECONDS },
    candidates: settings.THREADSMITH_CANDIDATES,
    withTester: settings.THREADSMITH_TESTER,
    plantedFaults: settings.THREADSMITH_PLANTED_FAULTS,
    withReviewer: settings.THREADSMITH_REVIEWER,
    async recipe(name) {
      const all = await recipes();
      const recipe = all.get(name);
      if (!recipe)
        throw new Refusal(
          `There is no recipe ${code(name.slice(0, 60))}. There are: ${[...all.keys()].map(code).join(", ")}.`,
        );
      return recipe;
    },
    async prepare(recipe, files, signal) {
      const [{ prepare }, found] = await Promise.all([import("../recipes/prepare.ts"), sandbox()]);
      return cache.during(() => prepare(recipe, files, { ...found, cacheDir }, signal));
    },
  };
}

function lazyVerifier(settings: Settings, open: Toolbox["sandbox"], cache: Cache): Verifier {
  const verifier = once(async () =>
    (await import("../verify/verify.ts")).createVerifier({ open, cacheDir: settings.THREADSMITH_CACHE_DIR }),
  );
  const widened = <Job extends Program>(job: Job): Job => ({
    ...job,
    allowedPackages: [...job.allowedPackages, ...settings.THREADSMITH_ALLOWED_PACKAGES],
  });
  return {
    obstacle: async (entry) => (await verifier()).obstacle(entry),
    test: (job, signal) => cache.during(async () => (await verifier()).test(widened(job), signal)),
    prove: (job, signal) => cache.during(async () => (await verifier()).prove(widened(job), signal)),
    run: (job, signal) => cache.during(async () => (await verifier()).run(widened(job), signal)),
    // These two outlast the call, so whoever makes it holds their packages.
    open: async (job, signal) => (await verifier()).open(widened(job), signal),
    serve: async (program, signal) => (await verifier()).serve(widened(program), signal),
    relock: (program, signal) => cache.during(async () => (await verifier()).relock(program, signal)),
  };
}

function recipeShelf(dir: string | undefined, log: Log): Toolbox["recipes"] {
  const reported = new Set<string>();
  let shelf: { at: number; recipes: Promise<Map<string, Recipe>> } | undefined;
  async function load() {
    const { recipes, broken } = await loadRecipes(dir);
    for (const { name, reason } of broken) {
      if (!reported.has(name + reason)) log.error({ recipe: name, reason }, "A broken recipe is skipped");
      reported.add(name + reason);
    }
    return recipes;
  }
  return () => {
    if (!shelf || (dir && Date.now() - shelf.at > RECIPES_FRESH_MS)) shelf = { at: Date.now(), recipes: load() };
    return shelf.recipes;
  };
}
