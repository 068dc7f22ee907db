import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { assetPath } from "../src/assets.ts";

const SOURCES = ["src", "adapters", "storage"].flatMap((top) =>
  readdirSync(assetPath(top), { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => ({ path: join(top, path), text: readFileSync(assetPath(top, path), "utf8") })),
);

/** The rows of the table of folders, which runs from the top down. The folders of one row are peers. */
const LAYERS = readFileSync(assetPath("docs/architecture.md"), "utf8")
  .match(/^\| `\S+\/`[^|]*/gm)
  .map((cell) => cell.match(/[\w/]+\//g));

const folderOf = (path) => /^(src\/[^/]+|adapters|storage)\//.exec(path)?.[0] ?? "src/";
const depthOf = (path) => LAYERS.findIndex((row) => row.includes(folderOf(path)));
const importsOf = ({ path, text }) =>
  [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, to]) => join(dirname(path), to));

test("every folder is in the architecture's table, and imports only from those below it, types included", () => {
  expect(SOURCES.filter(({ path }) => depthOf(path) < 0).map(({ path }) => path)).toEqual([]);
  const upward = SOURCES.flatMap((source) =>
    importsOf(source)
      .filter((to) => folderOf(to) !== folderOf(source.path) && depthOf(to) <= depthOf(source.path))
      .map((to) => `${source.path} imports ${to}`),
  );
  expect(upward).toEqual([]);
});

test("an exported type's name has one meaning", () => {
  const names = SOURCES.flatMap(({ text }) => text.match(/(?<=^export (?:interface|type|class) )\w+/gm) ?? []);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});
