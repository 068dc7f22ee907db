import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { z } from "zod";
import type { FileTree } from "../../files/file-tree.ts";
import { ManifestProblem, manifestText, type Wants } from "../packages/ecosystem.ts";
import { faultIn, placeOf } from "../packages/skeleton.ts";
import { runTool, type Tool } from "../packages/tool.ts";

export const GO: Tool = {
  program: "go",
  settings: /^GO(PROXY|SUMDB|NOSUMDB|PRIVATE|ENV|ROOT)$/,
  outage: /dial tcp|: 5\d\d |timeout|tls:|connection re/,
  mistake:
    /: 4(0[134]|10) |go\.(mod|work):\d|requires go >=|does not contain package|declares its path|malformed|invalid|checksum mismatch|no such file|no module dec/,
  remedy: "Install Go (`sudo apt install golang-go`).",
};

const list = <T extends z.ZodType>(item: T) => z.preprocess((given) => given ?? [], z.array(item));
const Module = z.object({ Path: z.string(), Version: z.string().optional(), Indirect: z.boolean().optional() });
const GoFile = z.object({
  Module: Module.optional(),
  Require: list(Module),
  Replace: list(z.object({ Old: Module, New: Module })),
  Ignore: list(Module),
  Use: list(z.object({ DiskPath: z.string() })),
});
export type GoFile = z.infer<typeof GoFile>;

const MOST_KEPT = 500;
const parsed = new Map<string, GoFile>();

/** A go.mod or go.work, as Go itself reads it. An absent one is empty. */
export async function readGoFile(files: FileTree, path: string, signal: AbortSignal) {
  const text = manifestText(files, path);
  const known = text === undefined ? GoFile.parse({}) : parsed.get(text);
  if (known || text === undefined) return known as GoFile;
  const [folder, name] = [await mkdtemp(join(tmpdir(), "threadsmith-go-")), posix.basename(path)];
  try {
    await writeFile(join(folder, name), text);
    const env = { GOTOOLCHAIN: "local", GOWORK: "off", GOPROXY: "off", GOFLAGS: "-modcacherw" };
    const args = [name === "go.work" ? "work" : "mod", "edit", "-json", name];
    const file = GoFile.parse(JSON.parse(await runTool(GO, args, { folder, signal, env })));
    if (parsed.size >= MOST_KEPT) parsed.clear();
    parsed.set(text, file);
    return file;
  } catch (error) {
    throw error instanceof ManifestProblem ? new ManifestProblem(error.message.replaceAll(name, path)) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The baseline's, or an empty one if that cannot be read: the Coder may have been asked to mend it. */
export function readOriginal(baseline: FileTree, path: string, signal: AbortSignal): Promise<GoFile> {
  return readGoFile(baseline, path, signal).catch((error) => {
    if (error instanceof ManifestProblem) return GoFile.parse({});
    throw error;
  });
}

/** The folders that this file points to, which must lie in the project. */
export function foldersNamedBy(path: string, { Replace, Use }: GoFile, wants: Wants): string[] {
  const named = [...Replace.flatMap(({ New }) => (New.Version ? [] : New.Path)), ...Use.map((use) => use.DiskPath)];
  return named.map((folder) => {
    const place = placeOf(path, folder);
    if (place !== undefined) return place;
    const remedy = "Bring in a folder that holds both, or upload that file without this line.";
    throw faultIn(path, folder, wants, `${JSON.stringify(folder)} lies outside the project.`, remedy);
  });
}

/** Refuses a change that would hide tests from Go, or swap a library that they rest on. */
export function checkChange(path: string, now: GoFile, before: GoFile): void {
  const isNew = (earlier: unknown[]) => (each: unknown) => !JSON.stringify(earlier).includes(JSON.stringify(each));
  const hidden = now.Ignore.find(isNew(before.Ignore));
  if (hidden) throw new ManifestProblem(`${path}: "ignore ${hidden.Path}" would hide tests. Remove that line.`);
  const swapped = now.Replace.filter(isNew(before.Replace)).find(
    ({ Old, New }) => New.Path !== Old.Path && before.Require.some(({ Path }) => Path === Old.Path),
  );
  if (swapped) throw new ManifestProblem(`${path}: ${swapped.Old.Path} may change its version, but not be replaced.`);
}
