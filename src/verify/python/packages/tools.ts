import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { assetPath } from "../../../assets.ts";
import { cached } from "../../../sandbox/cache.ts";
import { Unavailable } from "../../packages/ecosystem.ts";
import { runTool, type Tool } from "../../packages/tool.ts";

export const UV = "uv==0.13.15";
export const POETRY = "poetry==2.5.3";
const POETRY_LOCK = assetPath("src", "verify", "python", "packages", "relock", "poetry_lock.py");
const STAND_IN = assetPath("src", "verify", "python", "packages", "relock", "stand_in.py");
export const PIP_ALONE = assetPath("src", "verify", "python", "packages", "pip_alone.py");

const PIP: Omit<Tool, "program"> = {
  settings: /^(PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|(CLIENT_)?CERT|PROXY|CONFIG_FILE)|REQUESTS_CA_BUNDLE|PYENV_\w+)$/,
  outage: /Could not fetch URL \S+ (?!404|410)/,
  mistake: /(?!)/,
  remedy: "Install pip (`sudo apt install python3-pip`).",
};

/** The package tools on the bot's machine, set to the operator's registry. */
export interface HostTools {
  python: Tool;
  uv(args: string[], folder: string): Promise<string>;
  /** Brings the lock file in `folder` up to date. Path dependencies lie within `root`. `version` is the sandbox's Python. */
  lock: Record<"uv" | "poetry", (folder: string, root: string, version: string) => Promise<unknown>>;
}

/** Locking would take a source other than the operator's, or a build. */
export class OutOfReach extends Error {}

export async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "threadsmith-python-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** The system's Python is bubblewrap's too, so what it compiles fits. That of macOS is too old for Poetry. */
async function findPip(folder: string, signal: AbortSignal) {
  for (const program of [...(process.platform === "linux" ? ["/usr/bin/python3"] : []), "python3", "python"]) {
    try {
      const ask = (...args: string[]) => runTool({ ...PIP, program }, ["-I", ...args], { folder, signal });
      const settings = await ask("-m", "pip", "config", "list");
      return { python: { ...PIP, program: (await ask("-c", "import sys; print(sys.executable)")).trim() }, settings };
    } catch {
      signal.throwIfAborted();
    }
  }
  throw new Unavailable(`Packages cannot be fetched. ${PIP.remedy}`);
}

/** uv reads none of pip's settings. */
function uvSettings(pipSettings: string): Record<string, string> {
  const names = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "trusted-host": "UV_INSECURE_HOST",
    cert: "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    proxy: "ALL_PROXY",
  };
  const settings: Record<string, string> = {};
  for (const section of ["global", "install", ":env:"]) {
    for (const [key, name] of Object.entries(names)) {
      const value = new RegExp(`^${section}\\.${key}='(.*)'`, "m").exec(pipSettings)?.[1];
      if (value) settings[name] = value.replaceAll("\\n", " ").trim();
    }
  }
  return settings;
}

/** A tool's own package, fetched on first use. */
function fetchTool(python: Tool, pin: string, cacheDir: string, signal: AbortSignal): Promise<string> {
  return cached(join(cacheDir, "tools"), [pin, python.program], async (folder) => {
    const options = ["--quiet", "--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--retries=2"];
    await runTool(python, ["-I", PIP_ALONE, "install", ...options, "--target", folder, pin], { folder, signal });
  });
}

export async function hostTools(cacheDir: string, signal: AbortSignal): Promise<HostTools> {
  const { python, settings } = await inScratch((folder) => findPip(folder, signal));
  const uv: Tool = {
    program: join(await fetchTool(python, UV, cacheDir, signal), "bin", "uv"),
    settings: /^UV_HTTP_(RETRIES|TIMEOUT)$/,
    outage: /Failed to fetch|Request failed|could not be queried/,
    mistake:
      /No solution found|Failed to (parse|resolve)|Couldn't parse|Hash mismatch|URL dependenc|no binary distribution/i,
    remedy: "Delete the folder `tools` in the cache, so that uv is fetched again.",
  };
  const env: Record<string, string> = {
    ...uvSettings(settings),
    UV_CACHE_DIR: resolve(cacheDir, "downloads", "uv"),
    UV_PYTHON: python.program,
    UV_PYTHON_DOWNLOADS: "never",
    UV_INDEX_STRATEGY: "unsafe-best-match",
    UV_NO_CONFIG: "1",
    UV_NO_WRAP: "1",
    // As pip does. uv's own list lacks the authority of a company's proxy or mirror.
    UV_SYSTEM_CERTS: "1",
  };
  // Building a source would run its code while the network is open.
  const runUv = (args: string[], folder: string, more = {}) =>
    runTool(uv, [...args, "--no-build", "--quiet"], { folder, signal, env: { ...env, ...more } });

  async function runPoetry(folder: string, root: string) {
    const poetryEnv = {
      INDEXES: `${env.UV_DEFAULT_INDEX ?? "https://pypi.org/simple"} ${env.UV_INDEX ?? ""}`,
      POETRY_CACHE_DIR: resolve(cacheDir, "downloads", "poetry"),
      POETRY_CONFIG_DIR: root,
      POETRY_KEYRING_ENABLED: "false",
      ...(env.SSL_CERT_FILE && { REQUESTS_CA_BUNDLE: env.SSL_CERT_FILE }),
      ...(env.ALL_PROXY && { ALL_PROXY: env.ALL_PROXY }),
    };
    const args = ["-I", "-S", "-B", POETRY_LOCK, await fetchTool(python, POETRY, cacheDir, signal), root];
    return runTool({ ...python, outage: uv.outage, mistake: uv.mistake }, args, { folder, signal, env: poetryEnv });
  }
  const poetry = (folder: string, root: string) =>
    runPoetry(folder, root).catch((error) => {
      const why = /Out of reach: (.*)/.exec(error.message)?.[1];
      throw why ? new OutOfReach(why) : error;
    });
  // The manifest's settings are part of its lock, and the operator's own uv.toml is not.
  const lockWithUv = (folder: string, root: string, version: string) =>
    inScratch(async (scratch) => {
      const standIn = await runTool(python, ["-I", STAND_IN, scratch, version], { folder: scratch, signal });
      const noSettings = { XDG_CONFIG_HOME: root, XDG_CONFIG_DIRS: root, APPDATA: root };
      return runUv(["lock"], folder, { ...noSettings, UV_NO_CONFIG: "0", UV_PYTHON: standIn.trim() });
    });
  return { python, uv: runUv, lock: { uv: lockWithUv, poetry } };
}
