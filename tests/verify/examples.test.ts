import { expect, test } from "vitest";
import { codeIn } from "../../src/text/fences.ts";
import { exampleTests } from "../../src/verify/python/examples.ts";

const assertionsOf = async (...pieces) =>
  (await exampleTests(pieces, "script.py", (name) => ["mid", "put"].includes(name)))?.text.match(/(?<=assert ).*/g);

test.each([
  ["mid([1, -2]) == 1", ["mid([1, -2]) == 1"]],
  [
    "from x import mid\r\nassert mid('a', by={1: (2,)}) == 'a', 'why'\r\n# so\r\nassert mid(1.5) == None",
    ["mid('a', by={1: (2,)}) == 'a'", "mid(1.5) == None"],
  ],
  [
    'def mid(xs):\n    """\n    >>> mid([7])\n    7\n    >>> mid([]) == 0\n    """\n',
    ["mid([7]) == 7", "mid([]) == 0"],
  ],
])("%j holds examples", async (piece, assertions) => {
  expect(await assertionsOf(piece)).toEqual(assertions);
});

test.each([
  "mid(xs) == 2",
  "mid() == 2",
  "mid([1]) != 2",
  "mid([1]) == 2 == 2",
  "mid([1, 2]) == 1.5",
  "mid([1]) == exit()",
  "mid(f'{exit()}') == 2",
  "mid(*[1]) == 2",
  "len([1]) == 1",
  "a.mid([1]) == 1",
  "put(1)\nassert mid(1) == 1",
  ">>> put(1)\n>>> mid(1)\n1",
  ">>> mid([])\nTraceback (most recent call last):",
  ">>> mid(3)\n3\n2\n1",
  ">>> mid(7)\n3, 1",
  "mid(10) == 1,000",
  "assert mid(7) == 3, 1",
  "mid(7) == 007",
  "mid([1, 2]) == 1\nmid([1,2]) == 2",
  "mid([1) == 2",
])("%j holds none that can stand by itself", async (piece) => {
  expect(await assertionsOf(piece)).toBeUndefined();
});

test("examples are taken from spans and blocks, however a request's lines end, and not from prose", async () => {
  const request = "So `mid([1]) == 1` and mid([2]) == 2, or ```mid([3]) == 3```:\n```py\n>>> mid([4])\n4\n```\nThanks";
  for (const text of [request, request.replaceAll("\n", "\r\n")])
    expect(await assertionsOf(...codeIn(text))).toEqual(["mid([1]) == 1", "mid([3]) == 3", "mid([4]) == 4"]);
});

test("a value that is nested without end is no example", async () => {
  expect(await assertionsOf(`mid(${"[".repeat(9_000)}${"]".repeat(9_000)}) == 1`)).toBeUndefined();
});

test("their file never takes the name of the Tester's", async () => {
  expect((await exampleTests(["mid(1) == 1"], "request.py", () => true)).path).toBe("test_examples.py");
});
