import { expect, onTestFinished, test } from "vitest";
import { hashOf } from "../../src/engine/store/batches.ts";
import { keys, projectPrefix } from "../../src/engine/store/keys.ts";
import { Projects } from "../../src/engine/store/projects.ts";
import { Records } from "../../src/engine/store/records.ts";
import { newHead } from "../../src/project/head.ts";
import { copyOf } from "../../src/project/rules/change.ts";
import { changedFiles, fingerprint, overlay, replacedBy } from "../../src/project/tree.ts";
import { openSqlite } from "../../storage/sqlite.ts";
import { scratch } from "../support/process.ts";

const file = (path, text = path, more = {}) => ({ path, hash: hashOf(text), size: 1, owner: "manager", ...more });
const FILES = overlay(Array.from({ length: 3_000 }, (_, n) => file(`src/d${n % 50}/file${n}.py`)));
const IDS = Array.from({ length: 5_000 }, (_, n) => `tests/test_all.py::test_${n}`);
const HEAD = keys.head("a");

function largeHead() {
  const thread = { platform: "terminal", workspace: "w", channel: "c", thread: "t", private: false };
  const founding = { id: "a", name: "a", request: "", recipe: "program", thread, creator: { id: "u", name: "U" } };
  const failed = IDS.map((id) => ({ id, failure: { error: "no", trace: ["here"] } }));
  const zip = { name: "a.zip", zip: FILES };
  const head = newHead(founding, 0);
  const asideBecause = Object.fromEntries(IDS.map((id) => [id, "unrelated"]));
  return {
    ...head,
    tests: { ...head.tests, setAside: IDS, asideBecause },
    version: { number: 1, origin: "original", summary: "", files: FILES, fingerprint: "" },
    evidence: {
      version: 1,
      testsRevision: 0,
      passed: IDS,
      failed,
      skipped: Array(900).fill("same"),
      setAside: [],
      outputs: [],
    },
    outbox: [{ number: 1, at: 0, from: "bot", text: "", files: [zip], buttons: [], notify: [], sent: 0 }],
  };
}

async function setUp() {
  const store = await openSqlite(scratch());
  onTestFinished(store.close);
  const records = new Records(store);
  await records.set(HEAD, largeHead());
  return { store, records, storedChars: async () => JSON.stringify(await store.list("p:")).length };
}

test("a head with 3,000 files and 5,000 failing tests is stored small, and another process reads it whole", async () => {
  const { store } = await setUp();
  expect(JSON.stringify(await store.get(HEAD.key)).length).toBeLessThan(2_000);
  expect(await new Records(store).get(HEAD)).toEqual(largeHead());
});

test.each([
  ["changed", (files) => overlay(files, [file(files[1_500].path, "new")])],
  ["added at the front", (files) => overlay(files, [file("a.py")])],
  ["added at the end", (files) => overlay(files, [file("z.py")])],
  ["removed", (files) => files.toSpliced(700, 1)],
])("one file %s adds a few kilobytes, in the head and the history together", async (_, edit) => {
  const { store, storedChars } = await setUp();
  const before = await storedChars();
  const contents = new Projects(new Records(store)).contents("a");
  const records = new Records(store);
  const { version } = await records.update(HEAD, (head) => ({
    ...head,
    version: { ...head.version, files: edit(head.version.files) },
  }));
  const fact = { kind: "version", version: structuredClone(version), inputs: FILES, tests: [] };
  const tip = await contents.append(undefined, [{ at: 0, step: 0, fact }]);
  expect((await storedChars()) - before).toBeLessThan(10_000);
  expect((await new Records(store).get(HEAD)).version.files).toEqual(edit(FILES));
  expect(await new Projects(new Records(store)).contents("a").version(tip, 1)).toMatchObject({
    ...version,
    inputs: FILES,
  });
});

test("reads share frozen lists, and a copy's names can be changed", async () => {
  const { records } = await setUp();
  const copy = copyOf(await records.get(HEAD));
  copy.evidence.passed.push("more");
  copy.outbox[0].sent++;
  expect(() => copy.evidence.failed[0].failure.trace.push("")).toThrow(TypeError);
  const again = await records.get(HEAD);
  expect(again.version.files).toBe(copy.outbox[0].files[0].zip);
  expect(again).toEqual(largeHead());
});

test.each([
  ["missing", (store, key) => store.delete(key)],
  ["altered", (store, key) => store.set(key, { format: 2, data: { items: [file("other")] } })],
])("a %s chunk is named", async (_, harm) => {
  const { store } = await setUp();
  const [[key]] = await store.list("p:a:chunk:");
  await harm(store, key);
  await expect(new Records(store).get(HEAD)).rejects.toThrow(`damaged (\`${key}\`)`);
});

test("erasing leaves no chunk, in the store or in memory", async () => {
  const { store, records } = await setUp();
  const stored = await store.get(HEAD.key);
  await records.erase(projectPrefix("a"));
  expect(await store.list("p:")).toEqual([]);
  await store.set(HEAD.key, stored);
  await expect(records.get(HEAD)).rejects.toThrow("damaged");
});

test("a large head of format 1 is read whole, and shrinks when it is next written", async () => {
  const { store, records } = await setUp();
  await records.erase(projectPrefix("a"));
  const { unseen, rounds, version, ...same } = largeHead();
  const data = { ...same, feedback: [], askedPackages: [], version: { ...version, origin: "upload", planRevision: 0 } };
  await store.set(HEAD.key, { format: 1, data });
  await records.update(HEAD, (head) => head);
  expect(JSON.stringify(await store.get(HEAD.key)).length).toBeLessThan(2_000);
  expect(await new Records(store).get(HEAD)).toEqual(largeHead());
});

test("fingerprints are those that format 1 stored", () => {
  const files = [file("é/😀.py"), file("a.py"), file("\uffff\ud800"), ...FILES.slice(0, 50)];
  let sum = 0xcbf29ce484222325n;
  for (const { path, hash } of overlay(files)) {
    for (const char of `${path}\0${hash.slice(0, 16)}`) {
      sum = BigInt.asUintN(64, (sum ^ BigInt(char.charCodeAt(0))) * 0x100000001b3n);
    }
  }
  expect(fingerprint(files)).toBe(sum.toString(36));
});

test("lists in any order are overlaid and compared, modes included", () => {
  const [a, b, c] = [file("a"), file("b"), file("c")];
  const [runs, coders] = [{ ...b, mode: "executable" }, file("c", "new", { owner: "coder" })];
  expect(overlay([c, b, a, runs], [], [coders])).toEqual([a, runs, coders]);
  expect(changedFiles([b, a], [c, runs, a])).toEqual([runs, c]);
  expect(replacedBy([c, b, a], [coders, b])).toEqual([a, c]);
  expect(fingerprint([runs])).not.toBe(fingerprint([b]));
});
