/** Contents by path. Paths are relative to the project's root and use forward slashes. */
export type Files = ReadonlyMap<string, Uint8Array>;

/** What a file is, unless it is an ordinary one. A link's bytes are its target, which stays inside the project. */
export type Mode = "executable" | "link";
export type Modes = ReadonlyMap<string, Mode>;

/** The files of a project that are text. */
export type TextFiles = ReadonlyMap<string, string>;

export interface NamedFile {
  name: string;
  bytes: Uint8Array;
}

// The byte order mark stays in the text, so that an edited file keeps it.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function toBytes(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** Undefined for anything but UTF-8 text, which is then carried as it is and never edited. */
export function toText(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

export function textFiles(files: Files): Map<string, string> {
  const texts = new Map<string, string>();
  for (const [path, bytes] of files) {
    const text = toText(bytes);
    if (text !== undefined) texts.set(path, text);
  }
  return texts;
}

export function modesOf(files: readonly { path: string; mode?: Mode }[]): Map<string, Mode> {
  return new Map(files.flatMap(({ path, mode }) => (mode ? [[path, mode] as const] : [])));
}
