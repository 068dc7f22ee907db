import { Refusal } from "../errors.ts";
import type { Files, Mode, Modes } from "../files/files.ts";
import { LazyFiles } from "../files/lazy-files.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import { type Unreadable, whyUnreadable } from "../files/unreadable.ts";
import { pace } from "../pace.ts";
import { figure } from "../text/markdown.ts";
import { languageOf } from "../verify/languages.ts";
import { STRAY_LINK, strayLinks } from "./links.ts";
import { checkFolders, isProjectPath } from "./paths.ts";
import { remarksOn, remarksOnSubmodules } from "./remarks.ts";
import { holdsLogin, holdsPrivateKey, isCommittedFixture, type Tracked } from "./unwanted.ts";

export interface Upload {
  files: Files;
  modes: Modes;
  /** Each is "name (reason)". A folder is named once. */
  leftOut: string[];
  /** Sentences on pointers, submodules and text that is not UTF-8. */
  remarks: string[];
  /** The files that were named one by one, and came in no zip or folder. */
  loose?: string[];
}

/** A file on offer. It is read only if it is wanted and within the limits. */
export interface OfferedFile {
  path: string;
  size: number;
  mode?: Mode;
  tracked?: Tracked;
  read(): Uint8Array;
}

/** What a source offers, and what it has already passed over. */
export interface Found {
  entries: OfferedFile[];
  leftOut: string[];
  submodules?: string[];
}

/** The one gate for files from outside, whether from a message, a zip, a folder or a repository. */
export async function admit(sources: Found[]): Promise<Upload> {
  const leftOut = new Set(sources.flatMap((source) => source.leftOut));
  const wanted: OfferedFile[] = [];
  const count = limitChecker();
  for (const entry of sources.flatMap(({ entries }) => entries)) {
    await pace();
    const unusable = unusableName(entry.path);
    if (unusable) {
      leftOut.add(unusable);
      continue;
    }
    count(entry);
    wanted.push(entry);
  }

  const readers = new Map<string, OfferedFile["read"]>();
  const modes = new Map<string, Mode>();
  const unreadable = new Map<string, Unreadable>();
  for (const { path, mode, tracked, read } of wanted) {
    await pace();
    const bytes = read();
    // The program needs one that is part of its source. Prompts get it masked.
    const isKey = !languageOf(path) && holdsPrivateKey(bytes);
    if ((isKey || holdsLogin(path, bytes)) && !isCommittedFixture(path, tracked)) {
      leftOut.add(`${path} (holds a ${isKey ? "private key" : "login"})`);
      continue;
    }
    if (!sameBytes(readers.get(path)?.() ?? bytes, bytes)) {
      throw new Refusal(`Two different files are named ${path}. Rename one, or send only one.`);
    }
    readers.set(path, read);
    if (mode) modes.set(path, mode);
    const why = mode === "link" ? undefined : whyUnreadable(bytes);
    if (why) unreadable.set(path, why);
  }
  for (const path of strayLinks(new LazyFiles(readers), modes)) {
    leftOut.add(`${path} (${STRAY_LINK})`);
    readers.delete(path);
    modes.delete(path);
  }
  checkFolders(readers);
  const files = new LazyFiles(readers);
  const submodules = sources.flatMap((source) => source.submodules ?? []);
  const remarks = [...remarksOn(unreadable), ...remarksOnSubmodules(files, submodules)];
  return { files, modes, leftOut: [...leftOut], remarks };
}

/** Several uploads as one. Where two share a path the later one wins, and keeps the earlier one's right to run. */
export function joinUploads(uploads: Upload[]): Upload {
  const modes = new Map<string, Mode>();
  for (const upload of uploads) {
    for (const [path, mode] of modes) if (mode === "link" && upload.files.has(path)) modes.delete(path);
    for (const [path, mode] of upload.modes) modes.set(path, mode);
  }
  return {
    files: LazyFiles.over(uploads.map(({ files }) => files)),
    modes,
    leftOut: uploads.flatMap(({ leftOut }) => leftOut),
    remarks: uploads.flatMap(({ remarks }) => remarks),
    loose: uploads.flatMap(({ loose = [] }) => loose),
  };
}

type Sized = Pick<OfferedFile, "path" | "size" | "mode">;

/** Counts files one by one, and refuses the first that passes a limit. */
export function limitChecker(): (file: Sized) => void {
  const advice = "Send only what the work needs.";
  let [files, bytes, links] = [0, 0, 0];
  return ({ path, size, mode }) => {
    if (mode === "link" && ++links > LIMITS.projectLinks) {
      throw new Refusal(
        `That is more than the ${figure(LIMITS.projectLinks)} links that a project may hold. ${advice}`,
      );
    }
    if (++files > LIMITS.projectFiles) {
      throw new Refusal(
        `That is more than the ${figure(LIMITS.projectFiles)} files that a project may hold. ${advice}`,
      );
    }
    if (size > LIMITS.fileBytes) {
      throw new Refusal(`${path} is over the limit of ${formatBytes(LIMITS.fileBytes)} for one file. ${advice}`);
    }
    bytes += size;
    if (bytes > LIMITS.projectBytes) {
      throw new Refusal(`The files are over the limit of ${formatBytes(LIMITS.projectBytes)} for a project. ${advice}`);
    }
  };
}

export function checkLimits(files: Sized[]): void {
  files.forEach(limitChecker());
}

export function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && Buffer.compare(a, b) === 0);
}

function unusableName(path: string): string | undefined {
  if (path.includes("\uFFFD")) return `${path} (its name is not UTF-8)`;
  return isProjectPath(path) ? undefined : `${path} (a project cannot hold that name)`;
}
