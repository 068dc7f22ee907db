// For tests: the benchmark as a command, with a results file of its own.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { assetPath } from "../../../src/assets.ts";
import { scratch } from "../../support/process.ts";

export function harness(...fixed: string[]) {
  const file = join(scratch(), "results.jsonl");
  const command = ["--import", "tsx", assetPath("tests/bench/solve.ts"), "--results", file, ...fixed];
  const env = { ...process.env, OPENAI_API_KEY: "" };
  const whole = () =>
    readFileSync(file, "utf8")
      .split("\n")
      .filter((line) => line.endsWith("}"));
  return {
    file,
    solve: (...args: string[]) => promisify(execFile)(process.execPath, [...command, ...args], { env }),
    /** The attempts in it. */
    results: () =>
      whole()
        .map((line) => JSON.parse(line))
        .filter(({ stage }) => stage !== "check"),
  };
}
