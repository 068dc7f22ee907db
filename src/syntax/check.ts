import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import type * as Ruff from "@astral-sh/ruff-wasm-nodejs";
import { grammarOf } from "./grammars.ts";
import { type SyntaxNode, withTree } from "./parse.ts";

export interface SyntaxProblem {
  /** Counts from 0. */
  line: number;
  message: string;
}

/** Ruff's time grows with the square of a line's length. */
const LONGEST_LINE = 10_000;

/** In order of line. Text in no known language has none. */
export async function syntaxErrors(path: string, text: string): Promise<SyntaxProblem[]> {
  const language = grammarOf(path);
  if (!language) return [];
  const suitsRuff = language.name === "Python" && text.split("\n").every((line) => line.length <= LONGEST_LINE);
  return suitsRuff ? pythonErrors(text) : withTree(language, text, treeErrors);
}

const RUFF = "@astral-sh/ruff-wasm-nodejs";
let ruff: Ruff.Workspace | undefined;

/** Each call gives a new instance. */
function loadRuff(): Ruff.Workspace {
  const require = createRequire(import.meta.url);
  delete require.cache[require.resolve(RUFF)];
  // V8 would spend seconds and 300 MB optimizing this module, and the process could not exit until it had.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  const { Workspace, PositionEncoding }: typeof Ruff = require(RUFF);
  setFlagsFromString("--wasm-dynamic-tiering");
  // These rules are what Python's compiler rejects after parsing: `break`, `return` and the like out of place.
  const lint = { select: ["F404", "F701", "F702", "F704", "F706", "F707"] };
  return new Workspace({ "target-version": "py314", lint }, PositionEncoding.Utf16);
}

/** Tree-sitter's Python grammar accepts wrong indentation, the commonest fault of a merge. */
function pythonErrors(text: string): SyntaxProblem[] {
  ruff ??= loadRuff();
  try {
    const diagnostics: Ruff.Diagnostic[] = ruff.check(text);
    return diagnostics
      .map(({ start_location, message }) => ({ line: start_location.row - 1, message }))
      .sort((a, b) => a.line - b.line);
  } catch {
    // It has run out of stack, which leaves it unusable.
    ruff = undefined;
    return [{ line: 0, message: "Something in the file is nested too deeply" }];
  }
}

function treeErrors(root: SyntaxNode): SyntaxProblem[] {
  const problems: SyntaxProblem[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!node.hasError) continue;
    const line = node.startPosition.row;
    if (node.isMissing) problems.push({ line, message: `Missing ${node.type}` });
    else if (node.isError) problems.push({ line, message: "Invalid syntax" });
    else for (const child of node.children) if (child) pending.push(child);
  }
  return problems.sort((a, b) => a.line - b.line);
}
