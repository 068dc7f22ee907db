import fc from "fast-check";
import { expect, test } from "vitest";
import { writeNotebook } from "../../src/context/notebook/write.ts";
import { shownText } from "../../src/context/shown.ts";
import { toBytes } from "../../src/files/files.ts";
import { code, NOTEBOOK, PICTURE, serialize } from "./notebooks.ts";

const show = (json) => shownText("a.ipynb", toBytes(json));
const edited = (from, to, json = NOTEBOOK) => writeNotebook(json, show(json).replace(from, to));
const cellsOf = (json) => JSON.parse(json).cells;

test("a notebook is shown as its cells, with short outputs and no base64", () => {
  expect(show(NOTEBOOK).replace(/data-\w+/, "data")).toBe(
    "# %% [markdown]\n# Café\n![](data:image/png;base64,[data])\n\n" +
      "# %%\nrate = 0.2\nprint(rate)\n#> 0.2\n\n# %%\nplot(rate)\n#> [image/png]\n",
  );
  const long = serialize([code("x", "run()", [{ text: `\u001b[31m${PICTURE}\n${"row\n".repeat(500)}` }])]);
  expect(show(long)).toBe(`# %%\nrun()\n#> [data]\n${"#> row\n".repeat(7)}#> [493 more lines]\n`);
});

test.each(["\n", "\r\n"])("an edit clears its cell's output, and keeps every other byte (%j)", (lineEnd) => {
  const json = NOTEBOOK.replaceAll("\n", lineEnd);
  const expected = json
    .replace("rate = 0.2", "rate = 0.3")
    .replace('"execution_count": 1', '"execution_count": null')
    .replace(/"outputs": \[.*?\n {3}\]/s, '"outputs": []');
  expect(edited("rate = 0.2", "rate = 0.3", json)).toBe(expected);
});

test("cells can be added, removed and moved, and keep their ids", () => {
  const [title, rate, plot] = cellsOf(NOTEBOOK);
  const added = cellsOf(edited("# %%\nrate = 0.2", "# %%\nimport os\n# %%\nrate = 0.4"));
  expect(added.map(({ id }) => id)).toEqual(["title", expect.stringMatching(/^\w{8}$/), "rate", "plot"]);
  expect(cellsOf(edited(/# %%\nrate.*?\n\n/s, ""))).toEqual([title, plot]);
  expect(cellsOf(edited(/(# %%\nrate.*?\n\n)(.*)/s, "$2$1"))).toEqual([title, plot, rate]);
});

test("an edited cell keeps its embedded picture", () => {
  expect(cellsOf(edited("Café", "Tea"))[0].source).toEqual(["# Tea\n", `![](data:image/png;base64,${PICTURE})`]);
});

test("a new notebook can be written as cells or as JSON", () => {
  expect(JSON.parse(writeNotebook(undefined, "# %% [markdown]\nHi\n\n# %%\nx = 1\nx\n"))).toMatchObject({
    nbformat: 4,
    cells: [
      { cell_type: "markdown", source: ["Hi"], metadata: {} },
      { cell_type: "code", source: ["x = 1\n", "x"], outputs: [], execution_count: null },
    ],
  });
  expect(writeNotebook(undefined, NOTEBOOK)).toBe(NOTEBOOK);
});

test("a broken notebook is shown and edited as the text that it is", () => {
  expect(edited("[", "[]}", '{"cells": [')).toBe('{"cells": []}');
});

test("whatever its cells hold, a notebook that is written back as shown stays as it was", () => {
  const line = fc.constantFrom("# %%", "#%% a", "\\# %%", "#> 1", "#>", "", " ", "x\r", "```", "%%time", "é");
  const holds = fc.property(fc.array(fc.array(line)), (sources) => {
    const json = serialize(sources.map((lines, n) => code(`c${n}`, lines.join("\n"), [{ text: "# %%\n" }])));
    expect(writeNotebook(json, show(json))).toBe(json);
  });
  fc.assert(holds, { seed: 1 });
});
