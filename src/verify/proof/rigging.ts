import type { SyntaxNode } from "../../syntax/parse.ts";
import type { Replacement } from "../../syntax/splice.ts";

/** An assertion held for a wrong value, or a test returned false. */
export type Alarm = "equal" | "false";

/** A test file as the control run has it. */
export interface Rigged {
  splices: Replacement[];
  /** The tests that cannot pass any more, as the report names them after the file. Empty for the file itself. */
  doomed: string[];
}

/** `alarm` gives two string literals. A test raises the alarm by failing with the two joined. */
export type Rig = (root: SyntaxNode, alarm: (kind: Alarm, line: number) => [string, string]) => Rigged;

export const lineOf = (node: SyntaxNode): number => node.startPosition.row + 1;

/** Of the two sides of an assertion, the one that says what is expected: the second, unless only that has a call. */
export function expectedOf(first: SyntaxNode, second: SyntaxNode): SyntaxNode {
  const calls = (node: SyntaxNode) => node.descendantsOfType(["call", "call_expression"]).length > 0;
  const isLiteral = (node: SyntaxNode) => /^[-\d"'[{]/.test(node.text);
  return !isLiteral(second) && (isLiteral(first) || (calls(second) && !calls(first))) ? first : second;
}

/** A literal of the same kind with another value, which a result cannot tell from a real expectation. */
export function wrongLiteral(literal: string): string | undefined {
  if (/^-?(0|[1-9]\d{0,8})$/.test(literal)) return String(Number(literal) ^ 1);
  return /^("[^"\n]*"|'[^'\n]*')$/.test(literal) ? `${literal.slice(0, -1)}x${literal[0]}` : undefined;
}

/** The statement, with one node in it replaced. */
export function withOther(statement: SyntaxNode, node: SyntaxNode, text: string): string {
  const at = node.startIndex - statement.startIndex;
  return statement.text.slice(0, at) + text + statement.text.slice(at + node.text.length);
}
