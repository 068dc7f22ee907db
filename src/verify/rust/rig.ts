import { ancestors, descendants, field, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement, spliced } from "../../syntax/splice.ts";
import { lineOf, type Rig } from "../proof/rigging.ts";

/** Only literals and constructors have a wrong value that is sure to compile, and to differ. */
const NOT_PLAIN = /\b[a-z_]\w*\s*\(|\.[a-z_]|[;*%/&|<>]/;
const TEXT = /"(?:[^"\\]|\\.)*"/gs;

/** The two sides of `assert_eq!`, the second with other numbers and texts. A number keeps within any integer type. */
function spoiled(call: SyntaxNode): [actual: string, wrong: string] | undefined {
  const tokens = call.lastChild;
  const [comma, next] = tokens?.children.filter((token) => token?.type === ",") ?? [];
  if (!tokens || !comma || field(call, "macro")?.text !== "assert_eq") return undefined;
  const [start, end] = [comma.endIndex, next?.startIndex ?? tokens.endIndex - 1];
  const literals = descendants(tokens, "integer_literal", "string_literal").filter(
    (each) => each.startIndex >= start && each.endIndex <= end,
  );
  const changes = literals.map(({ text, startIndex, endIndex }) => ({
    start: startIndex - start,
    end: endIndex - start,
    text: /^\d{1,9}$/.test(text) ? String(Number(text) ^ 0x55) : text.replace(/^"/, '"qz'),
  }));
  const expected = tokens.text.slice(start - tokens.startIndex, end - tokens.startIndex);
  const wrong = spliced(expected, changes);
  const actual = tokens.text.slice(1, comma.startIndex - tokens.startIndex);
  return wrong === expected || NOT_PLAIN.test(expected.replace(TEXT, "")) || actual.includes("::<")
    ? undefined
    : [actual, wrong];
}

function attributesOf(item: SyntaxNode): string {
  const before = item.previousNamedSibling;
  return before && /^attribute_item$|comment$/.test(before.type) ? attributesOf(before) + before.text : "";
}

/** Each plain equality is asked of a wrong value instead, and each test then fails. */
export const rig: Rig = (root, alarm) => {
  const splices = descendants(root, "macro_invocation").flatMap((call): Replacement[] => {
    const sides = spoiled(call)?.join(",");
    const text = `assert_ne!(${sides}, "{}{}", ${alarm("equal", lineOf(call)).join(", ")})`;
    return sides ? [{ start: call.startIndex, end: call.endIndex, text }] : [];
  });
  const doomed: string[] = [];
  for (const test of descendants(root, "function_item")) {
    const [attributes, body] = [attributesOf(test), field(test, "body")];
    if (!body || !/#\[(\w+::)*test\b/.test(attributes) || attributes.includes("should_panic")) continue;
    if (field(test, "return_type") || /\breturn\b/.test(body.text)) {
      splices.unshift(insertion(body.startIndex + 1, " assert_eq!(1, 2);"));
    } else {
      splices.unshift(insertion(body.startIndex, "{ "));
      splices.push(insertion(body.endIndex, " assert_eq!(1, 2); }"));
    }
    const modules = ancestors(test).filter(({ type }) => type === "mod_item");
    doomed.push([...modules.reverse(), test].map((each) => field(each, "name")?.text).join("::"));
  }
  return { splices, doomed };
};
