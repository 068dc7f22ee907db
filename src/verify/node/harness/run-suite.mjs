// Runs the owners' test scripts.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { emit, finish, OUT, plan } from "./events.cjs";
import { conclude, runStep } from "./steps.mjs";

/** How Node.js says that it lacks something that later versions have. */
const LACKS =
  /ERR_UNKNOWN_(BUILTIN_MODULE|FILE_EXTENSION)|No such built-in module|node: (bad option|\S+ is not allowed in NODE_OPTIONS)|Could not find '[^']*\*|module 'node:[\w/]+' does not provide|\b(Promise\.(withResolvers|try)|(Object|Map)\.groupBy|Array\.fromAsync|RegExp\.escape|Error\.isError|\w*\.(globSync|registerHooks|union|intersection|markAsUncloneable)|\(\.\.\.\)\.(toArray|take|drop)) is not a function|\b(Iterator|WebSocket|navigator|URLPattern|DisposableStack) is not defined|Unsupported (Node|engine)/;

const built = join(process.env.SCRATCH, "built.json");
for (const test of existsSync(built) ? JSON.parse(readFileSync(built, "utf8")) : []) finish(test, "passed");

let reasons = "";
for (const { folder, command } of plan.suite) reasons += await runStep(command, { cwd: folder });

// Many projects ask for a newer Node.js than they need, so this is said only once that shows.
if (reasons && plan.tooOld) {
  const reports = readdirSync(OUT).filter((name) => /^(events\.jsonl|report-\d+\.\w+)$/.test(name));
  const [sign] = LACKS.exec(reasons + reports.map((name) => readFileSync(join(OUT, name), "utf8"))) ?? [];
  if (sign)
    emit({ type: "problem", text: `${plan.tooOld.text} Its tests fail with: ${sign}`, remedy: plan.tooOld.remedy });
}
conclude(reasons);
