// node:test takes a reporter only on its command line, so the process is started again with one.
const { spawnSync } = require("node:child_process");
const { readFileSync, statSync } = require("node:fs");
const { join } = require("node:path");
const { begin, plan } = require("../events.cjs");

const REPORTER = `--test-reporter=${join(__dirname, "../reporter.mjs")}`;
const { execArgv, argv, env } = process;

/** For `node --test`, and for a locked script that uses node:test by itself. */
function applies(script) {
  if (execArgv.includes(REPORTER)) return false;
  if (execArgv.includes("--test")) return true;
  return (
    script && statSync(script).isFile() && /(from|require\()\s*["']node:test["']/.test(readFileSync(script, "utf8"))
  );
}

function withReporter() {
  const given = [...execArgv, ...(env.NODE_OPTIONS ?? "").split(" ")];
  const has = (flag) => given.some((word) => word.split("=")[0] === flag);
  const destination = "--test-reporter-destination";
  return [
    ...execArgv,
    ...(has("--test-reporter") ? [] : ["--test-reporter=spec"]),
    ...(has(destination) ? [] : [`${destination}=stdout`]),
    ...[REPORTER, `${destination}=stdout`],
  ];
}

function restart() {
  const standsIn = execArgv.includes("--test") && (plan.isLoose || env.TESTS_BROWSE);
  if (!standsIn) begin();
  const args = standsIn ? [join(__dirname, "../run-tests.mjs"), ...execArgv] : withReporter();
  process.exit(spawnSync(process.execPath, [...args, ...argv.slice(1)], { stdio: "inherit" }).status ?? 1);
}

module.exports = { applies, restart };
