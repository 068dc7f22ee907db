import { type Grammar, grammarOf } from "../../syntax/grammars.ts";
import { field, namedChildren, type SyntaxNode, withTree } from "../../syntax/parse.ts";
import type { Language } from "../language.ts";
import { moduleOf } from "./start.ts";

interface Example {
  name: string;
  call: string;
  result: string;
}

const MOST_EXAMPLES = 50;
/** Which also bounds how deeply a value is nested. */
const LONGEST_EXAMPLE = 1_000;
const SCALAR = /^(float|true|false|none)$/;
const COMPOUND = /^(list|tuple|set|dictionary|pair|unary_operator|parenthesized_expression|argument_list)$/;
/** A prompt's line, and those below it, up to a blank one, a prompt or the end of the docstring. */
const DOCTEST = /^[ \t]*>>>(.*)((?:\n(?![ \t]*(?:$|>>>|"""|''')).*)*)/gm;

function isLiteral(node: SyntaxNode | undefined): boolean {
  if (!node) return false;
  if (node.type === "string") return node.descendantsOfType("interpolation").length === 0;
  if (node.type === "keyword_argument") return isLiteral(field(node, "value"));
  if (node.type === "integer") return !/^0\d/.test(node.text);
  return SCALAR.test(node.type) || (COMPOUND.test(node.type) && namedChildren(node).every(isLiteral));
}

/** `name(literals) == literal`, with or without `assert`. A fraction is left out, since people round those. */
function exampleIn(statement: SyntaxNode): Example | undefined {
  if (statement.text.length > LONGEST_EXAMPLE) return undefined;
  const [comparison, remark] = /^(assert|expression)_statement$/.test(statement.type) ? namedChildren(statement) : [];
  // In `f(7) == 3, 1` the comma was meant as part of the result.
  if (remark && (statement.type !== "assert_statement" || remark.type !== "string")) return undefined;
  const [call, sign, result, more] = comparison?.type === "comparison_operator" ? comparison.children : [];
  if (call?.type !== "call" || sign?.type !== "==" || !result || more) return undefined;
  const [name, given] = [field(call, "function"), field(call, "arguments")];
  const isExact = isLiteral(result) && result.descendantsOfType("float").length === 0;
  const isPlain = name?.type === "identifier" && !!given?.namedChildCount && isLiteral(given);
  return isPlain && isExact ? { name: name.text, call: call.text, result: result.text } : undefined;
}

function withoutPrompts(piece: string): string {
  const shown = [...piece.matchAll(DOCTEST)].map(([, call = "", result = ""]) =>
    result.trim() ? `${call.trim()} == ${result.trim()}` : call.trim(),
  );
  return shown.length > 0 ? shown.join("\n") : piece.trim();
}

/** All or none: any other statement may be what the next example relies on. */
function examplesOf(piece: string): Promise<Example[]> {
  return withTree(grammarOf(".py") as Grammar, withoutPrompts(piece), (root) => {
    const found = namedChildren(root)
      .filter(({ type }) => !/^(comment|import_\w+)$/.test(type))
      .map(exampleIn);
    return !root.hasError && found.every((each) => each !== undefined) ? found : [];
  });
}

export const exampleTests: NonNullable<Language["exampleTests"]> = async (pieces, entry, isOffered) => {
  const examples: Example[] = [];
  for (const piece of pieces.filter((each) => /==|>>>/.test(each))) {
    const found = await examplesOf(piece.replaceAll("\r", ""));
    if (found.every(({ name }) => isOffered(name))) examples.push(...found.slice(0, MOST_EXAMPLES - examples.length));
  }
  const module = moduleOf(entry);
  const bare = (code: string) => code.replace(/\s/g, "");
  // One of the two is then a counter-example, or there is state between them.
  const isDisputed = examples.some((a) =>
    examples.some((b) => bare(a.call) === bare(b.call) && bare(a.result) !== bare(b.result)),
  );
  if (examples.length === 0 || isDisputed || !/^[a-z_][\w.]*$/i.test(module)) return undefined;
  const heading = `"""The examples in the request."""\n\nfrom ${module} import ${[...new Set(examples.map(({ name }) => name))].join(", ")}\n`;
  const tests = examples.map(
    ({ call, result }, index) => `def test_example_${index + 1}():\n    assert ${call} == ${result}\n`,
  );
  // For a program named `request.py`, the usual name is the Tester's.
  const path = module === "request" ? "test_examples.py" : "test_request.py";
  return { path, text: [heading, ...tests].join("\n\n") };
};
