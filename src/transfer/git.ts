import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import git from "isomorphic-git";
import { Refusal } from "../errors.ts";
import { LIMITS } from "../files/limits.ts";
import type { Archive } from "./archive.ts";
import { changesOf, commitBody, commitSubject } from "./changes.ts";
import { initRepo, writeCommit } from "./commits.ts";
import { fillNewFolder, inScratchFolder } from "./disk.ts";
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

async function buildRepository(archive: Archive, dir: string): Promise<void> {
  const repo = await initRepo(dir);
  let tip: string | undefined;
  for (const { version, changes } of changesOf(archive)) {
    const message = `${commitSubject(version)}\n\n${commitBody(version)}`;
    tip = await writeCommit(repo, { parent: tip, changes, message, at: version.at });
  }
  if (!tip) throw new Refusal(`${archive.name} has no version to commit yet. Let the Coder write one first.`);
  await git.writeRef({ ...repo, ref: "refs/heads/main", value: tip });
  await git.checkout({ ...repo, ref: "main" });
}
