import { accessSync, constants, existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The usual place of the cache, unless this user has no home to write in, as a service's often has not. */
export function cacheInHome(): string | undefined {
  try {
    const home = homedir();
    const cache = join(home, ".cache", "threadsmith");
    accessSync([cache, join(home, ".cache")].find(existsSync) ?? home, constants.W_OK);
    return cache;
  } catch {
    return undefined;
  }
}
