import { LIMITS } from "../../files/limits.ts";
import { baseName, versionedName } from "../../files/names.ts";
import { lines, paragraphs, some } from "../../text/markdown.ts";
import type { DiffStat } from "../diff.ts";
import type { Head } from "../head.ts";
import type { Attached, Message } from "../message.ts";
import type { FileRef, Plan, Review, Version } from "../schema.ts";
import { changedFiles, deliveredFiles, pathsOf, programFiles } from "../tree.ts";
import { button } from "./buttons.ts";
import { howToRun } from "./directions.ts";

/** More than this many loose files are left to the zip. */
export const MAX_LOOSE_FILES = 9;

const MAX_ZIPPED_FILES = 500;

export function planFile(plan: Plan): Attached {
  return { name: `plan_v${plan.revision}.md`, text: `${plan.text}\n` };
}

/** The plan's first heading, if that is its title. */
export function titleOf(plan: Plan | undefined): string | undefined {
  return /^# (.+)/.exec(plan?.text ?? "")?.[1]?.trim();
}

export function commentsFile(review: Review): Attached {
  return { name: `comments_v${review.version}.txt`, text: review.text };
}

export function zipFile(name: string, version: number, files: FileRef[]): Attached {
  return { name: `${name}_v${version}.zip`, zip: files };
}

/** Chats know no folders, so a file keeps its folder in its name only to tell it from a namesake. */
export function attach(files: FileRef[], version?: number): Attached[] {
  return files.map(({ path, hash }) => {
    const isAlone = files.filter((other) => baseName(other.path) === baseName(path)).length === 1;
    const name = isAlone ? baseName(path) : path.replaceAll("/", "-");
    return { name: version === undefined ? name : versionedName(name, version), hash };
  });
}

/** The whole project, unless its owners have it in a repository, or it is too large to be sent at each turn. */
export function wholeZip(head: Head): Attached[] {
  const files = head.repository ? [] : deliveredFiles(head);
  const isBulky =
    head.existingWork &&
    (files.length > MAX_ZIPPED_FILES || files.reduce((bytes, { size }) => bytes + size, 0) > LIMITS.fileBytes);
  return files.length === 0 || isBulky ? [] : [zipFile(head.name, head.version?.number ?? 0, files)];
}

/** These files of the current version, and the zip if the project has several. */
export function versionFiles(head: Head, files: FileRef[]): Attached[] {
  if (!head.version) return [];
  const { number } = head.version;
  const zip = programFiles(head).length > 1 ? wholeZip(head) : [];
  return [...attach(files.slice(0, MAX_LOOSE_FILES), number), ...zip];
}

export function versionMessage(head: Head, last: Version | undefined, stat: DiffStat, prose: string): Message {
  const [before, files] = [last?.files ?? [], head.version?.files ?? []];
  // Directions that have not changed are said again only at the end.
  const isKnown =
    last?.directions &&
    files.length > 1 &&
    JSON.stringify(last.directions) === JSON.stringify(head.version?.directions);
  const changed = changedFiles(before, files);
  const kept = new Set(pathsOf(files));
  const deleted = pathsOf(before).filter((path) => !kept.has(path));
  const heading = [
    `**Version ${head.version?.number}**`,
    some(pathsOf(changed)),
    deleted.length > 0 && `deleted ${some(deleted)}`,
    `+${stat.added} -${stat.removed}`,
  ];
  return {
    text: paragraphs(prose, lines(heading.filter(Boolean).join(" · "), !isKnown && howToRun(head, "file"))),
    files: versionFiles(head, changed),
  };
}

export function packagesMessage(head: Head, packages: string[]): Message {
  return {
    text: `The program needs ${some(packages, 20)}, which I do not know. Models sometimes invent names, and strangers register them. Install only what you recognise.`,
    notify: head.loop ? [head.actor.id] : [],
    buttons: [
      button(head, "Install", "allow", { stamped: true, style: "primary" }),
      button(head, "Do without", "deny", { stamped: true }),
    ],
  };
}
