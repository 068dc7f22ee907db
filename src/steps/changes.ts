import type { Changes } from "../agent/mirror.ts";
import { BadReply } from "../agent/voice.ts";
import { countedText, shownText, storedText } from "../context/shown.ts";
import { type Mode, toBytes } from "../files/files.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import type { DiffStat, FileDiff } from "../project/diff.ts";
import { diffFiles, statOf } from "../project/diff.ts";
import type { FileRef } from "../project/schema.ts";
import { baselineFiles, changedFiles, overlay, pathsOf } from "../project/tree.ts";
import { isLockFile, isManifest, isTestFile } from "../verify/conventions.ts";
import { programOf } from "./baseline.ts";
import type { StepContext } from "./context.ts";

/** Stores changes to the texts as they were shown, and returns the files as they then stand. */
export async function saveChanges(
  { contents, veil }: Pick<StepContext, "contents" | "veil">,
  before: FileRef[],
  changes: Changes,
  owner: FileRef["owner"],
): Promise<FileRef[]> {
  const old = new Map(before.filter(({ path }) => changes.has(path)).map((file) => [file.path, file]));
  const deleted = [...old.values()].filter(({ path }) => changes.get(path) === null);
  const [written, modes] = [new Map<string, Uint8Array>(), new Map<string, Mode>()];
  for (const [path, shown] of changes) {
    if (shown === null) continue;
    const text = veil.reveal(shown);
    const origin = old.get(path) ?? (await movedFrom(contents, deleted, text));
    written.set(path, toBytes(await storedText(path, text, async () => origin && contents.bytes(origin.hash))));
    if (origin ? origin.mode === "executable" : text.startsWith("#!")) modes.set(path, "executable");
  }
  const kept = before.filter((file) => !changes.has(file.path));
  const after = overlay(kept, await contents.saveAll(written, owner, modes));
  if (after.length > LIMITS.projectFiles || after.reduce((bytes, file) => bytes + file.size, 0) > LIMITS.projectBytes) {
    throw new BadReply(
      `That would take the project past ${LIMITS.projectFiles} files or ${formatBytes(LIMITS.projectBytes)}.`,
    );
  }
  return after;
}

/** As `saveChanges`, for the program. */
export async function saveVersion(context: StepContext, before: FileRef[], changes: Changes): Promise<FileRef[]> {
  if (changes.size === 0) return before;
  const saved = await saveChanges(context, before, changes, "coder");
  return [...changes.keys()].some(isManifest) ? withLockFiles(context, saved) : saved;
}

/** Lock files follow the manifests, each time from the baseline's, so that a package that was dropped leaves no trace. */
export async function withLockFiles(context: StepContext, files: FileRef[]): Promise<FileRef[]> {
  const { head, contents, verifier, signal } = context;
  const original = baselineFiles(head).filter(({ path }) => isLockFile(path) && !isTestFile(path));
  const reset = overlay(
    files.filter(({ path }) => !isLockFile(path)),
    original,
  );
  const changed = await verifier.relock(await programOf(context, reset), signal);
  return overlay(reset, await contents.saveAll(changed, "coder"));
}

/** A file that only moved keeps what its shown text leaves out: its mode, and a notebook's outputs. */
async function movedFrom(
  contents: StepContext["contents"],
  deleted: FileRef[],
  text: string,
): Promise<FileRef | undefined> {
  for (const file of deleted) if (shownText(file.path, await contents.bytes(file.hash)) === text) return file;
  return undefined;
}

export async function diffStat({ contents }: StepContext, before: FileRef[], after: FileRef[]): Promise<DiffStat> {
  return statOf(diffFiles(...(await contents.differing(before, after)), countedText));
}

/** What lies between two states of the project. A lock file's lines would drown the rest. */
export async function diffBetween(
  { contents, veil }: StepContext,
  before: FileRef[],
  after: FileRef[],
): Promise<FileDiff[]> {
  const [gone, come] = [changedFiles(after, before), changedFiles(before, after)];
  const shown = (files: FileRef[]) => files.filter(({ path }) => !isLockFile(path));
  const followed = pathsOf(come)
    .filter(isLockFile)
    .map((path) => ({
      path,
      existed: true,
      exists: true,
      hunks: [],
      remark: `${path} follows its manifest`,
      added: 0,
      removed: 0,
    }));
  return [...diffFiles(...(await contents.differing(shown(gone), shown(come))), veil.shown), ...followed];
}
