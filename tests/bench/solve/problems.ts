// HumanEval, and EvalPlus's HumanEvalPlus and MbppPlus: one Python function for each line of a file.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { messageOf } from "../../../src/errors.ts";
import { FileTree } from "../../../src/files/file-tree.ts";
import { toText } from "../../../src/files/files.ts";
import { plusTests } from "./evalplus.ts";
import { type Task, type Tasks, taskText, visibleCount } from "./task.ts";

const ENTRY = "solution.py";
const TESTS = "test_solution.py";
const Common = z.object({
  task_id: z.string(),
  prompt: z.string(),
  entry_point: z.string(),
  canonical_solution: z.string(),
});
const Problem = z.union([
  Common.extend({ test: z.string(), plus_input: z.unknown().optional() }),
  Common.extend({ assertion: z.string(), plus_input: z.unknown().nonoptional() }),
]);
/** An assertion about the solution directly in `check`, with the lines that continue it. */
const ASSERTION = /^ {4}assert .*candidate.*\n(?:(?: {5,}| {4}[\])}]).*\n)*/gm;

/** Some checks call the prompt's helper functions. */
const checkFile = (check: string, name: string) =>
  `from solution import *\n\n\n${check.trim()}\n\n\ndef test_solution():\n    check(${name})\n`;

/** `check` up to the end of its first few assertions, since later ones may lean on what stands before them. */
function firstAssertions(check: string, name: string, percent: number): string | undefined {
  const assertions = [...`${check}\n`.matchAll(ASSERTION)];
  const last = assertions[visibleCount(assertions.length, percent) - 1];
  return last && checkFile(check.slice(0, last.index + last[0].length), name);
}

/** MBPP's other assertions can be stricter than EvalPlus, as about the order of a set, and would fail right code. */
function promptsExample(prompt: string, name: string, percent: number): string | undefined {
  const example = /^assert .*/m.exec(prompt)?.[0];
  if (!example || percent === 0) return undefined;
  // The function is missing at first, and may have a name that pytest would take for a test's.
  const imports = [...["math", "sys"].filter((module) => example.includes(`${module}.`)), "solution"];
  return `import ${imports.join(", ")}\n\n\ndef test_solution():\n    ${name} = solution.${name}\n    ${example}\n`;
}

function taskOf(problem: z.infer<typeof Problem>, line: string, percent: number): Task {
  const { task_id: id, prompt, entry_point: name } = problem;
  const isMbpp = "assertion" in problem;
  const shown = isMbpp ? promptsExample(prompt, name, percent) : firstAssertions(problem.test, name, percent);
  const request = isMbpp ? prompt.replaceAll('"""', "") : `Complete the function ${name} as its docstring describes.`;
  return {
    id,
    text: taskText(request, ENTRY),
    entry: ENTRY,
    telltale: `def ${name}`,
    files: new FileTree().with([[ENTRY, prompt]]),
    visibleTests: new Map(shown ? [[TESTS, shown]] : []),
    hiddenTests:
      isMbpp || problem.plus_input ? plusTests(TESTS, line) : new Map([[TESTS, checkFile(problem.test, name)]]),
    reference: new Map([[ENTRY, prompt + problem.canonical_solution]]),
  };
}

function parse(line: string, where: string): z.infer<typeof Problem> {
  try {
    return Problem.parse(JSON.parse(line));
  } catch {
    throw new Error(`${where} is no problem of HumanEval.jsonl, HumanEvalPlus.jsonl or MbppPlus.jsonl.`);
  }
}

function textOf(path: string): string {
  try {
    const text = toText(/\.gz$/i.test(path) ? gunzipSync(readFileSync(path)) : readFileSync(path));
    if (text === undefined) throw new Error("it is not text in UTF-8");
    return text;
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${messageOf(error)}. Name a .jsonl or .jsonl.gz, as it was published.`);
  }
}

export function readProblems(path: string, visiblePercent: number): Tasks {
  const tasks: Tasks = new Map();
  // Trimming also takes a byte order mark and a carriage return, which would change a task's digest.
  const lines = textOf(path)
    .split("\n")
    .map((line) => line.trim());
  for (const [index, line] of lines.entries()) {
    if (!line) continue;
    // Python writes Infinity and NaN, which are no JSON. Only Python reads the inputs that hold them.
    const json = line.replace(/("(?:[^"\\]|\\.)*")|-?Infinity|NaN/g, (_, string) => string ?? "null");
    const problem = parse(json, `Line ${index + 1} of ${path}`);
    tasks.set(problem.task_id, () => taskOf(problem, line, visiblePercent));
  }
  return tasks;
}
