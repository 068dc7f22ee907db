import { define } from "./definitions.ts";
import type { Grammar } from "./grammars.ts";
import { ancestors, descendants, field, type SyntaxNode, withTree } from "./parse.ts";
import type { Replacement } from "./splice.ts";

/** A small change that should make a program wrong. */
export interface Fault extends Replacement {
  /** Counts from 1. */
  line: number;
  /** The name of the function that it is in. */
  within?: string;
}

/** A comparison becomes its opposite, which unlike a moved boundary seldom means the same. */
const SWAPS = new Map(
  `== != | != == | === !== | !== === | < >= | <= > | > <= | >= < | and or | or and | && || | || &&
  | + - | - + | * + | / * | // * | % * | ** * | & ^ | ^ & | << >> | >> << | += -= | -= += | *= +=`
    .split(/\s\|\s/)
    .map((pair): [string, string] => pair.trim().split(" ") as [string, string]),
)
  .set("in", "not in")
  .set("not in", "in")
  .set("is", "is not")
  .set("is not", "is");
const OPERATIONS = [
  ...["binary_operator", "comparison_operator", "boolean_operator", "augmented_assignment", "binary_expression"],
  ...["augmented_assignment_expression", "compound_assignment_expr", "assignment_statement"],
];
const NUMBERS = ["integer", "number", "int_literal", "integer_literal"];
const OPPOSITES: Record<string, string> = { true: "false", false: "true", True: "False", False: "True" };
/** What a function of a language without static types returns when it returns nothing. */
const NOTHING: Partial<Record<Grammar["name"], string>> = {
  Python: "None",
  JavaScript: "undefined",
  TypeScript: "undefined",
};
/** No plan says what is in these, so no test should mind a change there. */
const OPEN_TYPES =
  /^(raise_statement|throw_statement|assert_statement|decorator|attribute_item|type|\w*type_annotation|literal_type)$/;
const OPEN_CALLS = /^(log(ger|ging)?|console|slog)\.|(^|\.)(sleep|Sleep|lru_cache|with_capacity|make)$/;

const swap = ({ startIndex: start, endIndex: end }: SyntaxNode, text: string): Replacement => ({ start, end, text });

function operators(root: SyntaxNode, { name }: Grammar): [SyntaxNode, string][] {
  return descendants(root, ...OPERATIONS).flatMap((operation): [SyntaxNode, string][] => {
    const operator = field(operation, "operator") ?? field(operation, "operators");
    const other = operator && (name === "Python" || operator.text !== "in") && SWAPS.get(operator.text);
    return other ? [[operator, other]] : [];
  });
}

function results(root: SyntaxNode, { name }: Grammar): [SyntaxNode, string][] {
  const nothing = NOTHING[name];
  if (nothing) {
    const returned = descendants(root, "return_statement").flatMap((statement) => statement.firstNamedChild ?? []);
    const isValue = ({ type, text }: SyntaxNode) => !/^(none|null|undefined|comment)$/.test(type) && !OPPOSITES[text];
    return returned.filter(isValue).map((value) => [value, nothing]);
  }
  const isResult = ({ parent }: SyntaxNode) =>
    /^(return_expression|block|match_arm)$/.test(parent?.type ?? "") || parent?.parent?.type === "return_statement";
  return descendants(root, "interpreted_string_literal", "string_literal")
    .filter(isResult)
    .map((value) => [value, value.text.replace(/"$/, '?"')]);
}

function constants(root: SyntaxNode): [SyntaxNode, string][] {
  return descendants(root, ...NUMBERS, "true", "false", "boolean_literal").flatMap((node): [SyntaxNode, string][] => {
    const other = /^(0|[1-9]\d{0,8})$/.test(node.text) ? String(Number(node.text) + 1) : OPPOSITES[node.text];
    return other && node.isNamed ? [[node, other]] : [];
  });
}

function isTestCode(node: SyntaxNode): boolean {
  const before = node.previousNamedSibling;
  return before?.type === "attribute_item" && (/\btest\b/.test(before.text) || isTestCode(before));
}

function isLeftOpen(node: SyntaxNode): boolean {
  const isStartUp =
    node.type === "if_statement" && /__name__|import\.meta|require\.main/.test(field(node, "condition")?.text ?? "");
  return (
    OPEN_TYPES.test(node.type) || OPEN_CALLS.test(field(node, "function")?.text ?? "") || isStartUp || isTestCode(node)
  );
}

/** The faults that could go in these lines: of operators first, then of results, then of constants. */
export function faultsIn(grammar: Grammar, source: string, lines: ReadonlySet<number>): Promise<Fault[]> {
  return withTree(grammar, source, (root) =>
    [...operators(root, grammar), ...results(root, grammar), ...constants(root)].flatMap(([node, text]) => {
      const line = node.startPosition.row + 1;
      const above = lines.has(line) ? ancestors(node) : undefined;
      if (!above || above.some(isLeftOpen)) return [];
      const within = above.map(define).findLast(({ kind, name }) => kind === "function" && name !== "default")?.name;
      return { ...swap(node, text), line, within };
    }),
  );
}
