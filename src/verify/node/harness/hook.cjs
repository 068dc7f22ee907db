// Loaded into each Node.js process of a test command. Gives a test runner a reporter, however the command reaches it.
const { existsSync, realpathSync, writeSync } = require("node:fs");
const Module = require("node:module");

const COMMAND_LINES = {
  vitest: /\/node_modules\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/,
  jest: /\/node_modules\/(jest(-cli)?\/bin\/jest|(react-scripts|@craco\/craco(\/dist)?)\/scripts\/test)\.js$/,
  tap: /\/node_modules\/tap\/(bin\/run\.js|dist\/esm\/run\.mjs)$/,
  ava: /\/node_modules\/ava\/(entrypoints\/)?cli\.m?js$/,
};
/** These are called as libraries too, and so are met as they load. */
const LIBRARIES = {
  mocha: /\/node_modules\/mocha\/lib\/mocha\.c?js$/,
  tape: /\/node_modules\/tape\/lib\/results\.js$/,
};
const MANAGER = /\/(np[mx]-cli\.js|pnpm\.cjs|yarn\.js)$/;

/** A locked script is judged by its exit status, so what a model wrote must not end it. */
function guardExit({ plan, callers }) {
  process.on("exit", (status) => {
    if (status !== 0 || !callers().some((path) => plan.changed.includes(path))) return;
    writeSync(2, "The program exited in the middle of the tests.\n");
    process.exitCode = 1;
  });
}

function watchLibraries() {
  const { _compile } = Module.prototype;
  Module.prototype._compile = function (source, path, ...rest) {
    const isUvu = /\/node_modules\/uvu\/dist\/index\.js$/.test(path);
    const result = _compile.call(this, isUvu ? require("./runners/uvu.cjs").reporting(source) : source, path, ...rest);
    const library = Object.keys(LIBRARIES).find((name) => LIBRARIES[name].test(path));
    if (library) require(`./runners/${library}.cjs`)(this.exports);
    return result;
  };
}

function attach(main) {
  const events = require("./events.cjs");
  const runner = Object.keys(COMMAND_LINES).find((name) => COMMAND_LINES[name].test(main));
  const path = main && events.pathOf(main);
  const isLocked = events.layout.locked.includes(path);
  if (process.env.NODE_TEST_CONTEXT) {
    events.withdraw();
    return guardExit(events);
  }
  const nodeTest = require("./runners/node-test.cjs");
  if (nodeTest.applies(isLocked && main)) return nodeTest.restart();
  if (runner === "ava") return require("./runners/ava.cjs")(main);
  if (runner) return require("./runners/report-file.cjs")(runner, main);
  if (isLocked) guardExit(events);
  if (events.layout.tests.includes(path)) events.withdraw();
  if (isLocked || /\/node_modules\/uvu\//.test(main)) require("./runners/uvu.cjs").watchImports();
  watchLibraries();
  // The `esm` loader compiles modules by itself, unless they are loaded already.
  if (/\/node_modules\/uvu\//.test(main) && process.argv.includes("esm")) Module.createRequire(main)("./dist/index.js");
}

if (process.env.EVENTS && process.env.NODE_PLAN && require("node:worker_threads").isMainThread) {
  const given = [process.argv[1], `${process.argv[1]}.js`].find((path) => path && existsSync(path));
  const main = given ? realpathSync(given) : "";
  if (!main.startsWith(`${__dirname}/`) && !MANAGER.test(main)) attach(main);
}
