// Does the function behind a failing test reach the prompt in full?
// Usage: npx tsx tests/bench/context.ts PACKAGE_FOLDER [FAULTS] [SEED]
// The package is Python, with its tests in tests/ folders beside its modules (networkx, sympy). PYTHON names an
// interpreter that has pytest.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { assetPath } from "../../src/assets.ts";
import { clip } from "../../src/context/clip.ts";
import { fitFiles } from "../../src/context/fit.ts";
import { estimateTokens } from "../../src/text/tokens.ts";

const FILE_TOKENS = 10_000;
const FAILURE_TOKENS = 1_500;

const [folder, count = "20", seed = "1"] = process.argv.slice(2);
if (!folder) throw new Error("Usage: npx tsx tests/bench/context.ts PACKAGE_FOLDER [FAULTS] [SEED]");

const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".py"));
const files = new Map(
  paths.map((path) => [`${basename(resolve(folder))}/${path}`, readFileSync(join(folder, path), "utf8")]),
);
console.log(`${files.size} files, ${[...files.values()].join("").split("\n").length} lines`);

const planter = [assetPath("tests", "context", "plant_faults.py"), folder, count, seed];
const planted = execFileSync(process.env.PYTHON ?? "python3", planter, { encoding: "utf8", maxBuffer: 2 ** 28 });

const results = [];
for (const line of planted.trim().split("\n")) {
  const { path, name, start, end, source, output, frames } = JSON.parse(line);
  const began = performance.now();
  const focus = { text: clip(output, FAILURE_TOKENS), frames };
  const { text } = await fitFiles(new Map(files).set(path, source), FILE_TOKENS, focus);
  const ms = Math.round(performance.now() - began);
  const shown = text.includes(
    source
      .split("\n")
      .slice(start - 1, end)
      .join("\n"),
  );
  const traced = frames.some((frame) => {
    const [file, at] = frame.split(":");
    return file === path && start <= Number(at) && Number(at) <= end;
  });
  results.push({ fault: `${path}::${name}`, traced, shown, tokens: estimateTokens(text), ms });
}

console.table(results);
const tally = (rows) => `${rows.filter((row) => row.shown).length} of ${rows.length}`;
console.log(`Shown in full: ${tally(results)}`);
console.log(`Of those in no traceback: ${tally(results.filter((row) => !row.traced))}`);
