// Loads one file of node:test tests.
import { beforeEach } from "node:test";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { emit, failureOf, withdraw } from "./events.cjs";

const file = process.env.TEST_FILE;
// Taken now, since tests mock the timers.
const nextTurn = setImmediate;
withdraw();

beforeEach(async (test) => {
  // The reporter is asynchronous. Let it write the last result before a test that may never return.
  await nextTurn();
  emit({ type: "started", id: `${file}::${test.fullName}` });
});

if (process.env.TESTS_BROWSE) {
  const { watchPages } = await import("../../browser/harness/for-tests.mjs");
  watchPages(beforeEach, (text) => emit({ type: "problem", text }));
}

emit({ type: "loading", file });
try {
  await import(pathToFileURL(file));
} catch (error) {
  console.error(error);
  emit({ type: "unloadable", file, failure: failureOf(error) });
}
emit({ type: "loaded" });
