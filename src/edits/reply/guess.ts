import { filesWith } from "../../context/texts.ts";
import type { TextFiles } from "../../files/files.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import type { ApplyOptions, Edit } from "../edit.ts";
import { freeNames } from "../lazy/needs.ts";
import { isElision } from "../lazy/wording.ts";
import { depthOf, essence, isComment, type Lines, nonBlank, toLines, wordsOf } from "../lines.ts";
import { completePath } from "../paths.ts";
import { definedNames, importsFrom, isQuotation, isTranscript, runsCommand } from "./examples.ts";
import { type Mention, mentionsIn } from "./mentions.ts";
import { pathInLabel, suits } from "./names.ts";

/** A block with no path of its own, and what surrounds it. */
interface Unlabelled {
  tag: string;
  lines: Lines;
  /** The prose since the block before. */
  intro: Lines;
  earlier: readonly Edit[];
  /** Whether the reply has named files outright, in which case its other blocks are seldom files. */
  anyNamed: boolean;
  files: TextFiles;
  options: ApplyOptions;
}

/** "shown": it is no edit. "doubtful": it may be one, so the reply's other edits must not apply without it. */
type Role = "edit" | "shown" | "doubtful";
/** An edit has no path if it is unknown which file it is for. */
type Guess = { role: Role; path?: string; mentioned?: boolean };

/** What an unlabelled block is, by its code and by the file names around it. */
export function guessFile(block: Unlabelled): Guess {
  const { tag, lines, intro, files, options } = block;
  const heading = intro.map((line) => pathInLabel(line, files)).findLast((path) => path && suits(tag, path));
  if (lines.every((line) => !line.trim()))
    return heading && !files.has(heading) ? { role: "edit", path: heading, mentioned: true } : { role: "shown" };
  const mentions = heading ? [{ path: heading, unclear: false }] : mentionsFor(block);
  const [mention, another] = mentions;
  const path = mention ? completePath(mention.path, files.has(mention.path) ? [] : files.keys()) : impliedPath(block);
  if (isTranscript(tag, lines, path) || runsCommand(lines, path)) return { role: "shown" };
  if (path === undefined) return { role: roleWithoutFile(block) };
  const old = contentSoFar(path, block);
  if (old && !options.wholeFiles && isQuotation(lines, old)) return { role: "shown" };
  const role = grammarOf(path)
    ? roleOfCode(block, path, old, !!mention)
    : heading
      ? "edit"
      : roleOfText(block, path, old);
  const isUnclear = another || (mention?.unclear && !old) || (!heading && isRival(block, path));
  return { role, path: isUnclear ? undefined : path, mentioned: !!mention };
}

function roleOfCode(block: Unlabelled, path: string, old: Lines | undefined, mentioned: boolean): Role {
  const { tag, lines, anyNamed, intro } = block;
  if (lines.some(isElision)) return "edit";
  if (importsFrom(lines, path) || (/^(py|python3?|)$/.test(tag) && !looksLikeCode(lines))) return "shown";
  const isStray = anyNamed && !mentioned && intro.length > 0;
  if (definedNames(lines).length > 0) return isStray && !homeOfDefinitions(block) ? "doubtful" : "edit";
  const defined = new Set(definedNames(old ?? []));
  const code = nonBlank(lines).filter((line) => !isComment(line));
  const variableOf = (line: string) => /^\s*(?:const |let |var )?([\w.]+) :?= /.exec(line)?.[1];
  const variables = new Set(old?.map(variableOf));
  const free = [...freeNames(code.join("\n"))];
  const reachesIn = depthOf(code[0]) > 0 || free.some((name) => variables.has(name) || /^(self|this)$/.test(name));
  const onlySets = code.every((line) => /^(import|from|use) /.test(line) || variables.has(variableOf(line) ?? ""));
  const calls = wordsOf(code.join(" ")).some((name) => defined.has(name));
  if (reachesIn || (onlySets && !calls)) return tag || mentioned || !anyNamed ? "edit" : "doubtful";
  const isOutput = tag === "" && !mentioned && (block.earlier.length > 0 || (old !== undefined && intro.length > 0));
  if (isOutput && !sharesLine(code, old)) return "shown";
  const opensBlock = code.some((line) => /(\{|=>)$/.test(line.trimEnd()));
  if (!isStray && (defined.size === 0 || opensBlock)) return "edit";
  // A few calls of what the file defines show how to use it.
  return calls && !mentioned ? "shown" : "doubtful";
}

/** A block of text may as well be what a program prints, or writes to that file. */
function roleOfText({ tag, lines, intro, earlier, files }: Unlabelled, path: string, old: Lines | undefined): Role {
  if (intro.length === 0 || sharesLine(lines, old)) return "edit";
  const names = (text: string) => text.includes(`"${path}"`) || text.includes(`'${path}'`);
  const isData =
    /\.(txt|csv|tsv|jsonl?)$/.test(path) &&
    (earlier.some((edit) => edit.kind === "code" && edit.lines.some(names)) ||
      [...filesWith(files, wordsOf(path))].some(([source, text]) => grammarOf(source) && names(text)));
  return isData || (old && tag === "") ? "doubtful" : "edit";
}

function sharesLine(lines: Lines, old: Lines = []): boolean {
  const known = new Set(old.map((line) => line.trim()));
  return lines.some((line) => /\w/.test(line) && known.has(line.trim()));
}

/** A second version of something that the reply has already written may be an alternative to the first. */
function isRival({ lines, earlier, files }: Unlabelled, path: string): boolean {
  const outermost = (code: Lines) =>
    definedNames(code.filter((line) => depthOf(line) === 0 && !/^(class|impl)\b/.test(line)));
  const names = new Set(outermost(lines));
  const before = earlier.findLast((edit) => edit.path === path);
  if (before?.kind !== "code" || essence(before.lines) === essence(toLines(files.get(path) ?? ""))) return false;
  return essence(before.lines) !== essence(lines) && outermost(before.lines).some((name) => names.has(name));
}

/** The file meant when the reply names none at all. */
export function fallbackPath(tag: string, files: TextFiles, options: ApplyOptions): string | undefined {
  const [only] = files.size === 1 ? files.keys() : [];
  const path = options.defaultPath ?? only;
  if (path !== undefined)
    return suits(tag, path) || (options.defaultPath && !grammarOf(path) && !isTranscript(tag, [])) ? path : undefined;
  return files.size === 0 ? options.nameUnnamed?.(tag) : undefined;
}

const looksLikeCode = (lines: Lines) =>
  lines.some((line) => /[=({;]|^\s*(import|from|class|package|return) /.test(line));

/** The files that the nearest line to name any names. Of several, those that the block does not rule out. */
function mentionsFor(block: Unlabelled): Mention[] {
  const { intro, tag, lines, files, anyNamed } = block;
  const isCode = definedNames(lines).length > 0;
  const named = intro
    .slice(isCode && !anyNamed ? -6 : -1)
    .map((line) => mentionsIn(line, tag, files).filter(({ path }) => !isCode || tag !== "" || grammarOf(path)))
    .findLast((found) => found.length > 0);
  if (!named || named.length === 1) return named ?? [];
  const home = homeOfDefinitions(block);
  const atHome = named.filter(({ path }) => `/${home}`.endsWith(`/${path}`));
  const unused = named.filter(({ path }) => !importsFrom(lines, path) && !lines.some((line) => line.includes(path)));
  return [atHome, unused, named].find((found) => found.length > 0) ?? [];
}

function impliedPath(block: Unlabelled): string | undefined {
  const { tag, earlier, anyNamed, files, options } = block;
  const previous = earlier.at(-1)?.path;
  const continues = previous !== undefined && suits(tag, previous) && grammarOf(previous);
  if (anyNamed) return continues ? (homeOfDefinitions(block) ?? previous) : undefined;
  if (continues && files.size <= 1) return previous;
  return (options.defaultPath ? undefined : homeOfDefinitions(block)) ?? fallbackPath(tag, files, options);
}

function filesDefining({ tag, lines, files }: Unlabelled): string[] {
  const names = new Set(definedNames(lines));
  if (names.size === 0) return [];
  const defines = (text: string) => definedNames(toLines(text)).some((name) => names.has(name));
  return [...new Map([...names].flatMap((name) => [...filesWith(files, [name])]))]
    .filter(([path, text]) => grammarOf(path) && suits(tag, path) && defines(text))
    .map(([path]) => path);
}

/** The one file that already defines what the block does. Every program has a `main`, so that proves nothing. */
function homeOfDefinitions(block: Unlabelled): string | undefined {
  const homes = filesDefining(block);
  return homes.length === 1 && !definedNames(block.lines).includes("main") ? homes[0] : undefined;
}

function roleWithoutFile(block: Unlabelled): Role {
  const { tag, lines, files, earlier } = block;
  if (lines.some(isElision)) return "edit";
  const homes = filesDefining(block);
  if (homes.some((path) => isQuotation(lines, toLines(files.get(path) ?? "")))) return "shown";
  if (homes.length > 0 || (files.size === 0 && earlier.length === 0 && looksLikeCode(lines))) return "edit";
  return definedNames(lines).length > 0 || /^(css|scss|html|toml|makefile|dockerfile)$/.test(tag)
    ? "doubtful"
    : "shown";
}

function contentSoFar(path: string, { files, earlier }: Unlabelled): Lines | undefined {
  const written = earlier.findLast((edit) => edit.path === path);
  const text = files.get(path);
  if (written?.kind === "code") return written.lines;
  return text === undefined ? undefined : toLines(text);
}
