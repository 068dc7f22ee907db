import { bytesIn } from "../text/tokens.ts";

const NEWLINE = 0x0a;

/** The text, or as much of its head and tail as `tokens` allow, with a line between that says how much is missing. */
export function clip(text: string, tokens: number): string {
  const room = bytesIn(tokens);
  if (Buffer.byteLength(text) <= room) return text;
  const bytes = Buffer.from(text);
  const spare = room - notice(text.length).length;
  if (spare < 0) return "...".slice(0, room);
  const head = headOf(bytes, Math.ceil(spare / 2));
  const tail = tailOf(bytes, Math.floor(spare / 2));
  return head + notice(text.length - head.length - tail.length) + tail;
}

function notice(characters: number): string {
  return `\n[... ${characters} characters left out ...]\n`;
}

// Both ends are cut between lines, unless that would lose over half of them, and never inside a character.

function headOf(bytes: Buffer, size: number): string {
  const lineEnd = bytes.lastIndexOf(NEWLINE, size);
  let end = lineEnd > size / 2 ? lineEnd : size;
  while (continuesCharacter(bytes[end])) end--;
  return bytes.toString("utf8", 0, end);
}

function tailOf(bytes: Buffer, size: number): string {
  const earliest = bytes.length - size;
  const lineEnd = bytes.indexOf(NEWLINE, earliest - 1);
  let start = lineEnd >= 0 && lineEnd < earliest + size / 2 ? lineEnd + 1 : earliest;
  while (continuesCharacter(bytes[start])) start++;
  return bytes.toString("utf8", start);
}

function continuesCharacter(byte = 0): boolean {
  return byte >> 6 === 0b10;
}
