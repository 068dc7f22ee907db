import { ancestors, descendants, field, namedChildren, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement } from "../../syntax/splice.ts";
import { expectedOf, lineOf, type Rig, withOther, wrongLiteral } from "../proof/rigging.ts";

const FAIL = "assert 1 == 2";

/** Undefined for a statement that shares its line. */
function indentOf(statement: SyntaxNode, lines: string[]): string | undefined {
  const { startPosition: start, endPosition: end } = statement;
  const [before, after] = [lines[start.row]?.slice(0, start.column), lines[end.row]?.slice(end.column)];
  return before?.trim() === "" && /^\s*(#|$)/.test(after ?? "") ? before : undefined;
}

/** The two sides of `assert a == b` or `self.assertEqual(a, b)`. */
function sidesOf(statement: SyntaxNode): SyntaxNode[] {
  const inner = statement.firstNamedChild;
  if (!inner) return [];
  if (statement.type === "assert_statement") {
    return inner.childCount === 3 && field(inner, "operators")?.text === "==" ? namedChildren(inner) : [];
  }
  const given = /^self\.assertEqual$/.test(field(inner, "function")?.text ?? "") && field(inner, "arguments");
  return given ? namedChildren(given).filter(({ type }) => !/comment|keyword|splat/.test(type)) : [];
}

/** Each equality is asked of a wrong value instead, and each test then fails. */
export const rig: Rig = (root, alarm) => {
  const lines = `${"\n".repeat(root.startPosition.row)}${root.text}`.split("\n");
  const splices = descendants(root, "assert_statement", "expression_statement").flatMap((statement): Replacement[] => {
    const [[first, second], indent] = [sidesOf(statement), indentOf(statement, lines)];
    // Under `raises` or `try`, it may be meant to fail.
    const isCaught = (above: SyntaxNode) =>
      above.type === "try_statement" || (above.type === "with_statement" && /raises/i.test(above.child(1)?.text ?? ""));
    if (!first || !second || indent === undefined || ancestors(statement).some(isCaught)) return [];
    const expected = expectedOf(first, second);
    const text = [
      `try: ${withOther(statement, expected, wrongLiteral(expected.text) ?? "object()")}`,
      "except Exception: pass",
      `else: raise AssertionError(${alarm("equal", lineOf(statement)).join(" + ")})`,
    ].join(`\n${indent}`);
    return [{ start: statement.startIndex, end: statement.endIndex, text }];
  });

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
