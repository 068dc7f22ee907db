// HumanEval, and EvalPlus's HumanEvalPlus and MbppPlus: one Python function for each line of a file.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { FileTree } from "../../../src/files/file-tree.ts";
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

/** The tests up to the end of their first few assertions, since later ones may lean on what stands before them. */
function visiblePart(tests: string, assertion: RegExp, percent: number): string | undefined {
  const assertions = [...tests.matchAll(assertion)];
  const last = assertions[visibleCount(assertions.length, percent) - 1];
  return last && tests.slice(0, last.index + last[0].length);
}

/** Some checks call the prompt's helper functions. */
const checkFile = (check: string, name: string) =>
  `from solution import *\n\n\n${check.trim()}\n\n\ndef test_solution():\n    check(${name})\n`;

/** The function may be missing at first, or have a name that pytest would take for a test's. */
const assertionsFile = (assertions: string, name: string) =>
  `import solution\n\n\ndef test_solution():\n    ${name} = solution.${name}\n${assertions.trim().replace(/^(?=.)/gm, "    ")}\n`;

function taskOf(problem: z.infer<typeof Problem>, line: string, percent: number): Task {
  const { task_id: id, prompt, entry_point: name } = problem;
  const isMbpp = "assertion" in problem;
  const shown = isMbpp
    ? visiblePart(`${problem.assertion}\n`, /^assert .*\n/gm, percent)
    : visiblePart(`${problem.test}\n`, ASSERTION, percent);
  const request = isMbpp ? prompt.replaceAll('"""', "") : `Complete the function ${name} as its docstring describes.`;
  return {
    id,
    text: taskText(request, ENTRY),
    entry: ENTRY,
    telltale: `def ${name}`,
    files: new FileTree().with([[ENTRY, prompt]]),
    visibleTests: new Map(shown ? [[TESTS, (isMbpp ? assertionsFile : checkFile)(shown, name)]] : []),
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

export function readProblems(path: string, visiblePercent: number): Tasks {
  const bytes = path.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path);
  const tasks: Tasks = new Map();
  for (const [index, line] of bytes.toString().split("\n").entries()) {
    if (!line.trim()) continue;
    // Python writes Infinity and NaN, which are no JSON. Only Python reads the inputs that hold them.
    const json = line.replace(/("(?:[^"\\]|\\.)*")|-?Infinity|NaN/g, (_, string) => string ?? "null");
    const problem = parse(json, `Line ${index + 1} of ${path}`);
    tasks.set(problem.task_id, () => taskOf(problem, line, visiblePercent));
  }
  return tasks;
}
