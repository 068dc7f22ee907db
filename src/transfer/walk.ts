import fs, { constants, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { trackedFiles } from "../git/checkout.ts";
import { pace } from "../pace.ts";
import { explainDiskError } from "./disk.ts";
import { GITIGNORE, IgnoreRules } from "./ignored.ts";
import { checkLimits, type Found, limitChecker, type OfferedFile } from "./intake.ts";
import { foldersOf } from "./paths.ts";
import { IGNORED } from "./sift.ts";
import { MARKERS, whyUnwanted } from "./unwanted.ts";

interface Scope {
  rules: IgnoreRules;
  /** The files in git's index, and their folders. */
  tracked?: Set<string>;
}

/** The files below a folder. It enters no link and nothing unwanted, and stops at the limits, so a huge folder fails quickly. */
export async function walkFolder(dir: string): Promise<Found> {
  const { root, start, scope: around } = await surroundingsOf(realpathSync(dir));
  const found: Found = { entries: [], leftOut: [] };
  const count = limitChecker();

  async function walk(folder: string, above: Scope): Promise<void> {
    await pace();
    const children = readdirSync(join(root, folder), { withFileTypes: true });
    const scope = children.some(({ name }) => name === ".git") ? await checkoutAt(root, folder, above) : { ...above };
    scope.rules = withPatterns(scope.rules, folder, join(root, folder, GITIGNORE));
    for (const child of children) {
      const path = folder + child.name;
      const own = path.slice(start.length);
      const location = join(root, path);
      const isFolder = child.isDirectory();
      const tracked = scope.tracked?.has(path);
      const marked = isFolder ? [...MARKERS].find(([marker]) => statOf(join(location, marker)))?.[1] : undefined;
      const isIgnored = () => !tracked && child.name !== GITIGNORE && scope.rules.ignores(isFolder ? `${path}/` : path);
      const reason = whyUnwanted(own, tracked, marked) ?? (isIgnored() ? IGNORED : undefined);
      if (reason) found.leftOut.push(`${own} (${reason})`);
      else if (own.includes("\uFFFD")) found.leftOut.push(`${own} (its name is not UTF-8)`);
      else if (isFolder) await walk(`${path}/`, scope);
      else if (child.isFile() || child.isSymbolicLink()) {
        const entry = { ...entryOnDisk(location, own), tracked };
        count(entry);
        found.entries.push(entry);
      } else found.leftOut.push(`${own} (not an ordinary file)`);
    }
  }

  await walk(start, around);
  return found;
}

/** A part of a checkout goes by that checkout's patterns and index, unless git tracks nothing in it. */
async function surroundingsOf(dir: string): Promise<{ root: string; start: string; scope: Scope }> {
  const alone = { root: dir, start: "", scope: { rules: new IgnoreRules() } };
  let root = dir;
  while (!statOf(join(root, ".git")) && root !== dirname(root)) root = dirname(root);
  if (root === dir) return alone;
  const path = relative(root, dir).replaceAll(sep, "/");
  const scope = await checkoutAt(root, "", alone.scope);
  if (!scope.tracked?.has(path)) return alone;
  for (const folder of ["", ...foldersOf(path).map((above) => `${above}/`)]) {
    scope.rules = withPatterns(scope.rules, folder, join(root, folder, GITIGNORE));
  }
  return { root, start: `${path}/`, scope };
}

export function entryOnDisk(location: string, path: string): OfferedFile {
  const stats = lstatSync(location);
  if (stats.isSymbolicLink()) {
    const target = new Uint8Array(readlinkSync(location, "buffer"));
    return { path, size: target.length, mode: "link", read: () => target };
  }
  const mode = stats.mode & constants.S_IXUSR ? "executable" : undefined;
  return { path, size: stats.size, mode, read: () => readWithoutLinks(location) };
}

function readWithoutLinks(location: string): Uint8Array {
  try {
    const descriptor = fs.openSync(location, constants.O_RDONLY | constants.O_NOFOLLOW);
    try {
      const bytes = readFileSync(descriptor);
      return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    } finally {
      fs.closeSync(descriptor);
    }
  } catch (error) {
    throw explainDiskError(error);
  }
}

function statOf(location: string): Stats | undefined {
  try {
    return lstatSync(location);
  } catch {
    return undefined;
  }
}

function withPatterns(rules: IgnoreRules, folder: string, location: string): IgnoreRules {
  const stats = statOf(location);
  if (!stats?.isFile()) return rules;
  checkLimits([{ path: location, size: stats.size }]);
  return rules.with(folder, readWithoutLinks(location));
}

async function checkoutAt(root: string, folder: string, above: Scope): Promise<Scope> {
  const dir = join(root, folder);
  const dotGit = statOf(join(dir, ".git"));
  if (!dotGit || dotGit.isSymbolicLink()) return { ...above };
  const files = await trackedFiles(dir);
  return {
    // As in git, a repository within another goes by its own patterns alone.
    rules: withPatterns(new IgnoreRules(), folder, join(dir, ".git", "info", "exclude")),
    tracked: files && new Set(files.flatMap((path) => [folder + path, ...foldersOf(folder + path)])),
  };
}
