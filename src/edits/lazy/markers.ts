import { grammarOf } from "../../syntax/grammars.ts";
import { depthOf, indentOf, isBlank, isComment, type Lines, perText } from "../lines.ts";
import { definedNames } from "../reply/examples.ts";
import { elisionIn, isElision } from "./wording.ts";

/** Every elision is rewritten to this, after its indentation. No text file holds it. */
export const MARK = "\0";
export const isMark = (line: string | undefined) => line?.endsWith(MARK) ?? false;
export const isCloser = (line = "") => /^\s*([)\]}]|<\/|\/?>)/.test(line);

export const trimmedIn = perText((lines) => new Set(lines.map((line) => line.trim())));

// A token that is never closed runs to the end of its line or of the text, so nothing is read twice.
const within = (open: string, close = open) => String.raw`${open}(?:\\[^]?|[^\\])*?(?:${close}|$)`;
const inLine = (mark: string) => String.raw`${mark}(?:\\.|[^${mark}\\\n])*${mark}?`;
const tokensOf = (...kinds: string[]) => new RegExp([...kinds, within('"""'), inLine('"'), inLine("'")].join("|"), "g");
const PYTHON_TOKENS = tokensOf("#.*", within("'''"));
const BRACE_TOKENS = tokensOf("//.*", within("/\\*", "\\*/"), within("`"));
const MARKDOWN_TOKENS = /^```[\s\S]*?^```/gm;

/** The rows that continue a string, a block comment or a Markdown fence. They are text, whatever they look like. */
export function quotedRows(path: string, lines: Lines): Set<number> {
  const language = grammarOf(path);
  const tokens = language && (language.name === "Python" ? PYTHON_TOKENS : BRACE_TOKENS);
  const text = `${lines.join("\n")}\n`;
  const rows = new Set<number>();
  let [row, lineEnd] = [0, lines[0]?.length ?? 0];
  for (const token of text.matchAll(tokens ?? MARKDOWN_TOKENS)) {
    if (token.index + token[0].length === text.length) break;
    while (lineEnd < token.index) lineEnd += (lines[++row]?.length ?? 0) + 1;
    while (lineEnd < token.index + token[0].length - 1) {
      lineEnd += (lines[++row]?.length ?? 0) + 1;
      rows.add(row);
    }
  }
  return rows;
}

/** The snippet with each line that stands for left-out code rewritten to `MARK`. */
export function markElisions(path: string, old: Lines, snippet: Lines): Lines {
  const known = trimmedIn(old);
  const lines = snippet.flatMap((line) => (known.has(line.trim()) ? line : unfold(path, line, old)));
  const quoted = quotedRows(path, lines);
  const elides = (line: string, row: number) => {
    const verdict = quoted.has(row) || (path.endsWith(".md") && /^#+ \w/.test(line)) ? undefined : elisionIn(line);
    if (!verdict || (known.has(line.trim()) && settingsIn(old).has(settingOf(lines, row)))) return false;
    if (line.trim() === "...") return dotsElide(path, old, lines, row);
    // In a new file, a comment such as "no change" describes the program.
    if (verdict === "sure") return old.length > 0 || /\.{3}|…|rest of|brevity|existing code|as before/i.test(line);
    return old.length > 0 && !known.has(line.trim()) && !headsNewCode(lines, row, known);
  };
  return alignMarks(lines.map((line, row) => (elides(line, row) ? indentOf(line) + MARK : line)));
}

/** Puts an elision that shares its line, as in `f() { ... }` or `def f(): # unchanged`, on a line of its own. */
function unfold(path: string, line: string, old: Lines): Lines {
  if (line.length > 300 || isComment(line) || !grammarOf(path)) return [line];
  const indent = indentOf(line);
  const [, open, inside = "", close] = /^(.*[{[])\s*(\.{3}|\/\*.*\*\/)\s*([}\]][;,)]*)\s*$/.exec(line) ?? [];
  if (
    open &&
    elisionIn(inside) &&
    (inside === "..."
      ? /[=)>\w] [{[]$/.test(open) && old.length > 0
      : isElision(inside) || trimmedIn(old).has(open.trim()))
  ) {
    return [open, `${indent}    // ...`, indent + close];
  }
  const [, header, dots, comment = ""] = /^(\s*(?:async def|def|class) .*?:) +(\.{3}|pass) *(#.*)?$/.exec(line) ?? [];
  const stub = dots === "..." && trimmedIn(old).has(header?.trim() ?? "");
  if (header && (stub || (dots && isElision(comment)))) return [header, `${indent}    # ...`];
  return [line];
}

function neighbour(lines: Lines, row: number, step: 1 | -1): string | undefined {
  let at = row + step;
  while (at >= 0 && at < lines.length && isBlank(lines[at])) at += step;
  return lines[at];
}

/** A line with the two around it. */
const settingOf = (lines: Lines, row: number) =>
  [neighbour(lines, row, -1), lines[row], neighbour(lines, row, 1)].map((line) => line?.trim()).join("\n");
const settingsIn = perText((old) => new Set(old.flatMap((line, row) => (elisionIn(line) ? settingOf(old, row) : []))));

/** A bare `...` is real Python where it is the whole body of something new, or of a stub. */
function dotsElide(path: string, old: Lines, lines: Lines, row: number): boolean {
  const language = grammarOf(path)?.name;
  if (language !== "Python") return old.length > 0 || language !== undefined;
  const wholeBody =
    /(:|"""|''')\s*(#.*)?$/.test(neighbour(lines, row, -1) ?? "") &&
    depthOf(neighbour(lines, row, 1)) < depthOf(lines[row]);
  if (!wholeBody) return old.length > 0;
  const scopes = scopesIn(lines);
  const opener = scopes[row]?.parent ?? 0;
  if (/^\s*@.*(overload|abstractmethod)/.test(lines[opener - 1] ?? "")) return false;
  return filledScopesIn(old).has(scopes[opener]?.fullName ?? "");
}

/** For each row, its name, that name after its parent's, and the row that it is nested under. */
const scopesIn = perText((lines) => {
  const open: { row: number; name: string; depth: number }[] = [];
  return lines.map((line, row) => {
    if (isBlank(line) || isCloser(line) || isComment(line)) return undefined;
    const [name, depth] = [definedNames([line])[0] ?? line.trim().slice(0, 200), depthOf(line)];
    while ((open.at(-1)?.depth ?? -1) >= depth) open.pop();
    const parent = open.at(-1);
    open.push({ row, name, depth });
    return { name, fullName: parent ? `${parent.name}\n${name}` : name, parent: parent?.row };
  });
});

const filledScopesIn = perText((old) => {
  const filled = scopesIn(old).filter((scope, row) => scope && neighbour(old, row, 1)?.trim() !== "...");
  return new Set(filled.flatMap((scope) => [scope?.name, scope?.fullName]));
});

/** An ordinary comment sits right on top of the new code that it describes, or continues another. */
function headsNewCode(lines: Lines, row: number, known: Set<string>): boolean {
  const next = lines[row + 1] ?? "";
  if (isComment(lines[row - 1] ?? "") || isComment(next)) return true;
  return !isBlank(next) && depthOf(next) === depthOf(lines[row]) && !known.has(next.trim());
}

/** An elision above a closing brace or a method belongs inside, however it was indented. */
function alignMarks(lines: Lines): Lines {
  return lines.map((line, row) => {
    const next = isMark(line) ? neighbour(lines, row, 1) : undefined;
    if (next === undefined || depthOf(line) > depthOf(next)) return line;
    if (/^\s*[)\]}]/.test(next)) return `${indentOf(next)}  ${MARK}`;
    return definedNames([next]).length > 0 || /^\s*@/.test(next) ? indentOf(next) + MARK : line;
  });
}
