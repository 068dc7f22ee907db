import PQueue from "p-queue";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { BROWSER, browserLayout, browserTests } from "./browser/browser.ts";
import { holdsTests, isManifest } from "./conventions.ts";
import {
  type Facilities,
  Flaw,
  Impasse,
  type Language,
  type Layout,
  type Prepared,
  type Toolchain,
} from "./language.ts";
import { DISPLAY, LANGUAGES, languageOf } from "./languages.ts";
import { javascript } from "./node/language.ts";
import { buildScripts } from "./node/start.ts";
import { type Installation, installPackages } from "./packages/install.ts";
import type { Stage } from "./script.ts";
import { showsOf } from "./shows.ts";
import type { NotRun, Program, TestJob } from "./verifier.ts";

type Job = Program & Partial<TestJob> & Pick<Layout, "locked" | "entry">;
export type Staging = { kind: "ready"; stage: Stage } | { kind: "failed"; problem: string; remedy?: string } | NotRun;

const PROBE_SECONDS = 60;
/**
 * Only what was found is remembered, so that installing a toolchain needs no restart. Probes run one at a time, or each
 * of many turns after a start would run its own.
 */
const probing = new WeakMap<Sandbox, { found: Set<string>; queue: PQueue }>();

/** What to install, if the sandbox lacks one of these. */
export async function missingFrom(
  sandbox: Sandbox,
  toolchains: Toolchain[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const { found, queue } = probing.get(sandbox) ?? { found: new Set<string>(), queue: new PQueue({ concurrency: 1 }) };
  probing.set(sandbox, { found, queue });
  for (const { probe, install } of toolchains.filter((toolchain) => !found.has(toolchain.probe))) {
    const job = { files: new Map(), command: ["sh", "-c", probe], seconds: PROBE_SECONDS };
    const look = async () => {
      if (!found.has(probe) && (await sandbox.run(job, signal)).exitCode === 0) found.add(probe);
    };
    await queue.add(look, { signal });
    if (!found.has(probe)) return `To run this program, install ${install} where the sandbox runs.`;
  }
  return undefined;
}

/** The entry's first, then one for each further kind of test, and under a command of unknown needs, of root manifest. */
function languagesOf({ entry, locked, files, baseline, command, setup }: Job): Language[] {
  const ofTests = [...locked].filter(holdsTests).map(languageOf);
  const hasNewFrontEnd = !baseline.has("package.json") && buildScripts(files).length > 0;
  const atRoot = (command ?? setup) ? files.paths.filter((path) => !path.includes("/")) : [];
  const manifests = hasNewFrontEnd ? ["package.json", ...atRoot] : atRoot;
  const ofManifests = manifests.map((path) => LANGUAGES.findLast(({ manifest }) => manifest?.test(path)));
  const all = [...new Set([languageOf(entry), ...ofTests, ...ofManifests])].filter(
    (language) => language !== undefined,
  );
  return all.filter((language, index) => all.findIndex(({ tests }) => tests === language.tests) === index);
}

async function packagesFor(
  job: Job,
  languages: Language[],
  tools: Facilities,
  signal: AbortSignal,
): Promise<Installation> {
  const { files, baseline, nodeModules, allowedPackages: allowed, refusedPackages: refused = [] } = job;
  // Packages find each other only in a folder of this name.
  if (nodeModules && languages.every(({ tests }) => tests === javascript.tests)) {
    return { kind: "ready", lend: { node_modules: nodeModules } };
  }
  const installed = await installPackages({ files, baseline, allowed, refused, languages, ...tools }, signal);
  const changed = files.changedSince(baseline);
  if (installed.kind === "failed" && !changed.some(isManifest)) {
    return { remedy: "Upload a corrected manifest or lock file.", ...installed };
  }
  if (installed.kind === "unavailable" && changed.length === 0) {
    return { kind: "failed", problem: installed.advice, remedy: "That is for the bot's operator to see to." };
  }
  return installed;
}

/** Finds the toolchains, fetches the packages, and lets each language prepare the files. */
export async function setStage(job: Job, tools: Facilities, signal: AbortSignal): Promise<Staging> {
  const [languages, seems] = [languagesOf(job), showsOf(job.entry, job.files)];
  const isBrowsed = seems === "app" && browserTests(job).length > 0;
  // With no browser, an app can still be tested as a library.
  const shows =
    seems === "app" && !isBrowsed && (await missingFrom(tools.sandbox, [BROWSER], signal)) ? undefined : seems;
  const toolchains = [
    ...languages.map(({ toolchain }) => toolchain),
    ...(shows === "window" ? [DISPLAY] : isBrowsed ? [BROWSER] : []),
  ];
  const advice = await missingFrom(tools.sandbox, toolchains, signal);
  if (advice) return { kind: "unavailable", advice };
  const packages = await packagesFor(job, languages, tools, signal);
  if (packages.kind !== "ready") return packages;

  const { files, baseline, locked, entry, command, unlocked = [] } = job;
  const tests = files.paths.filter((path) => holdsTests(path) && (path !== entry || locked.has(path)));
  const browser = browserLayout(shows, languageOf(entry), job);
  let workspace: Layout = {
    files,
    baseline,
    locked,
    unlocked,
    entry,
    tests,
    command,
    lend: { ...packages.lend, ...browser.lend },
    env: { ...browser.env, ...((isBrowsed || shows === "page") && { TESTS_BROWSE: "1" }) },
  };
  const builds: string[] = [];
  const faults: string[] = [];
  const suites: Stage["suites"] = new Map();
  try {
    for (const language of languages) {
      const { build, suite, fault, ...prepared }: Prepared =
        (await language.prepare?.(workspace, tools, signal)) ?? workspace;
      workspace = prepared;
      if (fault) faults.push(fault);
      if (build) builds.push(build);
      if (suite) suites.set(language, suite);
    }
  } catch (error) {
    if (error instanceof Impasse) return { kind: "failed", problem: error.message, remedy: error.remedy };
    if (error instanceof Flaw) return { kind: "failed", problem: error.message };
    throw error;
  }
  const env = { ...job.env, ...workspace.env };
  const commands = { builds: job.setup ? [job.setup] : builds, suites, faults };
  return {
    kind: "ready",
    stage: { ...workspace, ...commands, env, language: languageOf(entry), languages, shows, isBrowsed },
  };
}

/** The files alone, with no language. */
export function bareStage({ files, baseline, locked, entry }: Job): Stage {
  const layout = { files, baseline, locked, entry, unlocked: [], tests: [], lend: {}, env: {} };
  return {
    ...layout,
    language: undefined,
    languages: [],
    shows: undefined,
    isBrowsed: false,
    builds: [],
    suites: new Map(),
    faults: [],
  };
}
