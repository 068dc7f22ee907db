import { ancestors, descendants, field, namedChildren, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement } from "../../syntax/splice.ts";
import { expectedOf, lineOf, type Rig, spoil } from "../proof/rigging.ts";

const FAIL = "assert 1 == 2";
const HELPER = '__import__("threadsmith_control")';
const WRONG: [string, string] = [`${HELPER}.wrong(`, ")"];
const EQUALITY = /^self\.assert(Almost|List|Tuple|Dict|Sequence)?Equal$/;
const PASSES_ON = /^(boolean_operator|parenthesized_expression|generator_expression|list_comprehension)$/;

const isAll = (node: SyntaxNode | null | undefined) => field(node, "function")?.text === "all";

/** Undefined for a statement that shares its line. */
function indentOf(statement: SyntaxNode, lines: string[]): string | undefined {
  const { startPosition: start, endPosition: end } = statement;
  const [before, after] = [lines[start.row]?.slice(0, start.column), lines[end.row]?.slice(end.column)];
  return before?.trim() === "" && /^\s*(#|$)/.test(after ?? "") ? before : undefined;
}

function inAsserts(root: SyntaxNode, alarm: (line: number) => string): Replacement[] {
  return descendants(root, "comparison_operator").flatMap((comparison) => {
    const [first, second] = namedChildren(comparison);
    const isEquality = comparison.childCount === 3 && field(comparison, "operators")?.text === "==";
    // One within another comparison, or within a call other than `all`, is part of what is being tested.
    const above = ancestors(comparison).find(
      (node) => !(PASSES_ON.test(node.type) || isAll(node) || isAll(node.parent)),
    );
    if (!first || !second || !isEquality || above?.type !== "assert_statement") return [];
    return [
      insertion(comparison.startIndex, `${HELPER}.refute(`),
      ...spoil(expectedOf(first, second), WRONG),
      insertion(comparison.endIndex, `, ${alarm(lineOf(comparison))})`),
    ];
  });
}

/** `self.assertEqual(a, b)` and its like are called as they are, so that a patched one shows. */
function inMethods(root: SyntaxNode, lines: string[], alarm: (line: number) => string): Replacement[] {
  return descendants(root, "expression_statement").flatMap((statement) => {
    const [method = "", given] = [
      field(statement.firstNamedChild, "function")?.text,
      field(statement.firstNamedChild, "arguments"),
    ];
    const [first, second] = given ? namedChildren(given).filter(({ type }) => !/comment|keyword|splat/.test(type)) : [];
    const indent = indentOf(statement, lines);
    if (!first || indent === undefined || given?.type !== "argument_list") return [];
    const wrong =
      method === "self.assertTrue"
        ? [insertion(first.startIndex, "(("), insertion(first.endIndex, "), False)[1]")]
        : second && EQUALITY.test(method) && !given.text.includes("delta") && spoil(expectedOf(first, second), WRONG);
    const ending = ["", "except Exception: pass", `else: raise AssertionError(${alarm(lineOf(statement))})`];
    return wrong
      ? [insertion(statement.startIndex, "try: "), ...wrong, insertion(statement.endIndex, ending.join(`\n${indent}`))]
      : [];
  });
}

/** Each equality is asked of a wrong value instead, and each test then fails. */
export const rig: Rig = (root, alarm) => {
  const lines = `${"\n".repeat(root.startPosition.row)}${root.text}`.split("\n");
  const equal = (line: number) => alarm("equal", line).join(" + ");
  // Tests that have a wildcard of their own cannot tell it from the program's.
  const splices = /\bANY\b/.test(root.text) ? [] : [...inAsserts(root, equal), ...inMethods(root, lines, equal)];

  const tests = descendants(root, "function_definition").filter((each) => field(each, "name")?.text.startsWith("test"));
  const spared = new Set<string>();
  const names = tests.map((test) => {
    const owners = ancestors(test).filter(({ type }) => type.endsWith("_definition") && !type.startsWith("decorated"));
    const name = [...owners.reverse(), test].map((each) => field(each, "name")?.text).join("::");
    const body = field(test, "body");
    const first = body && namedChildren(body).find(({ type }) => type !== "comment");
    const indent = first && lines[first.startPosition.row]?.slice(0, first.startPosition.column);
    if (!body || !first || indent?.trim() !== "") spared.add(name);
    else if (descendants(body, "return_statement").length > 0)
      splices.unshift(insertion(first.startIndex, `${FAIL}\n${indent}`));
    else splices.push(insertion(body.endIndex, `\n${indent}${FAIL}`));
    return name;
  });
  const isScript = tests.length === 0 && !/exit|main|\bclass\b/i.test(root.text);
  if (isScript) return { splices: [...splices, insertion(root.endIndex, `\n${FAIL}\n`)], doomed: [""] };
  return { splices, doomed: names.filter((name) => !spared.has(name)) };
};
