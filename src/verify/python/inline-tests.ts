// Doctests, and the tests of a project that collects every module, lie in files that the Coder must be free to edit.
import { posix } from "node:path";
import { basename, stemOf } from "../../files/paths.ts";
import { type Grammar, grammarOf } from "../../syntax/grammars.ts";
import { namedChildren, type SyntaxNode, withTree } from "../../syntax/parse.ts";
import type { Layout } from "../language.ts";
import { lostMessage } from "../lost.ts";
import { matcherOf } from "./collected.ts";
import { wordsOf } from "./settings.ts";
import { suiteOf } from "./suite.ts";

interface Proof {
  kind: "doctest" | "test";
  name: string;
  /** Without what a formatter changes. */
  code: string;
}

const MAY_HOLD_DOCTESTS = /\.(py|txt|rst|md)$/;
const PROMPT = /^[ \t]*>>>/m;
const CALLS_DOCTEST = /\bdoctest\.(DocTest|DocFile|test(mod|file))|\bfrom (doctest|sybil) import|-m doctest\b/;
const RUNS_EVERY_MODULE = /--(doctest-modules|doctest-plus|xdoctest)\b/;

const squeezed = (code: string) => code.replace(/\s+/g, " ").trim();

/** Each run of lines from a prompt to the next blank line or fence. */
function examplesIn(text: string): string[] {
  const paragraphs = text
    .replaceAll("\r", "")
    .split(/^[ \t]*(?:```.*)?$/m)
    .filter((each) => PROMPT.test(each));
  return paragraphs.flatMap((each) => each.split(/^[ \t]*(?=>>>)/m).slice(1)).map((each) => `${squeezed(each)}\n`);
}

function proofsOf(body: SyntaxNode, name: string): Proof[] {
  const statements = namedChildren(body).filter(({ type }) => type !== "comment");
  const first = statements[0]?.type === "expression_statement" ? statements[0].firstNamedChild : undefined;
  const docstring = first?.type === "string" ? first.text.replace(/^\w?["']{1,3}|["']{3}$/g, "") : "";
  const own: Proof = { kind: "doctest", name, code: examplesIn(docstring).join("") };
  return [
    ...(own.code ? [own] : []),
    ...statements.flatMap((statement): Proof[] => {
      const node = statement.childForFieldName("definition") ?? statement;
      const [inner, called] = [node.childForFieldName("body"), node.childForFieldName("name")?.text];
      if (inner && called) {
        const isTest = node.type === "function_definition" && called.startsWith("test");
        return isTest
          ? [{ kind: "test", name: called, code: `${squeezed(statement.text)}\n` }]
          : proofsOf(inner, called);
      }
      return /^(block|\w+_(statement|clause))$/.test(node.type) ? proofsOf(node, name) : [];
    }),
  ];
}

async function proofsIn(path: string, text = ""): Promise<Proof[]> {
  if (!path.endsWith(".py")) return examplesIn(text).map((code) => ({ kind: "doctest", name: "", code }));
  return withTree(grammarOf(path) as Grammar, text, (root) => proofsOf(root, ""));
}

function isUnderTestPaths(path: string, settings: string, home: string): boolean {
  const roots = wordsOf(settings, "testpaths");
  const places = [...roots, ...wordsOf(settings, "addopts")].map((each) => posix.normalize(`${each}/`));
  const local = posix.relative(home, path);
  return (
    roots.length === 0 ||
    places.some((place) => place === "./" || matcherOf([`${place}**`])(local) || `${local}/` === place)
  );
}

/** Whether the owners' settings, the command or a locked test runs this file's doctests. */
function runsDoctests(path: string, { baseline, locked, command = "" }: Layout): boolean {
  const { configured, homeOf } = suiteOf(baseline);
  const settings = configured.get(homeOf(path)) ?? "";
  const options = `${wordsOf(settings, "addopts").join(" ")} ${command}`;
  const globs = [...options.matchAll(/--doctest-glob[= ]{1,2}["']?([^\s"'\\]+)/g)].map(([, glob = ""]) => glob);
  const isSource = path.endsWith(".py");
  const isTaken = isSource ? RUNS_EVERY_MODULE.test(options) : matcherOf([...globs, "test*.txt"])(path);
  if (isTaken && (/doctest/.test(command) || isUnderTestPaths(path, settings, homeOf(path)))) return true;
  if (`${settings} ${command}`.includes(basename(path)) && !isSource) return true;
  const callers = [...locked].filter((each) => /\.(py|sh)$|Makefile$/.test(each));
  const texts = [command, ...callers.map((each) => baseline.text(each) ?? "")];
  const isMeant = (text: string) => isSource || text.includes(stemOf(path)) || text.includes(`*${posix.extname(path)}`);
  return texts.some((text) => (CALLS_DOCTEST.test(text) || RUNS_EVERY_MODULE.test(text)) && isMeant(text));
}

function runsEveryModule(path: string, { baseline }: Layout): boolean {
  const { configured, homeOf } = suiteOf(baseline);
  const settings = configured.get(homeOf(path)) ?? "";
  return wordsOf(settings, "python_files").includes("*.py") && isUnderTestPaths(path, settings, homeOf(path));
}

/** Whether pytest's settings find tests where no file is named as one. */
export function collectsSources(settings: string): boolean {
  return (
    RUNS_EVERY_MODULE.test(settings) ||
    /--doctest-glob/.test(settings) ||
    wordsOf(settings, "python_files").includes("*.py")
  );
}

/** Names the baseline's doctests and inline tests that a version changed or removed. One may move, or grow at its end. */
export async function lostInlineTests(workspace: Layout): Promise<string | undefined> {
  const { files, baseline, locked, unlocked } = workspace;
  const edited = files
    .changedSince(baseline)
    .filter((path) => MAY_HOLD_DOCTESTS.test(path) && !locked.has(path) && !unlocked.includes(path));
  const guarded = edited.flatMap((path) => {
    const text = baseline.text(path) ?? "";
    const doctest = PROMPT.test(text) && runsDoctests(path, workspace);
    const test = path.endsWith(".py") && text.includes("def test") && runsEveryModule(path, workspace);
    return doctest || test ? [{ path, text, counts: { doctest, test } }] : [];
  });
  if (guarded.length === 0) return undefined;
  const kept: Proof[] = [];
  for (const path of edited.filter((each) => each.endsWith(".py") || runsDoctests(each, workspace))) {
    kept.push(...(await proofsIn(path, files.text(path))));
  }
  const lost: string[] = [];
  for (const { path, text, counts } of guarded) {
    for (const { kind, name, code } of await proofsIn(path, text)) {
      if (!counts[kind] || kept.some((each) => each.code.startsWith(code))) continue;
      lost.push(`${name ? `the ${kind === "test" ? "test" : "doctest of"} \`${name}\`` : "a doctest"} in ${path}`);
    }
  }
  return lostMessage(lost);
}
