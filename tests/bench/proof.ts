// What the proof changes about a PASS, before a Reviewer that always approves, and what it costs.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { program } from "commander";
import { FileTree } from "../../src/files/file-tree.ts";
import { judge } from "../../src/project/verdict.ts";
import { grammarOf } from "../../src/syntax/grammars.ts";
import { descendants, withTree } from "../../src/syntax/parse.ts";
import { spliced } from "../../src/syntax/splice.ts";
import { readPaths } from "../../src/transfer/upload.ts";
import { bench, passes, treeOf } from "../verify/harness.ts";
import { median, reportFact, reportTarget } from "./support/figures.ts";

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

/** A recorded `check` as a test file, with only the assertions that `keeps` takes by their place. */
async function testFile(tests: string, keeps: (index: number) => boolean): Promise<string> {
  const dropped = await withTree(grammarOf("a.py"), tests, (root) =>
    descendants(root, "assert_statement")
      .filter(({ text }) => !/^assert True\b/.test(text))
      .filter((_, index) => !keeps(index))
      .map(({ startIndex: start, endIndex: end }) => ({ start, end, text: "pass" })),
  );
  return `from script import *\n${spliced(tests, dropped)
    .trimEnd()
    .replace(/\n(check\(.*)$/, "\n\ndef test_row():\n    $1\n")}`;
}

async function attempts(path: string): Promise<void> {
  const { test, prove } = bench(10);
  const tally = { right: 0, lost: [], wrong: 0, before: 0, after: [], times: [], caught: 0, planted: 0 };
  for (const row of readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))) {
    const visible = { "test_script.py": await testFile(row.tests, (index) => index === 0) };
    const all = { ...visible, "test_script_held.py": await testFile(row.tests, (index) => index > 0) };
    for (const [index, attempt] of row.attempts.entries()) {
      const [files, isRight, name] = [{ "script.py": attempt }, row.passes[index], `${row.id} #${index}`];
      tally[isRight ? "right" : "wrong"]++;
      if (!isRight && !passes(await test(files, visible))) continue;
      tally.before += Number(!isRight);
      let verdict = "PARTIAL";
      if (isRight || passes(await test(files, all))) {
        const { run, discredited, ms, ...faults } = await prove(treeOf({ ...files, ...all }), treeOf(all), {
          photograph: true,
        });
        const evidence = {
          passed: run.cases,
          failed: passes(run) ? discredited : run.cases,
          skipped: [],
          proof: faults,
        };
        verdict = judge({ opinion: "PASS", unmet: 0 }, evidence, false).verdict;
        tally.times.push(ms);
        tally.caught += faults.caught;
        tally.planted += faults.caught + faults.survivors.length;
      }
      if (isRight !== (verdict === "PASS")) tally[isRight ? "lost" : "after"].push(`${name} (${verdict})`);
    }
  }
  const { right, lost, wrong, before, after, times, caught, planted } = tally;
  reportFact(
    `of ${wrong} wrong attempts, ${before} pass one visible assertion, and ${after.length} reach PASS ${after}`,
  );
  reportTarget(
    `${lost.length} of ${right} right attempts lose their PASS ${lost}`,
    "under 1%",
    lost.length < right / 100,
  );
  reportFact(`the tests caught ${caught} of ${planted} planted faults`);
  const longest = Math.max(...times);
  reportTarget(`a proof takes ${seconds(median(times))}, and at most ${seconds(longest)}`, "10 s", longest <= 10_000);
}

/** The source counts as wholly changed: the baseline has a remark at the end of each of its lines of code. */
async function repositories(places: string[]): Promise<void> {
  const { prove } = bench(900);
  for (const [dir, path] of places.map((place) => place.split(":"))) {
    const { files: read, modes } = await readPaths([dir]);
    const files = FileTree.of(read, modes);
    const before = files.text(path).replace(/^(?!\s*\/[/*]).*\S$/gm, `$& ${grammarOf(path).comment} before`);
    const { run, ms, caught, survivors, discredited } = await prove(files, files.with([[path, before]]));
    const found = `caught ${caught} of ${caught + survivors.length}, ${discredited.length} discredited`;
    const figure = `${basename(dir)}: suite ${seconds(run.ms)}, proof ${seconds(ms)}, ${found}`;
    reportTarget(figure, "the suite's length, or 10 s", ms <= Math.max(run.ms, 10_000));
  }
}

program.command("attempts <jsonl>").action(attempts);
program.command("repositories <dir:source...>").action(repositories);
await program.parseAsync();
