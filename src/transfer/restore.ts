import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../errors.ts";
import { type Mode, modesOf } from "../files/files.ts";
import { LIMITS } from "../files/limits.ts";
import type { Archive, ArchivedVersion } from "./archive.ts";
import { checkLimits } from "./intake.ts";
import { STRAY_LINK, strayLinks } from "./links.ts";
import { MANIFEST_NAME, type Manifest, parseManifest, planOfManifest, type Stored, sha256 } from "./manifest.ts";
import { checkFolders, foldersOf } from "./paths.ts";
import { editedText, type Imported, readSaved } from "./saved.ts";

/** Reads a folder that Threadsmith exported. Files edited since are taken as they now are. */
export async function restoreExport(dir: string): Promise<Imported> {
  const manifest = parseManifest((await readSaved(dir, MANIFEST_NAME, LIMITS.projectBytes)).bytes);
  const { format: _, ...project } = manifest;
  const { versions, voided } = await restoreVersions(dir, manifest);
  const archive: Archive = { ...project, versions, plans: [], reviews: [] };
  for (const { revision, at, ...stored } of manifest.plans) {
    archive.plans.push({ revision, at, text: await restoreText(dir, stored) });
  }
  for (const { version, at, ...stored } of manifest.reviews) {
    archive.reviews.push({ version, at, text: await restoreText(dir, stored) });
  }
  return { archive, leftOut: [...voided, ...(await strays(dir, manifest))] };
}

async function restore(dir: string, stored: Stored): Promise<{ bytes: Uint8Array; edited: boolean }> {
  const { bytes } = await readSaved(dir, stored.file);
  const edited = sha256(bytes) !== stored.sha256;
  if (edited && bytes.length === 0) {
    throw new Refusal(`${stored.file} is empty, but was not when exported. Copy the folder again.`);
  }
  return { bytes, edited };
}

async function restoreText(dir: string, stored: Stored): Promise<string> {
  const { bytes, edited } = await restore(dir, stored);
  return edited ? editedText(stored.file, bytes) : Buffer.from(bytes).toString();
}

/** Test results and a verdict speak of exact bytes, so a version that holds an edited file loses them. */
async function restoreVersions(dir: string, manifest: Manifest) {
  const versions: ArchivedVersion[] = [];
  const voided: string[] = [];
  const current = new Map<string, { path: string; file: string; mode?: Mode; bytes: Uint8Array; edited: boolean }>();
  for (const { changed, removed, owners, planRevision, ...facts } of manifest.versions) {
    for (const path of removed) current.delete(path);
    for (const stored of changed) current.set(stored.path, { ...stored, ...(await restore(dir, stored)) });
    const files = new Map([...current].map(([path, { bytes }]) => [path, bytes]));
    checkLimits([...files].map(([path, bytes]) => ({ path, size: bytes.length })));
    checkFolders(files);
    const modes = modesOf([...current.values()]);
    for (const path of strayLinks(files, modes)) {
      voided.push(`${path} of version ${facts.number} (${STRAY_LINK})`);
      files.delete(path);
      modes.delete(path);
    }

    const { tests, verdict, ...unproven } = facts;
    const edited = [...current.values()].find((entry) => entry.edited);
    if (edited && (tests || verdict)) voided.push(`the results of version ${facts.number} (${edited.file} was edited)`);
    versions.push({
      ...(edited ? unproven : facts),
      ...planOfManifest(facts.number, planRevision),
      files,
      ...(modes.size > 0 && { modes }),
      owners: new Map(owners),
    });
  }
  return { versions, voided };
}

async function strays(dir: string, { plans, reviews, versions }: Manifest): Promise<string[]> {
  const files = [...plans, ...reviews, ...versions.flatMap(({ changed }) => changed)].map(({ file }) => file);
  const folders = new Set(files.flatMap(foldersOf));
  const known = new Set([MANIFEST_NAME, ...files, ...folders]);
  const found: string[] = [];
  for (const prefix of ["", ...[...folders].map((folder) => `${folder}/`)]) {
    for (const name of await readdir(join(dir, prefix))) {
      if (!known.has(prefix + name)) found.push(`${prefix}${name} (not listed in ${MANIFEST_NAME})`);
    }
  }
  return found;
}
