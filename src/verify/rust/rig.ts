import { ancestors, descendants, field, type SyntaxNode } from "../../syntax/parse.ts";
import { insertion, type Replacement } from "../../syntax/splice.ts";
import { lineOf, type Rig, wrongLiteral } from "../proof/rigging.ts";

/** Only a literal has a wrong value that is sure to compile. */
const COMPARES_WITH_LITERAL = /^assert_eq!\((.+),\s{0,99}(-?\d{1,9}|"[^"\n]*")\s{0,99},?\s{0,99}\)$/s;

function attributesOf(item: SyntaxNode): string {
  const before = item.previousNamedSibling;
  return before && /^attribute_item$|comment$/.test(before.type) ? attributesOf(before) + before.text : "";
}

/** Each equality with a literal is asked of a wrong one instead, and each test then fails. */
export const rig: Rig = (root, alarm) => {
  const splices = descendants(root, "macro_invocation").flatMap((call): Replacement[] => {
    const [, actual, expected = ""] = COMPARES_WITH_LITERAL.exec(call.text) ?? [];
    const commas = call.lastChild?.children.slice(0, -2).filter((token) => token?.type === ",") ?? [];
    const wrong = commas.length === 1 && wrongLiteral(expected);
    const text = `assert_ne!(${actual}, ${wrong}, "{}{}", ${alarm("equal", lineOf(call)).join(", ")})`;
    return wrong ? [{ start: call.startIndex, end: call.endIndex, text }] : [];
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
