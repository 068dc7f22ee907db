import type { Mode } from "../files/files.ts";
import type { Archive, ArchivedVersion } from "./archive.ts";
import { sameBytes } from "./intake.ts";

/** A side is undefined where the file does not exist. */
export interface FileChange {
  path: string;
  before: Uint8Array | undefined;
  after: Uint8Array | undefined;
  modeBefore: Mode | undefined;
  mode: Mode | undefined;
}

export interface VersionChanges {
  version: ArchivedVersion;
  changes: FileChange[];
}

type Snapshot = Pick<ArchivedVersion, "files" | "modes">;

/** Each version with its difference from the one before. */
export function changesOf({ versions }: Archive): VersionChanges[] {
  return versions.map((version, index) => ({
    version,
    changes: changesBetween(versions[index - 1], version),
  }));
}

export function summaryOf({ number, summary }: ArchivedVersion): string {
  return summary.replace(/[\s\p{Cc}]+/gu, " ").trim() || `Version ${number}`;
}

export function commitSubject(version: ArchivedVersion): string {
  return [...new Set([`Version ${version.number}`, summaryOf(version)])].join(": ");
}

export function commitBody({ planRevision, tests, verdict }: ArchivedVersion): string {
  return [
    planRevision ? `Written to revision ${planRevision} of the plan.` : "Made before any plan.",
    tests && `Tests: ${tests.passed} passed, ${tests.failed} failed.`,
    verdict && `Verdict: ${verdict}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function changesBetween(old: Snapshot | undefined, fresh: Snapshot): FileChange[] {
  return changesOver(old, fresh).filter(
    (change) => change.modeBefore !== change.mode || !sameBytes(change.before, change.after),
  );
}

/** Every path of either side, to be laid over a commit. Removals come first, so that a file can give way to a folder. */
export function changesOver(old: Snapshot | undefined, { files, modes }: Snapshot): FileChange[] {
  const removed = [...(old?.files.keys() ?? [])].filter((path) => !files.has(path));
  return [...removed.sort(), ...[...files.keys()].sort()].map((path) => ({
    path,
    before: old?.files.get(path),
    after: files.get(path),
    modeBefore: old?.modes?.get(path),
    mode: modes?.get(path),
  }));
}
