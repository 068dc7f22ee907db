import { existsSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, join, posix, resolve, win32 } from "node:path";
import { Refusal } from "../errors.ts";
import { modesOf, type NamedFile } from "../files/files.ts";
import { LazyFiles } from "../files/lazy-files.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import { explainDiskErrors } from "./disk.ts";
import { admit, type Found, type OfferedFile, type Upload } from "./intake.ts";
import { STRAY_LINK, strayLinks } from "./links.ts";
import { sift } from "./sift.ts";
import { unwantedPart } from "./unwanted.ts";
import { type OpenZip, openZip } from "./unzip.ts";
import { entryOnDisk, walkFolder } from "./walk.ts";

export type { Upload };

const MAX_NAME_LENGTH = 1024;
/** With room for the names and headers of a full project that does not compress. */
const MAX_ZIP_BYTES = LIMITS.projectBytes + LIMITS.projectFiles * 512;

/** The files that came with a message. A zip is opened; a spreadsheet, or a zip within a zip, stays one file. */
export async function unpack(attachments: NamedFile[]): Promise<Upload> {
  const singles = attachments
    .filter(({ name }) => !isZip(name))
    .map(({ name, bytes }) => ({ path: relativePath(name, "The upload"), size: bytes.length, read: () => bytes }));
  const sources = [await siftNamed(singles)];
  let room: number = LIMITS.zipEntries;
  for (const file of attachments.filter(({ name }) => isZip(name))) {
    const opened = await openZip(file, room);
    room -= opened.listed;
    sources.push(await fromZip(file.name, opened));
  }
  return { ...(await admit(sources)), loose: singles.map(({ path }) => path) };
}

/** Files, folders and zips on disk. A folder's contents land at the project's root. */
export function readPaths(paths: string[]): Promise<Upload> {
  return explainDiskErrors(async () => {
    const sources: Found[] = [];
    const loose: string[] = [];
    for (const path of paths) {
      const stats = await stat(path);
      if (stats.isDirectory()) sources.push(await fromFolder(path));
      else if (!stats.isFile()) throw new Refusal(`${path} is not a file, a folder or a zip. Name one of those.`);
      else if (isZip(path)) sources.push(await fromZipOnDisk(path, stats.size));
      else sources.push(await siftNamed([entryOnDisk(await realpath(path), basename(path))]));
      if (stats.isFile()) loose.push(basename(path));
    }
    return { ...(await admit(sources)), loose };
  });
}

function isZip(name: string): boolean {
  return /\.zip$/i.test(name);
}

/** Files that a person picked one by one are meant, whatever a .gitignore among them says. */
function siftNamed(entries: OfferedFile[]): Promise<Found> {
  return sift(entries, undefined, { gitignore: false });
}

function fromZip(name: string, { entries, isFromGit }: OpenZip): Promise<Found> {
  if (entries.length === 0) throw new Refusal(`${name} holds no files. Zip the files again.`);
  const relative = entries.map((entry) => ({ ...entry, path: relativePath(entry.path, name) }));
  return sift(withoutTopFolder(relative), isFromGit || undefined);
}

function relativePath(raw: string, source: string): string {
  if (raw.length > MAX_NAME_LENGTH) {
    throw new Refusal(`${source} holds a name of more than ${MAX_NAME_LENGTH} characters. Shorten it.`);
  }
  const path = raw.replaceAll("\\", "/");
  const parts = path.split("/");
  if (parts.length > LIMITS.depth) {
    throw new Refusal(`${source} holds a file more than ${LIMITS.depth} folders deep. Leave that out.`);
  }
  if (win32.isAbsolute(path) || parts.includes("..")) {
    throw new Refusal(`${source} holds ${raw}, which climbs out of its folder. Send it again with relative names.`);
  }
  return posix.normalize(path);
}

/** Clutter beside the top folder, such as __MACOSX, does not count. */
function withoutTopFolder(entries: OfferedFile[]): OfferedFile[] {
  const tops = new Set(entries.map(({ path }) => path.replace(/\/.*/s, "/")));
  const top = [...tops].find((name) => !unwantedPart(name));
  if (!top?.endsWith("/") || [...tops].some((name) => name !== top && !unwantedPart(name))) return entries;
  if (isPythonPackage((name) => entries.some(({ path }) => path === top + name))) return entries;
  return entries.map((entry) =>
    entry.path.startsWith(top) ? { ...entry, path: entry.path.slice(top.length) } : entry,
  );
}

/** A package is imported by its folder's name, so that folder is kept. One with a manifest is a project's root. */
function isPythonPackage(holds: (name: string) => boolean): boolean {
  return holds("__init__.py") && !["pyproject.toml", "setup.py", "requirements.txt"].some(holds);
}

async function fromFolder(path: string): Promise<Found> {
  const found = await walkFolder(path);
  if (!isPythonPackage((name) => existsSync(join(path, name)))) return found;
  const top = `${basename(resolve(path))}/`;
  // One level down, a link to the package's neighbour would seem to stay inside.
  const stray = new Set(
    strayLinks(new LazyFiles(found.entries.map(({ path, read }) => [path, read])), modesOf(found.entries)),
  );
  return {
    entries: found.entries.flatMap((entry) => (stray.has(entry.path) ? [] : [{ ...entry, path: top + entry.path }])),
    leftOut: [...found.leftOut, ...[...stray].map((link) => `${link} (${STRAY_LINK})`)].map((line) => top + line),
  };
}

async function fromZipOnDisk(path: string, size: number): Promise<Found> {
  if (size > MAX_ZIP_BYTES) {
    throw new Refusal(`${path} is over the limit of ${formatBytes(LIMITS.projectBytes)}. Name its folder instead.`);
  }
  const name = basename(path);
  return fromZip(name, await openZip({ name, bytes: await readFile(path) }));
}
