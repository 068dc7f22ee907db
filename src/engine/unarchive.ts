import { randomBytes } from "node:crypto";
import type { Place } from "../chat/platform.ts";
import { checkName, nameFromRequest } from "../files/names.ts";
import { readPlan } from "../personas/read-plan.ts";
import { readReview, summarise } from "../personas/read-review.ts";
import { type Head, newHead } from "../project/head.ts";
import type { Entry, Fact } from "../project/history.ts";
import { type FileRef, type Member, type Review, Verdict, type Version } from "../project/schema.ts";
import { deliveredFiles, fingerprint, overlay, replacedBy } from "../project/tree.ts";
import type { Archive, ArchivedVersion } from "../transfer/archive.ts";
import { isOriginal } from "../transfer/changes.ts";
import { storeFiles } from "./router/attachments.ts";
import { freeName } from "./router/new-project.ts";
import type { Contents } from "./store/contents.ts";
import { keys } from "./store/keys.ts";
import type { Projects } from "./store/projects.ts";

/** Stores an archive as a new project. Outside the terminal it has no thread until its owner resumes it. */
export async function unarchive(projects: Projects, archive: Archive, place: Place, owner: Member): Promise<Head> {
  const id = randomBytes(7).toString("hex");
  const name = await freeName(projects, place, owner.id, usableName(archive.name));
  const thread = { ...place, thread: place.platform === "terminal" ? name : "" };
  const head = newHead(
    { id, name, request: archive.request, recipe: archive.recipe, thread, creator: owner },
    Date.now(),
  );
  const contents = projects.contents(id);
  const entries: Omit<Entry, "previous">[] = [];
  const record = (fact: Fact, at: number) => entries.push({ fact, at, step: -1 });

  const paths = [...(archive.versions.at(-1)?.files.keys() ?? [])];
  for (const { revision, text, at } of archive.plans) {
    head.plan = { ...readPlan(text, archive.request, paths), text, revision };
    record({ kind: "plan", plan: head.plan }, at);
  }
  const saved: Saved = new Map();
  for (const archived of archive.versions) {
    const { version, tests } = await storeVersion(contents, archived, saved);
    const before = overlay(
      head.replaced,
      deliveredFiles(head).filter(({ owner }) => owner === "manager"),
    );
    head.replaced = replacedBy(before, [...version.files, ...tests]);
    record({ kind: "version", version, inputs: [], tests, tally: archived.tests }, archived.at);
    Object.assign(head, { version, verdict: archived.verdict });
    head.tests.files = tests;
    for (const { text, at } of archive.reviews.filter((review) => review.version === version.number)) {
      head.review = reviewOf(text, version, archived);
      record({ kind: "review", review: head.review }, at);
    }
  }
  head.existingWork = archive.versions.some(isOriginal);
  head.phase = archive.phase;
  head.notes = archive.notes.map((text) => ({ number: ++head.counts.notes, text }));
  head.tests = {
    ...head.tests,
    command: archive.testCommand,
    setup: archive.setupCommand,
    wanted: head.tests.files.length === 0,
  };
  head.history = await contents.append(undefined, entries);
  await projects.index(head);
  await projects.records.set(keys.head(id), head);
  return head;
}

function usableName(name: string): string {
  try {
    return checkName(name);
  } catch {
    return nameFromRequest(name);
  }
}

/** The hash of contents that are stored already. Versions share most of theirs. */
type Saved = Map<Uint8Array, string>;

async function storeVersion(
  contents: Contents,
  archived: ArchivedVersion,
  saved: Saved,
): Promise<{ version: Version; tests: FileRef[] }> {
  const { number, summary, planRevision, owners, modes } = archived;
  const locked = new Set(archived.locked);
  const fresh = new Map([...archived.files].filter(([, bytes]) => !saved.has(bytes)));
  for (const { path, hash } of await storeFiles(contents, { files: fresh }))
    saved.set(fresh.get(path) as Uint8Array, hash);
  const all = overlay(
    [...archived.files].map(([path, bytes]) => {
      const mode = modes?.get(path);
      const owner = owners.get(path) ?? "coder";
      return { path, hash: saved.get(bytes) as string, size: bytes.length, owner, ...(mode && { mode }) };
    }),
  );
  const files = all.filter((file) => !locked.has(file.path));
  return {
    version: { number, summary, planRevision, origin: "upload", files, fingerprint: fingerprint(files) },
    tests: all.filter((file) => locked.has(file.path)),
  };
}

/** Comments from elsewhere state no verdict, and are then something to fix. */
function reviewOf(text: string, version: Version, archived: ArchivedVersion): Review {
  const read = readReview(text, "");
  const stated = Verdict.safeParse(/^VERDICT: (\w+)/.exec(text)?.[1]).data;
  return {
    version: version.number,
    fingerprint: version.fingerprint,
    verdict: (archived.verdict && stated) ?? "PARTIAL",
    text,
    summary: summarise(read),
    comments: read.comments.length || Number(stated === undefined && text.trim() !== ""),
  };
}
