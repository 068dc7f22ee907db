import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { cached } from "../../../sandbox/cache.ts";
import { ManifestProblem, notFromRegistry, Unavailable } from "../../packages/ecosystem.ts";
import { runTool, type Tool } from "../../packages/tool.ts";
import type { Choice, Kind } from "./choice.ts";
import { LOCK_FORMATS, strayIn } from "./locks.ts";

const NPM: Tool = {
  program: "npm",
  settings:
    /^(npm_config_(registry|@[\w.-]+:registry|(user|global)config|cafile|fetch_retries)|NODE_EXTRA_CA_CERTS|YARN_NPM_(AUTH_TOKEN|AUTH_IDENT|ALWAYS_AUTH))$/i,
  outage:
    /\b(ECONN[A-Z]+|E(SOCKET)?TIMEDOUT|ENOTFOUND|EAI_AGAIN|E5\d\d|FETCH_5\d\d)\b|\b5\d\d \(?(Service|Bad Gate|Internal|Gateway)/,
  mistake:
    /code (E404|ETARGET|ENOVERSIONS|ERESOLVE|EINVALID|EINTEGRITY|EOVERRIDE|EDUPLICATE|EBADPLATFORM|EALLOW|ENOGIT|EUNSUPPORTEDPROTOCOL)|ERR_PNPM_(?!FETCH_40[13]|META_FETCH)|\bYN00(01|16|18|35|82)\b|is not in the npm registry|Not [Ff]ound|Couldn't find|Integrity check/,
  remedy: "Install npm.",
};
/** pnpm and yarn are scripts, and say what went wrong on standard output. */
const SCRIPT: Tool = { ...NPM, program: process.execPath, complainsOnStdout: true };

/** Managers run a git dependency's `prepare` script whatever they are told, so git is given no way out. */
const NO_CODE = {
  GIT_ALLOW_PROTOCOL: "none",
  npm_config_ignore_scripts: "true",
  npm_config_update_notifier: "false",
};
const NO_GIT = { npm_config_git: "git-is-not-allowed", npm_config_allow_git: "none" };

/** In place of one that cannot be told to refuse a package's address, such as the npm 10 of Node.js 20 and 22. */
export const NEWER_NPM = "npm@11.19.1";

export interface Task {
  choice: Choice;
  /** The project's root in the skeleton. */
  folder: string;
  cacheDir: string;
  /** Whether to take packages for Linux on a machine that runs something else. */
  forLinux: boolean;
  lockOnly: boolean;
  signal: AbortSignal;
}

type Place = Pick<Task, "folder" | "cacheDir" | "signal">;
const downloads = (cacheDir: string, kind: Kind) => resolve(cacheDir, "downloads", kind);
const npmIn = (folder: string) => join(folder, "node_modules", "npm", "bin", "npm-cli.js");

/** The machine's own npm, or the script of another. */
function callNpm(args: string[], call: Parameters<typeof runTool>[2], other?: string): Promise<string> {
  // On Windows `npm` is a batch file, which only a shell can start. The script behind it lies beside node.exe.
  const cli = [other, npmIn(dirname(process.execPath))].find((path) => path && existsSync(path));
  return cli ? runTool({ ...NPM, program: process.execPath }, [cli, ...args], call) : runTool(NPM, args, call);
}

const answers = new Map<string, string>();

async function ownNpm({ folder, cacheDir, signal }: Place) {
  const key = [process.execPath, process.env.PATH, process.env.npm_config_globalconfig].join();
  const call = { folder, signal, env: { ...NO_CODE, npm_config_cache: downloads(cacheDir, "npm") } };
  const answer =
    answers.get(key) ?? (await callNpm(["config", "get", "globalconfig", "allow-remote", "--global"], call));
  answers.set(key, answer);
  const setting = (name: string) => new RegExp(`^${name}=(.*)`, "m").exec(answer)?.[1] ?? "";
  return { globalconfig: setting("globalconfig"), refusesAddresses: setting("allow-remote") !== "undefined" };
}

async function npm(args: string[], place: Place, env = {}, other?: string): Promise<string> {
  const { folder, cacheDir, signal } = place;
  // With --prefix, npm would look there for the machine's settings too, and miss a mirror that is set in them.
  const places = {
    npm_config_cache: downloads(cacheDir, "npm"),
    npm_config_globalconfig: (await ownNpm(place)).globalconfig,
  };
  const quiet = ["--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error"];
  return callNpm([...args, ...quiet], { folder, signal, env: { ...NO_CODE, ...NO_GIT, ...places, ...env } }, other);
}

/** A folder whose node_modules holds this release of a manager. */
export function obtain(release: string, cacheDir: string, signal: AbortSignal): Promise<string> {
  return cached(join(cacheDir, "tools"), release, async (folder) => {
    await writeFile(join(folder, "package.json"), "{}");
    await npm(["install", release], { folder, cacheDir, signal }).catch((error) => {
      if (!(error instanceof ManifestProblem)) throw error;
      throw new Unavailable(`This project is installed with ${release}, which the npm registry did not give.`);
    });
  });
}

/** The operator's registry for each package, as npm is set up. */
export async function registries(place: Place): Promise<(name: string) => string> {
  const settings: Record<string, unknown> = JSON.parse(await npm(["config", "list", "--json"], place));
  const general = process.env.npm_config_registry ?? process.env.NPM_CONFIG_REGISTRY ?? settings.registry;
  return (name) => String(settings[`${name.split("/")[0]}:registry`] ?? general).replace(/\/?$/, "/");
}

async function script(path: string, args: string[], task: Task, env: Record<string, string>): Promise<void> {
  const home = await obtain(task.choice.release ?? "", task.cacheDir, task.signal);
  await runTool(SCRIPT, [join(home, "node_modules", path), ...args], { ...task, env: { ...NO_CODE, ...env } });
}

/** A package of the registry may itself name one that is not. */
async function checkLock({ choice, folder }: Task): Promise<void> {
  const text = await readFile(join(folder, choice.lock.split("/").at(-1) ?? ""), "utf8").catch(() => undefined);
  const stray = text && strayIn(LOCK_FORMATS[choice.kind], choice.lock, text);
  if (stray) throw notFromRegistry("A dependency", stray);
}

const INSTALLERS: Record<Kind, (task: Task) => Promise<void>> = {
  async npm(task) {
    const install = ["install", "--package-lock", "--install-links=false", "--include=dev"];
    if (task.forLinux) install.push("--os=linux", "--libc=glibc");
    // Addresses are refused only while resolving: later, npm takes some mirrors' own tarballs for them.
    const noAddresses = { npm_config_allow_remote: "none" };
    const { refusesAddresses } = await ownNpm(task);
    const newer = refusesAddresses ? undefined : npmIn(await obtain(NEWER_NPM, task.cacheDir, task.signal));
    await npm([...install, "--package-lock-only"], task, noAddresses, newer).catch((error) => {
      if (!(error instanceof ManifestProblem) || !error.message.includes("EALLOWREMOTE")) throw error;
      // So it does here with a package that bundles others. A full install tells those from true addresses.
      return npm(install, task, noAddresses, newer);
    });
    await checkLock(task);
    if (!task.lockOnly) await npm([...install, "--prefer-offline"], task, {}, newer);
  },
  pnpm(task) {
    const home = downloads(task.cacheDir, "pnpm");
    const settings = [
      ...["store", "cache", "state"].map((name) => `${name}-dir=${home}`),
      ...["manage-package-manager-versions=false", "block-exotic-subdeps=true", "package-import-method=clone-or-copy"],
      // Its launchers would hold this machine's paths.
      "extend-node-path=false",
    ];
    const args = ["install", "--no-frozen-lockfile", "--ignore-scripts", "--ignore-pnpmfile", "--loglevel=error"];
    if (task.lockOnly) args.push("--lockfile-only");
    if (task.forLinux) args.push("--force");
    return script("pnpm/bin/pnpm.cjs", [...args, ...settings.map((each) => `--config.${each}`)], task, {});
  },
  async yarn(task) {
    const args = ["install", "--ignore-scripts", "--ignore-engines", "--non-interactive", "--silent", "--disable-pnp"];
    if (task.forLinux) args.push("--ignore-platform");
    const home = downloads(task.cacheDir, "yarn");
    await mkdir(home, { recursive: true });
    // Two of these in one cache damage it.
    await script("yarn/bin/yarn.js", [...args, "--mutex", `file:${join(home, "mutex")}`], task, {
      YARN_REGISTRY: (await registries(task))(""),
      YARN_CACHE_FOLDER: home,
      YARN_IGNORE_PATH: "1",
      YARN_DISABLE_SELF_UPDATE_CHECK: "true",
      SKIP_YARN_COREPACK_CHECK: "1",
    });
  },
  async berry(task) {
    const registry = (await registries(task))("");
    const proxy = process.env.HTTPS_PROXY ?? process.env.https_proxy;
    const args = ["install", `--mode=${task.lockOnly ? "update-lockfile" : "skip-build"}`];
    await script("@yarnpkg/cli-dist/bin/yarn.js", args, task, {
      YARN_NPM_REGISTRY_SERVER: registry.replace(/\/$/, ""),
      YARN_UNSAFE_HTTP_WHITELIST: new URL(registry).hostname,
      YARN_GLOBAL_FOLDER: downloads(task.cacheDir, "berry"),
      YARN_ENABLE_GLOBAL_CACHE: "true",
      YARN_NODE_LINKER: "node-modules",
      YARN_IGNORE_PATH: "1",
      YARN_ENABLE_SCRIPTS: "false",
      YARN_ENABLE_TELEMETRY: "false",
      YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
      ...(proxy && { YARN_HTTPS_PROXY: proxy }),
    });
  },
};

/** Keeps the locked versions wherever they satisfy the manifests, and brings the lock file up to date. */
export async function runManager(task: Task): Promise<void> {
  await INSTALLERS[task.choice.kind](task);
  await checkLock(task);
}
