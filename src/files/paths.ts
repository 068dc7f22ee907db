import { posix } from "node:path";

export const { basename, dirname, extname, normalize } = posix;

export function withoutExtension(path: string): string {
  return path.slice(0, path.length - extname(path).length);
}

export function stemOf(path: string): string {
  return withoutExtension(basename(path));
}

/** One word of a shell command, whatever the text holds. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
