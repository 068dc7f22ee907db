// For the runners that write a report of their own when they are asked to.
const { appendFileSync, statSync } = require("node:fs");
const { join } = require("node:path");
const { OUT, begin, emit, pathOf, plan, withdraw } = require("../events.cjs");

const FLAGS = {
  vitest: (report) => ["--watch=false", "--reporter=default", "--reporter=json", `--outputFile.json=${report}`],
  jest: (report) => ["--watchAll=false", "--json", `--outputFile=${report}`],
  tap: (report) => [`--output-file=${report}`],
};
const OTHER_JOBS =
  /^(--version|--help|--clearCache|--listTests|--showConfig|list|init|bench|build|report|plugin|config)$/;

module.exports = (runner) => {
  const { argv } = process;
  if (OTHER_JOBS.test(argv[2] ?? "")) return;
  const report = join(OUT, `report-${Date.now()}${process.pid}.${runner === "tap" ? "tap" : "json"}`);
  const folder = pathOf(process.cwd());
  const hasConfig = argv.some((word) => /^(-c|--config)(=|$)/.test(word));
  // A second place for the same report would be an error.
  for (let at = argv.length - 1; at > 1; at--) {
    if (/^--(outputFile(\.json)?|output-file)(=|$)/.test(argv[at])) argv.splice(at, argv[at].includes("=") ? 1 : 2);
    else if (/^--watch(All)?(=|$)/.test(argv[at])) argv.splice(at, 1);
  }
  const config = plan.config && !hasConfig && runner === plan.framework ? [`--config=${plan.config}`] : [];
  argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...FLAGS[runner](report), ...config);
  begin();
  withdraw();
  process.on("exit", () => {
    if (!statSync(report, { throwIfNoEntry: false })?.size) return;
    if (runner === "tap") appendFileSync(report, `\n# folder: ${folder}\n`);
    emit({ type: "ended" });
  });
};
