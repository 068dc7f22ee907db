import { Refusal } from "../errors.ts";
import type { TextFiles } from "../files/files.ts";

const MAX_PATH = 1_024;
const MAX_NAME_BYTES = 255;

/** A path relative to the project's root, with forward slashes. A leading slash means that root. */
export function cleanPath(raw: string): string {
  const parts = raw
    .trim()
    .split(/[/\\]/)
    .filter((part) => part !== "" && part !== ".");
  const fault = faultOf(raw.trim(), parts);
  if (fault)
    throw new Refusal(`The path ${JSON.stringify(raw.slice(0, 200))} ${fault}. Name a file inside the project.`);
  return parts.join("/");
}

function faultOf(raw: string, parts: string[]): string | undefined {
  if (parts.some((part) => /^\.\.[. ]*$/.test(part))) return "climbs out of the project";
  if (/^([a-z]:|~[/\\]|\\\\)/i.test(raw)) return "lies outside the project";
  if (/[\p{Cc}\p{Cf}]/u.test(raw)) return "holds a control character";
  // Windows reads `.git.`, `.git:x` and `git~1` as `.git`.
  if (parts.some((part) => /^(\.git|git~1)[. ]*(:|$)/i.test(part))) return "enters .git";
  if (parts.length === 0 || /[/\\]$/.test(raw)) return "names no file";
  const tooLong = (part: string) => new TextEncoder().encode(part).length > MAX_NAME_BYTES;
  return raw.length > MAX_PATH || parts.some(tooLong) ? "is too long" : undefined;
}

/** The one known path that a shortened one, such as `main.py` for `src/main.py`, can mean. */
export function completePath(path: string, known: Iterable<string>): string {
  const matches = [...known].filter((other) => `/${other}`.toLowerCase().endsWith(`/${path}`.toLowerCase()));
  return matches.length === 1 && matches[0] ? matches[0] : path;
}

const plain = (path: string) => path.normalize("NFKC").replace(/\s/g, "");
const spellings = new WeakMap<TextFiles, Map<string, string | undefined>>();

/** The one file with this path, apart from spaces and from how its letters are encoded. */
export function knownAs(path: string, files: TextFiles): string | undefined {
  if (files.has(path)) return path;
  let known = spellings.get(files);
  if (!known) {
    known = new Map();
    for (const each of files.keys()) known.set(plain(each), known.has(plain(each)) ? undefined : each);
    spellings.set(files, known);
  }
  return known.get(plain(path));
}

/** Refuses a new path that could not lie beside the others on every file system. */
export function checkRoomFor(path: string, others: Iterable<string>): void {
  const folder = `${path.toLowerCase()}/`;
  for (const other of others) {
    const otherFolder = `${other.toLowerCase()}/`;
    if (other === path) continue;
    if (folder === otherFolder) throw new Refusal(`It differs from ${other} only in case. Use that name.`);
    if (folder.startsWith(otherFolder) || otherFolder.startsWith(folder)) {
      throw new Refusal(`It clashes with ${other}: one name cannot be both a file and a folder. Choose another path.`);
    }
  }
}
