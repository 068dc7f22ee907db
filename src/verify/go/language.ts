import type { FileTree } from "../../files/file-tree.ts";
import { basename, dirname, shellWord, withoutExtension } from "../../files/paths.ts";
import { appTestsBeside } from "../browser/browser.ts";
import type { Language } from "../language.ts";
import { unusedName } from "../unused-name.ts";

const testsBeside = (entry: string, baseline: FileTree) =>
  baseline.paths.filter((path) => path.endsWith("_test.go") && dirname(path) === dirname(entry));

function styleGuide(entry: string, baseline: FileTree): string[] {
  const name = /^package (\w+)/m.exec(baseline.text(entry) ?? "")?.[1];
  const own = `${withoutExtension(entry)}_test.go`;
  const [neighbour] = baseline.has(own) ? [own] : testsBeside(entry, baseline);
  const example = neighbour ?? baseline.paths.find((path) => path.endsWith("_test.go"));
  return [
    name
      ? `It is in \`package ${name}\`, and calls its functions directly. To test another package, put the file in that one's folder.`
      : "It is in the program's own package (`package main`, unless the plan names another), and calls its functions directly.",
    example
      ? `Follow the style and the libraries of \`${example}\`. A package's test files share their names, so choose new ones.`
      : "Use the standard `testing` package. A package's test files share their names, so repeat none.",
  ];
}

function goRun(entry: string, paths: readonly string[]): string {
  if (paths.includes("go.mod")) return `go run ${shellWord(dirname(entry) === "." ? "." : `./${dirname(entry)}`)}`;
  if (paths.some((path) => path.endsWith("/go.mod"))) return `go run -C ${shellWord(dirname(entry))} .`;
  const sources = paths.filter((path) => dirname(path) === dirname(entry) && /(?<!_test)\.go$/.test(path));
  return `go run ${[...new Set([entry, ...sources])].map(shellWord).join(" ")}`;
}

export const go: Language = {
  name: "Go",
  extensions: [".go"],
  entryNames: ["main", "script"],
  tests: /_test\.go$/,
  declaresTest: /^func (Test|Fuzz)(?![a-z])\w*\(\s*(\w+\s*)?\*testing\.[TF]\s*\)|^[ \t]*\/\/ (Unordered o|O)utput:/m,
  runnerConfig: /(^|\/)go\.(work|env)$/,
  manifest: /(^|\/)go\.mod$/,
  lockFile: /(^|\/)go\.(work\.)?sum$/,
  packages: async () => (await import("./packages.ts")).goEcosystem,
  toolchain: { probe: "go version", install: "Go (golang-go)", debian: ["golang-go"], root: ["go", "env", "GOROOT"] },
  byProducts: /^go\.(mod|sum)$/,
  memoryMb: 3072,
  diskMb: 2048,
  scripts: {
    setup: '. "$RUNNER/go/harness/setup.sh"',
    check: 'eval "$go_check"',
    test: 'sh "$RUNNER/harness/tool.sh" go/harness/run_files.py "$@"',
    start:
      'sh "$RUNNER/go/harness/within.sh" "$(dirname "./$ENTRY")" go build -ldflags=-w -o "$SCRATCH/program" . && "$SCRATCH/program" "$@"',
  },
  prepare: async (workspace, tools, signal) => (await import("./prepare.ts")).prepareGo(workspace, tools, signal),
  crashes: {
    any: /^(panic|fatal error): /m,
    certain:
      /^(panic: (assignment to entry in nil map|runtime error: invalid memory address)|fatal error: (all goroutines are asleep|stack overflow))/m,
    takesInput: /\b(os\.(Args|Stdin|Getenv|LookupEnv|Open\w*|Read\w+)|fmt\.Scan\w*|(flag|http|net|exec)\.)/,
  },
  rig: async () => (await import("./rig.ts")).rig,
  shows: (sources) =>
    sources.some((source) => /\bListenAndServe|\bnet\.Listen\(|"github.com\/(gin-gonic|labstack)\//.test(source))
      ? "app"
      : undefined,
  variables: /\bos\.(?:Getenv|LookupEnv)\("(\w+)/g,
  directions: (entry, { paths }) => ({ prepare: [], start: goRun(entry, paths) }),
  testFile: (entry, baseline) => unusedName(withoutExtension(entry), "_test.go", baseline),
  testerGuide: (entry, testFile, baseline) => [
    `Write a file, \`${testFile}\`.`,
    ...styleGuide(entry, baseline),
    "There is no network beyond `httptest`, and nobody types.",
    appTestsBeside("app.test.mjs"),
  ],
  coderGuide: (entry) => [
    `A new program starts at \`${entry}\`. Keep its \`main\` thin, and do nothing in \`init\`.`,
    "A web app listens on `$PORT`, or else 8080, prints its address, and loads nothing from a CDN. It is opened in a browser, where any error in the console fails it.",
    "Require any further module in `go.mod`; `go.sum` follows by itself. The tests run with `go vet`'s usual checks.",
    "Where there is no `go.mod`, add one if the program has several packages or needs modules beyond the standard library.",
  ],
  emptySource(path, entry) {
    if (path === entry) return "package main\n\nfunc main() {}\n";
    return `package ${dirname(path) === dirname(entry) ? "main" : basename(dirname(path)).replace(/\W/g, "_")}\n`;
  },
};
