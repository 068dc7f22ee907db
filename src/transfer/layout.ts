import { type Files, toBytes } from "../files/files.ts";
import { versionedName } from "../files/names.ts";
import type { Archive } from "./archive.ts";
import { changesOf, type VersionChanges } from "./changes.ts";
import { MANIFEST_NAME, type Manifest, planInManifest, type Stored, sha256 } from "./manifest.ts";
import { foldersOf } from "./paths.ts";

type Store = (name: string, bytes: Uint8Array) => Stored;

/** The files of an exported folder. A project's file is written once for each version that changed it, a link as its target. */
export function layOut(archive: Archive): Files {
  const files = new Map<string, Uint8Array>();
  const claim = nameClaimer();
  const manifestName = claim(MANIFEST_NAME);
  const store: Store = (name, bytes) => {
    const file = claim(name);
    files.set(file, bytes);
    return { file, sha256: sha256(bytes) };
  };

  const { plans, reviews, versions: _, ...project } = archive;
  const manifest: Manifest = {
    format: archive.setupCommand || archive.versions.some(({ modes }) => modes?.size) ? 2 : 1,
    ...project,
    plans: plans.map(({ text, ...plan }) => ({ ...plan, ...store(`plan_v${plan.revision}.md`, toBytes(text)) })),
    // Newest first, so that the last review of a version gets the plain name.
    reviews: reviews
      .toReversed()
      .map(({ text, ...review }) => ({ ...review, ...store(`comments_v${review.version}.txt`, toBytes(text)) }))
      .toReversed(),
    versions: changesOf(archive).map((step) => describeVersion(step, store)),
  };
  return files.set(manifestName, toBytes(`${JSON.stringify(manifest, null, 2)}\n`));
}

function describeVersion({ version, changes }: VersionChanges, store: Store): Manifest["versions"][number] {
  const { files: _, modes: _modes, owners, isOriginal: _original, ...facts } = version;
  return {
    ...facts,
    ...planInManifest(version),
    owners: [...owners],
    changed: changes.flatMap(({ path, after, mode }) =>
      after ? [{ path, mode, ...store(versionedName(path, version.number), after) }] : [],
    ),
    removed: changes.filter(({ after }) => !after).map(({ path }) => path),
  };
}

/**
 * Hands out names that clash on no file system. One that is taken, as when a project has a
 * plan.md of its own, moves to a folder `more-N`.
 */
function nameClaimer(): (wanted: string) => string {
  const files = new Set<string>();
  const folders = new Set<string>();
  return (wanted) => {
    for (let attempt = 0; ; attempt++) {
      const name = attempt === 0 ? wanted : `more-${attempt}/${wanted}`;
      const key = name.normalize().toLowerCase();
      if (files.has(key) || folders.has(key) || foldersOf(key).some((folder) => files.has(folder))) continue;
      files.add(key);
      for (const folder of foldersOf(key)) folders.add(folder);
      return name;
    }
  };
}
