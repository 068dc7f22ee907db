// The reporter for node:test. TEST_FILE is set where load-tests.mjs runs one file.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { emit, failureOf, finish, named, pathOf, ROOT } from "./events.cjs";

const { TEST_FILE } = process.env;
const SAID_CHARS = 6000;
/** What each file printed as errors, and the files that have had a result. */
const [said, reported] = [new Map(), new Set()];

/** `node --test` reports a file itself if it had no tests, or if it failed and none of them did. */
function finishFile(file, hasPassed, error) {
  const exitedEarly = hasPassed && /^(test|it|describe)\(/m.test(readFileSync(resolve(ROOT, file), "utf8"));
  const cause = exitedEarly ? "The program exited before any test had run." : (said.get(file) ?? error);
  if (reported.has(file) || (hasPassed && !exitedEarly))
    finish({ id: file, file }, hasPassed ? "passed" : "failed", cause);
  else emit({ type: "unloadable", file, failure: failureOf(cause) });
}

function finished(hasPassed, { name, details, skip, todo, file: declaredIn }, parents) {
  const file = pathOf(declaredIn ?? TEST_FILE ?? process.argv[1]);
  if (!TEST_FILE && parents.length === 0 && pathOf(name) === file) return finishFile(file, hasPassed, details.error);
  reported.add(file);
  const status = skip !== undefined || todo !== undefined ? "skipped" : hasPassed ? "passed" : "failed";
  const isSuite = details.type === "suite";
  if (isSuite && (status === "passed" || details.error?.failureType === "subtestsFailed")) return;
  finish({ ...named(TEST_FILE ?? file, [...parents, name]), file }, status, details.error?.cause ?? details.error);
}

// biome-ignore lint/correctness/useYield: node:test wants a generator, and the report goes to a file.
export default async function* report(events) {
  const names = [];
  for await (const { type, data } of events) {
    if (type === "test:start") names[data.nesting] = data.name;
    if (type === "test:pass" || type === "test:fail")
      finished(type === "test:pass", data, names.slice(0, data.nesting));
    if (type === "test:stderr") {
      const file = pathOf(data.file);
      said.set(file, `${said.get(file) ?? ""}${data.message.trimEnd()}\n`.slice(-SAID_CHARS));
    }
    if (type === "test:diagnostic" && /^(Error|Warning): .*asynchronous activity/s.test(data.message)) {
      emit({ type: "problem", text: data.message });
    }
  }
  emit({ type: "ended" });
}
