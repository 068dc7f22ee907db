import { crc32, inflateRawSync } from "node:zlib";
import yauzl from "yauzl";
import { Refusal } from "../errors.ts";
import type { Mode, NamedFile } from "../files/files.ts";
import { LIMITS } from "../files/limits.ts";
import { figure } from "../text/markdown.ts";
import type { OfferedFile } from "./intake.ts";

export interface OpenZip {
  entries: OfferedFile[];
  /** With its folders. */
  listed: number;
  isFromGit: boolean;
}

const UNIX_TYPE = 0o170000;
const UNIX_LINK = 0o120000;
const LOCAL_HEADER = { size: 30, nameLengthAt: 26, extraLengthAt: 28 };

/** Lists a zip's files without expanding any. None can later expand past the size that it states here. */
export async function openZip({ name, bytes }: NamedFile, mostEntries: number = LIMITS.zipEntries): Promise<OpenZip> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  try {
    const archive = await yauzl.fromBufferPromise(buffer, { decodeStrings: false });
    if (archive.entryCount > mostEntries) {
      throw new Refusal(
        `With ${name}, that is more than the ${figure(LIMITS.zipEntries)} entries that the zips of one message may hold. Zip only the files that the work needs.`,
      );
    }
    const entries: OfferedFile[] = [];
    let packed = 0;
    for await (const entry of archive.eachEntry()) {
      packed += entry.compressedSize;
      if (packed > buffer.length) throw new Error("Entries share their data.");
      const path = entry.fileNameRaw.toString();
      if (!/[/\\]$/.test(path)) entries.push(entryAt(path, entry, buffer, name));
    }
    // `git archive`, and so a forge's download, holds only tracked files, and has the commit's id for a comment.
    return { entries, listed: archive.entryCount, isFromGit: /^[\da-f]{40}$/.test(String(archive.comment)) };
  } catch (cause) {
    throw cause instanceof Refusal ? cause : damaged(name, cause);
  }
}

/** Keeps only numbers of the library's entry, which is ten times as large. */
function entryAt(path: string, entry: yauzl.Entry, zip: Buffer, zipName: string): OfferedFile {
  const { relativeOffsetOfLocalHeader: at, compressedSize, uncompressedSize: size, crc32: checksum } = entry;
  const [isEncrypted, isStored] = [entry.isEncrypted(), entry.compressionMethod === 0];
  function read(): Uint8Array {
    if (isEncrypted) throw new Refusal(`${zipName} is encrypted. Zip it again without a password.`);
    try {
      const { size: fixed, nameLengthAt, extraLengthAt } = LOCAL_HEADER;
      const start = at + fixed + zip.readUInt16LE(at + nameLengthAt) + zip.readUInt16LE(at + extraLengthAt);
      const data = zip.subarray(start, start + compressedSize);
      const bytes = isStored || data.length === 0 ? data : inflateRawSync(data, { maxOutputLength: size || 1 });
      if (bytes.length !== size || crc32(bytes) !== checksum) throw new Error("It is not what the list states.");
      return new Uint8Array(bytes);
    } catch (cause) {
      throw damaged(zipName, cause);
    }
  }
  return { path, size, mode: modeOf(entry.externalFileAttributes >>> 16), read };
}

function modeOf(unix: number): Mode | undefined {
  if ((unix & UNIX_TYPE) === UNIX_LINK) return "link";
  return unix & 0o100 ? "executable" : undefined;
}

function damaged(zipName: string, cause: unknown): Refusal {
  return new Refusal(
    `${zipName} is damaged, expands past the size that it states, or is no ordinary zip. Zip the files again.`,
    { cause },
  );
}
