// Brings each folder in with no setting, and compares its results, test by test, with those of a native run.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { program } from "commander";
import { LOCAL_PERSON, LOCAL_PLACE, Terminal } from "../../adapters/terminal/terminal.ts";
import { withApp } from "../../src/cli/app.ts";
import { veilOf } from "../../src/engine/veiling.ts";
import { messageOf } from "../../src/errors.ts";
import { readSettings } from "../../src/settings.ts";
import { readPaths } from "../../src/transfer/upload.ts";
import { serveTeam } from "../support/team.ts";
import { nativeResults, type Results } from "./repositories/native.ts";
import { reportFact, reportTarget } from "./support/figures.ts";

const SHOWN = 8;
const { native: kept, verbose } = program
  .argument("<dirs...>", "checkouts that you trust: the native run has no sandbox")
  .option("--native <dir>", "keep the native results there, and use them again")
  .option("--verbose", "print what the thread is told")
  .parse()
  .opts();

/** What the first test run shows, before any model has changed anything. */
async function broughtIn(dir: string): Promise<{ results: Results; problem?: string }> {
  const [team, data] = [await serveTeam(), mkdtempSync(join(tmpdir(), "threadsmith-bench-"))];
  try {
    return await withApp(readSettings({ ...team.env, THREADSMITH_DATA_DIR: data }), async (app) => {
      await app.work();
      const terminal = new Terminal(
        ({ draft, text }) => verbose && !draft && console.log(text),
        join(data, "projects"),
      );
      const service = app.serve(terminal);
      await service.start({ recover: false });
      const brought = { request: "Tidy it up", upload: await readPaths([dir]) };
      const { id } = await service.entry(LOCAL_PERSON, LOCAL_PLACE).start(brought);
      await service.dispatcher.quiet();
      const head = await app.core.projects.head(id);
      const { evidence, turn } = head ?? {};
      if (!evidence) return { results: {}, problem: turn?.reason ?? `It asks for ${turn?.packages?.join(", ")}.` };
      const veil = await veilOf(app.core.projects.contents(head.id), head);
      const results: Results = Object.fromEntries([
        ...evidence.passed.map((id) => [veil.reveal(id), "passed"]),
        ...evidence.failed.map(({ id }) => [veil.reveal(id), "failed"]),
        ...[...evidence.skipped, ...evidence.setAside].map((id) => [id, "skipped"]),
      ]);
      return { results, problem: evidence.obstacle ?? evidence.problem };
    });
  } finally {
    await team.close();
    rmSync(data, { recursive: true, force: true });
  }
}

/** A skipped test and an absent one are alike: runners differ in which of the two they report. */
function differences(native: Results, ours: Results): string[] {
  return [...new Set([...Object.keys(native), ...Object.keys(ours)])]
    .filter((id) => (native[id] ?? "skipped") !== (ours[id] ?? "skipped"))
    .map((id) => `${id}: ${native[id] ?? "absent"} natively, ${ours[id] ?? "absent"} here`);
}

const tally = (results: Results) =>
  (["passed", "failed"] as const)
    .map((status) => `${Object.values(results).filter((each) => each === status).length} ${status}`)
    .join(", ");

let agreeing = 0;
for (const dir of program.args.map((each) => resolve(each))) {
  const native = await nativeResults(dir, kept).catch((error) => {
    reportFact(`${basename(dir)}: the native run failed. ${messageOf(error)}`);
    return {};
  });
  const started = performance.now();
  const { results, problem } = await broughtIn(dir).catch((error) => ({ results: {}, problem: messageOf(error) }));
  const seconds = Math.round((performance.now() - started) / 1000);
  const differing = differences(native, results);
  const agrees = differing.length === 0 && !problem && Object.values(native).includes("passed");
  agreeing += Number(agrees);
  console.log(
    `${agrees ? "agrees " : "DIFFERS"} ${basename(dir)}: natively ${tally(native)}; here ${tally(results)}, in ${seconds} s`,
  );
  if (problem) reportFact(problem);
  for (const line of differing.slice(0, SHOWN)) reportFact(line);
  if (differing.length > SHOWN) reportFact(`and ${differing.length - SHOWN} more`);
}
reportTarget(`${agreeing} of ${program.args.length} agree`, "nine in ten", agreeing >= 0.9 * program.args.length);
