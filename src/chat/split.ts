import { type Fence, fenceAfter, fenceOn } from "../text/fences.ts";

const MAX_LANGUAGE_CHARS = 20;
const MAX_MARK_CHARS = 12;
/** For the longest fence at each end of a piece. */
const ROOM_FOR_FENCES = 2 * MAX_MARK_CHARS + MAX_LANGUAGE_CHARS + 6;

const reopen = ({ mark, info }: Fence) => mark + (info.split(/\s/)[0] ?? "").slice(0, MAX_LANGUAGE_CHARS);

/** A fence too long to repeat in every piece counts as text. */
function openAfter(line: string, open: Fence | undefined): Fence | undefined {
  const after = fenceAfter(line, open);
  return after && after.mark.length <= MAX_MARK_CHARS ? after : undefined;
}

/** Cuts a line that is too long at a space if there is one near, and never inside a character. */
function* parts(line: string, limit: number): Generator<string> {
  let rest = line;
  while (rest.length > limit) {
    const space = rest.lastIndexOf(" ", limit - 1);
    const end = space > limit / 2 ? space + 1 : /[\ud800-\udbff]/.test(rest[limit - 1] ?? "") ? limit - 1 : limit;
    yield rest.slice(0, end);
    rest = rest.slice(end);
  }
  yield rest;
}

/** Splits Markdown into pieces of at most `limit` characters. Nothing is dropped, and each piece's fences are paired. */
export function splitText(text: string, limit: number): string[] {
  const pieces: string[] = [];
  let piece: string[] = [];
  let length = 0;
  let open: Fence | undefined;
  const close = () => pieces.push([...piece, ...(open ? [open.mark] : [])].join("\n"));

  for (const line of text.split("\n")) {
    const needsFences = open !== undefined || fenceOn(line) !== undefined || line.length > limit;
    for (const part of parts(line, needsFences ? limit - ROOM_FOR_FENCES : limit)) {
      const after = openAfter(part, open);
      if (length + part.length + (after ? after.mark.length + 1 : 0) > limit) {
        close();
        piece = open ? [reopen(open)] : [];
        length = open ? reopen(open).length + 1 : 0;
      }
      piece.push(part);
      length += part.length + 1;
      open = after;
    }
  }
  close();
  return pieces.filter((each) => each.trim() !== "");
}
