import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { program } from "commander";
import { fixesIn } from "./fixes.ts";
import { isPolyglot } from "./polyglot.ts";

/** An exercise lies four folders deep in its checkout. */
function checkoutAbove(folder: string, depth = 4): string | undefined {
  const parent = dirname(folder);
  if (depth === 0) return undefined;
  try {
    return isPolyglot(parent) ? parent : checkoutAbove(parent, depth - 1);
  } catch {
    // A folder above may be closed to this user.
    return undefined;
  }
}

/** For a folder that holds no fix. */
function insteadOf(folder: string): string {
  const files = readdirSync(folder).filter((name) => /\.jsonl(\.gz)?$/i.test(name));
  if (files.length > 0) return `Name one of its files: ${files.map((name) => join(folder, name)).join(", ")}.`;
  const checkout = checkoutAbove(realpathSync(folder));
  if (checkout) return `Name the whole checkout, ${checkout}, and choose with --only, such as --only python/.`;
  return "Name a .jsonl(.gz) of problems, a checkout of the polyglot benchmark, or a folder of fixes (docs/solve.md).";
}

/** What --tasks names. */
export function kindOf(path: string): "problems" | "polyglot" | "fixes" {
  const found =
    statSync(path, { throwIfNoEntry: false }) ?? program.error(`--tasks ${path}: there is no such file or folder.`);
  if (!found.isDirectory()) return "problems";
  if (isPolyglot(path)) return "polyglot";
  if (fixesIn(path).length > 0) return "fixes";
  program.error(`--tasks ${path} was taken for a folder of fixes, but holds no NAME.json. ${insteadOf(path)}`);
}
