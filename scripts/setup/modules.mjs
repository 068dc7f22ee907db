import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { COMPILER } from "./build.mjs";
import { SQLITE_BUILD_PACKAGES } from "./packages.mjs";
import { inProject, run, say } from "./shell.mjs";
import { ensureSystemPackages } from "./system.mjs";

const SQLITE = inProject("node_modules", "sqlite3");

/**
 * @param {string} path
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function packagesIn(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {};
}

function matchesLockfile() {
  const installed = packagesIn(inProject("node_modules", ".package-lock.json"));
  return Object.entries(packagesIn(inProject("package-lock.json"))).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

/** npm keeps its cache in the home folder, which a service's user may lack. */
function cacheSettings() {
  const cache = process.env.npm_config_cache;
  try {
    if (cache) mkdirSync(cache, { recursive: true });
    return {};
  } catch {
    return { npm_config_cache: inProject(".threadsmith", "npm-cache") };
  }
}

/**
 * The flags undo what an outer `npm install --global` or `npm pack --dry-run` hands down.
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
function npm(args, env) {
  const script = process.env.npm_execpath;
  const program = script?.endsWith("npm-cli.js") ? [process.execPath, script] : ["npm"];
  return run([...program, ...args, "--prefix", inProject(), "--global=false", "--dry-run=false"], {
    env: { ...cacheSettings(), ...env },
  });
}

export const hasCompiler = () => existsSync(COMPILER);

export function ensureModules() {
  if (!hasCompiler() || !matchesLockfile()) {
    say("Installing Threadsmith's npm packages...");
    // Unlike `npm ci`, this keeps what is in place already, such as a compiled sqlite3.
    if (!npm(["install", "--no-save", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"])) {
      throw new Error("npm could not install the packages. Check the network and try again.");
    }
  }
}

/** Node's own headers save a download, and the system's SQLite saves most of the compiling. */
function compileSettings() {
  const prefix = join(process.execPath, "..", "..");
  return {
    ...(existsSync(join(prefix, "include", "node", "node_api.h")) && { npm_config_nodedir: prefix }),
    ...(existsSync("/usr/include/sqlite3.h") && { npm_config_sqlite: "/usr" }),
    npm_config_build_from_source: "true",
    JOBS: "max",
  };
}

export async function ensureSqlite() {
  if (existsSync(join(SQLITE, "build", "Release", "node_sqlite3.node"))) return;
  const download = [process.execPath, inProject("node_modules", "prebuild-install", "bin.js"), "--runtime", "napi"];
  if (run(download, { cwd: SQLITE, env: cacheSettings() })) return;
  say("sqlite3's prebuilt binary could not be downloaded. Compiling it takes up to a few minutes...");
  if (process.platform === "linux")
    await ensureSystemPackages(SQLITE_BUILD_PACKAGES, { purpose: "to compile sqlite3" });
  if (!npm(["rebuild", "sqlite3", "--ignore-scripts=false"], compileSettings())) {
    throw new Error("sqlite3 could not be compiled. Install a C++ compiler, make and Python, and try again.");
  }
}
