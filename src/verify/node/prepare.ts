import { satisfies, validRange } from "semver";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Facilities, Layout, Prepared } from "../language.ts";
import { prepareLoose } from "./loose.ts";
import { dependenciesOf, manifestPath, readableManifest } from "./packages/manifest.ts";
import { TYPE_TEST } from "./packages/projects.ts";
import { type PackageScripts, scriptsOf } from "./scripts.ts";
import { withOwnersSettings } from "./settings.ts";
import { buildScripts } from "./start.ts";

const versions = new WeakMap<Sandbox, string>();

/** Said only if the tests then fail as they do on an old Node.js. */
async function tooOld({ baseline }: Layout, { homes }: PackageScripts, { sandbox }: Facilities, signal: AbortSignal) {
  const pinned = [".nvmrc", ".node-version"].map((path) => [path, /^v?(\d+)/.exec(baseline.text(path) ?? "")?.[1]]);
  const demands = [
    ...homes.map(({ folder }) => [manifestPath(folder), readableManifest(baseline, folder)?.engines?.node]),
    ...pinned.map(([path, major]) => [path, major && `>=${major}`]),
  ].filter(([, range]) => range && validRange(range));
  if (demands.length === 0) return undefined;
  const ask = async () => sandbox.run({ files: new Map(), command: ["node", "--version"], seconds: 60 }, signal);
  const version = versions.get(sandbox) ?? (await ask()).stdout.trim();
  versions.set(sandbox, version);
  const [path, range] = demands.find(([, each = ""]) => !satisfies(version, each)) ?? [];
  if (!path) return undefined;
  return {
    text: `${path} asks for Node.js ${range}, and the sandbox has ${version}.`,
    remedy: `The operator can run the bot, or its sandbox's image, on Node.js ${range}.`,
  };
}

/** Tests in TypeScript with no package to load them, and no newer Node.js asked for, were written for this harness. */
function bringsToolchain({ baseline, tests }: Layout, { suite, homes }: PackageScripts): boolean {
  const manifest = readableManifest(baseline, ".");
  const isBare = homes.length === 1 && Object.keys(dependenciesOf(manifest)).length === 0 && !manifest?.engines;
  return suite.length > 0 && !(isBare && tests.some((path) => /\.[cm]?tsx?$/.test(path)));
}

/** Adds the plan that the harness reads. */
export async function prepareNode(given: Layout, tools: Facilities, signal: AbortSignal): Promise<Prepared> {
  const { baseline, locked, entry } = given;
  const scripts = scriptsOf(baseline);
  const changed = given.files.changedSince(baseline);
  const tests = given.tests.filter((path) => !TYPE_TEST.test(path));
  const trusted = {
    ...given,
    tests,
    files: withOwnersSettings(given.files, baseline, changed, scripts.suite.length > 0),
  };
  const hasLoader = scripts.homes.some(({ loader }) => loader);
  const isBareStart = locked.size === 0 && /\.[cm]?tsx?$/.test(entry) && !hasLoader;
  const isLoose = isBareStart || !bringsToolchain(trusted, scripts);
  // Lent packages come with a command of the caller's own.
  const ownBuild = isLoose && !given.lend.node_modules ? buildScripts(trusted.files) : [];
  const loose = isLoose ? prepareLoose(trusted, ownBuild.length > 0) : undefined;
  const workspace = loose?.workspace ?? { ...trusted, env: { ...given.env, ...(hasLoader && { TYPESCRIPT: "own" }) } };
  const builds =
    loose?.workspace.env.TYPESCRIPT || given.lend.node_modules || ownBuild.length > 0 ? [] : scripts.builds;
  const building = ownBuild.length > 0 ? `sh "$RUNNER/node/harness/build.sh" ${ownBuild.join(" ")}` : undefined;
  const isAsBrought = changed.every((path) => locked.has(path));
  const plan = {
    builds,
    suite: loose ? [] : scripts.suite,
    homes: loose ? [{ folder: ".", runner: loose.framework, flags: [] }] : scripts.homes,
    isLoose: loose !== undefined,
    framework: loose?.framework,
    config: loose?.config,
    changed: changed.filter((path) => !locked.has(path)),
    tooOld: !loose && isAsBrought ? await tooOld(workspace, scripts, tools, signal) : undefined,
  };
  return {
    ...workspace,
    files: workspace.files.with([[".threadsmith-node.json", JSON.stringify(plan)]]),
    build: builds.length > 0 ? 'node "$RUNNER/node/harness/run-build.mjs"' : building,
    suite: loose ? undefined : 'node "$RUNNER/node/harness/run-suite.mjs"',
  };
}
