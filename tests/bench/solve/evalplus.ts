import { readFileSync } from "node:fs";
import { join } from "node:path";
import { BENCH_CACHE, install } from "../support/python.ts";
import type { Changes } from "./task.ts";

const VERSION = "0.3.1";
/** What scores a solution. The rest of the package generates them, and needs gigabytes of others. */
const MODULES = [
  "config.py",
  "data/mbpp.py",
  "eval/__init__.py",
  "eval/_special_oracle.py",
  "eval/utils.py",
  "gen/util/__init__.py",
];

/** A test at `path` that has EvalPlus's own code score the solution, on the problem in this line of its file. */
export function plusTests(path: string, line: string): Changes {
  const library = join(BENCH_CACHE, `evalplus-${VERSION}`, "library");
  install(`evalplus-${VERSION}`, ["--no-deps", "--target", library, `evalplus==${VERSION}`]);
  return new Map<string, Uint8Array | string>([
    [path, readFileSync(join(import.meta.dirname, "evalplus_check.py"))],
    ["problem.json", line],
    ["requirements.txt", "numpy\npsutil\n"],
    ...MODULES.map((name) => [`evalplus/${name}`, readFileSync(join(library, "evalplus", name))] as const),
  ]);
}
