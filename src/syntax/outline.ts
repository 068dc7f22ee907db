import type { Block } from "./block.ts";
import { define } from "./definitions.ts";
import { grammarOf } from "./grammars.ts";
import { namedChildren, type SyntaxNode, withTree } from "./parse.ts";

/** Not blocks of their own: they belong to what follows. */
const LEADERS = new Set(["comment", "line_comment", "block_comment", "attribute_item", "decorator"]);
/** Of classes within classes. */
const MAX_DEPTH = 20;

/** The blocks of a file in order, never sharing a line. Undefined for text in no known language. */
export async function outline(path: string, text: string): Promise<Block[] | undefined> {
  const language = grammarOf(path);
  return language && withTree(language, text, (root) => blocksIn(root, 0, text.split("\n")));
}

function blocksIn(parent: SyntaxNode, firstLine: number, lines: string[], depth = 0): Block[] {
  const blocks: Block[] = [];
  for (const node of membersOf(parent)) {
    const previous = blocks.at(-1);
    const { row } = node.startPosition;
    if (previous && row < previous.end) previous.end = Math.max(previous.end, endOf(node));
    else if (row >= firstLine) blocks.push(toBlock(node, previous?.end ?? firstLine, lines, depth));
  }
  return blocks;
}

function membersOf(parent: SyntaxNode): SyntaxNode[] {
  return namedChildren(parent).flatMap((node) => {
    if (node.type === "enum_body_declarations") return membersOf(node);
    return LEADERS.has(node.type) ? [] : [node];
  });
}

function toBlock(node: SyntaxNode, floor: number, lines: string[], depth: number): Block {
  const { kind, name, owner, named, body: bodyNode } = define(node);
  const end = endOf(node);
  const body = bodyNode && linesInside(bodyNode, end);
  // Only comments and decorators lie between two blocks, so whatever touches this one leads it.
  let start = node.startPosition.row;
  while (start > floor && lines[start - 1]?.trim()) start--;
  const head = (named ?? node).startPosition.row;
  const children =
    kind === "class" && bodyNode && body && depth < MAX_DEPTH ? blocksIn(bodyNode, body.start, lines, depth + 1) : [];
  return { kind, name, owner, start, end, head, body, children };
}

function endOf(node: SyntaxNode): number {
  const { row, column } = node.endPosition;
  return column === 0 && row > node.startPosition.row ? row : row + 1;
}

function linesInside(body: SyntaxNode, blockEnd: number): Block["body"] {
  if (body.lastChild?.type === "}") return span(body.startPosition.row + 1, body.endPosition.row);
  if (body.type !== "block") return undefined;
  let colon = body.previousSibling;
  while (colon && colon.type !== ":") colon = colon.previousSibling;
  return colon ? span(colon.startPosition.row + 1, blockEnd) : undefined;
}

function span(start: number, end: number): Block["body"] {
  return start < end ? { start, end } : undefined;
}
