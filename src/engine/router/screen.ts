import { type Files, type Modes, toBytes, toText } from "../../files/files.ts";
import { LazyFiles } from "../../files/lazy-files.ts";
import { pace } from "../../pace.ts";
import { maskKnown, maskSecrets } from "../../secrets/mask.ts";
import { scanFile } from "../../secrets/scan.ts";
import { some } from "../../text/markdown.ts";
import type { Upload } from "../../transfer/intake.ts";
import { hashOf } from "../store/batches.ts";

/** What a person sent, made safe to store. */
export interface Screened {
  text: string;
  files: Files;
  modes: Modes;
  bytes: number;
  /** What they should be told about it. */
  notices: string[];
}

const INDENT = /^[ \t\u00a0]+/gm;

/** Masks secrets in the text, and mends indentation that a chat has spoilt. Files lose only the bot's own keys. */
export async function screen(typed: string, upload: Upload, ownKeys: string[]): Promise<Screened> {
  const plain = typed.replaceAll("\r\n", "\n");
  const spaced = plain.replace(INDENT, (indent) => indent.replaceAll("\u00a0", " "));
  const text = maskSecrets(spaced, ownKeys);
  const { files, bytes, withOwnKeys, withSecrets } = await screenFiles(upload.files, ownKeys);
  const where = [text !== spaced && "your message", withOwnKeys.length > 0 && some(withOwnKeys)]
    .filter(Boolean)
    .join(" and ");
  const notices = [
    where &&
      `🔒 I masked what looks like a secret in ${where}, so it is not stored and reaches no model. Others may have seen it: delete the message and revoke it.`,
    withSecrets.length > 0 &&
      `🔒 I found what looks like a secret in ${some(withSecrets)}. Models and messages get it masked. The files keep it, also those that I post here.`,
    spaced !== plain && "That paste was indented with no-break spaces, which I turned into plain ones.",
    upload.leftOut.length > 0 && `Left out: ${some(upload.leftOut, 12)}.`,
    upload.remarks.join("\n"),
  ];
  return { text, files, modes: upload.modes, bytes, notices: notices.filter((notice): notice is string => !!notice) };
}

async function screenFiles(given: Files, ownKeys: string[]) {
  const mended = new Map<string, Uint8Array>();
  const withSecrets: string[] = [];
  let size = 0;
  for (const [path, original] of given) {
    const content = toText(original);
    const masked = content && maskKnown(content, ownKeys);
    const bytes = masked && masked !== content ? toBytes(masked) : original;
    if (bytes !== original) mended.set(path, bytes);
    size += bytes.length;
    await pace();
    if (content && (await scanFile({ path, hash: hashOf(bytes) }, bytes)).length > 0) withSecrets.push(path);
  }
  return { files: LazyFiles.over([given, mended]), bytes: size, withOwnKeys: [...mended.keys()], withSecrets };
}
