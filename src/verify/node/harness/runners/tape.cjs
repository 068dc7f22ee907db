// tape's TAP has only assertions, and names no files. This listens to each test.
const { inspect } = require("node:util");
const { finish, named } = require("../events.cjs");
const { declaringFile, start, started } = require("./in-process.cjs");

function errorOf({ name, expected, actual, error, at }) {
  const values = actual instanceof Error ? "" : `\nexpected: ${inspect(expected)}\nactual: ${inspect(actual)}`;
  return { message: `${name}${values}`, stack: error?.stack?.replace(/^.*\n/, "") ?? `    at ${at}` };
}

function watch(test, file, above) {
  const titles = [...above, test.name];
  const identity = named(file, titles);
  let [fault, hasEnded] = [undefined, false];
  test.on("test", (child) => watch(child, file, titles));
  test.on("prerun", () => started(identity));
  test.on("result", (result) => {
    if (typeof result === "string" || result.ok || result.todo || result.skip) return;
    fault ??= errorOf(result);
    if (hasEnded) finish(identity, "failed", fault);
  });
  test.once("end", () => {
    hasEnded = true;
    finish(identity, test._skip ? "skipped" : fault ? "failed" : "passed", fault);
  });
}

module.exports = ({ prototype }) => {
  start();
  const { push } = prototype;
  prototype.push = function (test) {
    watch(test, declaringFile(), []);
    return push.call(this, test);
  };
};
