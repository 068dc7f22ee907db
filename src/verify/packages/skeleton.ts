// What Go and Cargo share: each works on a copy of the project's manifests, with none of its code or settings.
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import type { FileTree } from "../../files/file-tree.ts";
import { cached } from "../../sandbox/cache.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { Impasse } from "../language.ts";
import { ManifestProblem, type Order, type Wants } from "./ecosystem.ts";

const CHANGES = "changes.json";
const answers = new WeakMap<Sandbox, Map<string, string>>();

export async function writeTexts(folder: string, texts: Iterable<readonly [string, string]>): Promise<void> {
  for (const [path, text] of texts) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}

/** Keeps in `folder` those of `paths` that the manager left in `project` otherwise than it was `given` them. */
export async function keepChanges(folder: string, project: string, paths: string[], given: Map<string, string>) {
  const changes: [string, string][] = [];
  for (const path of paths.filter((each) => existsSync(join(project, each)))) {
    const text = await readFile(join(project, path), "utf8");
    if (text !== given.get(path)) changes.push([path, text]);
  }
  await writeFile(join(folder, CHANGES), JSON.stringify(changes));
}

export async function keptChanges(folder: string | undefined): Promise<[string, string][]> {
  return folder ? JSON.parse(await readFile(join(folder, CHANGES), "utf8")) : [];
}

/** The folder that installing this order gives. */
export function fetched({ lendAs, key, fetch }: Order, { cacheDir }: Wants, signal: AbortSignal): Promise<string> {
  return cached(join(cacheDir, "packages"), [lendAs, key], (folder) => fetch(folder, signal));
}

/** Where a path that `manifest` names leads; undefined if that is outside the project. */
export function placeOf(manifest: string, path: string): string | undefined {
  const place = posix.join(posix.dirname(manifest), path, ".").replace(/\/$/, "");
  return /^(\/|\w:)|\\/.test(path) || /^\.\.(\/|$)/.test(place) ? undefined : place;
}

/** A fault in a manifest: the Coder's to mend, unless the baseline has it too. */
export function faultIn(path: string, written: string, { baseline }: Wants, cause: string, remedy: string): Error {
  const text = `${path}: ${cause}`;
  return baseline.text(path)?.includes(written) ? new Impasse(text, remedy) : new ManifestProblem(text);
}

/** The nearest folder above `path` that holds a file of this name. */
export function folderWith(name: string, path: string, files: FileTree): string | undefined {
  const folder = posix.dirname(path);
  if (files.has(posix.join(folder, name))) return folder;
  return folder === "." ? undefined : folderWith(name, folder, files);
}

export function isNewer(wanted: string, present: string): boolean {
  const full = (version: string) => /(?<!\d)\d+(\.\d+){1,2}/.exec(version)?.[0].replace(/^\d+\.\d+$/, "$&.0") ?? "";
  return full(wanted).localeCompare(full(present), "en", { numeric: true }) > 0;
}

/** What a toolchain in the sandbox says of itself. It is asked once. */
export async function askOnce(sandbox: Sandbox, command: string[], signal: AbortSignal): Promise<string> {
  const known = answers.get(sandbox) ?? new Map<string, string>();
  answers.set(sandbox, known);
  const question = command.join(" ");
  const answer = known.get(question) ?? (await sandbox.run({ files: new Map(), command }, signal)).stdout.trim();
  if (answer) known.set(question, answer);
  return answer;
}
