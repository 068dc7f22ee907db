import type { Attachment } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { type NamedFile, toText } from "../../files/files.ts";
import { formatBytes, formatOver, LIMITS } from "../../files/limits.ts";
import { code } from "../../text/markdown.ts";
import { joinUploads, type Upload } from "../../transfer/intake.ts";
import { checkLength } from "../uploads.ts";

/** A file, folder or zip on the bot's own disk, which needs no download. */
export interface LocalAttachment extends Attachment {
  upload: Upload;
}

/** Discord turns a long paste into this file. */
const LONG_PASTE = "message.txt";

/** Downloads a message's files. One that is too large or cannot be had refuses the whole message, by name. */
export async function download(
  text: string,
  sent: (Attachment | LocalAttachment)[],
  { asTheyAre = false } = {},
): Promise<{ text: string; upload: Upload }> {
  checkLength(text, "That message");
  const local = sent.flatMap((file) => ("upload" in file ? [file.upload] : []));
  const attachments = sent.filter((file) => !("upload" in file));
  const tooLarge = attachments.find(({ size }) => size > LIMITS.fileBytes);
  if (tooLarge) {
    throw new Refusal(
      `${code(tooLarge.name)} is ${formatOver(tooLarge.size, LIMITS.fileBytes)}, and a file may have ${formatBytes(LIMITS.fileBytes)}. Nothing of that message was taken; send it again with a smaller file.`,
    );
  }
  if (attachments.reduce((sum, { size }) => sum + size, 0) > LIMITS.attachedBytes) {
    throw new Refusal(
      `The files of one message may have ${formatBytes(LIMITS.attachedBytes)} in all. Nothing of that message was taken; send them in several.`,
    );
  }
  const files: NamedFile[] = await Promise.all(
    attachments.map(async (file) => ({ name: file.name, bytes: await file.read() })),
  );
  const paste = asTheyAre ? undefined : files.find(({ name, bytes }) => name === LONG_PASTE && toText(bytes));
  const pasted = paste ? new TextDecoder().decode(paste.bytes) : "";
  checkLength(pasted, code(LONG_PASTE));
  const rest = await unpacked(files.filter((file) => file !== paste));
  return { text: [text, pasted].filter(Boolean).join("\n\n"), upload: joinUploads([...local, rest]) };
}

export async function unpacked(files: NamedFile[]): Promise<Upload> {
  return files.length > 0 ? (await import("../../transfer/upload.ts")).unpack(files) : joinUploads([]);
}
