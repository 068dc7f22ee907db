import { randomBytes } from "node:crypto";
import type { Place } from "../chat/platform.ts";
import { messageOf } from "../errors.ts";
import { readPlan } from "../personas/read-plan.ts";
import { forTheThread, readReview, summarise } from "../personas/read-review.ts";
import { idsToMark } from "../personas/reviewer.ts";
import { type Head, newHead } from "../project/head.ts";
import type { Fact, HistoryEntry } from "../project/history.ts";
import { type FileRef, type Member, Review, type Version } from "../project/schema.ts";
import { deliveredFiles, fingerprint, overlay, replacedBy } from "../project/tree.ts";
import type { Archive, ArchivedVersion } from "../transfer/archive.ts";
import type { Core } from "./core.ts";
import { durably } from "./durable.ts";
import type { Contents } from "./store/contents.ts";
import { keys } from "./store/keys.ts";
import { storeFiles } from "./uploads.ts";

/** Stores an archive as a new project. Outside the terminal it has no thread until its owner resumes it. */
export async function unarchive({ projects, log }: Core, archive: Archive, place: Place, owner: Member): Promise<Head> {
  const id = randomBytes(7).toString("hex");
  const name = await projects.freeName(place, owner.id, archive.name);
  const thread = { ...place, thread: place.platform === "terminal" ? name : "" };
  const head = newHead(
    { id, name, request: archive.request, recipe: archive.recipe, thread, creator: owner },
    Date.now(),
  );
  const contents = projects.contents(id);
  const entries: Omit<HistoryEntry, "previous">[] = [];
  const record = (fact: Fact, at: number) => entries.push({ fact, at });

  const paths = [...(archive.versions.at(-1)?.files.keys() ?? [])];
  for (const { revision, text, at } of archive.plans) {
    head.plan = { ...readPlan(text, paths), text, revision };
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
    head.version = version;
    head.verdict =
      archived.verdict === "BLOCKED"
        ? { is: "BLOCKED", reason: "It was blocked when it was exported." }
        : archived.verdict && { is: archived.verdict };
    head.tests.files = tests;
    for (const { text, at } of archive.reviews.filter((review) => review.version === version.number)) {
      head.review = reviewOf(text, idsToMark(head), version, archived);
      record({ kind: "review", review: head.review }, at);
    }
  }
  head.existingWork = archive.versions.some(({ isOriginal }) => isOriginal);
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
  const report = (error: unknown) =>
    log.error({ project: id, error: messageOf(error) }, "The store could not be flushed");
  await durably(projects.records.store, projects.records.set(keys.head(id), head), report);
  return head;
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
    version: {
      number,
      summary,
      planRevision,
      origin: archived.isOriginal ? "original" : "upload",
      files,
      fingerprint: fingerprint(files),
    },
    tests: all.filter((file) => locked.has(file.path)),
  };
}

/** Comments from elsewhere state no verdict, and are then something to fix. */
function reviewOf(text: string, ids: string[], version: Version, archived: ArchivedVersion): Review {
  const read = readReview(text, ids);
  const stated = Review.shape.verdict.safeParse(/^VERDICT: (\w+)/.exec(text)?.[1]).data;
  return {
    version: version.number,
    fingerprint: version.fingerprint,
    verdict: (archived.verdict && stated) ?? "PARTIAL",
    text,
    caveats: [],
    summary: summarise(read),
    ...forTheThread(read),
    comments: read.comments.length || Number(stated === undefined && text.trim() !== ""),
  };
}
