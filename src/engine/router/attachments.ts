import type { Attachment } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { type Files, type Modes, modesOf, type NamedFile, toText } from "../../files/files.ts";
import { LazyFiles } from "../../files/lazy-files.ts";
import { formatBytes, formatOver, LIMITS } from "../../files/limits.ts";
import type { FileRef } from "../../project/schema.ts";
import { code, figure, some } from "../../text/markdown.ts";
import { joinUploads, type Upload } from "../../transfer/intake.ts";
import { strayLinks } from "../../transfer/links.ts";
import { checkFolders } from "../../transfer/paths.ts";
import type { Contents } from "../store/contents.ts";
import type { Screened } from "./screen.ts";

/** A file, folder or zip on the bot's own disk, which needs no download. */
export interface LocalAttachment extends Attachment {
  upload: Upload;
}

const BATCH_BYTES = 2 * 1024 * 1024;
const BATCH_FILES = 500;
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
  const rest = files.filter((file) => file !== paste);
  const unpacked = rest.length > 0 ? [await (await import("../../transfer/upload.ts")).unpack(rest)] : [];
  return { text: [text, pasted].filter(Boolean).join("\n\n"), upload: joinUploads([...local, ...unpacked]) };
}

function checkLength(text: string, what: string): void {
  if (text.length <= LIMITS.messageChars) return;
  throw new Refusal(
    `${what} has ${figure(text.length)} characters, and a message may have ${figure(LIMITS.messageChars)}. Send code or a long document as a file with a name of its own.`,
  );
}

/** Refuses files that cannot lie beside those that the project has. */
export async function checkRoom(contents: Contents, present: FileRef[], added: Screened): Promise<void> {
  if (added.files.size === 0) return;
  const kept = present.filter(({ path }) => !added.files.has(path));
  const bytes = kept.reduce((sum, { size }) => sum + size, added.bytes);
  if (kept.length + added.files.size > LIMITS.projectFiles || bytes > LIMITS.projectBytes) {
    throw new Refusal(
      `A project may hold ${figure(LIMITS.projectFiles)} files and ${formatBytes(LIMITS.projectBytes)}, and that would be more. Nothing was added.`,
    );
  }
  await contents.checkFits(added.files, added.bytes, "Nothing was added");
  checkFolders(new Set([...kept.map(({ path }) => path), ...added.files.keys()]));
  const links = kept.filter(({ mode }) => mode === "link");
  const all = LazyFiles.over([await contents.read(links), added.files]);
  const stray = strayLinks(all, new Map([...modesOf(links), ...added.modes]));
  if (stray.length > 0) {
    throw new Refusal(
      `With the project's other links, ${some(stray)} would not stay inside it. Nothing was added; send the files without links.`,
    );
  }
}

/** Stores the files a few at a time, so that they are never all in memory. */
export async function storeFiles(
  contents: Contents,
  { files, modes }: { files: Files; modes?: Modes },
): Promise<FileRef[]> {
  const refs: FileRef[] = [];
  let batch = new Map<string, Uint8Array>();
  let size = 0;
  for (const [path, bytes] of files) {
    batch.set(path, bytes);
    size += bytes.length;
    if (size < BATCH_BYTES && batch.size < BATCH_FILES) continue;
    refs.push(...(await contents.saveAll(batch, "manager", modes)));
    [batch, size] = [new Map(), 0];
  }
  return [...refs, ...(await contents.saveAll(batch, "manager", modes))];
}
