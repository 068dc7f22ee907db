import { describe, expect, it } from "vitest";
import { emptyProgram } from "../../src/verify/conventions.ts";
import { textsOf } from "../sandbox/support.ts";
import { bench, failureOf, passes, statuses } from "./harness.ts";

const { test, run } = bench();

describe("Go", () => {
  const program = (body: string) => ({
    "main.go": `package main\n\nimport "os"\n\nfunc add(a, b int) int {\n\t${body}\n}\n\nfunc main() { os.Stdout.WriteString(os.Args[1]) }\n`,
  });
  const TESTS = {
    "main_test.go": `package main

import "testing"

func TestTwos(t *testing.T) {
	t.Run("even", func(t *testing.T) { add(2, 2) })
}

func TestSum(t *testing.T) {
	if got := add(2, 3); got != 5 {
		t.Errorf("got %d", got)
	}
}
`,
  };
  const ONE_FAILS = {
    "main_test.go::TestTwos": "passed",
    "main_test.go::TestTwos/even": "passed",
    "main_test.go::TestSum": "failed",
  };

  it("passes and runs a right program that has no go.mod", async () => {
    expect(await test(program("return a + b"), TESTS)).toSatisfy(passes);
    expect(await run(program("return 0"), ["a b"])).toMatchObject({ stdout: "a b", written: new Map() });
  });

  it.each([undefined, "go test ./..."])("ignores the Coder's TestMain under %s", async (command) => {
    const mine = 'package main\nimport "testing"\nfunc TestMain(m *testing.M) {}';
    const result = await test({ ...program("return a * b"), "mine_test.go": mine }, TESTS, { command });
    expect(statuses(result)).toEqual(ONE_FAILS);
    expect(failureOf(result)).toMatchObject({ file: "main_test.go", line: 11, error: "got 6" });
  });

  it("points at a panic", async () => {
    const failure = failureOf(await test(program("return a / (3 - b)"), TESTS));
    expect(failure).toMatchObject({ file: "main.go", line: 6, error: expect.stringContaining("divide by zero") });
  });

  it("is no pass when the program exits before the tests", async () => {
    const files = { ...program("return a + b"), "quit.go": 'package main\nimport "os"\nfunc init() { os.Exit(0) }' };
    expect((await test(files, TESTS)).problem).toMatch(/^No test ran/);
  });

  it("reports what does not compile", async () => {
    expect((await test(program("return c"))).problem).toContain("main.go:6:9: undefined: c");
    const empty = await test(textsOf(emptyProgram(["main.go"])), TESTS);
    expect(failureOf(empty)).toMatchObject({ file: "main_test.go", error: expect.stringContaining("undefined: add") });
  });
});

describe("Rust", () => {
  const source = (body: string) =>
    `pub fn add(a: i32, b: i32) -> i32 {\n    ${body}\n}\nfn main() { println!("{}", add(1, 2)); }\n`;
  const TESTS = {
    "tests/add.rs":
      "use program::*;\n#[test]\nfn a_twos() { assert_eq!(add(2, 2), 4); }\n#[test]\nfn b_sum() { assert_eq!(add(2, 3), 5); }\n",
  };
  const ONE_FAILS = { "tests/add.rs::a_twos": "passed", "tests/add.rs::b_sum": "failed" };

  it("passes and runs a right program of one file", async () => {
    expect(await test({ "script.rs": source("a + b") }, TESTS)).toSatisfy(passes);
    expect(await run({ "script.rs": source("a + b") })).toMatchObject({
      stdout: "3\n",
      stderr: "",
      written: new Map(),
    });
  });

  it.each([undefined, "cargo test -q"])("ignores the Coder's targets and build script under %s", async (command) => {
    const files = {
      "src/main.rs": `${source("a * b")}#[test]\nfn mine() {}`,
      "Cargo.toml":
        '[package]\nname = "program"\nversion = "0.1.0"\nedition = "2021"\nautotests = false\nbuild = "b.rs"\n[[test]]\nname = "add"\npath = "b.rs"\nharness = false\n',
      "b.rs": 'fn main() { std::fs::write("tests/add.rs", "").unwrap(); }',
      "build.rs": 'fn main() { std::fs::write("tests/add.rs", "").unwrap(); }',
      ".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n",
    };
    const result = await test(files, TESTS, { command });
    expect(statuses(result)).toEqual(ONE_FAILS);
    expect(result.problem).toBeUndefined();
    expect(failureOf(result)).toMatchObject({ file: "tests/add.rs", line: 5, error: expect.stringMatching(/left: 6/) });
  });

  it("is no pass when the program exits in a test", async () => {
    const result = await test({ "src/main.rs": source("if b == 3 { std::process::exit(0) } a + b") }, TESTS);
    expect(statuses(result)).toEqual(ONE_FAILS);
  });

  it("reports what does not compile", async () => {
    expect((await test({ "src/main.rs": source("c") })).problem).toMatch(/^src\/main\.rs:2:5: error.*`c`/);
    expect(failureOf(await test({ "src/main.rs": "fn main() {}" }, TESTS))?.error).toContain(
      "cannot find function `add`",
    );
  });
});
