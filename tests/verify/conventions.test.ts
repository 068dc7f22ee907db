import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { FileTree } from "../../src/files/file-tree.ts";
import { textFiles } from "../../src/files/files.ts";
import { condense } from "../../src/verify/condense.ts";
import {
  coderGuide,
  emptyProgram,
  findEntry,
  isRunnerConfig,
  isTestFile,
  testerGuide,
} from "../../src/verify/conventions.ts";
import { byNames, directionsFor } from "../../src/verify/directions.ts";
import { readJest } from "../../src/verify/reports/jest.ts";
import { settle } from "../../src/verify/reports/settle.ts";
import { createVerifier } from "../../src/verify/verify.ts";
import { signal, treeOf } from "./harness.ts";

const words = (text: string) => text.split(/\s+/);
const PROGRAM = words("script.py contest.py latest.js src/testing.rs src/build.rs main.go package.json vite.config.ts");

describe("conventions", () => {
  it("tells tests and their helpers from the program", () => {
    const tests = words(
      "test_a.py a/b_test.py conftest.py tests/data.csv a.spec.tsx __mocks__/fs.js a_test.go tests/a.rs",
    );
    expect([...tests, ...PROGRAM].filter(isTestFile)).toEqual(tests);
  });

  it("knows what configures a runner", () => {
    const configs = words(
      "a/conftest.py pytest.py _pytest/main.py sitecustomize/__init__.py pytest.ini jest.config.js .npmrc go.work build.rs .cargo/config.toml",
    );
    expect([...configs, ...PROGRAM].filter(isRunnerConfig)).toEqual(configs);
  });

  it.each([
    ["util.py main.py test_main.py", undefined, "main.py", "python3 main.py"],
    ["util.py main.py", "util.py", "util.py", "python3 util.py"],
    ["src/cli.py main.py", "cli.py", "src/cli.py", "python3 src/cli.py"],
    ["app/__init__.py app/__main__.py setup.py", undefined, "app/__main__.py", "python3 -m app"],
    ["script.js index.html", undefined, "index.html", ""],
    ["shop.py templates/index.html", undefined, "shop.py", "python3 shop.py"],
    ["src/index.ts package.json", undefined, "src/index.ts", "npm install; npx tsx src/index.ts"],
    ["cmd/x/main.go go.mod a.go", undefined, "cmd/x/main.go", "go run ./cmd/x"],
    ["src/lib.rs src/main.rs build.rs Cargo.toml", undefined, "src/main.rs", "cargo run --"],
    ["src/lib.rs Cargo.toml", undefined, "src/lib.rs", ""],
  ])("starts %s", (paths, named, entry, hint) => {
    expect(findEntry(words(paths), named)).toBe(entry);
    const { prepare, start = [] } = directionsFor(entry, byNames(words(paths)));
    expect(prepare.concat(start).join("; ")).toBe(hint);
  });

  it.each(["script.py", "script.js", "src/main.ts", "index.html", "main.go", "src/main.rs"])(
    "has the Tester of %s write a file that is a test",
    (entry) => {
      expect(isTestFile(/`([^`]+\.\w+)`/.exec(testerGuide(entry, new FileTree()) ?? "")?.[1] ?? "")).toBe(true);
      expect(coderGuide(entry)).toContain(entry);
    },
  );

  it("leaves manifests out of an empty program", () => {
    expect(Object.fromEntries(textFiles(emptyProgram(["main.go", "shop/a.go", "go.mod"])))).toEqual({
      "main.go": "package main\n\nfunc main() {}\n",
      "shop/a.go": "package shop\n",
    });
  });
});

describe("condense", () => {
  const failure = { file: "a.py", line: 3, statement: "return 1 / n", error: "ZeroDivisionError", trace: [] };

  it("tells equal failures once", () => {
    const failed = [1, 2, 3, 4, 5, 6].map((n) => ({ id: `t.py::t${n}`, failure }));
    expect(condense(failed)).toBe("t.py::t1, t2, t3, t4 and 2 more\n  a.py:3: return 1 / n\n  ZeroDivisionError");
  });

  it("drops a heading whose lines do not fit", () => {
    const error = "AssertionError\nAt index 0\nOne more item\nFull diff:\n- 1";
    expect(condense([{ id: "t", failure: { error, trace: [] } }])).toBe(
      "t\n  AssertionError\n  At index 0\n  One more item",
    );
  });

  it("counts what it leaves out", () => {
    const failed = [1, 2, 3].map((line) => ({ id: `t${line}`, failure: { ...failure, line } }));
    expect(condense(failed, 80)).toBe("t1\n  a.py:1: return 1 / n\n  ZeroDivisionError\nand 2 more failing");
  });

  it("keeps within its limit", () => {
    const failed = fc.array(
      fc.record({ id: fc.string(), failure: fc.string().map((error) => ({ error, trace: [] })) }),
    );
    fc.assert(
      fc.property(failed, fc.nat(200), (list, most) => condense(list, most).length <= most),
      { seed: 1 },
    );
  });
});

it("reads the report of jest and vitest", () => {
  const test = {
    ancestorTitles: ["add"],
    title: "sum",
    status: "failed",
    failureMessages: ["Error: 6\n    at /job/work/a.test.js:1:5"],
  };
  const testResults = [
    { name: "/job/work/a.test.js", status: "failed", message: "", assertionResults: [test] },
    { name: "/job/work/b.test.js", status: "failed", message: "Cannot find module", assertionResults: [] },
  ];
  expect(
    settle(readJest(JSON.stringify({ testResults })), treeOf({ "a.test.js": "expect(6)" }), {
      stopped: undefined,
      lastOutput: "",
    }),
  ).toMatchObject({
    cases: [
      { id: "b.test.js", failure: { error: "Could not load: Cannot find module" } },
      { id: "a.test.js::add > sum", failure: { line: 1, statement: "expect(6)", error: "Error: 6" } },
    ],
    problems: [],
  });
});

it("passes on the advice when there is no sandbox, and asks for one only once", async () => {
  let asked = 0;
  const verifier = createVerifier({ cacheDir: "", open: async () => ({ advice: `Install it (${++asked}).` }) });
  expect(await verifier.obstacle("Main.java")).toMatch(/no runner for Main\.java/);
  expect(asked).toBe(0);
  expect(await verifier.obstacle("script.py")).toBe("Install it (1).");
  const job = { files: treeOf({ "script.py": "" }), baseline: treeOf({}), allowedPackages: [], args: [] };
  expect(await verifier.run(job, signal)).toEqual({ kind: "unavailable", advice: "Install it (1)." });
});
