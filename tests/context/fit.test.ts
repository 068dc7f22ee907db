import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fitFiles } from "../../src/context/fit.ts";
import { estimateTokens } from "../../src/text/tokens.ts";

const repeat = (count, write) => Array.from({ length: count }, (_, index) => write(index)).join("");
const filler = (prefix, count, indent = "") =>
  repeat(count, (n) => `${indent}def ${prefix}_${n}(x):\n${repeat(8, (k) => `${indent}    x = x * ${n} + ${k}\n`)}\n`);

const ROUND = "def nearest(amount):\n    cents = amount * 100\n    return int(cents - 0.5) / 100\n";
const TOTAL =
  "    def total(self):\n        prices = [item.price for item in self.items]\n        return nearest(sum(prices))\n";
const GRAVITY = "def tick(state):\n    # Blocks fall one row each time.\n    state.row += 1\n    return state\n";
const shop = new Map([
  ["tests/test_cart.py", "from shop.cart import Cart\n\ndef test_sum():\n    assert Cart().total() == 3\n"],
  ["shop/cart.py", `from shop.money import nearest\n\nclass Cart:\n${filler("step", 60, "    ")}${TOTAL}`],
  ["shop/money.py", `${filler("rate", 60)}${ROUND}\n${filler("fee", 60)}`],
  ["shop/game.py", `${filler("draw", 60)}${GRAVITY}`],
]);

test("shows everything that fits, in path order, in fences longer than any inside", async () => {
  const files = new Map([
    ["b.md", "```sh\nls\n```"],
    ["a.py", "x = 1\n"],
  ]);
  expect(await fitFiles(files, 100, { text: "" })).toEqual({
    text: "a.py\n```\nx = 1\n```\n\nb.md\n````\n```sh\nls\n```\n````\n\n",
    partial: new Set(),
  });
});

describe("when not everything fits", () => {
  test.each([
    ["a frame", { text: "assert 2.99 == 3", frames: ["tests/test_cart.py:4"] }],
    ["a traceback with absolute paths", { text: 'File "/work/tests/test_cart.py", line 4' }],
  ])("%s leads to a helper that it does not name", async (_, focus) => {
    const { text, partial } = await fitFiles(shop, 400, focus);
    expect(text).toContain(ROUND);
    expect(text).toMatch(/class Cart:\n.* {4}# \.\.\. existing code \.\.\.\n/s);
    expect(text).toContain(TOTAL);
    expect([...partial]).toEqual(["shop/cart.py", "shop/game.py", "shop/money.py"]);
  });

  test("a visitor's method is found by the type that the failing test uses", async () => {
    const visit = "    def visit_Loop(self, node):\n        body = self.walk(node.body)\n        return 'for' + body\n";
    const files = new Map([
      ["printer.py", `class Printer:\n${filler("step", 60, "    ")}${visit}`],
      ["test_printer.py", "def test_one():\n    assert show(Loop()) == 'while'\n"],
    ]);
    expect((await fitFiles(files, 200, { text: "", frames: ["test_printer.py:2"] })).text).toContain(visit);
  });

  test("feedback in plain words finds its code", async () => {
    expect((await fitFiles(shop, 300, { text: "the blocks fall too fast" })).text).toContain(GRAVITY);
  });

  test.each(["shop/game.py::tick", "game.py::tick()", "tick"])("the Coder can ask for %s", async (wish) => {
    const { text } = await fitFiles(shop, 150, { text: "", frames: ["tests/test_cart.py:4"], wanted: [wish] });
    expect(text).toContain(GRAVITY);
  });

  test("a wanted file comes whole, and the others as signatures", async () => {
    const { text, partial } = await fitFiles(shop, 6_000, { text: "", wanted: ["shop/game.py"] });
    expect(text).toContain(shop.get("shop/game.py"));
    expect(partial.has("shop/game.py")).toBe(false);
    expect(text).toContain("def step_59(x):\n        # ... existing code ...\n");
  });

  test("files with no room are named, then counted", async () => {
    const files = new Map(Array.from({ length: 200 }, (_, n) => [`m${n}.py`, filler(`f${n}`, 3)]));
    const { text } = await fitFiles(files, 500, { text: "f7_1 is wrong" });
    expect(text).toContain(files.get("m7.py").split("\n\n")[1]);
    expect(text).toMatch(/Not shown: m\d+\.py, .*, \d+ more files\n$/);
  });

  test("a method keeps its class's braces, its line ends and its language's comments", async () => {
    const methods = repeat(
      80,
      (n) => `  step${n}(x) {\r\n    const y = x * ${n} + 1000;\r\n    return y * y;\r\n  }\r\n`,
    );
    const { text } = await fitFiles(new Map([["a.js", `class A {\r\n${methods}}\r\n`]]), 60, {
      text: "",
      wanted: ["a.js::A.step40"],
    });
    expect(text).toContain(
      "class A {\r\n  // ... existing code ...\n  step40(x) {\r\n    const y = x * 40 + 1000;\r\n",
    );
    expect(text).toContain("  // ... existing code ...\n}\r\n```");
  });

  test("a function longer than the prompt shows its signature and the lines in the trace", async () => {
    const long = `def main():\n${repeat(3_000, (n) => `    v${n} = ${n}\n`)}`;
    const { text } = await fitFiles(new Map([["a.py", long]]), 1_000, { text: "", frames: ["a.py:2002"] });
    expect(text).toContain("def main():\n");
    expect(text).toContain("    v2000 = 2000\n");
  });

  test("long prose shows the passage that is asked about", async () => {
    const prose = repeat(2_000, (n) => (n === 1_500 ? "Refunds take nine days.\n" : `Paragraph ${n} says little.\n`));
    const { text } = await fitFiles(new Map([["terms.txt", prose]]), 800, { text: "How long does a refund take?" });
    expect(text).toContain("Refunds take nine days.");
  });

  test.each(["data.json", "bundle.js"])("the one huge line of %s is described, not cut", async (path) => {
    const files = new Map([
      [path, `[${repeat(20_000, (n) => `"item${n}",`)}0]`],
      ["main.py", GRAVITY],
    ]);
    const { text, partial } = await fitFiles(files, 1_000, { text: "item" });
    expect(text).toContain(`Line 1 of ${path} is too long to show`);
    expect(text).toContain(GRAVITY);
    expect([...partial]).toEqual([path]);
  });

  test("any budget is kept, lines are verbatim, and `partial` is true", async () => {
    const files = new Map([...shop, ["é/語.md", repeat(50, (n) => `😀 ${n}\n`)], ["empty.py", ""]]);
    const lines = new Set([...files].flatMap(([path, text]) => [path, ...text.split("\n")]));
    const words = fc.constantFrom("", "total", "shop/money.py", "cart.py:99999", "::", "constructor __proto__");
    const holds = fc.asyncProperty(fc.oneof(fc.nat(120), fc.nat(20_000)), words, async (tokens, word) => {
      const { text, partial } = await fitFiles(files, tokens, { text: word, frames: [word], wanted: [word] });
      expect(estimateTokens(text)).toBeLessThanOrEqual(tokens);
      const added = text.split("\n").filter((line) => !lines.has(line));
      expect(added.filter((line) => !/^```$|\.\.\. existing|^Not shown: |^Lines with /.test(line))).toEqual([]);
      for (const [path, content] of files) {
        expect(text.includes(`${path}\n\`\`\`\n${content}\`\`\``), path).toBe(!partial.has(path));
      }
    });
    await fc.assert(holds, { seed: 1, numRuns: 60 });
  });
});
