import { modesOf } from "../files/files.ts";
import type { Head } from "../project/head.ts";
import type { PastVersion } from "../project/history.ts";
import { overlay, pathsOf } from "../project/tree.ts";
import type { Archive, ArchivedVersion } from "../transfer/archive.ts";
import type { Contents } from "./store/contents.ts";
import type { Projects } from "./store/projects.ts";

/** A project's whole history with its contents, for export and for git. */
export async function archiveOf(projects: Projects, head: Head): Promise<Archive> {
  const contents = projects.contents(head.id);
  const history = await contents.history(head.history);
  const loaded = new Map<string, Uint8Array>();
  const versions: ArchivedVersion[] = [];
  for (const past of history.versions) {
    const isCurrent = past.number === head.version?.number;
    const version = isCurrent ? { ...past, inputs: head.inputs, tests: head.tests.files } : past;
    const verdict = isCurrent ? head.verdict?.is : past.review?.verdict;
    versions.push({ ...(await archiveVersion(version, contents, loaded)), verdict });
  }
  return {
    name: head.name,
    request: head.request,
    recipe: head.recipe,
    phase: head.phase,
    notes: head.notes.map((note) => note.text),
    testCommand: head.tests.command,
    setupCommand: head.tests.setup,
    plans: history.plans.map(({ revision, text, at }) => ({ revision, text, at })),
    versions,
    reviews: history.versions.flatMap(({ review }) =>
      review ? [{ version: review.version, text: review.text, at: review.at }] : [],
    ),
  };
}

/** `loaded` is shared between versions, most of whose files are the same. */
async function archiveVersion(
  { number, at, summary, planRevision, origin, tally, ...version }: PastVersion,
  contents: Contents,
  loaded: Map<string, Uint8Array>,
): Promise<ArchivedVersion> {
  const refs = overlay(version.inputs, version.files, version.tests);
  const files = new Map<string, Uint8Array>();
  for (const { path, hash } of refs) {
    const bytes = loaded.get(hash) ?? (await contents.bytes(hash));
    loaded.set(hash, bytes);
    files.set(path, bytes);
  }
  return {
    number,
    at,
    summary,
    planRevision,
    isOriginal: number === 1 && origin === "original",
    files,
    modes: modesOf(refs),
    // As the manager's, the request's examples could never be corrected after an import.
    owners: new Map(
      refs.flatMap(({ path, owner, isFromRequest }) =>
        owner === "coder" ? [] : [[path, isFromRequest ? "tester" : owner]],
      ),
    ),
    locked: pathsOf(version.tests),
    tests: tally,
  };
}
