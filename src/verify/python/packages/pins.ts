import { posix } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import type { FileTree } from "../../../files/file-tree.ts";
import { readManifest } from "../../packages/ecosystem.ts";
import { type Requirement, requirement } from "./requirements.ts";

export const MANAGERS = ["uv", "poetry", "pdm"] as const;

const File = z.object({ hash: z.string().optional() });
const Lock = z.object({
  package: z
    .array(
      z.object({
        name: z.string(),
        version: z.string().optional(),
        source: z.looseObject({}).optional(),
        sdist: File.optional(),
        wheels: z.array(File).default([]),
        files: z.array(File).default([]),
      }),
    )
    .default([]),
});

/** The versions and hashes in these folders' lock files. Their addresses are never used. */
export function pinsIn(files: FileTree, folders: string[]): Requirement[] {
  const paths = folders.flatMap((folder) => MANAGERS.map((tool) => posix.join(folder, `${tool}.lock`)));
  return paths.flatMap((path) =>
    (readManifest(files, path, parse, Lock)?.package ?? []).flatMap(({ name, version, source, ...each }) => {
      if (!version || (source && !source.registry && source.type !== "legacy")) return [];
      const hashes = [each.sdist, ...each.wheels, ...each.files].flatMap(
        (file) => file?.hash?.match(/^\w+:\w+$/) ?? [],
      );
      return [{ ...requirement(path, `${name}==${version}`), hashes }];
    }),
  );
}
