// For tape and uvu, which run in the tests' own process and end with it.
const { begin, callers, emit, failureOf, filesIn, layout, plan, withdraw } = require("../events.cjs");

let [hasBegun, isLoading, hasCrashed, isBlamed] = [false, true, false, false];

function start() {
  if (hasBegun) return;
  hasBegun = true;
  begin();
  withdraw();
  process.on("uncaughtExceptionMonitor", (error) => {
    hasCrashed = !blameLoading(error) && process.listenerCount("uncaughtException") === 0;
  });
  process.prependListener("exit", (status) => {
    const isCutShort = hasCrashed || (isLoading && status !== 0 && !isBlamed);
    if (!isCutShort && !callers().some((path) => plan.changed.includes(path))) emit({ type: "ended" });
  });
}

/** Fails the test file that was loading when this was thrown, if it names one. */
function blameLoading(error) {
  const file = isLoading && filesIn([error?.stack, error?.message]).findLast((path) => layout.tests.includes(path));
  if (file) emit({ type: "unloadable", file, failure: failureOf(error) });
  isBlamed ||= Boolean(file);
  return isBlamed;
}

/** The file that is declaring a test just now. */
function declaringFile() {
  const files = callers();
  return files.find((path) => layout.tests.includes(path) || plan.changed.includes(path)) ?? files[0] ?? "package.json";
}

function started(test) {
  isLoading = false;
  emit({ type: "started", ...test });
}

module.exports = { start, blameLoading, declaringFile, started };
