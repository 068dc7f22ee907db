// ava has no way to add a reporter, and its TAP names no files. So this listens where its own reporters do.
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { begin, emit, failureOf, finish, named, pathOf, withdraw } = require("../events.cjs");

function errorOf(error = {}) {
  const details = (error.formattedDetails ?? error.values ?? []).map(
    ({ label, formatted }) => `${label}\n${formatted}`,
  );
  const message = [error.message ?? error.originalError?.message, error.formattedError, ...details].filter(Boolean);
  return { message: message.join("\n"), stack: error.stack };
}

const [declared, broken] = [new Set(), new Set()];

function fail(file, error) {
  if (broken.has(file)) return;
  broken.add(file);
  if (declared.has(file)) finish({ id: file, file }, "failed", error);
  else emit({ type: "unloadable", file, failure: failureOf(error) });
}

function report({ type, testFile, title, skip, todo, err, nonZeroExitCode, signal }) {
  if (type === "end") return emit({ type: "ended" });
  if (!testFile) return;
  const file = pathOf(testFile);
  const test = named(file, [title]);
  if (type === "selected-test") {
    declared.add(file);
    if (skip || todo) finish(test, "skipped");
    else emit({ type: "listed", ...test });
  }
  if (type === "test-passed") finish(test, "passed");
  if (type === "test-failed" || type === "hook-failed") finish(test, "failed", errorOf(err));
  if (/^(uncaught-exception|unhandled-rejection|internal-error)$/.test(type)) fail(file, errorOf(err));
  if (type === "process-exit") fail(file, "The program exited in the middle of the tests.");
  if (type === "worker-failed") fail(file, `Its process ended with ${signal ?? nonZeroExitCode ?? err?.message}.`);
}

module.exports = (main) => {
  begin();
  withdraw();
  const module = join(main.replace(/(\/entrypoints)?\/[^/]+$/, ""), "lib/run-status.js");
  import(pathToFileURL(module)).then(({ default: { prototype } }) => {
    const { emitStateChange, end } = prototype;
    prototype.emitStateChange = function (event) {
      report(event);
      return emitStateChange.call(this, event);
    };
    // Older releases do not say when they are done.
    if (!end) process.on("exit", () => declared.size + broken.size > 0 && report({ type: "end" }));
  });
};
