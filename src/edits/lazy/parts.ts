import type { Block } from "../../syntax/block.ts";
import { grammarOf } from "../../syntax/grammars.ts";
import { outline } from "../../syntax/outline.ts";
import { withTree } from "../../syntax/parse.ts";
import { depthOf, indentOf, isBlank, isComment, type Lines } from "../lines.ts";
import { isMark } from "./markers.ts";

/** A block with its source, or what lies between blocks: an elision or a free-standing comment. */
export interface Part extends Omit<Block, "kind" | "children"> {
  kind: Block["kind"] | "comment" | "gap";
  head: number;
  children: Part[];
  /** All the lines of the file or snippet that it is in. */
  source: Lines;
}

export const textOf = (part: Part) => part.source.slice(part.start, part.end);
export const headLine = (part: Part) => part.source[part.head] ?? "";
export const indentOfPart = (part: Part) => indentOf(headLine(part));
export const isDefinition = (part: Part) => part.kind === "function" || part.kind === "class";
/** Without the comments and decorators above it. */
export const codeOf = (part: Part) => part.source.slice(part.head, part.end);
export const isDocstring = (part: Part) => part.kind === "statement" && /^\s*r?["']/.test(headLine(part));

export async function partsOf(path: string, lines: Lines): Promise<Part[]> {
  return toParts(lines, (await outline(path, masked(path, lines))) ?? [], 0, lines.length);
}

/** The parts of a snippet, or undefined if it is not made of whole definitions and statements. */
export async function parseSnippet(path: string, lines: Lines): Promise<Part[] | undefined> {
  const language = grammarOf(path);
  const parses = language && (await withTree(language, masked(path, lines), (root) => !root.hasError));
  return parses ? partsOf(path, lines) : undefined;
}

/** Methods that came without their class parse only inside one. */
export async function parseMembers(path: string, lines: Lines): Promise<Part[] | undefined> {
  const members = (await parseSnippet(path, ["class Wrapper {", ...lines, "}"]))?.[0]?.children;
  const isMethod = (part: Part) => part.kind === "function" && !/^(if|for|while|switch|catch)$/.test(part.name ?? "");
  return members?.some(isMethod) ? members : undefined;
}

/** Elisions become blank lines, or `pass` where Python needs a body. */
function masked(path: string, lines: Lines): string {
  const isPython = grammarOf(path)?.name === "Python";
  let previous = "";
  const text = lines.map((line) => {
    const needsBody = isPython && isMark(line) && /:\s*(#.*)?$/.test(previous);
    if (!isBlank(line) && !isComment(line)) previous = line;
    if (needsBody) return `${indentOf(line)}pass`;
    return isMark(line) ? "" : line;
  });
  return `${text.join("\n")}\n`;
}

function toParts(source: Lines, blocks: Block[], from: number, to: number): Part[] {
  const parts: Part[] = [];
  let row = from;
  const fillTo = (end: number) => {
    for (; row < end; row++) {
      if (isBlank(source[row])) continue;
      const kind = isMark(source[row]) ? "gap" : "comment";
      const last = parts.at(-1);
      if (kind === "comment" && last?.kind === kind && last.end === row) last.end++;
      else parts.push({ kind, start: row, head: row, end: row + 1, children: [], source });
    }
  };
  const real = blocks.filter((block) => !isMark(source[block.head ?? block.start]));
  for (const [at, block] of real.entries()) {
    fillTo(block.start);
    const part = toPart(source, block, real[at + 1]?.start ?? to);
    parts.push(part);
    row = part.end;
  }
  fillTo(to);
  return parts;
}

function toPart(source: Lines, block: Block, limit: number): Part {
  const head = block.head ?? block.start;
  // Python has no closing brace, so the parser cannot know that an elision at the end of a body is inside it.
  const openEnded = block.body ? block.body.end === block.end : /^\s*\w.*:\s*(#.*)?$/.test(source[head] ?? "");
  let { end } = block;
  for (
    let row = end;
    openEnded && row < limit && (isBlank(source[row]) || depthOf(source[row]) > depthOf(source[head]));
    row++
  ) {
    if (!isBlank(source[row])) end = row + 1;
  }
  const body = block.body && openEnded ? { ...block.body, end } : block.body;
  const children = block.kind === "class" && body ? toParts(source, block.children, body.start, body.end) : [];
  return { ...block, head, end, body, children, source };
}
