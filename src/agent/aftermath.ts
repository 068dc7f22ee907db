import { isNotebook, readNotebook } from "../context/notebook/cells.ts";
import { shownText } from "../context/shown.ts";
import { toBytes, toText } from "../files/files.ts";
import { basename, dirname } from "../files/paths.ts";
import { some } from "../text/markdown.ts";
import { GITIGNORE, IgnoreRules } from "../transfer/ignored.ts";
import { foldersOf, isProjectPath } from "../transfer/paths.ts";
import { unwantedPart } from "../transfer/unwanted.ts";
import type { ShellResult } from "../verify/verifier.ts";

// Which of a command's changes are work, and which are only what running leaves behind.

export interface Forbidden {
  path: string;
  /** Completes "it is ...". */
  reason: string;
}

/** The project's files before the command. */
export interface Before {
  /** Of any kind. */
  has(path: string): boolean;
  text(path: string): string | undefined;
  paths(): string[];
  refusal(path: string): string | undefined;
}

export interface Aftermath {
  kept: Map<string, string | null>;
  forbidden: Forbidden[];
  /** New files that stay in the folder, and out of the version. */
  byProducts: string[];
}

/** One sentence for each reason, with the paths that share it. */
export function explainForbidden(forbidden: Forbidden[]): string {
  const reasons = [...new Set(forbidden.map(({ reason }) => reason))];
  const pathsFor = (reason: string) => forbidden.filter((each) => each.reason === reason).map(({ path }) => path);
  return reasons.map((reason) => `${some(pathsFor(reason))} cannot be changed: it is ${reason}.`).join(" ");
}

/** For new files, by the project's .gitignore files and by the names that no project keeps. */
export function ignoredIn({ text }: Pick<Before, "text">): (path: string) => boolean {
  const known = new Map<string, IgnoreRules>();
  function rulesAt(folder: string): IgnoreRules {
    const prefix = folder === "." ? "" : `${folder}/`;
    const [above, own] = [
      known.get(folder) ?? (prefix ? rulesAt(dirname(folder)) : new IgnoreRules()),
      text(prefix + GITIGNORE),
    ];
    if (!known.has(folder)) known.set(folder, own === undefined ? above : above.with(prefix, toBytes(own)));
    return known.get(folder) ?? above;
  }
  return (path) => !isProjectPath(path) || unwantedPart(path) !== undefined || rulesAt(dirname(path)).ignores(path);
}

/** A new file is work if the command names it or the new folder that it lies in, or if it may take the place of one that is gone. */
export function aftermathOf(command: string, { written, removed }: ShellResult, before: Before): Aftermath {
  const aftermath: Aftermath = { kept: new Map(), forbidden: [], byProducts: [] };
  const isIgnored = ignoredIn(before);
  const gone = removed.filter((path) => before.has(path));
  const words = new Set(command.split(/[\s"'`/<>|;&()=,{}]+/));
  const isNamed = (path: string) =>
    words.has(basename(path)) || (path.includes(" ") && command.includes(basename(path)));
  let folders: Set<string> | undefined;
  const isInNamedFolder = (path: string) =>
    foldersOf(path).some((folder) => {
      if (!isNamed(folder)) return false;
      folders ??= new Set(before.paths().flatMap(foldersOf));
      return !folders.has(folder);
    });

  function take(path: string, text: string | null | undefined): void {
    const reason = before.refusal(path) ?? (text === undefined ? "no longer readable as what it was" : undefined);
    if (reason) aftermath.forbidden.push({ path, reason });
    else aftermath.kept.set(path, text ?? null);
  }

  for (const path of gone) take(path, null);
  for (const [path, bytes] of written) {
    if (!before.has(path) && isIgnored(path)) continue;
    const isBroken = isNotebook(path) && !readNotebook(toText(bytes) ?? "");
    const text = isBroken ? undefined : shownText(path, bytes);
    if (before.has(path)) {
      if (text === undefined || text !== before.text(path)) take(path, text);
    } else if (text !== undefined && (gone.length > 0 || isNamed(path) || isInNamedFolder(path))) take(path, text);
    else aftermath.byProducts.push(path);
  }
  return aftermath;
}
