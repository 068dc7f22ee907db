import { applyReply } from "../../src/edits/apply.ts";
import type { Block } from "../../src/syntax/block.ts";
import { syntaxErrors } from "../../src/syntax/check.ts";
import { grammarOf } from "../../src/syntax/grammars.ts";
import { outline } from "../../src/syntax/outline.ts";
import { fenced, significant } from "./support.ts";

/** Picks a whole number below its argument. */
type Pick = (below: number) => number;

const WORDINGS = [
  "... existing code ...",
  "...",
  "rest of the code remains the same",
  "... (unchanged)",
  "other code as before",
];
const CHANGES = ["insert", "modify", "delete", "new function"] as const;
const STYLES = ["elided members", "no elisions", "elided lines", "bare fragment"] as const;

const indentOf = (line = "") => /^\s*/.exec(line)?.[0] ?? "";

function functionsIn(blocks: Block[], parents: Block[] = []): { block: Block; parents: Block[] }[] {
  return blocks.flatMap((block) => [
    ...(block.kind === "function" && block.body ? [{ block, parents }] : []),
    ...functionsIn(block.children, [...parents, block]),
  ]);
}

function newFunction(path: string, indent: string, isMethod: boolean): string[] {
  const header = {
    Python: `def probe(${isMethod ? "self" : ""}):`,
    Go: "func probe() {",
    Rust: "fn probe() {",
    Java: "void probe() {",
    JavaScript: isMethod ? "probe() {" : "function probe() {",
    TypeScript: isMethod ? "probe() {" : "function probe() {",
  }[grammarOf(path)?.name ?? "Python"];
  const step = path.endsWith(".go") ? "\t" : "    ";
  const rest = path.endsWith(".py") ? [`${step}trace(1)`] : [`${step}trace(1);`, "}"];
  return ["", ...[header, ...rest].map((line) => indent + line)];
}

/** Edits one function of real source, and writes the edit as a lazy model would. Undefined if that edit is not valid code. */
async function lazyEdit(path: string, source: string, pick: Pick) {
  const choose = <T>(list: readonly T[]) => list[pick(Math.max(list.length, 1))];
  const target = choose(functionsIn((await outline(path, source)) ?? []));
  const body = target?.block.body;
  if (!target || !body) return undefined;
  const { block, parents } = target;
  const old = source.split("\n");
  const [change, style] = [choose(CHANGES), choose(STYLES)];
  const row = body.start + pick(body.end - body.start);
  const line = old[row] ?? "";
  if (!/\w/.test(line) || /^\s*(#|\/\/|\*)/.test(line)) return undefined;
  const call = `${indentOf(line)}trace(1)${/\.(py|go)$/.test(path) ? "" : ";"}`;
  const replacement = {
    insert: [call, line],
    modify: [line.replace(/\w+(?=\W*$)/, "probe")],
    delete: [],
    "new function": [line],
  }[change ?? "insert"];
  const appended =
    change === "new function" ? newFunction(path, indentOf(old[block.head ?? 0]), parents.length > 0) : [];
  const expected = old
    .toSpliced(block.end, 0, ...appended)
    .toSpliced(row, 1, ...replacement)
    .join("\n");
  if (expected === source || (await syntaxErrors(path, expected)).length > 0) return undefined;

  const mark = (like?: string) => `${indentOf(like)}${grammarOf(path)?.comment} ${choose(WORDINGS)}`;
  const shown = (from: number, to: number) => old.slice(from, to).toSpliced(row - from, 1, ...replacement);
  if (style === "bare fragment") {
    return appended.length > 0
      ? undefined
      : { expected, style, snippet: [mark(), ...shown(Math.max(0, row - 3), row + 4), mark()] };
  }
  let snippet = shown(block.start, block.end);
  if (style === "elided lines") {
    const base = indentOf(old.slice(body.start).find((text) => text.trim()));
    const starts = old.flatMap((text, at) =>
      at >= body.start && at < body.end && indentOf(text) === base && /^\s*\w/.test(text) ? [at] : [],
    );
    const at = starts.findLastIndex((start) => start <= row);
    const [from, to] = [at > 1 ? (starts[at - 1] ?? 0) : body.start, starts[at + 2] ?? body.end];
    const gap = (needed: boolean) => (needed ? [mark(base)] : []);
    snippet = [
      ...old.slice(block.start, body.start),
      ...gap(from > body.start),
      ...shown(from, to),
      ...gap(to < body.end),
      ...old.slice(body.end, block.end),
    ];
  }
  snippet.push(...appended);
  const around = (lines: string[], like?: string) =>
    style === "no elisions" ? lines : [mark(like), "", ...lines, "", mark(like)];
  let inner = block;
  for (const parent of parents.toReversed()) {
    const [header, footer] = [old.slice(parent.head, parent.body?.start), old.slice(parent.body?.end, parent.end)];
    snippet = [...header, ...around(snippet, old[inner.head ?? 0]), ...footer];
    inner = parent;
  }
  return { expected, style, snippet: around(snippet) };
}

/** Merges one random lazy edit, and says how that went. */
export async function trial(path: string, source: string, pick: Pick) {
  const edit = await lazyEdit(path, source, pick);
  if (!edit) return undefined;
  const reply = fenced(path, edit.snippet.join("\n"));
  const applied = await applyReply(reply, new Map([[path, source]]));
  const result = applied.kind === "changed" ? (applied.changes.get(path) ?? source) : source;
  const verdict =
    applied.kind === "refused" ? "refused" : significant(result) === significant(edit.expected) ? "correct" : "wrong";
  return {
    verdict,
    style: edit.style,
    reply,
    result,
    expected: edit.expected,
    reason: applied.kind === "refused" ? applied.reason : "",
  };
}

export function seeded(seed: number): Pick {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}
