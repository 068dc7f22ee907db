export interface Grammar {
  name: "Python" | "JavaScript" | "TypeScript" | "Go" | "Rust" | "Java";
  /** The tag of a Markdown fence. */
  fence: string;
  /** What starts a line comment. */
  comment: "#" | "//";
  /** The tree-sitter grammar. */
  grammar: string;
  extensions: readonly string[];
}

const GRAMMARS: readonly Grammar[] = [
  { name: "Python", fence: "python", comment: "#", grammar: "python", extensions: ["py", "pyi", "pyw"] },
  {
    name: "JavaScript",
    fence: "javascript",
    comment: "//",
    grammar: "javascript",
    extensions: ["js", "mjs", "cjs", "jsx"],
  },
  { name: "TypeScript", fence: "typescript", comment: "//", grammar: "typescript", extensions: ["ts", "mts", "cts"] },
  { name: "TypeScript", fence: "tsx", comment: "//", grammar: "tsx", extensions: ["tsx"] },
  { name: "Go", fence: "go", comment: "//", grammar: "go", extensions: ["go"] },
  { name: "Rust", fence: "rust", comment: "//", grammar: "rust", extensions: ["rs"] },
  { name: "Java", fence: "java", comment: "//", grammar: "java", extensions: ["java"] },
];

/** In lower case, without the dot; empty where there is none. */
export function extensionOf(path: string): string {
  return /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
}

export function grammarOf(path: string): Grammar | undefined {
  const extension = extensionOf(path);
  return GRAMMARS.find((language) => language.extensions.includes(extension));
}
