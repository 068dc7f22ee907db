import { inflateSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import type { NamedFile } from "../../src/files/files.ts";
import { bench, statuses } from "./harness.ts";

const { test, run } = bench();
const look = (files: Record<string, string>, tests = {}) => test(files, tests, { photograph: true });

function sizeOf(picture?: NamedFile) {
  const png = Buffer.from(picture?.bytes ?? []);
  return [png.readUInt32BE(16), png.readUInt32BE(20)];
}

/** Of a window's picture, which has one chunk of unfiltered rows. */
function middleColour(picture?: NamedFile) {
  const [width = 0, height = 0] = sizeOf(picture);
  const rows = inflateSync(Buffer.from(picture?.bytes ?? []).subarray(41));
  const at = (height >> 1) * (width * 3 + 1) + 1 + (width >> 1) * 3;
  return rows.toString("hex", at, at + 3);
}

const TKINTER = `import tkinter as tk
def window():
    root = tk.Tk()
    tk.Canvas(root, width=200, height=120, bg="#ff8000", highlightthickness=0).pack()
    return root
if __name__ == "__main__":
    window().mainloop()
`;

describe("windows", () => {
  it("gives tests a display, and crops the picture to the window", async () => {
    const tests = { "test_w.py": "import script\ndef test_opens(): script.window().update()" };
    const result = await look({ "script.py": TKINTER }, tests);
    expect(statuses(result)).toEqual({ "test_w.py::test_opens": "passed" });
    expect(result.problem).toBeUndefined();
    expect(sizeOf(result.pictures[0])).toEqual([200, 120]);
    expect(middleColour(result.pictures[0])).toBe("ff8000");
  });

  it("photographs a window of one colour that is painted late", async () => {
    const script = TKINTER.replace(
      '"#ff8000", highlightthickness=0).pack()',
      '"black", highlightthickness=0, name="c").pack()',
    ).replace(
      "    return root",
      '    root.after(700, lambda: root.children["c"].configure(bg="#ff8000"))\n    return root',
    );
    expect(middleColour((await run({ "script.py": script })).pictures[0])).toBe("ff8000");
  });

  it("photographs pygame in `run`, and ends its loop", async () => {
    const script = `import pygame
pygame.init()
screen = pygame.display.set_mode((160, 90))
while True:
    pygame.event.get()
    screen.fill((0, 64, 255))
    pygame.draw.circle(screen, "white", (9, 9), 5)
    pygame.display.flip()
    pygame.time.wait(30)
`;
    const result = await run({ "script.py": script });
    expect(result).toMatchObject({ exitCode: 0, problem: undefined });
    expect(sizeOf(result.pictures[0])).toEqual([160, 90]);
    expect(middleColour(result.pictures[0])).toBe("0040ff");
  });

  it.each([
    ["at start", "import tkinter\n1 / 0"],
    [
      "in a callback",
      "import tkinter\nroot = tkinter.Tk()\nroot.after(0, lambda: 1 / 0)\nroot.after(1, root.quit)\nroot.mainloop()",
    ],
  ])("reports a crash %s", async (_, script) => {
    expect((await look({ "script.py": script })).problem).toMatch(/crashed.*ZeroDivisionError/s);
  });

  it.each([
    ["a command-line program", "print(1)"],
    ["a missing argument", "import sys, tkinter\nname = sys.argv[1]"],
    ["a missing key", "import os, tkinter\nkey = os.environ['KEY']"],
    ["a usage message", "import sys, tkinter\nsys.exit('usage: script FILE')"],
  ])("sees no problem in %s", async (_, script) => {
    const { problem, pictures } = await look({ "script.py": script });
    expect({ problem, pictures }).toEqual({ problem: undefined, pictures: [] });
  });
});

describe("pages", () => {
  it("lets locked tests drive the page, and photographs it", async () => {
    const files = {
      "index.html":
        '<link rel="stylesheet" href="http://127.0.0.1:9/font.css"><button>0</button><script src="app.js"></script>',
      "app.js": 'document.querySelector("button").onclick = (event) => event.target.textContent++;',
    };
    const tests = `import { test } from "node:test";
import assert from "node:assert/strict";
for (const count of ["1", "2"]) test(count, async () => {
  const page = await openPage("index.html");
  await page.click("button", { timeout: 0 });
  assert.equal(await page.textContent("button"), count);
});`;
    const result = await look(files, { "index.test.mjs": tests });
    expect(result.problem).toBeUndefined();
    expect(statuses(result)).toEqual({ "index.test.mjs::1": "passed", "index.test.mjs::2": "failed" });
    expect(sizeOf(result.pictures[0])).toEqual([1024, 768]);
  });

  it("fails on console errors and missing files", async () => {
    const page = '<img src="gone.png"><script>console.error("oh no")</script><script>missing()</script>';
    const { problem, pictures } = await look({ "index.html": page });
    for (const text of ["oh no", "missing is not defined", "/gone.png"]) expect(problem).toContain(text);
    expect(pictures.map(({ name }) => name)).toEqual(["page.png", "phone.png"]);
  });
});
