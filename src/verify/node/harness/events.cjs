// What the reporters share. Everything is taken now, since tests mock the file system and the environment.
const { appendFileSync, openSync, readFileSync, writeSync } = require("node:fs");
const { join, relative } = require("node:path");
const { fileURLToPath } = require("node:url");

const { OUT, LAYOUT, NODE_PLAN, PROJECT_ROOT: ROOT, SCRIPT_STEP } = process.env;
const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const [layout, plan] = [LAYOUT ? read(LAYOUT) : undefined, read(NODE_PLAN)];
let events;

/** Written at once, so that it survives a hang or an exit. */
function emit(event) {
  events ??= openSync(join(OUT, "events.jsonl"), "a");
  writeSync(events, `${JSON.stringify(event)}\n`);
}

/** Tells the script's step that it holds a runner, and so is not itself a test. */
function begin() {
  if (SCRIPT_STEP) appendFileSync(SCRIPT_STEP, "");
  emit({ type: "began" });
}

function failureOf(error) {
  const { message = error, stack } = error ?? {};
  const text = typeof stack === "string" && stack.includes(message) ? stack : `${message}\n${stack ?? ""}`;
  return { error: text.slice(0, 8000), trace: [] };
}

function pathOf(place) {
  return relative(ROOT, place.startsWith("file:") ? fileURLToPath(place) : place);
}

function named(file, titles) {
  return { id: `${file}::${titles.filter(Boolean).join(" > ")}`, file };
}

function finish(test, status, error) {
  emit({ type: "finished", ...test, status, ...(status === "failed" && { failure: failureOf(error) }) });
}

/** The project's files in a stack trace, innermost first. */
function filesIn(stack) {
  const places = String(stack).match(/(?<=[\s(])(file:\/\/)?\/[^\n()?]+?(?=(\?.*)?:\d+)/g) ?? [];
  return places.map(pathOf).filter((path) => !/^\.\.\/|(^|\/)node_modules\//.test(path));
}

function callers() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 40;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return filesIn(stack);
}

/** Takes the harness out of the environment, so that the tests and what they start run as they would anywhere. */
function withdraw() {
  const options = process.env.NODE_OPTIONS?.replace(/--require[ =]("[^"]*|\S*)\/harness\/hook\.cjs"? ?/, "");
  for (const name of ["EVENTS", "SCRIPT_STEP", "npm_config_script_shell", "NODE_OPTIONS"]) delete process.env[name];
  if (options?.trim()) process.env.NODE_OPTIONS = options;
}

module.exports = { OUT, ROOT, layout, plan, emit, begin, failureOf, pathOf, named, finish, filesIn, callers, withdraw };
