import { Refusal } from "../errors.ts";
import { type Files, type Modes, modesOf, toBytes, toText } from "../files/files.ts";
import { LazyFiles } from "../files/lazy-files.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import { isPictureName } from "../files/pictures.ts";
import { pace } from "../pace.ts";
import type { FileRef } from "../project/schema.ts";
import { overlay } from "../project/tree.ts";
import { maskKnown, maskSecrets } from "../secrets/mask.ts";
import { scanFile } from "../secrets/scan.ts";
import { figure, some } from "../text/markdown.ts";
import type { Upload } from "../transfer/intake.ts";
import { strayLinks } from "../transfer/links.ts";
import { checkFolders } from "../transfer/paths.ts";
import { hashOf } from "./store/batches.ts";
import { type Contents, refer } from "./store/contents.ts";

/** What a person sent, made safe to store. */
export interface Screened {
  text: string;
  files: Files;
  modes: Modes;
  bytes: number;
  loose?: string[];
  /** What they should be told about it. */
  notices: string[];
}

const BATCH_BYTES = 2 * 1024 * 1024;
const BATCH_FILES = 500;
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
  return {
    text,
    files,
    modes: upload.modes,
    loose: upload.loose,
    bytes,
    notices: notices.filter((notice): notice is string => !!notice),
  };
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

export function checkLength(text: string, what: string): void {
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
  { files, modes, loose = [] }: { files: Files; modes?: Modes; loose?: string[] },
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
  refs.push(...(await contents.saveAll(batch, "manager", modes)));
  return refs.map((file) =>
    isPictureName(file.path) && loose.includes(file.path) ? { ...file, isPicture: true } : file,
  );
}

/** For a step that brings a repository's files. Those that the project has already are not written again. */
export async function takeIn(
  contents: Contents,
  upload: Upload,
  known: FileRef[],
  ownKeys: string[],
): Promise<FileRef[]> {
  const { files, modes } = await screen("", upload, ownKeys);
  const stored = new Set(known.map(({ hash }) => hash));
  const all = [...files].map(([path, bytes]) => refer(path, bytes, "manager", modes.get(path)));
  const fresh = all.filter(({ hash }) => !stored.has(hash));
  const added = new LazyFiles(fresh.map(({ path }) => [path, () => files.get(path) as Uint8Array]));
  await contents.checkFits(
    added,
    fresh.reduce((sum, { size }) => sum + size, 0),
    "Nothing was taken in",
  );
  await storeFiles(contents, { files: added });
  return overlay(all);
}
