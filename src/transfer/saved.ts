import { readFile, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { Refusal } from "../errors.ts";
import { toText } from "../files/files.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import type { Archive } from "./archive.ts";

export interface Imported {
  archive: Archive;
  leftOut: string[];
}

/** Reads one file of a saved project, and never anything outside its folder. */
export async function readSaved(
  dir: string,
  name: string,
  limit: number = LIMITS.fileBytes,
): Promise<{ bytes: Uint8Array; at: number }> {
  const location = await realpath(join(dir, name));
  const stats = await stat(location);
  if (!location.startsWith((await realpath(dir)) + sep) || !stats.isFile()) {
    throw new Refusal(`${name} is not an ordinary file inside ${dir}. Put the file itself there.`);
  }
  if (stats.size > limit) throw new Refusal(`${name} is over the limit of ${formatBytes(limit)} for one file.`);
  return { bytes: new Uint8Array(await readFile(location)), at: Math.round(stats.mtimeMs) };
}

/** The text of a file that an editor may have saved, without its byte order mark and Windows line ends. */
export function editedText(name: string, bytes: Uint8Array): string {
  const text = toText(bytes);
  if (text === undefined) throw new Refusal(`${name} is not UTF-8 text. Save it as UTF-8 and import again.`);
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}
