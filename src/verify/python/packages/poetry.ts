import { posix } from "node:path";
import { z } from "zod";
import type { FileTree } from "../../../files/file-tree.ts";
import { canonical, type Dependency, ForeignSource, folderAt, requirement } from "./requirements.ts";

const Entry = z.looseObject({
  version: z.string().optional(),
  path: z.string().optional(),
  python: z.string().optional(),
  platform: z.string().optional(),
  markers: z.string().optional(),
  optional: z.boolean().optional(),
  extras: z.array(z.string()).default([]),
});
const entry = z.preprocess((given) => (typeof given === "string" ? { version: given } : given), Entry);
const Table = z
  .record(
    z.string(),
    z.preprocess((given) => [given].flat(), z.array(entry)),
  )
  .default({});

export const Poetry = z.object({
  name: z.string().optional(),
  version: z.string().optional(),
  "package-mode": z.boolean().default(true),
  dependencies: Table,
  "dev-dependencies": Table,
  extras: z.record(z.string(), z.array(z.string())).default({}),
  group: z.record(z.string(), z.object({ optional: z.boolean().default(false), dependencies: Table })).default({}),
});

/** Poetry's `^1.2`, `~1.2`, `1.2` and `*`, in pip's spelling. That has no "or", so a choice is left to the lock. */
export function poetryRange(range: string): string[] {
  if (range.includes("|")) return [];
  return [...range.matchAll(/([~^<>=!]{0,3})\s{0,9}v?(\d[\w.*+!-]*)/g)].flatMap(([, sign = "", number = ""]) => {
    if (sign !== "^" && sign !== "~") return [`${sign.length === 0 || sign === "=" ? "==" : sign}${number}`];
    const parts = /^[\d.]*\d/.exec(number)?.[0].split(".") ?? [];
    const fixed = sign === "~" ? 2 : parts.findIndex((part) => part !== "0") + 1 || parts.length;
    return [`>=${number.replace(/\.\*$/, "")}`, `==${parts.slice(0, fixed).join(".")}.*`];
  });
}

function markerOf({ python, platform, markers }: z.infer<typeof Entry>): string {
  const comparison = (bound: string) => {
    const variable = /\d\.\d+\.\d/.test(bound) ? "python_full_version" : "python_version";
    return bound.replace(/^(\D+)(.*)/, `${variable} $1 '$2'`);
  };
  const pythons = python?.split(/\|+/).map((range) => poetryRange(range).map(comparison).join(" and "));
  const conditions = [pythons?.join(" or "), platform && `sys_platform == '${platform}'`, markers].filter(Boolean);
  return conditions.map((condition) => `(${condition})`).join(" and ");
}

/** A table's dependencies. Of the optional ones, only those that are `chosen`. */
export function fromPoetry(files: FileTree, path: string, table: z.infer<typeof Table>, chosen: string[] = []) {
  return Object.entries(table).flatMap(([name, entries]) =>
    entries.flatMap((given): Dependency[] => {
      if (name === "python" || (given.optional && !chosen.map(canonical).includes(canonical(name)))) return [];
      const folder = given.path && folderAt(files, posix.dirname(path), given.path);
      if (folder) return [{ folder, extras: given.extras.map(canonical) }];
      if (given.path || given.git || given.url) throw new ForeignSource(path, name);
      return [requirement(path, `${name}[${given.extras}]${poetryRange(given.version ?? "")};${markerOf(given)}`)];
    }),
  );
}
