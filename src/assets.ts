import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const packageRoot = dirname(createRequire(import.meta.url).resolve("threadsmith/package.json"));

/** A file that ships beside the code (a prompt, a recipe, a runner's script), by its path in the repository. */
export function assetPath(...parts: string[]): string {
  return join(packageRoot, ...parts);
}

/** The `node_modules` folder that holds this package. */
export function botPackages(name = "sucrase"): string {
  return dirname(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)));
}
