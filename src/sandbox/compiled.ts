import { execFile } from "node:child_process";
import { cp, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { cachedForGood } from "./cache.ts";
import { SUPERVISOR_FOLDER } from "./launcher.ts";

export const SYSTEM_PYTHON = "/usr/bin/python3";

/** A copy of the supervisor with its bytecode. Inside, Python cannot save that, and would compile on every run. */
export async function compiledSupervisor(cacheDir: string): Promise<string> {
  const entries = await readdir(SUPERVISOR_FOLDER, { recursive: true, withFileTypes: true });
  const sources = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const key = await Promise.all(sources.sort().map((path) => readFile(path, "utf8")));
  return cachedForGood(join(cacheDir, "supervisor"), key, async (folder) => {
    await cp(SUPERVISOR_FOLDER, folder, { recursive: true });
    const compile = ["-I", "-m", "compileall", "--invalidation-mode", "checked-hash", "-s", folder, folder];
    await promisify(execFile)(SYSTEM_PYTHON, compile);
  });
}
