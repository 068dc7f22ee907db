import { type Mode, toText } from "../files/files.ts";
import { isNotebook, readCells, readNotebook, showCells } from "./notebook/cells.ts";
import { writeNotebook } from "./notebook/write.ts";

/** A file as models and diffs show it: a notebook as its cells. Undefined for a link, and for anything but UTF-8. */
export function shownText(path: string, bytes: Uint8Array, mode?: Mode): string | undefined {
  const text = mode === "link" ? undefined : toText(bytes);
  const notebook = text !== undefined && isNotebook(path) ? readNotebook(text) : undefined;
  return notebook ? showCells(notebook.cells) : text;
}

/** The text whose lines count as added or removed: of a notebook, the cells without their output. */
export function countedText(path: string, bytes: Uint8Array = new Uint8Array()): string | undefined {
  const text = shownText(path, bytes);
  return text && isNotebook(path) ? showCells(readCells(text)) : text;
}

/** What a file holds once its shown text has become `shown`. Only a notebook needs what it held before. */
export async function storedText(
  path: string,
  shown: string,
  before: () => Promise<Uint8Array | undefined>,
): Promise<string> {
  if (!isNotebook(path)) return shown;
  const bytes = await before();
  return writeNotebook(bytes && toText(bytes), shown);
}
