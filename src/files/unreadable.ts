import { toText } from "./files.ts";

export interface Unreadable {
  kind: "pointer" | "encoding" | "binary";
  /** Follows the file's name, as in `${path} ${reason}`, and says what to do. */
  reason: string;
}

const MAX_POINTER_BYTES = 1_024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:ext-.*\r?\n)*oid sha256:\w+\r?\nsize \d+\s*$/;
/** UTF-32 comes first, because its little-endian mark begins like that of UTF-16. */
const BYTE_ORDER_MARKS = [
  ["\xff\xfe\0\0", "UTF-32"],
  ["\0\0\xfe\xff", "UTF-32"],
  ["\xff\xfe", "UTF-16"],
  ["\xfe\xff", "UTF-16"],
] as const;
const DECLARATIONS = [
  /^(?:.*\r?\n)?[ \t\f]*#.*?coding[:=][ \t]*([\w.-]{1,40})/, // Python and Ruby
  /^<\?xml[^>]*\sencoding=["']([\w.-]{1,40})/,
  /^@charset "([\w.-]{1,40})/,
  /<meta[^>]*\scharset=["']?([\w.-]{1,40})/i,
];
/** Control characters that text does not hold, in any encoding of one byte. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const NOT_TEXT = /[^\t-\r\x1a\x1b -\xff]/;

/** Whether this stands in for a file that Git LFS keeps elsewhere. */
export function isLfsPointer(bytes: Uint8Array): boolean {
  return bytes.length < MAX_POINTER_BYTES && POINTER.test(opening(bytes));
}

/** Why these bytes can be neither shown nor edited. An encoding is named only where the file itself states it. */
export function whyUnreadable(bytes: Uint8Array): Unreadable | undefined {
  if (isLfsPointer(bytes)) {
    return {
      kind: "pointer",
      reason: "is a Git LFS pointer, not the file itself. Run `git lfs pull`, and attach the real file.",
    };
  }
  if (toText(bytes) !== undefined) return undefined;
  const start = opening(bytes);
  const marked = BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark))?.[1];
  if (!marked && (bytes.includes(0) || NOT_TEXT.test(start))) return { kind: "binary", reason: "is a binary file." };
  const declared = DECLARATIONS.map((pattern) => pattern.exec(start)?.[1]).find(
    (name) => name && !/^utf-?8/i.test(name),
  );
  const stated = marked ?? declared;
  const mend = `Save it as UTF-8${declared ? ", make its declaration say so," : ""} and attach it again.`;
  return { kind: "encoding", reason: `is ${stated ? `${stated} text, not UTF-8` : "not UTF-8 text"}. ${mend}` };
}

function opening(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, MAX_POINTER_BYTES));
}
