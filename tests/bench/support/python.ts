import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** Where the benchmarks keep what they install and clone. */
export const BENCH_CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "threadsmith-bench");

/** A virtual environment of this name, made at first use with these arguments to `pip install`. Returns its folder. */
export function install(name: string, pipArgs: string[]): string {
  const dir = join(BENCH_CACHE, name);
  const mark = join(dir, "installed");
  if (!existsSync(mark)) {
    console.error(`Installing ${name} into ${dir}. It needs Python 3.10 to 3.12 with venv; PYTHON names another.`);
    execFileSync(process.env.PYTHON ?? "python3", ["-m", "venv", dir], { stdio: "inherit" });
    const pip = ["install", "--quiet", "--disable-pip-version-check", ...pipArgs];
    execFileSync(join(dir, "bin/pip"), pip, { stdio: "inherit" });
    writeFileSync(mark, "");
  }
  return dir;
}
