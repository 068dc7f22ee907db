import { ancestors, descendants, field, namedChildren, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement } from "../../syntax/splice.ts";
import { expectedOf, lineOf, type Rig, withOther, wrongLiteral } from "../proof/rigging.ts";

/** Only assertions that throw: those of tape, ava and QUnit take note, and return. */
const ASSERT = /^assert\.(strict\.)?(equal|strictEqual|deepEqual|deepStrictEqual)$/;
const IMPORTS_ASSERT = /["'](node:)?(assert(\/strict)?|chai)["']/;
const MATCHER = /^(toBe|toEqual|toStrictEqual)$/;

function argumentsOf(call: SyntaxNode | null): SyntaxNode[] {
  const given = field(call, "arguments");
  return given ? namedChildren(given).filter(({ type }) => type !== "comment") : [];
}

function expectedIn(call: SyntaxNode | null, hasAssert: boolean): SyntaxNode | undefined {
  const [called, [first, second]] = [field(call, "function"), argumentsOf(call)];
  if (first && second && hasAssert && ASSERT.test(called?.text ?? "")) return expectedOf(first, second);
  const isExpect = field(field(called, "object"), "function")?.text === "expect";
  return isExpect && MATCHER.test(field(called, "property")?.text ?? "") ? first : undefined;
}

/** Each equality is asked of a wrong value instead, and each test then fails. */
export const rig: Rig = (root, alarm) => {
  const hasAssert = IMPORTS_ASSERT.test(root.text);
  const isTyped = descendants(root, "type_annotation", "as_expression").length > 0;
  const splices: Replacement[] = [];
  for (const statement of descendants(root, "expression_statement")) {
    const expected = expectedIn(statement.firstNamedChild, hasAssert);
    const isWithinLast = statement.startIndex < (splices.at(-1)?.end ?? 0);
    if (!expected || isWithinLast || ancestors(statement).some(({ type }) => type === "try_statement")) continue;
    const wrong = withOther(statement, expected, wrongLiteral(expected.text) ?? "Symbol()");
    const raise = `throw new Error(${alarm("equal", lineOf(statement)).join(" + ")})`;
    const text = `checked: { try { ${wrong} } catch { break checked; } ${raise}; }`;
    splices.push({ start: statement.startIndex, end: statement.endIndex, text });
  }

  const [doomed, spared] = [new Set<string>(), new Set<string>()];
  for (const call of descendants(root, "call_expression")) {
    const [title, test] = [argumentsOf(call)[0], argumentsOf(call).at(-1)];
    if (!/^(test|it)\b/.test(field(call, "function")?.text ?? "") || title?.type !== "string") continue;
    const given = (field(test, "parameters") ?? field(test, "parameter"))?.text.replace(/[()]/g, "");
    // One that is given `done` says itself when it has passed.
    const isPlain = field(call, "function")?.type === "identifier" && (given === "" || given === "t");
    const isInAssertion = splices.some(({ start, end }) => start <= call.startIndex && call.startIndex < end);
    if (!test || !isPlain || isInAssertion) {
      spared.add(title.text.slice(1, -1));
      continue;
    }
    const ending = `).call(this, ${given}) === false ? ${alarm("false", lineOf(call)).join(" + ")} : "1 is not 2"); }`;
    splices.unshift(
      insertion(test.startIndex, `async function (${isTyped ? "this: any, " : ""}${given}) { throw new Error(await (`),
    );
    splices.push(insertion(test.endIndex, ending));
    doomed.add(title.text.slice(1, -1));
  }
  return { splices, doomed: [...doomed].filter((name) => !spared.has(name)) };
};
