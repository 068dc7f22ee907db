import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { Refusal } from "../errors.ts";
import { toBytes, toText } from "../files/files.ts";
import { LIMITS } from "../files/limits.ts";
import { initRepository, type NewCommit, quoted, writeCommits } from "../git/objects.ts";
import { git, gitBytes } from "../git/program.ts";
import type { Archive } from "./archive.ts";
import { changesOf, commitBody, commitSubject, type VersionChanges } from "./changes.ts";
import { fillNewFolder, inScratchFolder } from "./disk.ts";
import { writeFolder } from "./write-folder.ts";
import { zip } from "./zip.ts";

/** Writes a repository with a commit per version, and the latest one checked out. */
export function exportGit(archive: Archive, dir: string): Promise<void> {
  return fillNewFolder(dir, (staging) => buildRepository(archive, staging));
}

/** The same repository as a zip. */
export async function zipGit(archive: Archive): Promise<Uint8Array> {
  const { files: latest = new Map(), modes } = archive.versions.at(-1) ?? {};
  // The zip holds each file twice, once checked out and once in the history.
  if ([...latest.values()].reduce((sum, { length }) => sum + length, 0) > LIMITS.attachedBytes) {
    throw new Refusal(
      `${archive.name} is too large to attach as a repository. Use \`publish\`, or ask the operator for \`threadsmith export --git\`.`,
    );
  }
  return inScratchFolder(async (dir) => {
    await buildRepository(archive, dir);
    const files = new Map(latest);
    for (const entry of await readdir(join(dir, ".git"), { recursive: true, withFileTypes: true })) {
      const location = join(entry.parentPath, entry.name);
      if (entry.isFile()) files.set(relative(dir, location).replaceAll(sep, "/"), await readFile(location));
    }
    return zip(files, modes);
  });
}

/** A mailbox for `git am`, to apply on the original files if there were any, and else on an empty repository. */
export async function formatPatch(archive: Archive): Promise<Uint8Array> {
  const versions = changesOf(archive).filter(({ version, changes }) => version.isOriginal || changes.length > 0);
  const changed = versions.filter(({ version }) => !version.isOriginal);
  if (changed.length === 0)
    throw new Refusal(`${archive.name} has no changes yet. Let the Coder write a version first.`);
  // Lines cannot carry these: `git am` strips carriage returns, and reads a mail as UTF-8.
  const isOpaque = (bytes?: Uint8Array) => bytes && (toText(bytes) ?? "\r").includes("\r");
  const opaque = changed
    .flatMap(({ changes }) => changes)
    .filter(({ before, after }) => isOpaque(before) || isOpaque(after));
  const attributes = opaque.map(({ path }) => `${quoted(`/${path.replace(/[*?[\\]/g, "\\$&")}`)} -diff\n`);
  return inScratchFolder(async (dir) => {
    await initRepository(dir);
    await writeFolder(dir, new Map([["info/attributes", toBytes(attributes.join(""))]]));
    const tip = (await writeCommits(dir, undefined, versions.map(commitOf))).at(-1) ?? "";
    return gitBytes(dir, ["format-patch", "--stdout", "--binary", "--no-signature", `-${changed.length}`, tip]);
  });
}

function commitOf({ version, changes }: VersionChanges): NewCommit {
  const edits = changes.map(({ path, after, mode }) => ({ path, bytes: after, mode }));
  return { message: `${commitSubject(version)}\n\n${commitBody(version)}`, at: version.at, edits };
}

/** The latest files are written as they are, since a checkout would apply their own attributes to them. */
async function buildRepository(archive: Archive, dir: string): Promise<void> {
  const latest = archive.versions.at(-1);
  if (!latest) throw new Refusal(`${archive.name} has no version to commit yet. Let the Coder write one first.`);
  await initRepository(dir, { bare: false });
  const tip = (await writeCommits(dir, undefined, changesOf(archive).map(commitOf))).at(-1) ?? "";
  await git(dir, ["-c", "core.logAllRefUpdates=false", "update-ref", "refs/heads/main", tip]);
  await git(dir, ["read-tree", "main"]);
  await writeFolder(dir, latest.files, latest.modes);
}
