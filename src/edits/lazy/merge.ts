import { Refusal } from "../../errors.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { applySplices, essence, isBlank, type Lines, quote, trimBlankEnds, withTabsLike } from "../lines.ts";
import { jumpsAround, mergeFragment } from "./fragment.ts";
import { mergeImports } from "./imports.ts";
import { intentOfCode } from "./intent.ts";
import { isMark, markElisions, trimmedIn } from "./markers.ts";
import type { Surroundings } from "./match.ts";
import { mergeMembers, scopeOf } from "./members.ts";
import { looseMembers, routeMethods } from "./methods.ts";
import { wordsInCode } from "./needs.ts";
import { indentOfPart, isDefinition, type Part, parseMembers, parseSnippet, partsOf, textOf } from "./parts.ts";
import { lastOfSeries } from "./placement.ts";
import { refuseStandIn } from "./stand-ins.ts";
import { intentOfDocument, intentOfText } from "./text-intent.ts";
import { isElision } from "./wording.ts";

/** A block of code, and the file that it is meant for. */
interface CodeEdit extends Surroundings {
  /** Absent for a new file. */
  old?: Lines;
  lines: Lines;
  /** The model saw only a part of the file, so the block cannot be all of it. */
  partial: boolean;
  /** Whole files were asked for. */
  wholeFiles?: boolean;
  /** The reply deleted the file before this block, which makes the block all of it. */
  replaces: boolean;
}

/** A merge compares each line of a snippet with each of its own and the file's. This bounds that, in characters squared. */
const MAX_WORK = 4e9;
const SMALL_SNIPPET = 4_000;

/** The file after a block of code, which is either all of it or a snippet to merge. */
export async function mergeCode(edit: CodeEdit): Promise<{ lines: Lines; whole: boolean }> {
  const { path, old = [], lines, partial } = edit;
  if (partial && !edit.old) throw new Refusal("You have not seen all of it, so edit it; do not replace it.");
  const marked = markElisions(path, old, lines);
  const elided = marked.some(isMark);
  if (old.every(isBlank)) {
    const elision = quote(lines.find(isElision) ?? "...");
    if (elided)
      throw new Refusal(`The file is new, so ${elision} stands for nothing. Check the path, or write it all out.`);
    return { lines, whole: true };
  }
  if (lines.every(isBlank)) throw new Refusal("Its block is empty. Send its contents, or write DELETE: and its path.");
  const mayBeWhole = !elided && !partial;
  const snippet = trimBlankEnds(withTabsLike(old, marked));
  if (edit.replaces && !mayBeWhole) throw new Refusal("It is deleted and then given only in part. Use SEARCH/REPLACE.");
  const isAsked = mayBeWhole && edit.wholeFiles && !edit.continues && !(await isFewDefinitions(path, old, snippet));
  const merged = edit.replaces || isAsked ? undefined : await mergeIfSnippet(edit, old, snippet, mayBeWhole);
  if (merged?.some(isMark))
    throw new Refusal("An elision stands where the file has no code to fill it. Write that part out.");
  refuseStandIn(path, old, snippet, merged);
  return { lines: merged ?? keepUntouchedEnd(old, lines), whole: !merged };
}

/** Even when asked for the whole file, a small model may send just the functions that it changed. */
async function isFewDefinitions(path: string, old: Lines, snippet: Lines): Promise<boolean> {
  if (!grammarOf(path)) return false;
  const fresh = (await parseSnippet(path, snippet)) ?? (await parseMembers(path, snippet)) ?? [];
  const code = fresh.filter((part) => part.kind !== "comment");
  const flat = (parts: Part[]) => parts.flatMap((part) => [part, ...part.children]).filter(isDefinition);
  const [before, after] = [flat(await partsOf(path, old)), flat(code)];
  const [names, texts] = [new Set(after.map(({ name }) => name)), new Set(after.map((part) => essence(textOf(part))))];
  const onlyChanges =
    before.some(({ name }) => !names.has(name)) && !before.some((part) => texts.has(essence(textOf(part))));
  const isFew = onlyChanges || snippet.length * 2 < old.length;
  return isFew && code.every(isDefinition) && before.some(({ name }) => names.has(name));
}

/** A fence cannot show the blank lines that end a file, so a block that only lacks those changes nothing. */
function keepUntouchedEnd(old: Lines, lines: Lines): Lines {
  return trimBlankEnds(old).join("\n") === trimBlankEnds(lines).join("\n") ? old : lines;
}

/** Undefined if the block is the whole file. */
async function mergeIfSnippet(
  edit: CodeEdit,
  old: Lines,
  snippet: Lines,
  mayBeWhole: boolean,
): Promise<Lines | undefined> {
  const { path } = edit;
  const parsed = jumpsAround(snippet) ? undefined : await parseSnippet(path, snippet);
  const members = !parsed && !jumpsAround(snippet) && grammarOf(path) ? await parseMembers(path, snippet) : undefined;
  const fresh = (parsed ?? members)?.filter((part) => !isQuotedComment(part, old));
  // Broken code is no proof of a fragment: as a whole file, it goes on to have its syntax error named.
  if (!fresh && mayBeWhole && isWholeText(path, old, snippet)) return undefined;
  const parts = fresh ? await partsOf(path, old) : [];
  const code = fresh?.filter((part) => part.kind !== "gap" && part.kind !== "comment") ?? [];
  const methods = new Set(members ? fresh?.filter((part) => part.kind !== "gap") : looseMembers(path, code, parts));
  const indented = code.filter((part) => !methods.has(part) && indentOfPart(part) !== "");
  const isTopLevel = methods.size === 0 && indented.length === 0;
  if (fresh && isTopLevel && mayBeWhole && intentOfCode(edit, parts, fresh) === "whole") return undefined;
  const size = snippet.join("\n").length;
  if (size > SMALL_SNIPPET && size * (size + old.join("\n").length) > MAX_WORK)
    throw new Refusal("The block is not the whole file, and is too large to merge. Use SEARCH/REPLACE.");
  const isStray = (part: Part) => !parts.some(({ name }) => isDefinition(part) && name === part.name);
  if (!fresh || indented.some(isStray) || (isTopLevel && isFragment(old, parts, code)))
    return mergeFragment(path, old, snippet);
  return mergeParts(edit, old, parts, fresh, methods);
}

function isWholeText(path: string, old: Lines, snippet: Lines): boolean {
  if (!grammarOf(path)) return intentOfDocument(old, snippet) === "whole";
  const startsInside =
    !old.slice(0, 1).includes(snippet[0] ?? "") && old.includes(snippet[0] ?? "") && snippet.length < old.length;
  return !startsInside && intentOfText(old, snippet) === "whole";
}

/** A comment of the file, shown only as context. */
function isQuotedComment(part: Part, old: Lines): boolean {
  return part.kind === "comment" && textOf(part).every((line) => trimmedIn(old).has(line.trim()));
}

/** Whether the snippet is lines from inside something, or bare statements, which only their neighbours can place. */
function isFragment(old: Lines, parts: Part[], code: Part[]): boolean {
  const names = new Set(parts.map((part) => part.name));
  if (code.some((part) => isDefinition(part) && names.has(part.name))) return false;
  const topLevel = new Set(old.filter((line) => !/^\s/.test(line)));
  const nested = new Set(old.filter((line) => /^\s/.test(line)).map((line) => line.trim()));
  const fromInside = (part: Part) => {
    const head = part.source[part.head]?.trim() ?? "";
    return part.kind !== "import" && nested.has(head) && !topLevel.has(head);
  };
  return (
    code.some(fromInside) ||
    (code.some((part) => part.kind === "statement" && !lastOfSeries(parts, part)) &&
      !code.some((part) => isDefinition(part) || part.kind === "import"))
  );
}

function mergeParts(setting: Surroundings, old: Lines, parts: Part[], fresh: Part[], loose: Set<Part>): Lines {
  const file = { parts, start: 0, end: old.length, indent: "", top: true };
  const topLevel = fresh.filter((part) => !loose.has(part) && part.kind !== "import");
  const splices = [
    ...mergeMembers(setting, file, topLevel),
    ...[...routeMethods(parts, fresh, loose)].flatMap(([host, members]) =>
      mergeMembers(setting, scopeOf(host), members),
    ),
  ];
  if (!fresh.some((part) => part.kind === "import")) return applySplices(old, splices);
  const removals = parts
    .filter((part) => part.kind === "import")
    .map(({ head, end }) => ({ start: head, end, lines: [] }));
  const used = new Set(wordsInCode(applySplices(old, [...splices, ...removals])));
  return applySplices(old, [...mergeImports(parts, fresh, used), ...splices]);
}
