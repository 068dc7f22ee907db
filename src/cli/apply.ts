import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { shownText, storedText } from "../context/shown.ts";
import { applyReply } from "../edits/apply.ts";
import { compare, toLines } from "../edits/lines.ts";
import { cleanPath } from "../edits/paths.ts";
import { readReply } from "../edits/reply/reader.ts";
import { messageOf, Refusal, SetupError } from "../errors.ts";
import { LIMITS } from "../files/limits.ts";
import { isLfsPointer, whyUnreadable } from "../files/unreadable.ts";
import { ReasoningFilter } from "../model/reasoning.ts";
import { inspect, writeAll } from "./apply-write.ts";

/** Folders of tools and dependencies. A file in one is read only if the reply names it. */
const SKIPPED = /^(\..*|node_modules|__pycache__|venv|target)$/;
/** How much is read of the files that the reply does not name. */
const READ_BYTES = 32 * 2 ** 20;

/** Applies the reply on standard input to a folder, all of it or none. Returns the exit status. */
export async function apply(options: { dir?: string; path?: string }): Promise<number> {
  try {
    const root = await folderAt(options.dir ?? ".");
    if (process.stdin.isTTY) throw new SetupError("Pipe a model's reply in: threadsmith apply < reply.md");
    const named = options.path && isAbsolute(options.path) ? withinRoot(options.path, options.dir) : options.path;
    const report = await applyToFolder(root, withoutReasoning(await text(process.stdin)), named && cleanPath(named));
    process.stdout.write(`${report.join("\n")}\n`);
    return 0;
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
    return error instanceof SetupError ? 2 : 1;
  }
}

/** The drafts in a model's `<think>` block are no edits. */
function withoutReasoning(reply: string): string {
  const filter = new ReasoningFilter();
  filter.push(reply);
  filter.end();
  return filter.text;
}

async function folderAt(dir: string): Promise<string> {
  const stats = await stat(dir).catch(() => undefined);
  if (!stats?.isDirectory()) throw new SetupError(`${dir} is not a folder. Give --dir one that exists.`);
  return realpath(dir);
}

function withinRoot(path: string, dir = "."): string {
  const inside = relative(resolve(dir), path);
  return inside.startsWith("..") ? path : inside;
}

async function applyToFolder(root: string, reply: string, defaultPath: string | undefined): Promise<string[]> {
  const files = new Map<string, string>();
  await readFolder(root, "", files, { bytes: READ_BYTES, files: LIMITS.projectFiles });
  if (defaultPath) await readNamed(root, defaultPath, files);
  for (const edit of readReply(reply, files, { defaultPath }).edits) {
    for (const path of [edit.path, edit.kind === "hunks" ? edit.movedFrom : undefined])
      if (path !== undefined) await readNamed(root, cleanPath(path), files);
  }
  const applied = await applyReply(reply, files, { defaultPath });
  if (applied.kind === "refused") throw new Refusal(`${applied.reason}\nNothing was written.`);
  if (applied.kind === "answer") {
    throw new Refusal("The reply holds no file or edit, so nothing was written. If it names no file, give --path.");
  }
  const stored = new Map(applied.changes);
  for (const [path, text] of stored) {
    const bytes = (await inspect(root, path)) && (await readFile(join(root, path)));
    if (bytes ? !files.has(path) || shownText(path, bytes) !== files.get(path) : files.has(path)) {
      throw new Refusal(
        `${path} is not as it was when the folder was read. Nothing was written. Apply the reply again.`,
      );
    }
    if (text !== null) stored.set(path, await storedText(path, text, async () => bytes));
  }
  await writeAll(root, stored);
  const report = [...applied.changes].map(([path, after]) => describe(path, files.get(path), after));
  return report.length > 0 ? report : ["No changes: the files already match the reply."];
}

/** Reads as much of the folder as there is room for. Links are never followed. */
async function readFolder(
  root: string,
  folder: string,
  files: Map<string, string>,
  room: { bytes: number; files: number },
): Promise<void> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  for (const entry of entries.filter(({ name }) => !SKIPPED.test(name))) {
    const path = folder + entry.name;
    if (room.files-- <= 0) return;
    if (entry.isDirectory()) await readFolder(root, `${path}/`, files, room);
    const size = entry.isFile() ? (await stat(join(root, path))).size : Number.POSITIVE_INFINITY;
    if (size > Math.min(room.bytes, LIMITS.fileBytes)) continue;
    room.bytes -= size;
    const bytes = await readFile(join(root, path)).catch(() => undefined);
    const content = bytes && !isLfsPointer(bytes) ? shownText(path, bytes) : undefined;
    if (content !== undefined) files.set(path, content);
  }
}

/** A file that the reply names must be known as it is, or it would be taken for a new one and overwritten. */
async function readNamed(root: string, path: string, files: Map<string, string>): Promise<void> {
  if (!(await inspect(root, path)) || files.has(path)) return;
  const bytes = await readFile(join(root, path));
  const unreadable = whyUnreadable(bytes);
  if (unreadable)
    throw new Refusal(`${path} ${unreadable.reason.replace(" attach it again", " try again")} Nothing was written.`);
  files.set(path, shownText(path, bytes) ?? "");
}

function describe(path: string, before: string | undefined, after: string | null): string {
  if (after === null) return `deleted ${path}`;
  const changes = compare(toLines(before ?? ""), toLines(after)).filter((part) => !part.same);
  const count = (side: "old" | "fresh") => changes.reduce((sum, part) => sum + part[side].length, 0);
  return `${before === undefined ? "created" : "changed"} ${path} (+${count("fresh")} -${count("old")})`;
}
