import type { z } from "zod";
import { messageOf } from "../../errors.ts";
import type { FileTree } from "../../files/file-tree.ts";
import { type Files, toText } from "../../files/files.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";

/** The project asks for something that cannot be had. The Coder can mend it. */
export class ManifestProblem extends Error {}

/** A tool is missing or the registry is down. Only the operator can mend it. */
export class Unavailable extends Error {}

/** What a project needs from one registry. */
export interface Order {
  /** The variable in which a job finds the folder. */
  lendAs: string;
  /** Names that are neither the baseline's nor well known, and so need a manager's approval. */
  unfamiliar: string[];
  /** Everything that decides the folder's contents. */
  key: unknown;
  fetch(folder: string, signal: AbortSignal): Promise<void>;
}

export interface Wants {
  files: FileTree;
  baseline: FileTree;
  /** Names, as `unfamiliar` gave them, that are not to be installed. */
  refused: readonly string[];
  sandbox: Sandbox;
  cacheDir: string;
}

export interface Ecosystem {
  /** Undefined if there is nothing to fetch. */
  order(wants: Wants, signal: AbortSignal): Promise<Order | undefined>;
  /** The project's lock files that change when they follow its manifests. A project without one gets none. */
  relock?(wants: Wants, signal: AbortSignal): Promise<Files>;
}

export function manifestText(files: FileTree, path: string): string | undefined {
  const bytes = files.bytes(path);
  if (!bytes) return undefined;
  const text = toText(bytes);
  if (text === undefined) throw new ManifestProblem(`${path} is not UTF-8 text. Write it again.`);
  return text.replace(/^\uFEFF/, "");
}

export function readManifest<T>(files: FileTree, path: string, parse: (text: string) => unknown, schema: z.ZodType<T>) {
  const text = manifestText(files, path);
  if (text === undefined) return undefined;
  let parsed: unknown;
  try {
    parsed = parse(text);
  } catch (error) {
    throw new ManifestProblem(`${path} cannot be read: ${messageOf(error)}`);
  }
  const checked = schema.safeParse(parsed);
  if (checked.success) return checked.data;
  const faults = checked.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw new ManifestProblem(`${path} is not valid. ${faults.slice(0, 5).join("; ")}`);
}

export function notFromRegistry(path: string, entry: string): ManifestProblem {
  return new ManifestProblem(
    `${path}: ${JSON.stringify(entry.slice(0, 200))} cannot be installed. Name a package of the registry, with a ` +
      "version or a range. Git, URL and file sources and the installer's own options are not allowed.",
  );
}

/** Packages that install unasked. Models invent names, and anyone can register one, so any other waits for a manager. */
export function wellKnown(names: string): ReadonlySet<string> {
  return new Set(names.trim().split(/\s+/));
}
