import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FileTree } from "../../../src/files/file-tree.ts";
import { isTestFile } from "../../../src/verify/conventions.ts";
import { reading, type Task, type Tasks, taskText, visibleCount } from "./task.ts";

interface Track {
  /** Matches one whole test. Without it, none is shown. */
  test?: RegExp;
  /** Exercism ships most tests switched off. */
  enable?(source: string): string;
  /** Manifests that the exercise's configuration does not list. */
  manifests?(read: (path: string) => string): [string, string][];
}

/** As much of Exercism's manifest as `npm test` needs, so that an arm with a shell can run the tests. */
const JEST = {
  scripts: { test: "jest" },
  babel: { plugins: ["@babel/plugin-transform-modules-commonjs"] },
  devDependencies: { "@babel/plugin-transform-modules-commonjs": "^7.25.0", jest: "^29.7.0" },
};

const TRACKS: Record<string, Track> = {
  python: { test: /^(?: {4}@.*\n)* {4}def test.*\n(?:(?! {4}(?:def |@)|class |def |if __name__).*\n)*/gm },
  javascript: {
    test: /^( *)(?:test|it)\(.*[{(]\n(?:(?!\1\}?\);\n).*\n)*\1\}?\);\n/gm,
    enable: (source) => source.replace(/\bx(test|it|describe)\(/g, "$1("),
    manifests: () => [["package.json", `${JSON.stringify(JEST, null, 2)}\n`]],
  },
  rust: {
    test: /^( *)#\[test\]\n(?:(?!\1\}\n).*\n)*\1\}\n/gm,
    enable: (source) => source.replace(/^ *#\[ignore.*\n/gm, ""),
  },
  // Its cases are rows of a table that one test walks through.
  go: { manifests: (read) => [["go.mod", read("go.mod")]] },
};
const DOCS = ["introduction.md", "instructions.md", "instructions.append.md"].map((name) => `.docs/${name}`);

/** Keeps tests from all along the file, as they tend to run from easy to hard. */
function visiblePart(source: string, test: RegExp, percent: number): string | undefined {
  const total = source.match(test)?.length ?? 0;
  const shown = visibleCount(total, percent);
  const kept = new Set(Array.from({ length: shown }, (_, n) => Math.floor((n * total) / shown)));
  let index = 0;
  return shown > 0 ? source.replace(test, (whole) => (kept.has(index++) ? whole : "")) : undefined;
}

function taskOf(id: string, dir: string, track: Track, visiblePercent: number): Task {
  const exists = (path: string) => existsSync(join(dir, path));
  // Git may check out with CRLF, where the patterns would find no test to show.
  const read = (path: string) => new TextDecoder().decode(readFileSync(join(dir, path))).replaceAll("\r\n", "\n");
  const withText = (paths: string[]) => paths.filter(exists).map((path): [string, string] => [path, read(path)]);
  const { solution, test, example, editor = [] } = JSON.parse(read(".meta/config.json")).files;
  const [entry] = solution;
  const tests = withText([...test, ...editor.filter(isTestFile), ...readdirSync(dir).filter(isTestFile)]).map(
    ([path, source]): [string, string] => [path, track.enable?.(source) ?? source],
  );
  const visible = tests.flatMap(([path, source]): [string, string][] => {
    const part = track.test && visiblePart(source, track.test, visiblePercent);
    return part ? [[path, part]] : [];
  });
  const helpers = tests.filter(([, source]) => visible.length > 0 && track.test && !source.match(track.test));
  const given = withText([...solution, ...editor.filter((path: string) => !isTestFile(path))]);
  return {
    id,
    text: taskText(DOCS.filter(exists).map(read).join("\n"), entry),
    entry,
    files: new FileTree().with([...given, ...(track.manifests?.(read) ?? [])]),
    visibleTests: new Map([...visible, ...helpers]),
    hiddenTests: new Map(tests),
    reference: new Map([
      [entry, read(example[0])],
      ...withText([".meta/Cargo-example.toml"]).map(([, text]): [string, string] => ["Cargo.toml", text]),
    ]),
  };
}

const practiceIn = (checkout: string, language: string) => join(checkout, language, "exercises/practice");

/** The folder's exercises in each language. None, unless it is a checkout of the polyglot benchmark. */
function census(checkout: string): [language: string, names: string[]][] {
  const languages = readdirSync(checkout).filter((language) => existsSync(practiceIn(checkout, language)));
  return languages.sort().map((language) => [language, readdirSync(practiceIn(checkout, language)).sort()]);
}

export const isPolyglot = (folder: string) => census(folder).length > 0;

/** The exercises in a checkout of Aider-AI/polyglot-benchmark, and the languages for which the sandbox has no runner. */
export function readPolyglot(checkout: string, visiblePercent: number): { tasks: Tasks; leftOut: string[] } {
  const [tasks, leftOut]: [Tasks, string[]] = [new Map(), []];
  for (const [language, names] of census(checkout)) {
    const track = TRACKS[language];
    if (!track) leftOut.push(`${language} (${names.length})`);
    for (const name of track ? names : []) {
      const [id, dir] = [`${language}/${name}`, join(practiceIn(checkout, language), name)];
      tasks.set(
        id,
        reading(dir, () => taskOf(id, dir, track, visiblePercent)),
      );
    }
  }
  return { tasks, leftOut };
}
