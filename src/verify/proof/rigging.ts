import { namedChildren, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement } from "../../syntax/splice.ts";

/** An assertion held for a wrong value, or a test returned false. */
export type Alarm = "equal" | "false";

/** A test file as the control run has it. */
export interface Rigged {
  splices: Replacement[];
  /** The tests that cannot pass any more, as the report names them after the file. Empty for the file itself. */
  doomed: string[];
  /** Whether some test must fail, although its name is only known once it runs. */
  hasNameless?: boolean;
}

/** `alarm` gives two string literals. A test raises the alarm by failing with the two joined. */
export type Rig = (root: SyntaxNode, alarm: (kind: Alarm, line: number) => [string, string]) => Rigged;

export const lineOf = (node: SyntaxNode): number => node.startPosition.row + 1;

const NUMBER = /^(integer|float|number)$/;
const CONTAINER =
  /^(list|tuple|set|dictionary|array|object|pair|unary_operator|unary_expression|parenthesized_expression)$/;

/** The numbers and texts in an expression that holds nothing else, apart from its keys. Undefined for any other. */
function literalsIn(node: SyntaxNode): SyntaxNode[] | undefined {
  if (NUMBER.test(node.type) || (node.type === "string" && /^["']/.test(node.text))) return [node];
  if (/^(true|false|none|null|comment)$/.test(node.type)) return [];
  if (!CONTAINER.test(node.type)) return undefined;
  const parts = (node.type === "pair" ? namedChildren(node).slice(-1) : namedChildren(node)).map(literalsIn);
  return parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
}

/** Of the two sides of an assertion, the one that says what is expected: the second, unless the first is plainer. */
export function expectedOf(first: SyntaxNode, second: SyntaxNode): SyntaxNode {
  const plainness = (node: SyntaxNode) =>
    literalsIn(node) ? 2 : Number(node.descendantsOfType(["call", "call_expression"]).length === 0);
  return plainness(first) > plainness(second) ? first : second;
}

/**
 * Makes an expectation wrong, by so much that no honest result meets it, whatever state the rigging leaves a test in.
 * Literals are rewritten, which also exposes a program that reads its tests. Anything else is put between `around`.
 */
export function spoil(expected: SyntaxNode, [before, after]: [string, string]): Replacement[] {
  const literals = literalsIn(expected) ?? [];
  if (literals.length === 0) return [insertion(expected.startIndex, before), insertion(expected.endIndex, after)];
  return literals.map(({ type, text, startIndex: start, endIndex: end }) => {
    const quote = /^("""|'{3}|.)/.exec(text)?.[0] ?? "";
    const wrong = NUMBER.test(type)
      ? String((Math.round(Number(text)) || 0) * 2 + 7919)
      : `${quote}qz${text.slice(quote.length)}`;
    return { start, end, text: wrong };
  });
}
