// What bubblewrap adds to a bare run. Pairs alternate, so that a change in the machine's load touches both alike.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { promisify } from "node:util";
import { openSandbox } from "../../src/sandbox/open.ts";

const ROUNDS = 60;
const COMMANDS = [["true"], ["/usr/bin/python3", "-c", "print(1)"]];

const log = { debug() {}, info() {}, warn() {}, error() {} };
const cacheDir = mkdtempSync(join(tmpdir(), "threadsmith-bench-"));
const opened = await openSandbox({ choice: "bwrap", seconds: 10, cacheDir, hidden: [process.cwd()], log });
if ("advice" in opened) throw new Error(opened.advice);

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const quantile = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)].toFixed(1);

const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
for (const command of COMMANDS) {
  const bare = [];
  const sandboxed = [];
  const added = [];
  for (let round = 0; round < ROUNDS; round++) {
    const outside = await timed(() => promisify(execFile)(command[0], command.slice(1)));
    const inside = await timed(() => opened.sandbox.run({ files: new Map(), command }, new AbortController().signal));
    bare.push(outside);
    sandboxed.push(inside);
    added.push(inside - outside);
  }
  console.log(
    `${command.join(" ")}: bare ${quantile(bare, 0.5)} ms; ` +
      `the sandbox adds ${quantile(added, 0.5)} ms (p10 ${quantile(added, 0.1)}, p90 ${quantile(added, 0.9)}); ` +
      `fastest against fastest, ${(Math.min(...sandboxed) - Math.min(...bare)).toFixed(1)} ms`,
  );
}
console.log(`event loop delay: p99 ${(delay.percentile(99) / 1e6).toFixed(1)} ms`);
rmSync(cacheDir, { recursive: true });
