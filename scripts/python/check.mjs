// `lint` runs ruff on all Python, and `types` runs mypy on the source. Both are installed on first use.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { RUN_PACKAGES } from "../setup/packages.mjs";
import { inProject, run, say } from "../setup/shell.mjs";
import { ensureSystemPackages } from "../setup/system.mjs";

const TOOLS = inProject(".threadsmith", "python-tools");
const SOURCES = ["src", "adapters", "storage", "scripts", "docs"];

/** @param {string} name */
const here = (name) => join(import.meta.dirname, name);

async function install() {
  const [pins, stamp] = [readFileSync(here("requirements.txt"), "utf8"), join(TOOLS, "installed.txt")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === pins) return true;
  await ensureSystemPackages({ "python3-pip": RUN_PACKAGES["python3-pip"] }, { purpose: "to check its Python" });
  say("Installing ruff and mypy...");
  rmSync(TOOLS, { recursive: true, force: true });
  // Unlike a virtual environment, --target needs nothing but pip.
  if (!run(["python3", "-m", "pip", "install", "-q", "--target", TOOLS, "-r", here("requirements.txt")])) return false;
  writeFileSync(stamp, pins);
  return true;
}

/** @param {...string} args */
const ruff = (...args) => run([join(TOOLS, "bin", "ruff"), ...args, "--config", here("ruff.toml")]);

/**
 * With -S, what else this machine has installed cannot change the verdict.
 * @param {string[]} files
 */
const mypy = (files) =>
  run(["python3", "-S", "-m", "mypy", "--config-file", here("mypy.ini"), ...files], { env: { PYTHONPATH: TOOLS } });

/** Each folder is a program of its own, and their modules' names clash. */
function programs() {
  const files = SOURCES.flatMap((top) =>
    readdirSync(inProject(top), { recursive: true, encoding: "utf8" }).map((path) => join(top, path)),
  ).filter((path) => path.endsWith(".py"));
  return [...new Set(files.map(dirname))].map((folder) => files.filter((path) => dirname(path) === folder));
}

/** @type {Record<string, () => boolean[]>} */
const CHECKS = { lint: () => [ruff("check"), ruff("format", "--check")], types: () => programs().map(mypy) };

const check = CHECKS[process.argv[2] ?? ""];
if (!check) say("Usage: node scripts/python/check.mjs lint|types");
process.exit(check && (await install()) && check().every(Boolean) ? 0 : 1);
