import { Readable } from "node:stream";
import yazl from "yazl";
import type { Files, Mode, Modes } from "../files/files.ts";

export interface Packed {
  path: string;
  mode?: Mode;
  read(): Promise<Uint8Array>;
}

// Zip stores local time, so a local date gives the same bytes in every time zone.
const FIXED_DATE = new Date(2000, 0, 1, 12);
const UNIX_MODES = { ordinary: 0o100644, executable: 0o100755, link: 0o120777 };

/** Reads one file at a time, and gives up once the zip would pass `limit`. The same files give the same bytes. */
export async function zipWithin(limit: number, files: Packed[]): Promise<Uint8Array | undefined> {
  const archive = new yazl.ZipFile();
  const output = archive.outputStream as Readable;
  archive.on("error", (error) => output.destroy(error));
  for (const { path, mode, read } of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const options = { mtime: FIXED_DATE, forceDosTimestamp: true, mode: UNIX_MODES[mode ?? "ordinary"] };
    archive.addReadStreamLazy(path, options, (give) =>
      read().then(
        (bytes) => give(null, Readable.from([bytes], { objectMode: false })),
        (error) => output.destroy(error),
      ),
    );
  }
  archive.end();
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of output) {
    size += piece.length;
    if (size > limit) return undefined;
    pieces.push(piece);
  }
  return new Uint8Array(Buffer.concat(pieces));
}

export async function zip(files: Files, modes?: Modes): Promise<Uint8Array> {
  const packed = [...files].map(([path, bytes]) => ({ path, mode: modes?.get(path), read: async () => bytes }));
  return (await zipWithin(Number.POSITIVE_INFINITY, packed)) as Uint8Array;
}
