import { code, count, lines } from "../../text/markdown.ts";
import type { Head } from "../head.ts";
import type { History } from "../history.ts";
import { planFile } from "../messages/work.ts";
import type { FileRef } from "../schema.ts";
import { deliveredFiles, overlay, replacedBy } from "../tree.ts";
import { type Change, copyOf } from "./change.ts";

/** A project, and its history up to the version that a fork starts from. */
export interface Forked {
  source: Head;
  history: History;
}

/** With no number, it is the current version, if there is one. */
export function upTo(source: Head, { plans, versions }: History, number = source.version?.number ?? 0): Forked {
  const isCurrent = number === (source.version?.number ?? 0);
  const kept = versions
    .filter((version) => version.number <= number)
    .map((past) =>
      past.number === source.version?.number ? { ...past, inputs: source.inputs, tests: source.tests.files } : past,
    );
  // Existing work as it came was written to no plan, and gets the latest.
  const revision = (!isCurrent && kept.at(-1)?.planRevision) || Infinity;
  return { source, history: { plans: plans.filter((plan) => plan.revision <= revision), versions: kept } };
}

/** Every file that the fork points at. */
export function filesOf({ source, history }: Forked): FileRef[] {
  const { theirs = [], conflicted = [] } = source.repository ?? {};
  const lists = history.versions.flatMap(({ files, inputs, tests }) => [files, inputs, tests]);
  return [...new Set([...lists, source.inputs, source.tests.files, source.pictures, theirs, conflicted])].flat();
}

/** Makes a new project stand where its source stood at that version. */
export function takeOver(change: Change, { source: original, history }: Forked): void {
  const { head } = change;
  const source = copyOf(original);
  const { quoted, brief, pictures, existingWork, allowedPackages, refusedPackages, inputs, tests } = source;
  Object.assign(head, { quoted, brief, pictures, existingWork, allowedPackages, refusedPackages, inputs, tests });
  for (const { at, step, ...plan } of history.plans) {
    head.plan = plan;
    change.facts.push({ kind: "plan", plan });
  }
  for (const { at, step, evidence, review, tally, inputs, tests, ...version } of history.versions) {
    const brought = deliveredFiles(head).filter(({ owner }) => owner === "manager");
    const before = version.origin === "original" || !head.version ? [] : overlay(head.replaced, brought);
    Object.assign(head, { version, inputs, tests: { ...head.tests, files: tests } });
    head.replaced = replacedBy(before, deliveredFiles(head));
    change.facts.push({ kind: "version", version, inputs, tests, tally });
  }
  const number = head.version?.number ?? 0;
  const isCurrent = number === (source.version?.number ?? 0);
  head.notes = source.notes.filter(({ version = 0 }) => isCurrent || version < number);
  head.counts.notes = source.counts.notes;
  const isApproved = isCurrent ? source.phase !== "planning" : head.version?.planRevision !== undefined;
  head.phase = isApproved ? "coding" : "planning";
  if (isCurrent) Object.assign(head, { unseen: source.unseen, approach: source.approach });
  if (isApproved && source.approvedOn) head.approvedOn = Math.min(source.approvedOn, number);

  const from = `${code(source.name)}${head.version ? ` at version ${number}` : ""}`;
  change.say({
    text: lines(
      `This is a fork of ${from}, with its plan, its tests and ${count(head.notes.length, "note")}. That project stays as it is.`,
      "_Reply with the direction to try._",
    ),
    files: head.plan ? [planFile(head.plan)] : [],
  });
  if (head.version && head.plan) change.agenda.push({ kind: "test" });
  change.offering = true;
}
