import { expect, test } from "vitest";
import { FileTree } from "../../src/files/file-tree.ts";
import { Locks } from "../../src/project/locks/locks.ts";
import { regression } from "../../src/project/verdict.ts";
import { testFileFor } from "../../src/verify/conventions.ts";

const FUNCTION = "def test_fee():\n    assert fee() == 3\n";
const CASE = "class FeeTest(TestCase):\r\n    def test_fee(self):\r\n        pass\r\n";
const SPEC = 'describe("fee", () => {});\n';
const script = (test: string) => ({ "package.json": JSON.stringify({ scripts: { test } }) });

test.each<[string, Record<string, string>, Record<string, string>, string?]>([
  [
    "what python_files names",
    { "api/check_fees.py": FUNCTION, "api/suite/fees.py": FUNCTION },
    {
      "api/pyproject.toml": '[tool.pytest.ini_options]\npython_files = ["check_*.py", "suite/*.py"]\n',
      "api/check_input.py": "def check(): pass\n",
      "api/database.py": FUNCTION,
      "check_other.py": FUNCTION,
    },
  ],
  ["what Django discovers", { "shop/tests.py": CASE, "shop/tests_views.py": CASE }, { "shop/testing.py": FUNCTION }],
  [
    "JavaScript tests of other names",
    { "src/fee.unit.ts": SPEC, "lib/FeeSpec.js": SPEC, "spec/fee.js": SPEC, "spec/support/shop.js": "" },
    { "src/unit.ts": "export const test = (name) => name;\n", "api/spec/openapi.yaml": "" },
  ],
  [
    "helpers beside the program",
    {
      "testutils.py": "",
      "src/test-utils/render.tsx": "",
      "src/__fixtures__/fees.js": "",
      "internal/testutil/a.go": "",
    },
    { "src/utils.ts": "", "shop/fixtures.py": "", "shop/fixtures/initial.json": "" },
  ],
  ["tests in other languages", { "spec/fee_spec.rb": "", "spec/shop.rb": "", "fee.bats": "" }, { "lib/fee.rb": "" }],
  [
    "data that is named in part, or not at all",
    {
      "fee.test.js": 'require("./cases"), readdirSync("golden")',
      "cases.json": "",
      "golden/one/out.txt": "",
      "src/snapshots/fee.snap": "",
    },
    { "rates.json": "" },
  ],
  [
    "a page that a test names, and the data of inline tests",
    { "test_fee.py": 'open("examples/fee.md"), Path("cases"), "coder.md"', "examples/fee.md": "", "answer.txt": "" },
    {
      "cases/notes.md": "",
      "cases/tsconfig.json": "",
      "prompts/coder.md": "",
      "rates.txt": "",
      "src/lib.rs": 'include_str!("../rates.txt");\n#[cfg(test)]\nmod tests { ("../answer.txt", "../rates.txt") }',
    },
  ],
  [
    "what a command picks by a pattern",
    { Makefile: "test:\n\tshellcheck bin/*.sh\n\tfor f in t/*.sh; do sh $$f; done\n", "t/fee.sh": "" },
    { "bin/fee.sh": "" },
    "make test",
  ],
  [
    "what the test script of a workspace runs",
    { "packages/b/prove.js": "" },
    {
      "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "npm test -ws" } }),
      "packages/b/package.json": script("node prove.js")["package.json"],
      "packages/b/fee.js": "",
    },
  ],
  [
    "what a test script picks by a pattern",
    { "src/fee.tests.js": "" },
    { ...script("eslint 'src/*.js' && mocha 'src/**/*.tests.js'"), "src/fee.js": "" },
  ],
])("locked: %s", (_, locked, free, command) => {
  const baseline = new FileTree().with(Object.entries({ ...locked, ...free }));
  const locks = new Locks({ baseline, commands: [command] });
  expect(baseline.paths.filter((path) => locks.refusal("coder", path)).sort()).toEqual(Object.keys(locked).sort());
});

test.each([
  ["spec/fee.js", "spec/test-till.js"],
  ["src/fee.unit.ts", "src/test-till.unit.ts"],
  ["spec/FeeSpec.js", "spec/test-tillSpec.js"],
])("beside %s, the Tester writes %s", (existing, expected) => {
  const baseline = new FileTree().with(Object.entries({ ...script("mocha"), "till.js": "", [existing]: SPEC }));
  expect(testFileFor("till.js", baseline)).toBe(expected);
  expect(new Locks({ baseline }).refusal("tester", expected)).toBeUndefined();
});

test("a version whose tests all still run is not said to have stopped starting", () => {
  const before = { passed: ["a.py::fee"], sound: true };
  expect(regression(before, { ...before, sound: false })).toBe("has a new fault");
  expect(regression(before, { passed: [], sound: false })).toMatch(/no longer starts/);
});
