import type { TextFiles } from "../../files/files.ts";
import { extensionOf } from "../../syntax/grammars.ts";
import { knownAs } from "../paths.ts";

const EXTENSIONS = new Set(
  `py pyi ipynb js mjs cjs jsx ts mts cts tsx go mod rs java kt c h cc cpp hpp cs rb php swift lua sh bash ps1 bat sql html htm
  css scss vue svelte svg xml json jsonl yml yaml toml ini cfg conf env properties gradle md rst txt csv tsv`.split(
    /\s+/,
  ),
);
const BARE_NAMES = /^(\w*(Docker|Make|Proc|Gem|Rake|Just|Pip|Jenkins)file|dockerfile|makefile|LICENSE|README)$/;
const PRODUCTS = /^(Node|Next|Vue|Nuxt|Express|React|Three|Chart|D3)\.js$/;
const PATH_CHARACTERS = /^([a-z]:)?[\p{L}\p{M}\p{N}_.\-/\\@~+$[\]()]+$/iu;
/** One word and a colon, in any language: `File:`, `文件：`. A single Latin letter there is a drive. */
const INTRODUCER = /^(?:(?:new )?file(?: ?name| ?path)?:? |(?![a-z]:)\p{L}+ ?[:：]) */iu;
export const MAX_LABEL = 1_200;

/** Tags that mean the same kind of file, led by the extensions. */
const TAG_FAMILIES = [
  "py pyi pyw ipynb python python3",
  "js mjs cjs jsx ts mts cts tsx javascript typescript node",
  "go golang",
  "rs rust",
  "sh bash zsh shell",
  "md markdown",
  "yml yaml",
  "txt text plaintext",
  "html htm",
  "c h cc cpp hpp c++",
  "cs csharp",
  "rb ruby",
  "kt kotlin",
].map((family) => family.split(" "));

export const tagOf = (info: string) => /^[\w+#-]*/.exec(info)?.[0].toLowerCase() ?? "";

/** Whether a block with this tag could be that file. */
export function suits(tag: string, path: string): boolean {
  const kind = extensionOf(path) || path.replace(/^.*\//, "").toLowerCase();
  if (tag === "" || tag === kind) return true;
  return TAG_FAMILIES.some((family) => family.includes(tag) && family.includes(kind));
}

/** Strict enough for running text, where `os.path` and `e.g.` are no files. */
export function isFileName(word: string, files: TextFiles): boolean {
  if (files.has(word)) return /[./A-Z]/.test(word);
  if (!PATH_CHARACTERS.test(word) || PRODUCTS.test(word) || /^\.\w{1,2}$/.test(word)) return false;
  return EXTENSIONS.has(extensionOf(word)) || BARE_NAMES.test(word.replace(/^.*\//, ""));
}

function isPath(word: string, files: TextFiles): boolean {
  if (files.has(word) || isFileName(word, files)) return true;
  if (!PATH_CHARACTERS.test(word) || PRODUCTS.test(word)) return false;
  return /\.[a-z][\w-]*$/.test(word) || /^[./\\~].*\w$|^[a-z_-]+(\/[\w.-]+)+$/.test(word);
}

/** The path on a line that holds little else: `**main.py**`, `### File: main.py`, `1. main.py (new):`. */
export function pathInLabel(line: string, files: TextFiles): string | undefined {
  if (line.length > MAX_LABEL) return undefined;
  if (files.has(line.trim())) return line.trim();
  const bare = line
    .replaceAll("\\_", "_")
    .replace(/[*`"']/g, "")
    .trim()
    .replace(/^(?:(?:[#>=-]+|\d+[.)]|\p{Extended_Pictographic}\uFE0F?)\s+)+/u, "")
    .replace(/\s[=-]{2,}$/, "")
    .replace(/[:：]$/, "")
    .replace(/\s\([^()]*\)$|（[^（）]*）$/, "")
    .replace(/^\[([^[\]]+)\]$|^<file \w+=(.+)>$|^_(.+\.\w+)_$/, "$1$2$3")
    .trim();
  const path = bare.replace(INTRODUCER, "");
  const known = knownAs(path, files);
  if (known) return known;
  const declared =
    /^(file ?(name|path)?|path):/i.test(bare) &&
    PATH_CHARACTERS.test(/\.\w+$/.test(path) ? path.replaceAll(" ", "") : path);
  // "新建rates.py：" is a sentence in a script that has no spaces.
  if (!declared && /^[^`*]*\p{Lo}[a-z_][\w.]{1,200}[:：]$/u.test(line.trim())) return undefined;
  const spaced = /^[`*]+[^`*]+[`*]+:?$/.test(line.trim()) && /^[\w-]+\/[\w /-]+\.\w+$/.test(path);
  return declared || spaced || (path === bare ? isPath : isFileName)(path, files) ? path : undefined;
}

/** The path on an opening fence: `python:main.py`, `main.py`, `js title="main.js"`. */
export function pathInInfo(info: string, files: TextFiles): string | undefined {
  const text = info.slice(0, MAX_LABEL);
  const spaced = /"([^"]+\.\w+)"/.exec(text)?.[1] ?? knownAs(text.replace(/^\w+[\s:]/, ""), files);
  if (spaced?.includes(".")) return spaced;
  const words = text.split(/[\s:：={}"',]+/);
  return words.find((word) => /[./]/.test(word) && isPath(word, files));
}

/** The path in a comment that holds nothing else: `# main.py`, `// File: main.js`. */
export function pathInComment(line: string, files: TextFiles): string | undefined {
  const text = /^(?:#|\/\/|--|\/\*|<!--) ?([^!].*)$/.exec(line.slice(0, MAX_LABEL))?.[1];
  // `# See: other.py` is about another file.
  const isAside = /[:：]./.test(text?.trim() ?? "") && !/^(file ?(name|path)?|path):/i.test(text ?? "");
  const path = text && !isAside ? pathInLabel(text.replace(/(\*\/|-->)\s*$/, ""), files) : undefined;
  return path && (isFileName(path, files) || /^\.\.?\/|^\.git\//.test(path)) ? path : undefined;
}
