import { type Grammar, grammarOf } from "../../syntax/grammars.ts";
import { namedChildren, type SyntaxNode, withTree } from "../../syntax/parse.ts";

export interface ItemSpan {
  start: number;
  end: number;
  text: string;
}

/** A file, or something that it declares. The span takes in the attributes and doc comments before it. */
export interface Item extends ItemSpan {
  kind: string;
  /** For an `impl`, its type's. */
  name: string;
  /** The same from version to version. */
  key: string;
  /** Those before it, and those at the top of its body. */
  attributes: ItemSpan[];
  docs: ItemSpan[];
  /** Where its own text begins, after the attributes. */
  head: number;
  /** For one with a body, such as an inline module. */
  body?: { start: number; end: number };
  items: Item[];
}

const HOLDERS = /^(declaration_list|field_declaration_list|enum_variant_list)$/;
const DOC_COMMENT = /^(\/\/\/(?!\/)|\/\*\*(?![*/])|\/[/*]!)/;
const DOC_ATTRIBUTE = /^#!?\[\s*(cfg_attr\([^=]*(=\s*"[^"]*"[^=]*)*)?\bdoc\s*=/;
export const isInner = ({ text }: ItemSpan) => /^(#|\/[/*])!/.test(text);

function spanOf(node: SyntaxNode): ItemSpan {
  const text = node.text.trimEnd();
  return { start: node.startIndex, end: node.startIndex + text.length, text };
}

function marks(spans: ItemSpan[]): Pick<Item, "attributes" | "docs"> {
  const isDoc = ({ text }: ItemSpan) => !text.startsWith("#") || DOC_ATTRIBUTE.test(text);
  return { attributes: spans.filter((span) => !isDoc(span)), docs: spans.filter(isDoc) };
}

function contentsOf(holder: SyntaxNode | undefined, source: string): { inner: ItemSpan[]; items: Item[] } {
  const [inner, items, counts] = [[] as ItemSpan[], [] as Item[], new Map<string, number>()];
  let before: ItemSpan[] = [];
  for (const node of holder ? namedChildren(holder) : []) {
    if (/comment$|attribute_item$/.test(node.type)) {
      const span = spanOf(node);
      if (!node.type.endsWith("comment") || DOC_COMMENT.test(span.text)) (isInner(span) ? inner : before).push(span);
    } else if (node.type !== "empty_statement") {
      const item = itemOf(node, before, source);
      counts.set(item.key, (counts.get(item.key) ?? 0) + 1);
      items.push({ ...item, key: `${item.key} ${counts.get(item.key)}` });
      before = [];
    }
  }
  return { inner, items };
}

function itemOf(node: SyntaxNode, before: ItemSpan[], source: string): Item {
  const field = (name: string) => node.childForFieldName(name) ?? undefined;
  const holder = [field("body")].find((body) => body && HOLDERS.test(body.type));
  const { inner, items } = contentsOf(holder, source);
  const name = (field("name") ?? field("type"))?.text.replace(/<.*|^.*::/gs, "") ?? "";
  const start = before[0]?.start ?? node.startIndex;
  const end = node.endIndex + Number(node.nextSibling?.type === "empty_statement");
  return {
    ...{ start, end, text: source.slice(start, end), head: node.startIndex },
    ...{ kind: node.type, name, key: `${node.type} ${field("trait")?.text ?? ""} ${name || node.text}` },
    ...marks([...before, ...inner]),
    body: holder && { start: holder.startIndex + 1, end: holder.endIndex - 1 },
    items,
  };
}

export function parseRust(source: string): Promise<Item> {
  return withTree(grammarOf(".rs") as Grammar, source, (root) => {
    const [{ inner, items }, whole] = [contentsOf(root, source), { start: 0, end: source.length }];
    return { ...whole, text: source, head: 0, kind: "file", name: "", key: "", ...marks(inner), body: whole, items };
  });
}

/** The code in a text of Markdown, which rustdoc runs: fenced blocks, and indented ones after an empty line. */
export function examplesInMarkdown(text: string): string[] {
  return (
    text.match(
      /^[ \t>*-]*(`{3,}(?!`)|~{3,}(?!~))[\s\S]*?(^[ \t>]*\1|$(?![\s\S]))|(?<=(^|\n)[ \t]*\n)( {4,}\S.*(\n|$))+/gm,
    ) ?? []
  );
}

/** Its doc comments as Markdown. */
export function proseOf({ docs }: Item): string {
  return docs.flatMap(({ text }) => (text.startsWith("/") ? text.replace(/^\/[/*][/*!] ?/, "") : [])).join("\n");
}

/** What of an item's documentation is run. What a macro or a file supplies may hold anything. */
export function examplesOf(item: Item): string {
  const supplied = item.docs.filter(({ text }) => !text.startsWith("/")).map(({ text }) => text);
  return [...examplesInMarkdown(proseOf(item)).map((block) => block.trimEnd()), ...supplied].join("\n");
}

export const marksTest = ({ attributes }: Item) => attributes.some(({ text }) => /^#\[(?!cfg)[\w:]*test/.test(text));

/** Whether it is compiled only for tests, is one, makes some, or takes the place of what they assert with. */
export function isTestCode({ kind, name, text, attributes }: Item): boolean {
  const forTests = /^#!?\[\s*((\w+::)*(\w+_|rs)?test(_case)?\b|quickcheck\b|cfg\(\s*(all\(([^()]*,)?\s*)?(doc)?test\b)/;
  if (attributes.some((attribute) => forTests.test(attribute.text))) return true;
  if (kind === "macro_definition" && /^((debug_)?assert(_eq|_ne)?|panic)$/.test(name)) return true;
  return /^(macro_|expression_statement)/.test(kind) && /^((?!\/).)*#\[(\w+::)*test\]/m.test(text);
}

export function holdsTests(item: Item): boolean {
  return isTestCode(item) || examplesOf(item) !== "" || item.items.some(holdsTests);
}
