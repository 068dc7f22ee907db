import { descendants, field, namedChildren, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement } from "../../syntax/splice.ts";
import { expectedOf, lineOf, type Rig, spoil } from "../proof/rigging.ts";

/** Only assertions that throw: those of tape, ava and QUnit take note, and return. */
const IMPORTS_ASSERT = /["'](node:)?(assert(\/strict)?|chai)["']/;
const EQUALITY = /^(assert\.(strict\.)?(equal|deepEqual)|(assert\.)?(strictEqual|deepStrictEqual))$/;
const MATCHER = /^(toBe|toEqual|toStrictEqual)$/;
const DECLARES_TEST = /^(test|it|\w+\.test)$/;
const FUNCTION = /^(arrow_function|function_expression|identifier)$/;
const WRONG: [string, string] = ["[", ", Symbol()][1]"];

function argumentsOf(call: SyntaxNode | undefined): SyntaxNode[] {
  const given = field(call, "arguments");
  return given ? namedChildren(given).filter(({ type }) => type !== "comment") : [];
}

const replaced = ({ startIndex: start, endIndex: end }: SyntaxNode, text: string) => ({ start, end, text });

/** The assertion is called as it is, so that a patched one shows. `void` keeps a line from joining the one before. */
function inAssertion(call: SyntaxNode, hasAssert: boolean, alarm: string): Replacement[] {
  const [called, [first, second]] = [field(call, "function"), argumentsOf(call)];
  if (!called || !first || !/statement|arrow/.test(call.parent?.type ?? "")) return [];
  const refuting = (assertion: string) =>
    `(...given) => { try { ${assertion}; } catch { return; } throw new Error(${alarm}); }`;
  const expect = field(field(called, "object"), "function");
  const matcher = field(called, "property")?.text ?? "";
  if (expect?.text === "expect" && MATCHER.test(matcher)) {
    const stand = `void ((actual) => ({ ${matcher}: ${refuting(`expect(actual).${matcher}(given[0])`)} }))`;
    return [replaced(expect, stand), ...spoil(first, WRONG)];
  }
  if (!hasAssert) return [];
  const stand = replaced(called, `void (${refuting(`${called.text}(given[0], given[1])`)})`);
  if (called.text === "assert.ok")
    return [stand, insertion(first.startIndex, "["), insertion(first.endIndex, ", false][1]")];
  return second && EQUALITY.test(called.text) ? [stand, ...spoil(expectedOf(first, second), WRONG)] : [];
}

/** Each equality is asked of a wrong value instead, and each test then fails. */
export const rig: Rig = (root, alarm) => {
  const hasAssert = IMPORTS_ASSERT.test(root.text);
  const calls = descendants(root, "call_expression");
  const splices = calls.flatMap((call) => inAssertion(call, hasAssert, alarm("equal", lineOf(call)).join(" + ")));

  const [doomed, spared] = [new Set<string>(), new Set<string>()];
  let hasNameless = false;
  for (const call of calls) {
    const [called = "", title, test] = [field(call, "function")?.text, argumentsOf(call)[0], argumentsOf(call).at(-1)];
    if (!title || !test || test.id === title.id || !FUNCTION.test(test.type)) continue;
    const name = title.type === "string" ? title.text.slice(1, -1) : undefined;
    if (!DECLARES_TEST.test(called)) {
      if (name && !/^(describe|suite)$/.test(called)) spared.add(name);
      continue;
    }
    // It declares no parameter, so no runner waits for a `done`.
    const calling = ").call(this, given[0] ?? (() => {}), () => {})";
    const error = `${alarm("false", lineOf(call)).join(" + ")} : "1 is not 2"`;
    splices.unshift(insertion(test.startIndex, "async function (...given) { throw new Error(await ("));
    splices.push(insertion(test.endIndex, `${calling} === false ? ${error}); }`));
    if (name) doomed.add(name);
    hasNameless ||= title.type === "template_string";
  }
  // Some runners check types, which the rigging does not keep to.
  const first = namedChildren(root).find(({ type }) => !/comment|hash_bang/.test(type));
  if (first && splices.length > 0) splices.unshift(insertion(first.startIndex, "// @ts-nocheck\n"));
  return { splices, doomed: [...doomed].filter((name) => !spared.has(name)), hasNameless };
};
