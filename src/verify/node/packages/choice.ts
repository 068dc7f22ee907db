import { posix } from "node:path";
import semver from "semver";
import type { FileTree } from "../../../files/file-tree.ts";
import { readableManifest } from "./manifest.ts";

export type Kind = "npm" | "pnpm" | "yarn" | "berry";

/** The manager that a project's owners use. */
export interface Choice {
  kind: Kind;
  /** The package that holds it. npm comes with Node.js. */
  release?: string;
  /** The path of its lock file, whether or not there is one. */
  lock: string;
}

const LOCKS = [
  ["pnpm", "pnpm-lock.yaml"],
  ["yarn", "yarn.lock"],
  ["npm", "npm-shrinkwrap.json"],
  ["npm", "package-lock.json"],
] as const;
/** Later ones need a newer Node.js than the bot does, and read the same lock files. */
const NEWEST = { pnpm: 10, berry: 4 };
/** On Node.js 20, every request of an earlier one fails. */
const OLDEST_PNPM = "8.3.1";

export function managerOf(baseline: FileTree, root: string): Choice {
  const at = (name: string) => posix.join(root, name);
  const declared = readableManifest(baseline, root)?.packageManager ?? "";
  const [, named, version, major] = /^(npm|pnpm|yarn)@((\d+)\.\d+\.\d+)/.exec(declared) ?? [];
  const present = LOCKS.filter(([kind, file]) => baseline.has(at(file)) && (!named || kind === named));
  const kind = named ?? present[0]?.[0] ?? (baseline.has(at("pnpm-workspace.yaml")) ? "pnpm" : "npm");
  const lock = at((present[0] ?? LOCKS.findLast(([each]) => each === kind))?.[1] ?? "");
  const head = kind === "npm" ? "" : (baseline.text(lock)?.slice(0, 400) ?? "");
  if (kind === "pnpm") {
    const format = Number(/^lockfileVersion: '?(\d+)/m.exec(head)?.[1] ?? 9);
    const byFormat = format < 6 ? 7 : format < 9 ? 8 : NEWEST.pnpm;
    const runsHere = semver.satisfies(version ?? "", `>=${OLDEST_PNPM} <=${NEWEST.pnpm}`);
    return { kind, lock, release: `pnpm@${runsHere ? version : byFormat}` };
  }
  if (kind !== "yarn") return { kind: "npm", lock };
  const format = /^__metadata:\s+version: (\d+)/m.exec(head)?.[1];
  if (!format && !(Number(major) > 1)) return { kind, lock, release: "yarn@1" };
  const byFormat = Number(format) <= 6 ? 3 : NEWEST.berry;
  return { kind: "berry", lock, release: `@yarnpkg/cli-dist@${Number(major) === NEWEST.berry ? version : byFormat}` };
}
