// uvu prints a dot for a test, and has neither reporters nor events. So its code is given a call to `wrap` as it loads.
const { register } = require("node:module");
const { pathToFileURL } = require("node:url");

function reporting(source) {
  const isModule = /^export /m.test(source);
  const address = JSON.stringify(isModule ? pathToFileURL(__filename) : __filename);
  const load = isModule ? `import harness from ${address};` : `const harness = require(${address});`;
  const wrapped = source.replace("{ name, handler }", "{ name, handler: harness.wrap(name, handler) }");
  return `${load} harness.start(); ${wrapped}`;
}

function start() {
  const inProcess = require("./in-process.cjs");
  inProcess.start();
  // Its command catches what a file throws as it loads, prints the stack and exits.
  const { error } = console;
  console.error = (...said) => {
    const [stack] = said;
    if (/\/uvu\/bin\.js:/.test(String(new Error().stack).split("\n")[2]))
      inProcess.blameLoading({ message: stack, stack });
    error(...said);
  };
}

function wrap(name, handler) {
  const { finish, named } = require("../events.cjs");
  const { declaringFile, started } = require("./in-process.cjs");
  const file = declaringFile();
  return async (state) => {
    const test = named(file, [state.__suite__, name]);
    started(test);
    try {
      await handler(state);
    } catch (error) {
      finish(
        test,
        "failed",
        error?.details ? { message: `${error.message}\n${error.details}`, stack: error.stack } : error,
      );
      throw error;
    }
    finish(test, "passed");
  };
}

function watchImports() {
  try {
    require.resolve("uvu", { paths: [process.cwd()] });
  } catch {
    return;
  }
  register(pathToFileURL(__filename));
}

/** The hook that `watchImports` registers. */
async function load(url, context, next) {
  const loaded = await next(url, context);
  return /\/node_modules\/uvu\/dist\/index\.mjs$/.test(url)
    ? { ...loaded, source: reporting(String(loaded.source)) }
    : loaded;
}

module.exports = { reporting, start, wrap, watchImports, load };
