import { essence, similarity } from "../lines.ts";
import { refuseThinned } from "./doubts.ts";
import { refuseLostLocal } from "./excerpts.ts";
import { importedNames } from "./imports.ts";
import { byIdentity, identityOf, parameterTypes, type Surroundings } from "./match.ts";
import { isHollowed, renamedAmong } from "./members.ts";
import { needsTheRest, wordsInCode } from "./needs.ts";
import { codeOf, headLine, isDefinition, isDocstring, type Part, textOf } from "./parts.ts";
import { isVersionOf } from "./same-statement.ts";
import { type BlockKind, doubt, intentOfText, TINY } from "./text-intent.ts";

interface Comparison {
  /** Functions, classes and variables of the file that the block lacks, members included. */
  lost: Part[];
  added: Part[];
  /** Each old function that the block shows, with its new version. */
  kept: [old: Part, fresh: Part][];
}

export function intentOfCode(setting: Surroundings, old: Part[], fresh: Part[]): BlockKind {
  const comparison = compareParts(setting, old, fresh);
  const { lost, added, kept } = comparison;
  if (lacksPreamble(old, fresh) && kept.length > 0) return "snippet";
  if (needsTheRest(old, fresh, lost) || kept.some(([was, now]) => isHollowed(was, now))) return "snippet";
  for (const [was, now] of kept) refuseLostLocal(was, now);
  if (!old.some(isDefinition)) return intentOfScript(old, fresh);
  if (old.some(isEntry) && !fresh.some(isEntry)) return "snippet";
  const unexplained = unexplainedLosses(setting, old, fresh, comparison);
  if (unexplained.length > 0) return intentDespiteLosses(setting, old, fresh, { ...comparison, lost: unexplained });
  const started = new Set(fresh.filter(isEntry).flatMap((part) => wordsInCode(codeOf(part))));
  const movedIntoMain = added.some(({ name }) => name === "main" && started.has(name));
  if (!movedIntoMain) refuseLostStatements(old, fresh);
  return "whole";
}

/** A loss is explained if the definition was renamed, moved, or left with no caller. */
function unexplainedLosses(
  setting: Surroundings,
  old: Part[],
  fresh: Part[],
  { lost, added, kept }: Comparison,
): Part[] {
  const words = new Set(wordsInCode(fresh[0]?.source ?? []));
  const oldUses = new Set(kept.flatMap(([part]) => wordsInCode(textOf(part))));
  // A list of exports calls nothing, and a snippet shortens it to what it shows.
  const callers = old.filter(
    (part) => isEntry(part) && !/^(module\.exports = |export (default )?)\{/.test(headLine(part)),
  );
  const entryUses = new Set(fresh.some(isEntry) ? callers.flatMap((part) => wordsInCode(textOf(part))) : []);
  const imported = new Set(fresh.filter((part) => part.kind === "import").flatMap(importedNames));
  const isRenamed = renamedAmong(added);
  const swapsConstants = lost.every(isVariable) && fresh.some(isVariable) && kept.length > 0;
  const looksWhole = kept.some(isRepeated) || (hasFrame(old, fresh) && fresh.length > 1);
  const isAccountedFor = (part: Part) => {
    const name = part.name ?? "";
    if (imported.has(name) || isRenamed(part)) return true;
    const orphaned = (oldUses.has(name) || entryUses.has(name)) && !words.has(name) && !setting.usedElsewhere(name);
    return looksWhole ? orphaned || isVariable(part) : swapsConstants && orphaned;
  };
  return lost.filter((part) => !isAccountedFor(part));
}

/** Definitions with nothing around them leave the file's docstring and `#!` line alone. */
function lacksPreamble(old: Part[], fresh: Part[]): boolean {
  const hasPreamble = old.some(isDocstring) || (old[0]?.source[0]?.startsWith("#!") ?? false);
  return hasPreamble && fresh.every(isDefinition) && !fresh[0]?.source[0]?.startsWith("#!");
}

/** With all of the definitions but only some of the top-level code, a block may be either. */
function refuseLostStatements(old: Part[], fresh: Part[]): void {
  const statements = (parts: Part[]) =>
    parts.filter((part) => part.kind === "statement" && !isDocstring(part)).map(codeOf);
  const [before, after] = [statements(old), statements(fresh)];
  const last = before.at(-1)?.slice(0, 50) ?? [];
  const endsAlike = after.some((code) => similarity(code, last) >= 0.5 || isVersionOf(code, last));
  const shrinks = (fresh[0]?.source.length ?? 0) < (old[0]?.source.length ?? 0) * 0.8;
  const mostlyGone = before.flat().length > 2 * after.flat().length + TINY;
  if (shrinks && (mostlyGone || (after.length < before.length && !endsAlike)))
    throw doubt("some of the top-level code");
}

function intentDespiteLosses(
  setting: Surroundings,
  old: Part[],
  fresh: Part[],
  { lost, kept, added }: Comparison,
): BlockKind {
  const names = lost
    .slice(0, 5)
    .map((part) => `\`${part.name}\``)
    .join(", ");
  const repeated = kept.filter(isRepeated);
  const isProgram = fresh.some(isEntry);
  if (lost.some((part) => setting.usedElsewhere(part.name ?? ""))) {
    if (isProgram && kept.length === 0) throw doubt(`${names}, which other files use`);
    return "snippet";
  }
  // A snippet has no reason to repeat what it does not change, or to bring a new way of starting the program.
  if (isProgram && (repeated.length >= lost.length || startsAnew(old, fresh, added))) return "whole";
  if (isProgram && hasFrame(old, fresh)) throw doubt(names);
  if (repeated.length >= lost.length) throw doubt(names);
  if (setting.continues || !fresh.some((part) => isDefinition(part) || isEntry(part))) return "snippet";
  const [only, another] = old.filter((part) => part.name !== undefined);
  // Another function for a file that has just one may take its place, or join it.
  if (only && !another && kept.length === 0 && lost.includes(only)) throw doubt(names);
  return "snippet";
}

const isVariable = (part: Part) => part.kind === "variable";

/** Shown although it does not change. Snippets show constructors out of habit, so those do not count. */
function isRepeated([was, now]: [Part, Part]): boolean {
  return essence(textOf(was)) === essence(textOf(now)) && !/^(__init__|constructor)$/.test(was.name ?? "");
}

/** Code that runs or exports the file. */
function isEntry(part: Part): boolean {
  if (part.kind === "statement") return !isDocstring(part);
  const isMain = (one: Part) =>
    one.name === "main" && !/^\s*(async |export )*(def|function|const) /.test(headLine(one));
  return isMain(part) || part.children.some(isMain) || part.name === "module.exports";
}

/** The entry point runs only new definitions, and has let go of the old ones. */
function startsAnew(old: Part[], fresh: Part[], added: Part[]): boolean {
  const shown = byIdentity(fresh);
  const survivors = old.filter(
    (part) => isDefinition(part) && part.name !== "main" && shown.has(identityOf(part) ?? ""),
  );
  const startsLikeAFile = !old.some((part) => part.kind === "import") || fresh.some((part) => part.kind === "import");
  return survivors.length === 0 && added.length > 0 && startsLikeAFile;
}

/** The block opens with imports and closes with an entry point, as far as the file does. */
function hasFrame(old: Part[], fresh: Part[]): boolean {
  const signs = [(part: Part) => part.kind === "import", isEntry].filter((sign) => old.some(sign));
  return signs.length > 0 && signs.every((sign) => fresh.some(sign));
}

function compareParts(setting: Surroundings, old: Part[], fresh: Part[]): Comparison {
  const [before, after] = [byIdentity(old), byIdentity(fresh)];
  const added = [...after].flatMap(([identity, parts]) => (before.has(identity) ? [] : parts));
  const result: Comparison = { lost: [], added, kept: [] };
  for (const [identity, parts] of before) {
    const versions = after.get(identity) ?? [];
    if (parts[0]?.kind === "class" && versions.length > 0) {
      const members = (classes: Part[]) => classes.flatMap((part) => part.children);
      const inner = compareParts(setting, members(parts), members(versions));
      const isRecord =
        !members(parts).some(isDefinition) && inner.lost.length < members(parts).filter(identityOf).length;
      for (const part of isRecord ? [] : inner.lost) result.lost.push(part);
      for (const part of inner.added) result.added.push(part);
      for (const pair of inner.kept) result.kept.push(pair);
      continue;
    }
    const overloaded = setting.path.endsWith(".java") && versions.length < parts.length;
    const overloads = new Map(overloaded ? versions.map((other) => [parameterTypes(other), other]) : []);
    for (const [at, part] of parts.entries()) {
      const version = overloaded ? overloads.get(parameterTypes(part)) : (versions[at] ?? versions.at(-1));
      if (!version) result.lost.push(part);
      else if (isDefinition(part)) result.kept.push([part, version]);
    }
  }
  return result;
}

/** For a file that is only statements and variables. */
function intentOfScript(old: Part[], fresh: Part[]): BlockKind {
  const shown = byIdentity(fresh);
  const variables = old.filter((part) => part.kind === "variable");
  const missing = variables.filter((part) => !shown.has(identityOf(part) ?? ""));
  const onlySets = fresh.every((part) => part.kind === "variable" || part.kind === "comment" || part.kind === "import");
  if (onlySets && (old.some(isEntry) || missing.length * 2 > variables.length)) return "snippet";
  const [oldLines = [], lines = []] = [old[0]?.source, fresh[0]?.source];
  refuseThinned(oldLines, lines);
  return intentOfText(oldLines, lines);
}
