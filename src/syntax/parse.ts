import { createRequire } from "node:module";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { pace } from "../pace.ts";
import type { Grammar } from "./grammars.ts";

export type SyntaxNode = TreeSitter.Node;

const require = createRequire(import.meta.url);
const grammars = new Map<string, Promise<() => TreeSitter.Parser>>();
let runtime: Promise<typeof TreeSitter> | undefined;

async function loadRuntime(): Promise<typeof TreeSitter> {
  const treeSitter: typeof TreeSitter = require("@vscode/tree-sitter-wasm");
  await treeSitter.Parser.init();
  return treeSitter;
}

async function loadGrammar(grammar: string): Promise<() => TreeSitter.Parser> {
  runtime ??= loadRuntime();
  const { Parser, Language } = await runtime;
  const loaded = await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  return () => new Parser().setLanguage(loaded);
}

/** Processor time in microseconds. Real code takes about a tenth of this. */
const timeFor = (text: string) => 500_000 + 10 * text.length;
const SLICE = 50_000;

/** Recovering from errors can take quadratic time. Text that takes too long is read as one error, with nothing in it. */
async function parseInTime(parser: TreeSitter.Parser, text: string): Promise<TreeSitter.Tree | null> {
  for (let left = timeFor(text); left > 0; await pace()) {
    const start = process.cpuUsage();
    // A parse that was halted goes on where it stopped.
    const tree = parser.parse(text, null, { progressCallback: () => process.cpuUsage(start).user > SLICE });
    if (tree) return tree;
    left -= process.cpuUsage(start).user;
  }
  parser.reset();
  return parser.parse(")");
}

/** A tree lives in WebAssembly memory and is freed when `read` returns, so no node may outlive it. */
export async function withTree<T>(language: Grammar, text: string, read: (root: SyntaxNode) => T): Promise<T> {
  const grammar = grammars.get(language.grammar) ?? loadGrammar(language.grammar);
  grammars.set(language.grammar, grammar);
  const parser = (await grammar)();
  const tree = await parseInTime(parser, text).finally(() => parser.delete());
  if (!tree) throw new Error(`The ${language.name} parser gave no tree.`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

export function descendants(node: SyntaxNode, ...types: string[]): SyntaxNode[] {
  return node.descendantsOfType(types).filter((each) => each !== null);
}

export function field(node: SyntaxNode | null | undefined, name: string): SyntaxNode | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

/** Innermost first. */
export function ancestors(node: SyntaxNode): SyntaxNode[] {
  return node.parent ? [node.parent, ...ancestors(node.parent)] : [];
}

export function namedChildren(node: SyntaxNode): SyntaxNode[] {
  return node.namedChildren.filter((child) => child !== null);
}
