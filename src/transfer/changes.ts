import { createHash } from "node:crypto";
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

export const AUTHOR = { name: "Threadsmith", email: "threadsmith@localhost" };

/** Each version with its difference from the one before. */
export function changesOf({ versions }: Archive): VersionChanges[] {
  return versions.map((version, index) => ({
    version,
    changes: changesBetween(versions[index - 1], version),
  }));
}

/** Whether this version holds existing work as it came. */
export function isOriginal(version: ArchivedVersion): boolean {
  return version.number === 1 && version.planRevision === 0;
}

export function commitSubject({ number, summary }: ArchivedVersion): string {
  const line = summary.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line ? `Version ${number}: ${line}` : `Version ${number}`;
}

export function commitBody({ planRevision, tests, verdict }: ArchivedVersion): string {
  return [
    planRevision > 0 ? `Written to revision ${planRevision} of the plan.` : "Made before any plan.",
    tests && `Tests: ${tests.passed} passed, ${tests.failed} failed.`,
    verdict && `Verdict: ${verdict}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The name that git gives these contents. */
export function blobId(bytes: Uint8Array): string {
  return createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
}

/** Removals come first, so that a file can give way to a folder of the same name. */
function changesBetween(old: ArchivedVersion | undefined, { files, modes }: ArchivedVersion): FileChange[] {
  const removed = [...(old?.files.keys() ?? [])].filter((path) => !files.has(path));
  return [...removed.sort(), ...[...files.keys()].sort()]
    .map((path) => ({
      path,
      before: old?.files.get(path),
      after: files.get(path),
      modeBefore: old?.modes?.get(path),
      mode: modes?.get(path),
    }))
    .filter((change) => change.modeBefore !== change.mode || !sameBytes(change.before, change.after));
}

const GIT_MODES = { ordinary: "100644", executable: "100755", link: "120000" };

export function gitMode(mode: Mode | undefined): string {
  return GIT_MODES[mode ?? "ordinary"];
}

export function modeFromGit(mode: string): Mode | undefined {
  return (["executable", "link"] as const).find((known) => GIT_MODES[known] === mode);
}
