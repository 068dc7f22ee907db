// Stands in for `node --test ARGUMENTS`, which counts a file that exits at import as a passing test.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join, matchesGlob, normalize } from "node:path";
import { begin } from "./events.cjs";

const TAKES_A_VALUE =
  /^(-r|--(import|require|(experimental-)?loader|env-file|test-(name-pattern|reporter|reporter-destination|timeout)))$/;
const { tests } = JSON.parse(readFileSync(process.env.LAYOUT, "utf8"));

function filesAt(place) {
  if (statSync(place, { throwIfNoEntry: false })?.isFile()) return [normalize(place)];
  return tests.filter(
    (path) => /\.[cm]?[jt]sx?$/.test(path) && [place, join(place, "**")].some((glob) => matchesGlob(path, glob)),
  );
}

const flags = [];
const places = [];
for (const words = process.argv.slice(2); words.length > 0; ) {
  const word = words.shift();
  const value = TAKES_A_VALUE.test(word) ? [words.shift()] : [];
  if (!word.startsWith("-")) places.push(word);
  else if (!/^--(test(-reporter.*)?$|experimental-strip-types)/.test(word)) flags.push(word, ...value);
}

const reporters = [join(import.meta.dirname, "reporter.mjs"), "spec"].flatMap((reporter) => [
  `--test-reporter=${reporter}`,
  "--test-reporter-destination=stdout",
]);
for (const file of new Set((places.length > 0 ? places : ["."]).flatMap(filesAt))) {
  begin();
  const { status } = spawnSync(
    process.execPath,
    [...flags, ...reporters, join(import.meta.dirname, "load-tests.mjs")],
    {
      stdio: "inherit",
      env: { ...process.env, TEST_FILE: file },
    },
  );
  if (status !== 0) process.exitCode = 1;
}
