// Listens to mocha's runner, beside whichever reporter the owners chose.
const { begin, emit, failureOf, finish, named, pathOf, withdraw } = require("../events.cjs");

function listen(runner) {
  // A hook belongs to its suite's file, and one of the root's to none.
  const fileOf = (test) => test && (test.file ?? fileOf(test.parent));
  const nameOf = (test) => named(pathOf(fileOf(test) ?? "package.json"), test.titlePath?.() ?? [test.fullTitle()]);
  runner.on("test", (test) => emit({ type: "started", ...nameOf(test) }));
  runner.on("pass", (test) => finish(nameOf(test), "passed"));
  runner.on("pending", (test) => finish(nameOf(test), "skipped"));
  runner.on("fail", (test, error) => {
    finish(nameOf(test), "failed", error);
    const waiting = test.originalTitle?.startsWith('"before each"') && test.ctx?.currentTest;
    if (waiting) finish(nameOf(waiting), "failed", error);
  });
  runner.on("end", () => emit({ type: "ended" }));
  return runner;
}

module.exports = (exported) => {
  const { prototype } = exported.default ?? exported;
  const { run, loadFiles, loadFilesAsync } = prototype;
  let hasBegun = false;
  function start() {
    if (!hasBegun) begin();
    hasBegun = true;
    withdraw();
  }
  function unloadable(file, error) {
    console.error(error);
    emit({ type: "unloadable", file: pathOf(file), failure: failureOf(error) });
  }
  // One file at a time, or the first that does not load would hide all the results.
  prototype.loadFiles = function (done) {
    start();
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      try {
        loadFiles.call(this);
      } catch (error) {
        unloadable(file, error);
      }
    }
    this.files = files;
    done?.();
  };
  if (loadFilesAsync) {
    prototype.loadFilesAsync = async function (...options) {
      start();
      const { files } = this;
      for (const file of files) {
        this.files = [file];
        await loadFilesAsync.apply(this, options).catch((error) => unloadable(file, error));
      }
      this.files = files;
    };
  }
  prototype.run = function (...args) {
    start();
    const runner = listen(run.apply(this, args));
    hasBegun = false;
    return runner;
  };
};
